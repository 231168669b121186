"""Knows a figure behind a mosaic mask by its blocks."""

import numpy as np

from trackers.arrays import Array
from trackers.jit import kernel

FLAT_LEVELS, FLAT_OVER_NOISE = 1.5, 1.2  # the RMS step from one line of samples to the next, within a block
RINGING_SHARE = 0.07  # of the strongest border, that an encoder leaves in the blocks
BORDER_OVER_FLAT = 3.0
WIDEST_BORDER = 2  # lines, since one may fall within a sample
LEAST_FLAT_SHARE = 0.45
LEAST_BORDERS = 5  # both ways together: a box has at most four
SHADE_SHARE = 0.2  # of the range, by which a third shade stands apart from the darkest and the brightest


@kernel
def is_mosaic(samples: Array, neighbours: Array, noise_levels: float) -> bool:
    """Whether all the edges in nine tiles lie on a few straight lines, across and down, and are not those of a box."""
    side = len(samples)
    square = np.empty((3 * side, 3 * side), np.float32)
    for place, tile in enumerate(neighbours):
        if tile < 0:
            return False
        for v in range(side):
            for u in range(side):
                square[place % 3 * side + v, place // 3 * side + u] = samples[v, u, tile]
    down, across = _steps(square), _steps(square.T)
    flat_levels = max(FLAT_LEVELS, FLAT_OVER_NOISE * noise_levels, RINGING_SHARE * max(down.max(), across.max()))
    rows, columns = _bands(down, flat_levels), _bands(across, flat_levels)
    if min(rows.max(), columns.max()) < 1:
        return False
    return bool(rows.max() + columns.max() >= LEAST_BORDERS or _has_third_shade(square, rows, columns))


@kernel
def _steps(square: Array) -> Array:
    """The RMS step from each row to the next."""
    steps = np.zeros(len(square) - 1, np.float32)
    for v in range(len(steps)):
        for u in range(len(square)):
            steps[v] += (square[v + 1, u] - square[v, u]) ** 2
        steps[v] = np.sqrt(steps[v] / len(square))
    return steps


@kernel
def _bands(steps: Array, flat_levels: float) -> Array:
    """For each row, how many thin borders lie above it. It is -1 in a border, and all over if few rows are flat."""
    bands = np.full(len(steps), -1)
    borders = flat = width = 0
    counted = False
    for row, step in enumerate(steps):
        if step <= flat_levels:
            bands[row], flat, width, counted = borders, flat + 1, 0, False
            continue
        width += 1
        if width > WIDEST_BORDER:
            return np.full(len(steps), -1)
        if step > BORDER_OVER_FLAT * flat_levels and not counted:
            borders, counted = borders + 1, True
    return bands if flat >= LEAST_FLAT_SHARE * len(steps) else np.full(len(steps), -1)


@kernel
def _has_third_shade(square: Array, rows: Array, columns: Array) -> bool:
    """Where coarse blocks meet there are several shades. A box and its ground have two."""
    width = columns.max() + 1
    totals, counts = np.zeros((rows.max() + 1) * width), np.zeros((rows.max() + 1) * width)
    for v, row in enumerate(rows):
        for u, column in enumerate(columns):
            if min(row, column) >= 0:
                totals[row * width + column] += square[v, u]
                counts[row * width + column] += 1
    darkest, brightest = np.inf, -np.inf
    for total, count in zip(totals, counts):
        if count:
            darkest, brightest = min(darkest, total / count), max(brightest, total / count)
    for total, count in zip(totals, counts):
        if count and abs(total / count - (darkest + brightest) / 2) < (0.5 - SHADE_SHARE) * (brightest - darkest):
            return True
    return False
