"""When a crossing will be clear: of those who are tracked, and of the rest of their group."""

import math

from edge.config.places import BESIDE_M
from edge.rules.geometry import GUTTER_M, Layout, Place
from edge.rules.things import Untracked
from edge.rules.visit import Visit

STEP_S = 0.5
UNTRACKED_MPS = 1.1  # slower than five walkers in six
SLOW_HOLD_S = 2.0  # so that `needs_longer` is never a blip
MID_ROAD_M = 2.0  # someone first found so far from both ends had been missed for a while


class Clearance:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._untracked_until_s = self._slow_until_s = -math.inf

    def note_slow_walker(self, t_s: float) -> None:
        self._slow_until_s = t_s + SLOW_HOLD_S

    def needs_longer(self, t_s: float) -> bool:
        return t_s < self._slow_until_s

    def found(self, t_s: float, place: Place) -> None:
        """A new track, while others are crossing. If one of them was missed, so may another be, at the very back."""
        if place.inside_m > -BESIDE_M / 2 and place.ends_m > MID_ROAD_M:
            self._allow(t_s, self._layout.length_m)

    def watch(self, t_s: float, untracked: Untracked) -> None:
        """While people are crossing, whatever else is found in the road may be one of them, going either way."""
        things = untracked.things
        if not len(things):
            return
        loose_m = things["xy_m"][(things["fixture_s"] > t_s) & ~things["round_someone"]]
        for place in map(Place._make, self._layout.locate_points(loose_m).tolist()):
            if place.inside_m > -BESIDE_M and min(place.road_m, place.end_m) > GUTTER_M:
                self._allow(t_s, self._layout.length_m - place.ends_m)

    def clear_in_s(self, t_s: float, crossing: list[Visit]) -> float | None:
        """None where nobody can say."""
        if not crossing:
            return 0.0
        clear_s = max(STEP_S, self._untracked_until_s - t_s, *(_clear_s(visit, t_s) for visit in crossing))
        return math.ceil(clear_s / STEP_S) * STEP_S if math.isfinite(clear_s) else None

    def _allow(self, t_s: float, distance_m: float) -> None:
        self._untracked_until_s = max(self._untracked_until_s, t_s + distance_m / UNTRACKED_MPS)


def _clear_s(visit: Visit, t_s: float) -> float:
    """The time stands still for someone out of sight, who may have stopped. Once they are overdue, they have."""
    traverse = visit.traverse
    if not traverse or t_s > traverse.due_s + STEP_S:
        return math.inf
    return traverse.clear_s
