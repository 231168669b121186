"""Measures what changes from frame to frame, in small cells spread over the picture."""

from typing import Any, NamedTuple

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
SETTLED_STEPS = 100  # after which whatever has stopped in a cell is its usual, and one that never changes is left out
# Nothing that passes keeps one cell moving for this share of those steps. The digits of a printed clock do.
RESTLESS_SHARE, CLOCK_ROWS = 0.12, 1  # the rest of its line lies within that many rows
BROAD_SHARE = 0.25  # of the cells: noise or a key frame changes more, and passers-by fewer
STRIPS, QUIET_STRIPS = 8, 2  # each way. An encoder with no key frames renews the picture strip by strip.
ALL_OVER_SHARE = 0.12  # of the cells in the quietest strips, that must change for it to be more than that,
STEADY_SHARE = 0.9  # unless this share of those that change did so in the last step too
EVEN_RATIO = 3.0  # between the energies of two steps, beyond which one is a key frame
FORMER_PICTURES, RETURNED_SHARE = 4, 0.9  # of the cells that changed. Noise takes about half back to one picture.
WEIGHTS = (1, 257, 4099, 61, 1021, 7, 2053, 509, 3001)  # of a checksum, which float32 holds exactly

CELL = np.dtype(
    [
        ("row", "u4"),
        ("column", "u4"),
        ("inner", "?"),
        ("usual", "f4"),
        ("unusual_steps", "i4"),
        ("unchanged_steps", "i4"),
        ("restless", "f4"),  # the share of late steps in which it moved
        ("flickered", "?"),  # it changed in the last step, though nothing moved in it
    ],
    align=True,
)


class Step(NamedTuple):
    """From one frame to the next. The last four are about the cells with no movement, and 0 unless many changed."""

    moved: int  # cells in which something moved, other than a clock
    entered: int  # those of them, away from the border, that now show something other than their usual
    stirred_share: float  # of the cells in the quietest strips, that changed with no movement
    flicker_levels: float = 0.0  # the mean change
    undone_share: float = 0.0  # how much of the last step's change this one took back: 0.5 for pure noise
    noise_levels: float = 0.0  # the noise that would explain it
    returned: bool = False  # to an earlier picture, bit for bit, as when a rate control hunts among JPEG qualities


class Pulse:
    def __init__(self, size_px: tuple[int, int]) -> None:
        width, height = np.subtract(size_px, (SIDE - 1) * PITCH_PX).clip(0)
        down, across = np.indices(CELLS[::-1]).reshape(2, -1)
        self._cells = np.zeros(len(down), CELL)
        # The rows are staggered, so that nobody fits between two columns.
        self._cells["column"] = (across + down * 0.382 % 1) / CELLS[0] * width
        self._cells["row"] = (MARGIN + (1 - 2 * MARGIN) * (down + 0.5) / CELLS[1]) * height
        self._cells["inner"] = np.min([across, down, CELLS[0] - 1 - across, CELLS[1] - 1 - down], 0) >= BORDER_CELLS
        self._cells["unchanged_steps"] = SETTLED_STEPS
        self._frames = [np.zeros((SAMPLES, len(down)), np.float32) for _ in range(3)]  # the newest first
        self._former = np.full((FORMER_PICTURES, len(down)), -1, np.float32)  # checksums, the newest first
        self._first, self.has_clock = True, False

    def read(self, image: Array) -> Step:
        before, earlier, now = self._frames
        self._frames = [now, before, earlier]
        _sample(image, self._cells, now)
        if self._first:
            before[:], earlier[:], self._cells["usual"], self._first = now, now, now.mean(0), False
        self.has_clock, *step = _compare(now, before, earlier, self._cells, self._former)
        return Step(*step)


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
def _compare(now: Array, before: Array, earlier: Array, cells: Array, former: Array) -> tuple[Any, ...]:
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

    clock_row = _clock_row(cells)
    moved = entered = changed = changed_twice = 0
    flicker = total = last_total = taken_back = 0.0
    for i, cell in enumerate(cells):
        unusual, moving = abs(level[i] - cell.usual) > limit, abs(shift[i]) > limit
        cell.unusual_steps = cell.unusual_steps + 1 if unusual else 0
        if not unusual or cell.unusual_steps > SETTLED_STEPS:
            cell.usual += (level[i] - cell.usual) * (1.0 if unusual else 0.1)
        cell.restless += (moving - cell.restless) / SETTLED_STEPS
        cell.unchanged_steps = 0 if size[i] > 0 else min(cell.unchanged_steps + 1, SETTLED_STEPS)
        cell.flickered = False
        if moving:
            if clock_row < 0 or abs(i // CELLS[0] - clock_row) > CLOCK_ROWS:
                moved += 1
                entered += unusual and cell.inner
        elif max(size[i], last_size[i]) <= limit:
            cell.flickered = size[i] > 0
            changed += cell.flickered
            changed_twice += cell.flickered and last_size[i] > 0
            flicker += size[i]
            # Less what the whole cell did, so that a change of light does not hide the noise.
            taken_back += shift[i] * last_shift[i] - product[i]
            total += energy[i] - shift[i] ** 2
            last_total += last_energy[i] - last_shift[i] ** 2
    has_clock, stirred_share = clock_row >= 0, _quietest_share(cells)
    rolling = stirred_share < ALL_OVER_SHARE and changed_twice < STEADY_SHARE * changed
    if changed < BROAD_SHARE * len(cells) or rolling:
        return has_clock, moved, entered, stirred_share, 0.0, 0.0, 0.0, False
    if _returned(now, before, cells, former):
        return has_clock, moved, entered, 0.0, 0.0, 0.0, 0.0, True
    even = max(total, last_total) < EVEN_RATIO * min(total, last_total)
    undone = taken_back / np.sqrt(total * last_total) if even else 0.0
    if undone <= 0:
        undone = taken_back = 0.0
    noise = np.sqrt(taken_back / len(cells) * SAMPLES / (SAMPLES - 1))
    return has_clock, moved, entered, stirred_share, flicker / len(cells), undone, noise, False


@kernel
def _clock_row(cells: Array) -> int:
    """That of the most restless cell, or -1 if none is."""
    row, most = -1, RESTLESS_SHARE
    for i, cell in enumerate(cells):
        if cell.restless > most:
            row, most = i // CELLS[0], cell.restless
    return row


@kernel
def _quietest_share(cells: Array) -> float:
    """Cells that never change, as in a white sky or a black corner, are left out, and so are strips mostly of those."""
    counted, flickered = np.zeros((2, STRIPS)), np.zeros((2, STRIPS))
    for i, cell in enumerate(cells):
        for way, strip in enumerate((i % CELLS[0] * STRIPS // CELLS[0], i * STRIPS // len(cells))):
            counted[way, strip] += cell.unchanged_steps < SETTLED_STEPS
            flickered[way, strip] += cell.flickered
    least = np.inf
    for way in range(2):
        shares, total = np.full(STRIPS, np.inf), 0.0
        for strip in range(STRIPS):
            if counted[way, strip] >= BROAD_SHARE * len(cells) / STRIPS:
                shares[strip] = flickered[way, strip] / counted[way, strip]
        for _ in range(QUIET_STRIPS):
            quietest = shares.argmin()
            total, shares[quietest] = total + shares[quietest], np.inf
        least = min(least, total / QUIET_STRIPS)
    return least if least <= 1 else 0.0


@kernel
def _returned(now: Array, before: Array, cells: Array, former: Array) -> bool:
    """Whether the cells that flickered are again as in one former picture. The picture just left joins those."""
    arrived, left = _zeros(cells), _zeros(cells)
    for k in range(SAMPLES):
        for i in range(len(cells)):
            arrived[i] += np.float32(WEIGHTS[k]) * now[k, i]
            left[i] += np.float32(WEIGHTS[k]) * before[k, i]
    returned = False
    for picture in range(FORMER_PICTURES - 1, -1, -1):
        changed = same = 0
        for i, cell in enumerate(cells):
            changed, same = changed + cell.flickered, same + (cell.flickered & (former[picture, i] == arrived[i]))
        returned |= same >= RETURNED_SHARE * changed
        for i in range(len(cells)):
            former[picture, i] = former[picture - 1, i] if picture else left[i]
    return returned
