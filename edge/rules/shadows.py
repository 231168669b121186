"""Who is in each shadow at a waiting area, by counting: ids do not survive a shadow, but numbers do.

A shadow is closed when all the ground round it is in view. Nobody can then go in or come out unseen, unless the unit is
blind or a vehicle hides the way. An open one leads out of view. Only someone who heads for that way out is taken to
have left by it: anyone else is expected back.
"""

from collections.abc import Callable, Iterable, Sequence

import cv2
import numpy as np
import shapely

from edge.config.places import Zone
from edge.rules.grid import Grid
from edge.rules.people import BELIEVED_AFTER_S, LOST_HOLD_S, SAME_PERSON_M, Person, Sighting
from edge.rules.phase import CYCLE_S
from trackers.arrays import Array
from trackers.fusion.ground import JoinedMap
from trackers.ground.occupancy import BEHIND_VEHICLE, OUT_OF_VIEW, OUTSIDE_AREA, TOO_FAR

LONGEST_SHADOW_M = 12.0  # one that reaches further from the crossing is taken to be open
STANDING_ROOM_M2 = 0.25
RIM_M = 0.75
STEP_S = 1.0  # of walking, between the shadow and the last or first sighting
MISSED_S = 1.0  # someone who is back so soon, under their own id, was only missed
THROUGH_S = 8.0  # whoever stays in for longer is not passing through
MOST_INSIDE = 32


class Shadow:
    def __init__(self, grid: Grid, cells: Array, ways_out: Array, is_waiting_place: bool) -> None:
        self.inside: list[Sighting] = []  # the last of each who went in, oldest first
        # Which of those inside wants to cross is not known, so both of these last until all are out.
        self.has_caller = self.has_stayer = False
        self.places_m = grid.centres_m[cells]
        self._grid, self._cells, self._is_waiting_place = grid, cells, is_waiting_place
        self._near, self._rim = grid.round(cells, SAME_PERSON_M), grid.round(cells, RIM_M)
        self._rim_m = grid.centres_m[self._rim & ~cells]
        self._ways_out = ways_out & grid.round(cells, 1.5 * grid.cell_m)
        self._is_open = bool(self._ways_out.any())
        self._miscounted_s: float | None = None  # when the count may last have gone wrong

    @property
    def seen_s(self) -> float:
        """When the first of those inside went out of sight."""
        return self.inside[0].t_s

    def covers(self, xy_m: Array) -> Array:
        return np.asarray(self._cells[self._grid.at(xy_m)])

    def is_near(self, person: Person, walk_s: float) -> bool:
        """Whether they are near it, now or during so much of their walk; negative for the walk that led here."""
        return bool(self._near[self._path(person, walk_s)].any())

    def takes_in(self, person: Person) -> bool:
        """Whether someone who has just gone out of sight must be taken to be in it."""
        if not self.is_near(person, STEP_S):
            return False
        if not self._is_open:
            return True
        course = self._path(person, THROUGH_S, steps=100)
        within = self._cells[course]
        if not (within & self._grid.waiting[course]).any():
            return False
        comes_out = course[within.argmax() :][~within[within.argmax() :]]
        return not self._ways_out[comes_out[:1]].any()

    def is_sure(self, t_s: float) -> bool:
        """Whoever slipped in uncounted, as anyone may have before the start, is taken to have left within a cycle."""
        return not self._is_open and self._miscounted_s is not None and t_s - self._miscounted_s > CYCLE_S

    def appeared(self, t_s: float, person: Person, before: Sighting | None) -> None:
        """`before` is the last sighting of that id, if it is recent. To count one too many out is the unsafe error."""
        unseen_s = t_s - before.t_s if before else STEP_S
        if before and unseen_s < MISSED_S:
            self.inside = [each for each in self.inside if each is not before]
        elif self.is_near(person, -unseen_s):
            if self._rim[self._path(person, -unseen_s)].any():
                could_be = [each for each in self.inside if each.person.track == person.track] or self.inside
            else:  # they have not come out of it, but may have been missed here and counted in
                could_be = [each for each in self.inside if each.person.gap_m(person) < RIM_M]
            if could_be:
                self.inside.remove(could_be[-1])
            else:
                self._lose_count(t_s)

    def review(self, t_s: float, ground: JoinedMap, blind: bool, given_up_s: float) -> None:
        if blind or self._miscounted_s is None or (ground.doubts(self._rim_m) & BEHIND_VEHICLE).any():
            self._lose_count(t_s)
        oldest_s = given_up_s if self.has_caller and self.is_sure(t_s) else max(given_up_s, t_s - CYCLE_S)
        while self.inside and (self.inside[0].t_s < oldest_s or len(self.inside) > MOST_INSIDE):
            del self.inside[0]
            self._miscounted_s = t_s
        stays = any(t_s - each.t_s > THROUGH_S and each.person.age_s >= BELIEVED_AFTER_S for each in self.inside)
        self.has_stayer = bool(self.inside) and (self.has_stayer or (stays and self._is_waiting_place))
        self.has_caller &= bool(self.inside)

    def _lose_count(self, t_s: float) -> None:
        self._miscounted_s = t_s
        if not (self.has_caller or self.has_stayer):  # those who were passing through may come out unseen
            self.inside.clear()

    def _path(self, person: Person, walk_s: float, steps: int = 5) -> Array:
        walked_m = np.linspace(0, walk_s, steps)[:, None] * (person.vx_mps, person.vy_mps)
        return self._grid.at(np.add((person.x_m, person.y_m), walked_m))


class Shadows:
    """Those of one crossing."""

    def __init__(self) -> None:
        self._shadows: list[Shadow] = []
        self._sightings: dict[float, Sighting] = {}  # the last of each id, for a few seconds
        self._t_s = -np.inf

    def survey(self, grid: Grid, empty: JoinedMap, zones: Sequence[Zone]) -> None:
        """Find the shadows in which someone could wait."""
        grid.survey(empty)
        doubts = empty.doubts(grid.centres_m)
        way_out = grid.border | (doubts & (OUT_OF_VIEW | OUTSIDE_AREA | TOO_FAR) > 0)
        lingering = shapely.union_all([shapely.Polygon(zone.polygon) for zone in zones if zone.linger])
        shaded = grid.hiding & ~way_out
        labels = cv2.connectedComponents(shaded.reshape(grid.shape).astype(np.uint8))[1].ravel()
        self._shadows = []
        for label in np.unique(labels[shaded & grid.waiting]):
            cells = labels == label
            waiting = ~shapely.contains_xy(lingering, *grid.centres_m[cells & grid.waiting].T)
            self._shadows.append(Shadow(grid, cells, way_out, int(waiting.sum()) * grid.cell_m**2 >= STANDING_ROOM_M2))

    def places_m(self) -> list[Array]:
        return [shadow.places_m for shadow in self._shadows]

    def carry_over(self, old: "Shadows") -> None:
        self._sightings, self._t_s = old._sightings, old._t_s
        for shadow in self._shadows:
            for was in (was for was in old._shadows if shadow.covers(was.places_m).any()):
                shadow.inside = sorted(shadow.inside + was.inside, key=lambda each: each.t_s)
                shadow.has_caller |= was.has_caller
                shadow.has_stayer |= was.has_stayer

    def count(self, t_s: float, people: Iterable[Person], calls: Callable[[float], bool]) -> None:
        """Take in who has gone out of sight, and who has come into it. `calls` says whether a track has a call."""
        if not self._shadows:
            return
        now = {person.track: Sighting(t_s, person) for person in people if not person.hidden}
        last = {track: each for track, each in self._sightings.items() if each.t_s == self._t_s}
        for shadow in self._shadows:
            went_in = [last[track] for track in last.keys() - now.keys() if shadow.takes_in(last[track].person)]
            shadow.inside += went_in
            # The tracker can swap the ids of two who meet at the edge, so a caller need only have been beside it.
            if went_in and any(calls(track) and shadow.is_near(last[track].person, STEP_S) for track in last):
                shadow.has_caller = True
            for track in now.keys() - last.keys():
                shadow.appeared(t_s, now[track].person, self._sightings.get(track))
        recent = {track: each for track, each in self._sightings.items() if t_s - each.t_s <= LOST_HOLD_S}
        self._sightings, self._t_s = recent | now, t_s

    def review(self, t_s: float, ground: JoinedMap, blind: bool, given_up_s: float) -> None:
        for shadow in self._shadows:
            shadow.review(t_s, ground, blind, given_up_s)

    def calling(self) -> list[Shadow]:
        return [shadow for shadow in self._shadows if shadow.has_caller or shadow.has_stayer]
