"""The cheapest way to follow someone for a moment: find the picture of their upper body again."""

import numpy as np

from trackers.arrays import Array
from trackers.jit import kernel

ROWS, COLUMNS = 16, 8
STEP = 1 / 28  # between samples, in box heights
TOP = 0.03  # where the patch starts; it ends at the hips, since legs swing
REACH = 4  # samples each way
MOST_ERROR = 48.0  # for one colour of one sample, so that whatever passes in front counts only so much
DISTINCT = 0.6  # the best place's error over the mean of all places


@kernel
def cut(image: Array, box_ltrb: Array, reach: int, pixel_aspect: float) -> Array:
    """Rows of interleaved colours, each sample the mean of four pixels."""
    step = STEP * (box_ltrb[3] - box_ltrb[1])
    left = (box_ltrb[0] + box_ltrb[2]) / 2 - (COLUMNS / 2 + reach) * step / pixel_aspect
    top = box_ltrb[1] + (TOP / STEP - reach) * step
    patch = np.zeros((ROWS + 2 * reach, 3 * (COLUMNS + 2 * reach)), np.float32)
    for row in range(2 * (ROWS + 2 * reach)):
        v = min(max(int(top + (row + 0.5) * step / 2), 0), image.shape[0] - 1)
        for column in range(2 * (COLUMNS + 2 * reach)):
            u = min(max(int(left + (column + 0.5) * step / pixel_aspect / 2), 0), image.shape[1] - 1)
            for colour in range(3):
                patch[row // 2, column // 2 * 3 + colour] += np.float32(0.25) * image[v, u, colour]
    return patch


@kernel
def find(image: Array, patch: Array, box_ltrb: Array, pixel_aspect: float) -> tuple[bool, float, float]:
    """Whether the patch is clearly near a box, and how far across and down from its place in it, in pixels."""
    window, errors = cut(image, box_ltrb, REACH, pixel_aspect), np.empty((2 * REACH + 1, 2 * REACH + 1))
    for i in range(2 * REACH + 1):
        for j in range(2 * REACH + 1):
            error = np.float32(0)
            for row in range(ROWS):
                here, there = patch[row], window[row + i, 3 * j :]
                for k in range(3 * COLUMNS):
                    error += min(abs(here[k] - there[k]), np.float32(MOST_ERROR))
            errors[i, j] = error
    i, j = divmod(int(errors.argmin()), 2 * REACH + 1)
    if min(i, j) == 0 or max(i, j) == 2 * REACH or not errors[i, j] < DISTINCT * errors.mean():
        return False, 0.0, 0.0
    step = STEP * (box_ltrb[3] - box_ltrb[1])
    across, down = (
        _vertex(errors[i, j - 1], errors[i, j], errors[i, j + 1]),
        _vertex(errors[i - 1, j], errors[i, j], errors[i + 1, j]),
    )
    return True, (j - REACH + across) * step / pixel_aspect, (i - REACH + down) * step


@kernel
def _vertex(before: float, least: float, after: float) -> float:
    """Of the V through three errors."""
    return (before - after) / (2 * (max(before, after) - least) + 1e-6)
