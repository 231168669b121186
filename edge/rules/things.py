"""What the detector found that is none of the people who are tracked."""

from dataclasses import replace
from typing import Annotated

import numpy as np

from trackers.arrays import Array
from trackers.boxes import area, overlap, shared_area
from trackers.fusion.ground import JoinedMap
from trackers.ground.view import unproject
from trackers.jit import kernel
from trackers.multi.measurements import lies
from trackers.records import dtype_of

OWN_SHARE = 0.5  # of a box that lies inside a tracked person's, from which it is theirs
SAME_OVERLAP = 0.5  # intersection over union
STANDING_MPS = 0.3
# An upright thing that is found so often, over so long, with nobody standing there, is a fixture such as a bollard.
FIXTURE_LOOKS, FIXTURE_S, FORGOTTEN_S, MOST_REMEMBERED = 5, 10.0, 30.0, 64


class Thing:
    box_ltrb: Annotated[Array, float, 4]
    xy_m: Annotated[Array, float, 2]
    lying: bool
    round_someone: bool  # it takes in a tracked person, as they and their shadow or companion would
    looks: int  # that have found it; 0 in a free slot
    first_s: float
    last_s: float
    fixture_s: float  # since when it has been one; infinite for anything else


THING = dtype_of(Thing)


class Untracked:
    def __init__(self) -> None:
        self.things = np.empty(0, THING)  # of this step, from every camera
        self._own: dict[int, Array] = {}  # this and the next are by camera
        self._remembered: dict[int, Array] = {}

    def update(self, t_s: float, ground: JoinedMap) -> None:
        self._ground, self._own, before = ground, {}, self._remembered
        self._remembered = {}
        for sight in ground.sights:
            own, remembered = sight.ground, before.get(sight.camera)
            if remembered is None:
                remembered = np.zeros(MOST_REMEMBERED, THING)
            things = np.empty(len(own.things_ltrb), THING)
            count = _find(t_s, own.views, own.things_ltrb, own.tracks, remembered, things) if sight.heeded else 0
            self._own[sight.camera], self._remembered[sight.camera] = things[:count], remembered
        found = [things for things in self._own.values() if len(things)]
        self.things = np.concatenate(found, dtype=THING) if len(found) > 1 else found[0] if found else self.things[:0]

    def ground_for(self, seen_s: float, only_lying: bool) -> JoinedMap:
        """The map on which to look for someone last seen then. What was already a fixture is no sign of them."""
        sights = []
        for sight in self._ground.sights:
            things = self._own[sight.camera]
            if len(things):
                things = things[things["lying"] if only_lying else things["fixture_s"] > seen_s]
            ground = replace(sight.ground, things_ltrb=np.ascontiguousarray(things["box_ltrb"]))
            sights.append(sight._replace(ground=ground))
        return JoinedMap(tuple(sights))


@kernel
def _find(t_s: float, views: Array, boxes_ltrb: Array, tracks: Array, remembered: Array, things: Array) -> int:
    view, count = views[0], 0
    for box in boxes_ltrb:
        left, _, right, bottom = box
        x_m, y_m, depth_m = unproject(view, (left + right) / 2, bottom)
        if _is_tracked(box, tracks, remembered) or not np.isfinite(depth_m):
            continue
        thing = things[count]
        _copy_box(box, thing)
        thing.xy_m[0], thing.xy_m[1] = x_m, y_m
        thing.lying, thing.round_someone = lies(view, box), False
        for track in tracks:
            if track.id and shared_area(box, track.box_ltrb) > OWN_SHARE * area(track.box_ltrb):
                thing.round_someone = True
        thing.fixture_s = np.inf if thing.lying else _remember(t_s, box, remembered)
        count += 1
    return count


@kernel
def _is_tracked(box: Array, tracks: Array, remembered: Array) -> bool:
    """Also forgets a thing that has proved to be someone who stands there."""
    for track in tracks:
        if track.id and not track.hidden and shared_area(box, track.box_ltrb) > OWN_SHARE * area(box):
            if np.hypot(track.velocity_mps[0], track.velocity_mps[1]) < STANDING_MPS:
                for known in remembered:
                    if known.looks and overlap(known.box_ltrb, track.box_ltrb) > SAME_OVERLAP:
                        known.looks = 0
            return True
    return False


@kernel
def _remember(t_s: float, box: Array, remembered: Array) -> float:
    """Returns since when it has been a fixture."""
    stalest = 0
    for i in range(len(remembered)):
        known = remembered[i]
        if known.looks and t_s - known.last_s <= FORGOTTEN_S and overlap(known.box_ltrb, box) > SAME_OVERLAP:
            known.looks, known.last_s = known.looks + 1, t_s
            if known.looks >= FIXTURE_LOOKS and t_s - known.first_s >= FIXTURE_S:
                known.fixture_s = min(known.fixture_s, t_s)
            return float(known.fixture_s)
        if remembered[stalest].looks and (not known.looks or known.last_s < remembered[stalest].last_s):
            stalest = i
    new = remembered[stalest]
    _copy_box(box, new)
    new.looks, new.first_s, new.last_s, new.fixture_s = 1, t_s, t_s, np.inf
    return np.inf


@kernel
def _copy_box(box: Array, thing: Thing) -> None:
    for edge in range(4):
        thing.box_ltrb[edge] = box[edge]
