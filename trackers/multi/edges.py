"""People whom the picture's edge cuts. A detector either ends their box at the edge, or guesses at the whole."""

import numpy as np

from trackers.arrays import Array
from trackers.boxes import area
from trackers.ground.camera import PERSON_HEIGHT_M
from trackers.ground.stature import adult_height_px
from trackers.ground.view import View, unproject
from trackers.jit import kernel
from trackers.multi.kalman import ASPECT, ASPECT_SPREAD, STATURE_SPREAD

LEAST_SHOWN, GUESSES = 0.1, 32  # a head is an eighth of a person


@kernel
def touched(view: View, box: Array) -> tuple[bool, bool, bool, bool]:
    """Which sides of a box end at the picture's edge, give or take a detector's error."""
    u, v = (box[0] + box[2]) / 2, box[3]
    whole_px = max(box[3] - box[1], adult_height_px(view, v, unproject(view, u, v)[2]))
    slack_px = 1.5 + 0.015 * whole_px
    right_px, bottom_px = box[2] - view.width_px, box[3] - view.height_px
    return abs(box[0]) < slack_px, abs(box[1]) < slack_px, abs(right_px) < slack_px, abs(bottom_px) < slack_px


@kernel
def feet_below(view: View, box: Array) -> float:
    """The likeliest row for the feet of someone whose box ends at the bottom edge.

    Seen from above, a head's row tells where an adult stands. At eye level it tells nothing, and the width does.
    """
    left, top, right, bottom = box[0], box[1], box[2], box[3]
    best, least = bottom, np.inf
    for guess in range(GUESSES):
        height = (bottom - top) / LEAST_SHOWN ** (guess / (GUESSES - 1))
        adult_px = adult_height_px(view, top + height, unproject(view, (left + right) / 2, top + height)[2])
        misfit = (np.log(height / adult_px) / STATURE_SPREAD) ** 2
        aspect = view.pixel_aspect * (right - left) / height
        misfit += (np.log(aspect / usual_aspect(view, (left + right) / 2, top + height)) / ASPECT_SPREAD) ** 2
        if misfit < least:
            best, least = top + height, misfit
    return best


@kernel
def usual_aspect(view: View, u_px: float, v_px: float) -> float:
    """Of someone who stands at a pixel. A steep view shortens people, and leaves them as wide."""
    (x_m, y_m, depth_m), (next_x_m, next_y_m, _) = unproject(view, u_px, v_px), unproject(view, u_px + 1, v_px)
    upright_px = PERSON_HEIGHT_M * view.pixel_aspect / np.hypot(next_x_m - x_m, next_y_m - y_m)
    return ASPECT * max(upright_px / adult_height_px(view, v_px, depth_m), 1.0)


@kernel
def in_frame(view: View, box: Array) -> float:
    """The share of a box that is in the picture."""
    across = max(min(box[2], view.width_px) - max(box[0], 0.0), 0.0)
    return across * max(min(box[3], view.height_px) - max(box[1], 0.0), 0.0) / area(box)


@kernel
def above_bottom(view: View, box: Array) -> float:
    """The share of a box that the bottom edge leaves. A head alone can be found, as a sliver at a side cannot."""
    return min(max((view.height_px - box[1]) / (box[3] - box[1]), LEAST_SHOWN), 1.0)


@kernel
def clip(view: View, box: Array) -> None:
    for side in range(4):
        box[side] = min(max(box[side], 0.0), view.height_px if side % 2 else view.width_px)
