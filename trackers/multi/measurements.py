"""From a detector's boxes to the tracker's measurements: each a whole figure, with what of it can be believed."""

import numpy as np

from trackers.arrays import Array
from trackers.ground.stature import adult_height_px
from trackers.ground.view import AREA, View, depth_inside_m, unproject
from trackers.jit import kernel
from trackers.multi import edges
from trackers.multi.kalman import ASPECT, LYING, NO_FEET, NO_HEAD, WHOLE

SCORE, CUT, NOISE, INDEX, RIDING, FOREGROUND, CLIPPED, X, Y = range(4, 13)  # the columns of a row, after its box
AREA_MARGIN_M = 0.5  # so that someone on the area's edge does not flicker
HIGHEST_LYING, SHORTEST_LYING, LONGEST_LYING = 0.6, 0.45, 1.5  # of an adult's height
WIDEST_SHOULDERS = 0.7  # the same: a head and shoulders at the bottom edge are low and wide too
LYING_NOISE = 0.25  # of their height: they may lie to either side of where they stood
PLAIN = 0.5  # the foreground from which a box holds something new to the street
RESIZED = 0.2  # the log of a change in height that no step explains
SAME_FEET = 0.1  # of the height


@kernel
def measure(context: Array, boxes_ltrb: Array, scores: Array, riding: Array, foreground: Array, jitter: float) -> Array:
    """The usable detections, as rows."""
    view, p = context[0].scene, context[0].tuning
    rows, count = np.empty((len(scores), Y + 1)), 0
    for d in range(len(scores)):
        if not (scores[d] > 0 and _usable(view, boxes_ltrb[d])):
            continue
        row, count = rows[count], count + 1
        for side in range(4):
            row[side] = boxes_ltrb[d, side]
        _complete(view, row)
        row[SCORE], row[INDEX], row[RIDING], row[FOREGROUND] = (
            min(max(scores[d], 0.01), 0.99),
            d,
            riding[d],
            foreground[d],
        )
        noise = np.hypot(jitter, p.noise_floor) * (1 + p.weak_noise * (1 - row[SCORE]))
        row[NOISE] = LYING_NOISE if row[CUT] == LYING else noise
        row[X], row[Y], _ = unproject(view, (row[0] + row[2]) / 2, row[3])
        count -= np.isnan(row[X])
    return rows[:count]


@kernel
def _usable(view: View, box: Array) -> bool:
    left, top, right, bottom = box[0], box[1], box[2], box[3]
    if not (1 <= right - left < 4 * view.width_px and 1 <= bottom - top < 4 * view.height_px):
        return False
    if right < 0 or left > view.width_px or bottom < 0 or top > view.height_px:
        return False
    x_m, y_m, depth_m = unproject(view, (left + right) / 2, bottom)
    return not np.isnan(depth_m) and depth_inside_m(view, AREA, x_m, y_m) >= -AREA_MARGIN_M


@kernel
def _complete(view: View, row: Array) -> None:
    """Make a row's box that of the whole person, upright, and set its CUT and CLIPPED."""
    left, top, right, bottom = row[0], row[1], row[2], row[3]
    at_left, at_top, at_right, at_bottom = edges.touched(view, row)
    row[CUT] = NO_FEET if at_bottom else NO_HEAD if at_top else WHOLE
    row[CLIPPED] = at_left or at_top or at_right or at_bottom
    adult_px = adult_height_px(view, bottom, unproject(view, (left + right) / 2, bottom)[2])
    length, shortest = (right - left) * view.pixel_aspect / adult_px, WIDEST_SHOULDERS if at_bottom else SHORTEST_LYING
    if not at_top and lies(view, row) and shortest < length < LONGEST_LYING:
        # All that such a box tells is where they are. It stands for them as they would stand there.
        half_px, middle_px = ASPECT * adult_px / view.pixel_aspect / 2, (left + right) / 2
        row[0], row[1], row[2], row[CUT] = middle_px - half_px, bottom - adult_px, middle_px + half_px, LYING
        return
    if at_bottom:
        row[3] = edges.feet_below(view, row)
    if at_left != at_right:
        lost_px = max(ASPECT * (row[3] - top) / view.pixel_aspect - (right - left), 0.0)
        row[0], row[2] = left - at_left * lost_px, right + at_right * lost_px


@kernel
def lies(view: View, box: Array) -> bool:
    """Whether a box is low, and longer than it is high."""
    left, top, right, bottom = box[0], box[1], box[2], box[3]
    adult_px = adult_height_px(view, bottom, unproject(view, (left + right) / 2, bottom)[2])
    return bool(bottom - top < min(HIGHEST_LYING * adult_px, (right - left) * view.pixel_aspect))


@kernel
def resized(view: View, a: Array, b: Array) -> bool:
    """Whether two boxes of different heights stand on one spot, as one person's do with and without an umbrella.

    Two of one height are two people, one close behind the other: a detector would have merged them otherwise.
    """
    tall_a, tall_b = a[3] - a[1], b[3] - b[1]
    apart_px = max(abs(a[3] - b[3]), view.pixel_aspect * abs(a[0] + a[2] - b[0] - b[2]) / 2)
    return apart_px < SAME_FEET * max(tall_a, tall_b) and abs(np.log(tall_a / tall_b)) > RESIZED
