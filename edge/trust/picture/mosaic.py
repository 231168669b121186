"""Knows a figure behind a mosaic mask by its blocks."""

import numpy as np

from trackers.arrays import Array
from trackers.jit import kernel

FLAT_LEVELS, FLAT_OVER_NOISE = 1.5, 1.2  # the RMS step from one line of samples to the next, within a block
BORDER_OVER_FLAT = 3.0
WIDEST_BORDER = 2  # lines, since one may fall within a sample
LEAST_BORDERS = 5  # both ways together: a box has at most four
LEAST_FLAT_SHARE = 0.45


@kernel
def is_mosaic(samples: Array, neighbours: Array, noise_levels: float) -> bool:
    """Whether all the edges in nine tiles lie on a few straight lines, across and down."""
    side = len(samples)
    square = np.empty((3 * side, 3 * side), np.float32)
    for place, tile in enumerate(neighbours):
        if tile < 0:
            return False
        for v in range(side):
            for u in range(side):
                square[place % 3 * side + v, place // 3 * side + u] = samples[v, u, tile]
    flat_levels = max(FLAT_LEVELS, FLAT_OVER_NOISE * noise_levels)
    across, down = _borders(square, flat_levels), _borders(square.T, flat_levels)
    return min(across, down) >= 2 and across + down >= LEAST_BORDERS


@kernel
def _borders(square: Array, flat_levels: float) -> int:
    """How many thin borders part the rows into flat bands, or 0 if they are not so parted."""
    borders = flat = width = 0
    counted = False
    for v in range(len(square) - 1):
        total = 0.0
        for u in range(len(square)):
            total += (square[v + 1, u] - square[v, u]) ** 2
        step = np.sqrt(total / len(square))
        if step <= flat_levels:
            flat, width, counted = flat + 1, 0, False
            continue
        width += 1
        if width > WIDEST_BORDER:
            return 0
        if step > BORDER_OVER_FLAT * flat_levels and not counted:
            borders, counted = borders + 1, True
    return borders if flat >= LEAST_FLAT_SHARE * len(square) else 0
