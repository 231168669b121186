"""Puts a box of a given size where the foreground most looks like someone upright."""

import numpy as np

from trackers.arrays import Array
from trackers.ground.pom import FILLED
from trackers.jit import kernel

FLANK = 0.4  # of the width, on either side. What is filled there counts against a place, at half its worth.
PULL = 0.6  # what a move of one whole height costs, so that a box stays put where all is filled


@kernel
def fit_boxes(mask: Array, taken: Array, seeds: Array, reaches: Array) -> tuple[Array, Array]:
    """Move each seed by up to its reach across and down, in turn, on to foreground that nobody before it has.

    Returns the moves, and the share of each box that such foreground fills. `taken` holds other people's rectangles.
    """
    free = mask.astype(np.float32) / np.float32(FILLED)
    for left, top, right, bottom in taken:
        free[top:bottom, left:right] = 0
    moves, fills = np.zeros((len(seeds), 2)), np.zeros(len(seeds))
    for k, (left, top, right, bottom) in enumerate(seeds):
        flank, size, best = int(FLANK * (right - left)) + 1, max((right - left) * (bottom - top), 1), -np.inf
        step = (bottom - top) // 24 + 1
        for down in range(-(reaches[k, 1] // step) * step, reaches[k, 1] + 1, step):
            for across in range(-(reaches[k, 0] // step) * step, reaches[k, 0] + 1, step):
                x0, y0, x1, y1 = left + across, top + down, right + across, bottom + down
                inner = _total(free, x0, y0, x1, y1)
                beside = _total(free, x0 - flank, y0, x0, y1) + _total(free, x1, y0, x1 + flank, y1)
                worth = (inner - beside / 2) / size - PULL * np.hypot(across, down) / max(bottom - top, 1)
                if worth > best:
                    best, moves[k, 0], moves[k, 1], fills[k] = worth, across, down, inner / size
        x0, y0 = left + int(moves[k, 0]), top + int(moves[k, 1])
        free[max(y0, 0) : max(y0 + bottom - top, 0), max(x0, 0) : max(x0 + right - left, 0)] = 0
    return moves, fills


@kernel
def _total(values: Array, left: int, top: int, right: int, bottom: int) -> float:
    total = np.float32(0)
    for y in range(max(top, 0), min(bottom, values.shape[0])):
        for x in range(max(left, 0), min(right, values.shape[1])):
            total += values[y, x]
    return float(total)
