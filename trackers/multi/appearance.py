"""People's colours as a cue to who is who."""

from dataclasses import replace

import numpy as np

from trackers.arrays import Array, Detections
from trackers.colour import BINS, add_colours, object_probability
from trackers.jit import kernel
from trackers.multi.state import BANDS, State

SIDE = 14
SAMPLES = SIDE * SIDE
ROWS = (0.15, 0.5, 0.9)  # of the box: shoulders, hips, ankles
NO_COLOURS = np.zeros((0, BANDS, BINS), np.float32)


def with_colours(detections: Detections, image: Array, width_px: int) -> Detections:
    """`width_px` is the calibration's."""
    if not len(detections.scores):
        return detections
    boxes = np.ascontiguousarray(detections.boxes_ltrb, float)
    return replace(detections, colours=_describe(np.ascontiguousarray(image), width_px, boxes))


@kernel
def _describe(image: Array, width_px: int, boxes: Array) -> Array:
    """Each box's colour counts by band, less the colours that are as common beside it."""
    colours = np.zeros((len(boxes), BANDS, BINS), np.float32)
    around, scale = np.empty(BINS, np.float32), image.shape[1] / width_px
    for d in range(len(boxes)):
        left, top, right, bottom = boxes[d, 0] * scale, boxes[d, 1] * scale, boxes[d, 2] * scale, boxes[d, 3] * scale
        width = right - left
        for band in range(BANDS):
            upper, lower = top + ROWS[band] * (bottom - top), top + ROWS[band + 1] * (bottom - top)
            counts = colours[d, band]
            around[:] = 0
            add_colours(image, left + 0.2 * width, upper, right - 0.2 * width, lower, SIDE, counts)
            add_colours(image, left - 0.4 * width, upper, left, lower, SIDE * 2 // 3, around)
            add_colours(image, right, upper, right + 0.4 * width, lower, SIDE * 2 // 3, around)
            for b in range(BINS):
                counts[b] *= object_probability(counts[b], around[b])
            counts *= SAMPLES / max(counts.sum(), 1.0)
    return colours


@kernel
def everyone(states: Array, live: Array) -> tuple[Array, int]:
    """The summed colours of all people, who are each other's distractors, and their number."""
    total, count = np.zeros((BANDS, BINS), np.float32), 0
    for slot in live:
        if states[slot].has_colours:
            total += states[slot].colours
            count += 1
    return total, count


@kernel
def likeness(s: State, colours: Array, total: Array, count: int) -> float:
    """The mean log odds that a detection's pixels are this person's and not a distractor's."""
    odds, own = 0.0, s.colours
    for band in range(BANDS):
        for b in range(BINS):
            if colours[band, b] > 0:
                # The detection stands in for a stranger, so that someone alone in view is still compared.
                others = (max(total[band, b] - own[band, b], 0.0) + colours[band, b]) / count
                p = object_probability(own[band, b], others)
                odds += colours[band, b] * np.log(p / (1 - p))
    return odds / (BANDS * SAMPLES)


@kernel
def remember(s: State, colours: Array, rate: float) -> None:
    rate, own = rate if s.has_colours else 1.0, s.colours
    for band in range(BANDS):
        for b in range(BINS):
            own[band, b] += rate * (colours[band, b] - own[band, b])
    s.has_colours = True
