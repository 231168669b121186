"""One person's time in the road: when it begins and ends, and when they will be across."""

import math

from edge.config.places import BESIDE_M
from edge.rules.geometry import GUTTER_M, Place
from edge.rules.people import Person

STEP_IN_M, STEP_IN_MPS = 0.2, 0.4
STEP_OFF_M, SIDE_MARGIN_M, END_MARGIN_M = 0.2, 0.25, 0.5
END_SHARE = 0.2  # leaving within this share of the crossing's length from an end is leaving by that end
PACE_S = 1.0  # over which a pace is averaged
PACE_MARGIN = 0.9
STOPPED_MPS = 0.2  # below this, nobody can say when a person will be across
MOVED_M = 1.0  # more than a standing person's position wanders

# The time that someone who goes out of sight is given to get across
SLOW_MPS, UNSEEN_MARGIN, UNSEEN_EXTRA_S = 0.5, 1.25, 0.5
STOPPED_ALLOWANCE_S, LONGEST_ALLOWANCE_S = 30.0, 60.0


def walks_in(place: Place) -> bool:
    return place.road_m > STEP_IN_M and place.inward_mps > STEP_IN_MPS


def is_on(person: Person, place: Place, at_nearest_kerb: Place) -> bool:
    """`at_nearest_kerb` is their place at the crossing whose kerb is nearest, which says where the pavement is."""
    gutter_m = STEP_IN_M if person.lying else GUTTER_M
    if place.inside_m > 0:
        return walks_in(place) or place.road_m > gutter_m
    in_road = walks_in(at_nearest_kerb) or at_nearest_kerb.road_m > gutter_m
    return place.inside_m > -BESIDE_M and in_road and place.road_m > STEP_IN_M and place.end_m > END_MARGIN_M


def is_off(place: Place, at_nearest_kerb: Place) -> bool:
    if place.inside_m > -STEP_OFF_M:
        return False
    on_pavement = min(place.road_m, at_nearest_kerb.road_m) < -STEP_OFF_M
    return on_pavement or place.end_m < -END_MARGIN_M or place.inside_m < -BESIDE_M - SIDE_MARGIN_M


class Traverse:
    def __init__(self, t_s: float, person: Person, place: Place, length_m: float, entry_kerb: int | None) -> None:
        self.started_s, self.entry_kerb = t_s, entry_kerb
        self.announced = False  # whether `crossing_started` has been sent
        self.wait_seen = False  # they were seen to come to the kerb, and to leave it
        self.moved_s = t_s  # when they were last seen to get anywhere
        self.clear_s = math.inf  # as of the last sighting; infinite for someone who makes no progress
        self.due_s = t_s  # if they go out of sight, they are taken to be there until then, whatever is seen
        self._length_m, self._pace_mps, self._moved_to = length_m, place.progress_mps, person
        # Whoever is found again at the far kerb has crossed unseen. Anyone else must be seen to get somewhere.
        self._joined_m = place.along_m if entry_kerb in (None, place.kerb) else None
        self.sighted(t_s, 0.0, person, place)

    def sighted(self, t_s: float, elapsed_s: float, person: Person, place: Place) -> None:
        """They are timed to the end that lies ahead, by the slower of their pace now and their pace of late."""
        if person.gap_m(self._moved_to) > MOVED_M:
            self.moved_s, self._moved_to = t_s, person
        self._pace_mps += (place.progress_mps - self._pace_mps) * (1 - math.exp(-elapsed_s / PACE_S))
        onward, usual_mps = self._pace_mps > 0, abs(self._pace_mps)
        pace_mps = min(usual_mps, place.progress_mps if onward else -place.progress_mps)
        remaining_m = max(self._length_m - place.along_m if onward else place.along_m, 0.0)
        self.clear_s = remaining_m / (PACE_MARGIN * pace_mps) if pace_mps > STOPPED_MPS else math.inf

        if usual_mps < SLOW_MPS and self.moved_s == self.started_s:  # never seen to walk, so perhaps nobody on foot
            self.due_s = t_s + min(2 * (t_s - self.started_s + 1), STOPPED_ALLOWANCE_S)
        elif usual_mps > STOPPED_MPS:
            walk_s = UNSEEN_MARGIN * remaining_m / max(usual_mps, SLOW_MPS)
            self.due_s = t_s + min(walk_s + UNSEEN_EXTRA_S, LONGEST_ALLOWANCE_S)
        else:  # the longer that someone was seen standing, the less a look that misses them means
            self.due_s = t_s + min(4 * (t_s - self.started_s + 1), STOPPED_ALLOWANCE_S)

    def outcome(self, place: Place) -> str:
        """How it ended, for someone who is off the crossing at that place."""
        if place.road_m < 0 and place.kerb == self.entry_kerb:
            return "turned_back"
        end_m = END_SHARE * self._length_m
        least_m = max(end_m, min(BESIDE_M, self._length_m / 2))
        got_nowhere = self._joined_m is not None and abs(place.along_m - self._joined_m) < least_m
        return "left" if got_nowhere or (place.road_m >= 0 and place.ends_m > end_m) else "crossed"
