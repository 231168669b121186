"""Felzenszwalb's histograms of oriented gradients: 18 signed directions, 9 unsigned, and the cell's brightness."""

import numpy as np

from trackers.arrays import Array
from trackers.jit import kernel

CELL_PX = 4
CHANNELS = 28
CLIP = np.float32(0.2)

_STEPS = np.arange(-255, 256)
_DIRECTION = (np.round(np.arctan2(_STEPS[:, None], _STEPS) * 9 / np.pi) % 18).astype(np.uint8)


def hog(patch: Array) -> Array:
    """Channels, rows and columns, of a grey patch whose sides are whole cells."""
    rows, columns = patch.shape[0] // CELL_PX, patch.shape[1] // CELL_PX
    votes = np.zeros((19, rows + 2, columns + 2), np.float32)
    features = np.empty((CHANNELS, rows, columns), np.float32)
    _vote(patch, _DIRECTION, votes)
    _normalise(votes, np.zeros((2, votes[0].size), np.float32), np.zeros((4, votes[0].size), np.float32), features)
    return features


@kernel
def _vote(patch: Array, direction: Array, votes: Array) -> None:
    """Each gradient is shared among the four nearest cells. `votes` has a rim of one cell."""
    height, width = patch.shape
    one, cell, half = np.uint64(1), np.uint64(CELL_PX), np.uint64(CELL_PX // 2)  # unsigned indices need no wrapping
    for i in range(height):
        above, line, below = patch[max(i - 1, 0)], patch[i], patch[min(i + 1, height - 1)]
        row, down = np.uint64((i + CELL_PX // 2) // CELL_PX), np.float32(((i + CELL_PX // 2) % CELL_PX + 0.5) / CELL_PX)
        for j in range(one, np.uint64(width - 1)):
            dx, dy = np.int32(line[j + one]) - np.int32(line[j - one]), np.int32(below[j]) - np.int32(above[j])
            k, strength = direction[np.uint64(dy + 255), np.uint64(dx + 255)], np.sqrt(np.float32(dx * dx + dy * dy))
            column = (j + half) // cell
            right = strength * (np.float32((j + half) % cell) + np.float32(0.5)) / np.float32(CELL_PX)
            left = strength - right
            votes[k, row, column] += left - left * down
            votes[k, row, column + one] += right - right * down
            votes[k, row + one, column] += left * down
            votes[k, row + one, column + one] += right * down
        for j in range(np.uint64(width)):
            votes[18, np.uint64(i // CELL_PX + 1), j // cell + one] += line[j]


@kernel
def _normalise(votes: Array, scratch: Array, gains: Array, features: Array) -> None:
    """Each cell is divided by the energy of each of its four blocks of 2 by 2 cells, clipped, and summed."""
    _, rows, columns = features.shape
    stride, flat = columns + 2, votes.reshape(19, -1)
    count, energy, out = flat.shape[1], scratch[0], scratch[1]
    for k in range(9):
        for n in range(count):
            energy[n] += (flat[k, n] + flat[k + 9, n]) * (flat[k, n] + flat[k + 9, n])
    for n in range(count - stride - 1):
        gain = 1 / np.sqrt(energy[n] + energy[n + 1] + energy[n + stride] + energy[n + stride + 1] + 1)
        gains[0, n] = gains[1, n + 1] = gains[2, n + stride] = gains[3, n + stride + 1] = gain
    a, b, c, d = gains[0], gains[1], gains[2], gains[3]
    for k in range(CHANNELS):
        first, second, both = flat[k % 18], flat[k % 9 + 9], np.float32(k >= 18)
        if k < 27:
            for n in range(count):
                v = first[n] + both * second[n]
                out[n] = min(v * a[n], CLIP) + min(v * b[n], CLIP) + min(v * c[n], CLIP) + min(v * d[n], CLIP)
        else:
            for n in range(count):
                out[n] = flat[18, n] * np.float32(2 / 255 / CELL_PX**2) - np.float32(1)
        for i in range(rows):
            source, target = out[(i + 1) * stride + 1 :], features[k, i]
            for j in range(columns):
                target[j] = np.float32(0.5) * source[j]
