"""What the detector found that is none of the people who are tracked, and which of those lie on the ground."""

from dataclasses import replace
from typing import Any

import numpy as np

from trackers.arrays import Array
from trackers.boxes import area, overlap, shared_area
from trackers.ground.occupancy import Occupancy
from trackers.ground.view import unproject
from trackers.jit import kernel
from trackers.multi.association import lies

OWN_SHARE = 0.5  # of a box that lies inside a tracked person's, from which it is theirs
SAME_OVERLAP = 0.5  # intersection over union
STANDING_MPS = 0.3
# An upright thing that is found so often, over so long, with nobody standing there, is a fixture such as a bollard.
FIXTURE_LOOKS, FIXTURE_S, FORGOTTEN_S, MOST_REMEMBERED = 5, 10.0, 30.0, 64

THING = np.dtype(
    [
        ("box_ltrb", np.float64, (4,)),
        ("xy_m", np.float64, (2,)),
        ("lying", np.bool_),
        ("round_someone", np.bool_),  # it takes in a tracked person, as they and their shadow or companion would
        ("looks", np.int64),  # that have found it; 0 in a free slot
        ("first_s", np.float64),
        ("last_s", np.float64),
        ("fixture_s", np.float64),  # since when it has been one; infinite for anything else
    ],
    align=True,
)


class Untracked:
    def __init__(self) -> None:
        self.things = np.empty(0, THING)  # of this frame
        self.lying: set[float] = set()  # the tracks whose last detection was of someone lying down
        self._remembered = np.zeros(MOST_REMEMBERED, THING)

    def update(self, t_s: float, ground: Occupancy, tracks: Array) -> None:
        things = np.empty(len(ground.things_ltrb), THING)
        count = _find(t_s, ground.views, ground.things_ltrb, tracks, self._remembered, things)
        self._ground, self.things = ground, things[:count]
        down, up = _postures(ground.views, ground.things_ltrb, tracks)
        if len(down) or self.lying:
            self.lying = (self.lying | set(down.tolist())).intersection(tracks["id"].tolist()) - set(up.tolist())

    def ground_for(self, seen_s: float, only_lying: bool) -> Occupancy:
        """The map on which to look for someone last seen then. What was already a fixture is no sign of them."""
        things = self.things
        if len(things):
            things = things[things["lying"] if only_lying else things["fixture_s"] > seen_s]
        return replace(self._ground, things_ltrb=np.ascontiguousarray(things["box_ltrb"]))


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
def _postures(views: Array, boxes_ltrb: Array, tracks: Array) -> tuple[Array, Array]:
    """The ids of those detected in this frame who lie, and of those who are upright, by the box that fits best."""
    ids, lying, count = np.empty(len(tracks), np.int64), np.zeros(len(tracks), np.bool_), 0
    for track in tracks:
        if track.id and track.unseen_s == 0:
            best, ids[count] = 0.0, track.id
            for box in boxes_ltrb:
                if overlap(box, track.box_ltrb) > best:
                    best, lying[count] = overlap(box, track.box_ltrb), lies(views[0], box)
            count += 1
    return ids[:count][lying[:count]], ids[:count][~lying[:count]]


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
def _copy_box(box: Array, thing: Any) -> None:
    for edge in range(4):
        thing.box_ltrb[edge] = box[edge]
