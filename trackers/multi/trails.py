"""Two slow ways for a candidate to be believed, where its detections are weak or odd: by walking, or by lasting."""

from typing import Any

import numpy as np

from trackers.arrays import Array
from trackers.boxes import area, shared_area
from trackers.jit import kernel
from trackers.multi.association import FOREGROUND, SCORE
from trackers.multi.state import RETIRED

APART = 0.4  # a weak box that shares more with someone's is a part of them, or their bag


@kernel
def begin(s: Any, row: Array, p: Any) -> None:
    s.trail, s.trail_s, s.usual_score = _worth(row, p), 0.0, row[SCORE]
    s.trail_from_m[0], s.trail_from_m[1] = s.mean[0], s.mean[1]


@kernel
def take_over(states: Array, live: Array, new: Any, row: Array, p: Any) -> int:
    """Carry on the trail of a faint candidate who was just missed at this place, and retire them. Gives their slot.

    Weak boxes differ too much in size for one filter to take them all, and shared out they would never add up.
    """
    best = -1
    for other in live:
        old = states[other]
        if old.faint and old.id == 0 and old.detection < 0 and old.evidence > RETIRED:
            same_place = shared_area(row, old.box_ltrb) > APART * min(area(row), area(old.box_ltrb))
            if same_place and (best < 0 or old.trail > states[best].trail):
                best = other
    if best >= 0:
        old = states[best]
        weight = min(old.unseen_s / p.independent_s, 1.0)
        new.trail = min(max(old.trail + weight * (new.trail + p.trail_miss), new.trail), 2 * p.confirm_trail)
        new.trail_s, new.riding, old.evidence = old.trail_s, max(new.riding, old.riding), RETIRED
        for axis in range(2):
            new.trail_from_m[axis] = old.trail_from_m[axis]
            new.mean[axis + 2] = (new.mean[axis] - old.trail_from_m[axis]) / max(old.trail_s, 1.0)
    return best


@kernel
def found(states: Array, live: Array, s: Any, row: Array, p: Any) -> None:
    apart = _apart(states, live, row)
    _note_look(s, _worth(row, p) * apart, row[SCORE] * apart, p)


@kernel
def missed(s: Any, p: Any) -> None:
    _note_look(s, -p.trail_miss, 0.0, p)


@kernel
def walks(s: Any, p: Any) -> bool:
    """Whether weak detections have kept coming from a path that only a walker would take. No bollard does that."""
    walked_m = np.hypot(s.mean[0] - s.trail_from_m[0], s.mean[1] - s.trail_from_m[1])
    far = walked_m > p.trail_m + np.sqrt(s.covariance[0, 0] + s.covariance[1, 1])
    steady = p.slowest_mps < np.hypot(s.mean[2], s.mean[3]) < p.fastest_mps and walked_m < p.fastest_mps * s.trail_s
    return s.trail >= p.confirm_trail and far and steady


@kernel
def lasts(s: Any, p: Any) -> bool:
    """Whether someone has been likelier than not for so long that a short stature is a child's or a sitter's."""
    return s.trail_s >= p.lasting_s and s.usual_score >= p.lasting_score and s.mean[4] < 0


@kernel
def _note_look(s: Any, worth: float, score: float, p: Any) -> None:
    s.trail = min(s.trail + worth * min(s.unlooked_s / p.independent_s, 1.0), 2 * p.confirm_trail)
    s.trail_s += s.unlooked_s
    s.usual_score += (score - s.usual_score) * min(s.unlooked_s / (min(s.trail_s, p.score_memory_s) + 0.1), 1.0)


@kernel
def _worth(row: Array, p: Any) -> float:
    """A look adds its score: more if the box plainly holds something new to the street, and less if not."""
    return row[SCORE] + (0.0 if np.isnan(row[FOREGROUND]) else p.trail_foreground * (1.5 * row[FOREGROUND] - 0.5))


@kernel
def _apart(states: Array, live: Array, row: Array) -> bool:
    """Whether a box is clear of everyone who is in view."""
    for slot in live:
        box = states[slot].box_ltrb
        in_view = states[slot].id > 0 and states[slot].missed_s == 0
        if in_view and shared_area(row, box) > APART * min(area(row), area(box)):
            return False
    return True
