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
    patch = np.empty((ROWS + 2 * reach, 3 * (COLUMNS + 2 * reach)), np.float32)
    vs, us = (
        _samples(top, step, len(patch), image.shape[0]),
        _samples(left, step / pixel_aspect, COLUMNS + 2 * reach, image.shape[1]),
    )
    for row in range(len(vs)):
        upper, lower = image[vs[row, 0]], image[vs[row, 1]]
        for column in range(len(us)):
            u, w = us[column, 0], us[column, 1]
            for c in range(3):
                patch[row, 3 * column + c] = np.float32(
                    upper[u, c] + upper[w, c] + lower[u, c] + lower[w, c]
                ) / np.float32(4)
    return patch


@kernel
def _samples(start_px: float, step_px: float, count: int, size_px: int) -> Array:
    """The two pixels of each sample, along one axis."""
    pixels = np.empty((count, 2), np.uint32)
    for half in range(2 * count):
        pixels[half // 2, half % 2] = min(max(int(start_px + (half + 0.5) * step_px / 2), 0), size_px - 1)
    return pixels


@kernel
def find(image: Array, patch: Array, box_ltrb: Array, pixel_aspect: float) -> tuple[bool, float, float]:
    """Whether the patch is clearly near a box, and how far across and down from its place in it, in pixels."""
    window, errors = cut(image, box_ltrb, REACH, pixel_aspect), np.empty((2 * REACH + 1, 2 * REACH + 1))
    for j in range(2 * REACH + 1):
        strip = window[:, 3 * j : 3 * (j + COLUMNS)].copy().ravel()  # so that each sum is one long run
        for i in range(2 * REACH + 1):
            error, here, there = np.float32(0), patch.ravel(), strip[3 * COLUMNS * i :]
            for k in range(3 * COLUMNS * ROWS):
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
