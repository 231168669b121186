"""Plain rectangles whose sides run along rows and columns. A box is (left, top, right, bottom), all within it."""

import numpy as np

from trackers.arrays import Array
from trackers.jit import kernel

LINE_SAMPLES, LINE_SHARE = 12, 0.8  # that are taken along a side, and that must agree
SHARP_SHARE = 0.6  # of a change over six pixels, that is made in two: a soft or slanting edge makes less
RINGING_PX = 4  # that an encoder spoils beside an edge

Box = tuple[int, int, int, int]


@kernel
def flat_round(grey: Array, column: int, row: int, level: float, within_levels: float, step_px: int) -> Box:
    """The box that grows from a pixel, side by side, for as long as each new line is of that level."""
    left, top, right, bottom, grown = column, row, column, row, True
    while grown:
        before = (left, top, right, bottom)
        left -= step_px * _is_flat(grey.T, left - step_px, top, bottom, level, within_levels)
        top -= step_px * _is_flat(grey, top - step_px, left, right, level, within_levels)
        right += step_px * _is_flat(grey.T, right + step_px, top, bottom, level, within_levels)
        bottom += step_px * _is_flat(grey, bottom + step_px, left, right, level, within_levels)
        grown = (left, top, right, bottom) != before
    return left, top, right, bottom


@kernel
def straight_edges(grey: Array, box: Box, least_levels: float, step_px: int) -> float:
    """How many sides have an edge just beyond them. One that runs off the picture counts as half."""
    (left, top, right, bottom), reach_px = box, step_px + RINGING_PX
    return (
        _edge(grey, top - reach_px, top, left, right, least_levels)
        + _edge(grey, bottom, bottom + reach_px, left, right, least_levels)
        + _edge(grey.T, left - reach_px, left, top, bottom, least_levels)
        + _edge(grey.T, right, right + reach_px, top, bottom, least_levels)
    )


@kernel
def _is_flat(grey: Array, row: int, left: int, right: int, level: float, within_levels: float) -> bool:
    if not 0 <= row < len(grey):
        return False
    flat, columns = 0, range(left, right + 1, (right - left) // LINE_SAMPLES + 1)
    for column in columns:
        flat += abs(grey[row, column] - level) <= within_levels
    return flat >= LINE_SHARE * len(columns)


@kernel
def _edge(grey: Array, top: int, bottom: int, left: int, right: int, least_levels: float) -> float:
    """1 if a sharp step runs all along one of these rows."""
    columns = range(left, right + 1, (right - left) // LINE_SAMPLES + 1)
    for row in range(top, bottom + 1):
        if not 3 <= row < len(grey) - 3:
            return 0.5
        steps = 0
        for column in columns:
            step = abs(np.int64(grey[row + 1, column]) - np.int64(grey[row - 1, column]))
            whole = abs(np.int64(grey[row + 3, column]) - np.int64(grey[row - 3, column]))
            steps += bool(step >= max(least_levels, SHARP_SHARE * whole))
        if steps >= LINE_SHARE * len(columns):
            return 1.0
    return 0.0
