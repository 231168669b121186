"""Measures what changes from frame to frame, in small cells spread over the picture."""

from typing import NamedTuple

import numpy as np

from trackers.arrays import Array
from trackers.jit import kernel

CELLS = (32, 22)
SIDE, PITCH_PX = 3, 2  # of a cell's square of samples
SAMPLES = SIDE * SIDE
MARGIN = 0.08  # of the height, at the top and the bottom, where cameras print their clocks
BORDER_CELLS = 2  # in which things leave the picture
# An encoder keeps the mean of a cell, but for an error that shows as flicker all over the picture.
MOVED_LEVELS, MOVED_OVER_FLICKER = 10.0, 5.0
SETTLED_STEPS = 100  # after which whatever has stopped in a cell is its usual
BROAD_SHARE = 0.25  # of the cells: noise or a key frame changes more, and passers-by fewer
EVEN_RATIO = 3.0  # between the energies of two steps, beyond which one is a key frame
MOST_UNDONE = 0.7  # more is an encoder going to and fro between two pictures

CELL = np.dtype([("row", "u4"), ("column", "u4"), ("inner", "?"), ("usual", "f4"), ("unusual_steps", "i4")], align=True)


class Step(NamedTuple):
    """From one frame to the next. The last three are about the cells with no movement, and 0 unless many changed."""

    moved: int  # cells in which something moved
    entered: int  # those of them, away from the border, that now show something other than their usual
    flicker_levels: float  # the mean change
    undone_share: float  # how much of the last step's change this one took back: 0.5 for pure noise
    noise_levels: float  # the noise that would explain it


class Pulse:
    def __init__(self, size_px: tuple[int, int]) -> None:
        width, height = np.subtract(size_px, (SIDE - 1) * PITCH_PX).clip(0)
        down, across = np.indices(CELLS[::-1]).reshape(2, -1)
        self._cells = np.zeros(len(down), CELL)
        # The rows are staggered, so that nobody fits between two columns.
        self._cells["column"] = (across + down * 0.382 % 1) / CELLS[0] * width
        self._cells["row"] = (MARGIN + (1 - 2 * MARGIN) * (down + 0.5) / CELLS[1]) * height
        self._cells["inner"] = np.min([across, down, CELLS[0] - 1 - across, CELLS[1] - 1 - down], 0) >= BORDER_CELLS
        self._frames = [np.zeros((SAMPLES, len(down)), np.float32) for _ in range(3)]  # the newest first
        self._first = True

    def read(self, image: Array) -> Step:
        before, earlier, now = self._frames
        self._frames = [now, before, earlier]
        _sample(image, self._cells, now)
        if self._first:
            before[:], earlier[:], self._cells["usual"], self._first = now, now, now.mean(0), False
        return Step(*_compare(now, before, earlier, self._cells))


@kernel
def _sample(image: Array, cells: Array, samples: Array) -> None:
    """Green alone, which is most of the brightness."""
    last_v, last_u = image.shape[0] - 1, image.shape[1] - 1
    for i, cell in enumerate(cells):
        for down in range(SIDE):
            row = image[min(cell.row + down * PITCH_PX, last_v)]
            for across in range(SIDE):
                samples[down * SIDE + across, i] = row[np.uint32(min(cell.column + across * PITCH_PX, last_u)), 1]


@kernel
def _zeros(cells: Array) -> Array:
    return np.zeros(len(cells), np.float32)


@kernel
def _compare(now: Array, before: Array, earlier: Array, cells: Array) -> tuple[int, int, float, float, float]:
    level, shift, size, last_size = _zeros(cells), _zeros(cells), _zeros(cells), _zeros(cells)
    last_shift, energy, last_energy, product = _zeros(cells), _zeros(cells), _zeros(cells), _zeros(cells)
    part = np.float32(1 / SAMPLES)
    for k in range(SAMPLES):
        for i in range(len(cells)):
            step, last_step = now[k, i] - before[k, i], before[k, i] - earlier[k, i]
            level[i] += part * now[k, i]
            shift[i] += part * step
            size[i] += part * abs(step)
            last_size[i] += part * abs(last_step)
        for i in range(len(cells)):
            step, last_step = now[k, i] - before[k, i], before[k, i] - earlier[k, i]
            last_shift[i] += part * last_step
            energy[i] += part * step * step
            last_energy[i] += part * last_step * last_step
            product[i] += part * step * last_step
    all_over = last_all_over = 0.0
    for i in range(len(cells)):
        all_over, last_all_over = all_over + min(size[i], MOVED_LEVELS), last_all_over + min(last_size[i], MOVED_LEVELS)
    limit = MOVED_LEVELS + MOVED_OVER_FLICKER * max(all_over, last_all_over) / len(cells)

    moved = entered = changed = 0
    flicker = total = last_total = taken_back = 0.0
    for i, cell in enumerate(cells):
        unusual = abs(level[i] - cell.usual) > limit
        cell.unusual_steps = cell.unusual_steps + 1 if unusual else 0
        if not unusual or cell.unusual_steps > SETTLED_STEPS:
            cell.usual += (level[i] - cell.usual) * (1.0 if unusual else 0.1)
        if abs(shift[i]) > limit:
            moved += 1
            entered += unusual and cell.inner
        elif max(size[i], last_size[i]) <= limit:
            changed += size[i] > 0
            flicker += size[i]
            # Less what the whole cell did, so that a change of light does not hide the noise.
            taken_back += shift[i] * last_shift[i] - product[i]
            total += energy[i] - shift[i] ** 2
            last_total += last_energy[i] - last_shift[i] ** 2
    if changed < BROAD_SHARE * len(cells):
        return moved, entered, 0.0, 0.0, 0.0
    even = max(total, last_total) < EVEN_RATIO * min(total, last_total)
    undone = taken_back / np.sqrt(total * last_total) if even else 0.0
    if not 0 < undone < MOST_UNDONE:
        undone = taken_back = 0.0
    return moved, entered, flicker / len(cells), undone, np.sqrt(taken_back / len(cells) * SAMPLES / (SAMPLES - 1))
