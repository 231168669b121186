"""Two slow ways for a candidate to be believed, where its detections are weak or odd: by walking, or by lasting."""

import numpy as np

from trackers.arrays import Array
from trackers.boxes import area, shared_area
from trackers.ground.stature import adult_height_px
from trackers.ground.view import View, unproject
from trackers.jit import kernel
from trackers.multi.measurements import FOREGROUND, PLAIN, RESIZED, SCORE
from trackers.multi.state import INDEPENDENT_S, RETIRED, STRONG_SCORE, State

APART = 0.4  # a weak box that shares more with someone's is a part of them, or their bag
# A trail is a sum of scores, one for each independent look.
FOREGROUND_WORTH, MISS_WORTH = 0.4, 0.25  # what a plain foreground adds to a look, and what a miss takes away
CONFIRM_TRAIL = 1.8  # six looks that score 0.3
TRAIL_M, SLOWEST_MPS, FASTEST_MPS = 0.9, 0.3, 2.6  # more than a box's sway, at any pace from a shuffle to a jog
LASTING_S, LASTING_SCORE, SCORE_MEMORY_S = 2.0, 0.52, 10.0  # just likelier than not
BRISK_HEIGHTS = 1.1  # a second
STEP_S = 0.5  # over less than a step, a displacement is mostly the error of its boxes


@kernel
def begin(s: State, row: Array) -> None:
    s.trail, s.trail_s, s.usual_score = _worth(row), 0.0, row[SCORE]
    s.walked_m[0] = s.walked_m[1] = 0.0
    for side in range(4):
        s.first_ltrb[side] = s.last_ltrb[side] = row[side]


@kernel
def predecessor(view: View, states: Array, live: Array, row: Array) -> int:
    """The slot of the best candidate who was just missed at a box's place in the picture, or -1.

    Doubtful boxes differ too much in height for one filter to take them all, and shared out they would never add up.
    """
    best = -1
    for slot in live:
        old = states[slot]
        missing = old.id == 0 and old.detection < 0 and old.evidence > RETIRED
        if missing and _leads_to(view, old, row) and (best < 0 or old.trail > states[best].trail):
            best = slot
    return best if best < 0 or states[best].faint or _apart(states, live, row) else -1


@kernel
def _leads_to(view: View, old: State, row: Array) -> bool:
    """Whether a box may be a candidate's. Their last one counts too: a young velocity is made of height errors."""
    last, plain = old.last_ltrb, row[FOREGROUND] >= PLAIN
    height = row[3] - row[1]
    resized = abs(np.log(height / (last[3] - last[1])))
    if not (_overlap(row, last) or _overlap(row, old.box_ltrb)):  # they may have walked on through a few misses
        apart_px = np.hypot(view.pixel_aspect * (row[0] + row[2] - last[0] - last[2]) / 2, row[3] - last[3])
        return bool(plain and resized < RESIZED and apart_px < BRISK_HEIGHTS * height * min(old.unseen_s, 1.0))
    if old.faint and row[SCORE] < STRONG_SCORE:  # either may be any part of a person
        return True
    return bool(resized < np.log(2) and (old.faint or plain))


@kernel
def carry_on(view: View, new: State, old: State, row: Array) -> None:
    """Give a candidate the trail of their predecessor, whose miss in this frame is taken back."""
    weight = min(old.unseen_s / INDEPENDENT_S, 1.0)
    new.trail = min(max(old.trail + weight * (new.trail + MISS_WORTH), new.trail), 2 * CONFIRM_TRAIL)
    new.trail_s, new.riding = old.trail_s + old.unlooked_s, max(new.riding, old.riding)
    for side in range(4):
        new.first_ltrb[side] = old.first_ltrb[side]
    _note_place(view, new, row)
    for axis in range(2):
        new.mean[axis + 2] = new.walked_m[axis] / max(new.trail_s, STEP_S)


@kernel
def found(view: View, states: Array, live: Array, s: State, row: Array) -> None:
    apart = _apart(states, live, row)
    _note_look(s, _worth(row) * apart, row[SCORE] * apart)
    _note_place(view, s, row)


@kernel
def _note_place(view: View, s: State, row: Array) -> None:
    """A box that takes in a shadow or leaves out the legs moves at one end. A walker's moves at both."""
    first = s.first_ltrb
    u, v, new_u = (first[0] + first[2]) / 2, first[3], (row[0] + row[2]) / 2
    x_m, y_m, depth_m = unproject(view, u, v)
    # The lower the camera, the less a head moves for each row that the feet do. At eye level it tells nothing.
    growth = adult_height_px(view, v + 1, unproject(view, u, v + 1)[2]) - adult_height_px(view, v, depth_m)
    feet_px = row[3] - v
    head_px = (row[1] - first[1]) / (1 - growth) if growth < 0.8 else feet_px
    down_px = min(max(feet_px, min(head_px, 0.0)), max(head_px, 0.0))
    new_x_m, new_y_m, _ = unproject(view, new_u, v + down_px)
    if not np.isnan(new_x_m):
        s.walked_m[0], s.walked_m[1] = new_x_m - x_m, new_y_m - y_m
    for side in range(4):
        s.last_ltrb[side] = row[side]


@kernel
def missed(s: State) -> None:
    _note_look(s, -MISS_WORTH, 0.0)


@kernel
def walks(s: State) -> bool:
    """Whether weak detections have kept coming from a path that only a walker would take. No bollard does that."""
    (dx, dy), c = s.walked_m, s.covariance
    walked_m = np.hypot(dx, dy)
    doubt_m = np.sqrt(dx * dx * c[0, 0] + 2 * dx * dy * c[0, 1] + dy * dy * c[1, 1]) / max(walked_m, 1e-9)
    far = walked_m > TRAIL_M + doubt_m  # the deviation along their way, which is small across the picture
    steady = SLOWEST_MPS < np.hypot(s.mean[2], s.mean[3]) < FASTEST_MPS and walked_m < FASTEST_MPS * s.trail_s
    return s.trail >= CONFIRM_TRAIL and far and steady


@kernel
def lasts(s: State) -> bool:
    """Whether someone has been likelier than not for so long that a short stature is a child's or a sitter's."""
    return s.trail_s >= LASTING_S and s.usual_score >= LASTING_SCORE and s.mean[4] < 0


@kernel
def _note_look(s: State, worth: float, score: float) -> None:
    s.trail = min(s.trail + worth * min(s.unlooked_s / INDEPENDENT_S, 1.0), 2 * CONFIRM_TRAIL)
    s.trail_s += s.unlooked_s
    s.usual_score += (score - s.usual_score) * min(s.unlooked_s / (min(s.trail_s, SCORE_MEMORY_S) + 0.1), 1.0)


@kernel
def _worth(row: Array) -> float:
    """A look adds its score: more if the box plainly holds something new to the street, and less if not."""
    return row[SCORE] + (0.0 if np.isnan(row[FOREGROUND]) else FOREGROUND_WORTH * (1.5 * row[FOREGROUND] - 0.5))


@kernel
def _apart(states: Array, live: Array, row: Array) -> bool:
    """Whether a box is clear of everyone who is in view."""
    for slot in live:
        if states[slot].id > 0 and states[slot].missed_s == 0 and _overlap(row, states[slot].box_ltrb):
            return False
    return True


@kernel
def _overlap(a: Array, b: Array) -> bool:
    return shared_area(a, b) > APART * min(area(a), area(b))
