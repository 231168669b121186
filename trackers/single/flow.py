"""Pyramidal Lucas-Kanade in a window round the box, and the box's motion from that of its points."""

import math

import cv2
import numpy as np

from trackers.arrays import Array
from trackers.jit import kernel
from trackers.single.sampling import padded, sample, shape_like

SIDE_PX = 64
MARGIN, SLACK = 2.2, 0.15  # times the box
LEVELS = 3
RADIUS = 3
WIDTH = 2 * RADIUS + 1
MOST_STEPS = 5
AGREEMENT = 0.01  # the scatter among spans' ratios at which half of their change is believed
MOST_SCALE = 1.05  # from one frame to the next
LEAST_STEP_PX, LEAST_COARSE_STEP_PX = 0.05, 0.3
LEAST_TEXTURE = 1.0  # the smaller eigenvalue of the gradients' matrix

Pyramid = tuple[Array, ...]


class Window:
    """A place in the frame, as it looked one frame `before` and looks `now`. Points are in its own pixels."""

    now: Pyramid

    def __init__(self, frame: Array, centre: Array, size: Array) -> None:
        self._place(frame, centre, size)

    def look(self, frame: Array) -> None:
        self.before, self.now = self.now, self._pyramid(frame)

    def keep_up(self, frame: Array, centre: Array, size: Array) -> None:
        """Moving costs a second look at the frame, so the box is allowed some slack."""
        if math.dist(centre / self._size, self._centre / self._size) + abs(size[0] / self._size[0] - 1) > SLACK:
            self._place(frame, centre, size)

    def from_frame(self, points_px: Array) -> Array:
        return (points_px - self._origin) / self._step

    def to_frame(self, points: Array) -> Array:
        return points * self._step + self._origin

    def _place(self, frame: Array, centre: Array, size: Array) -> None:
        self._centre, self._size, self._extent = centre, size, padded(size, MARGIN)
        self._shape = shape_like(self._extent, SIDE_PX, 2 ** (LEVELS - 1))
        self._step = self._extent / self._shape
        self._origin = centre - (self._extent - self._step) / 2
        self.now = self._pyramid(frame)

    def _pyramid(self, frame: Array) -> Pyramid:
        patch = sample(frame, self._centre, self._extent, self._shape, grey=True, smooth=False)
        levels: list[Array] = [patch.astype(np.float32)]
        while len(levels) < LEVELS:
            levels.append(cv2.pyrDown(levels[-1]))
        return tuple(levels)


@kernel
def follow(before: Pyramid, after: Pyramid, points: Array) -> tuple[Array, Array]:
    """Where the points went, and how well each one's patches correlate: -1 for a point that could not be followed."""
    shifts, likeness = np.zeros((len(points), 2)), np.empty(len(points))
    for level in range(LEVELS - 1, -1, -1):
        least_step_px = LEAST_COARSE_STEP_PX if level else LEAST_STEP_PX
        _refine(before[level], after[level], points, 0.5**level, least_step_px, shifts, likeness)
    for p in range(len(points)):
        shifts[p, 0], shifts[p, 1] = points[p, 0] + shifts[p, 0], points[p, 1] + shifts[p, 1]
    return shifts, likeness


@kernel
def motion(start: Array, end: Array, centre: Array) -> tuple[Array, float]:
    """The new centre and the change of scale, by medians, so that half of the points may be wrong."""
    half, moved = len(start) // 2, np.empty(2)
    # The two halves of a list lie far apart, and long spans give the surest ratios.
    before, ratios = distances(start[:half], start[half:]), distances(end[:half], end[half:])
    for n in range(half):
        ratios[n] = (ratios[n] + 1e-9) / (before[n] + 1e-9)
    growth = median(ratios) - 1
    for n in range(half):
        ratios[n] = (ratios[n] - 1 - growth) ** 2
    # Errors of scale add up and nothing mends them, so a change is believed only as far as the spans agree on it.
    growth *= AGREEMENT**2 / (AGREEMENT**2 + median(ratios))
    scale, votes = min(max(1 + growth, 1 / MOST_SCALE), MOST_SCALE), np.empty(len(start))
    for axis in range(2):
        for n in range(len(start)):
            votes[n] = end[n, axis] - scale * (start[n, axis] - centre[axis])
        moved[axis] = median(votes)
    return moved, scale


@kernel
def distances(a: Array, b: Array) -> Array:
    lengths = np.empty(len(a))
    for n in range(len(a)):
        lengths[n] = np.sqrt((a[n, 0] - b[n, 0]) ** 2 + (a[n, 1] - b[n, 1]) ** 2)
    return lengths


@kernel
def median(values: Array) -> float:
    """By counting ranks: for so few values that is quicker than numpy's, both to run and to compile."""
    low = high = np.inf
    for value in values:
        rank = 0
        for n in range(len(values)):
            rank += values[n] <= value
        low = min(low, value) if 2 * rank >= len(values) else low
        high = min(high, value) if 2 * rank > len(values) else high
    return (low + high) / 2


@kernel
def _refine(
    before: Array, after: Array, points: Array, zoom: float, least_step_px: float, shifts: Array, likeness: Array
) -> None:
    """Gauss-Newton steps on one level. A point is taken at its nearest pixel, so only `after` is interpolated."""
    height, width = before.shape
    old, new, stride, one = before.ravel(), after.ravel(), np.uint64(width), np.uint64(1)
    patch = np.empty((4, WIDTH * WIDTH), np.float32)
    template, gx, gy, seen = patch[0], patch[1], patch[2], patch[3]
    for p in range(len(points)):
        left = min(max(int(points[p, 0] * zoom + 0.5) - RADIUS, 1), width - WIDTH - 1)
        top = min(max(int(points[p, 1] * zoom + 0.5) - RADIUS, 1), height - WIDTH - 1)
        xx = xy = yy = np.float32(0)
        for i in range(WIDTH):
            for j in range(WIDTH):
                at = np.uint64((top + i) * width + left + j)
                u, v = old[at + one] - old[at - one], old[at + stride] - old[at - stride]
                template[i * WIDTH + j], gx[i * WIDTH + j], gy[i * WIDTH + j] = old[at], u, v
        for n in range(WIDTH * WIDTH):
            xx, xy, yy = xx + gx[n] * gx[n], xy + gx[n] * gy[n], yy + gy[n] * gy[n]
        determinant, likeness[p] = xx * yy - xy * xy, -1
        if determinant <= LEAST_TEXTURE * (xx + yy):
            continue
        x, y = left + shifts[p, 0] * zoom, top + shifts[p, 1] * zoom
        for _ in range(MOST_STEPS):
            x, y = min(max(x, 0), width - WIDTH - 1), min(max(y, 0), height - WIDTH - 1)
            right, down, bx, by = np.float32(x - int(x)), np.float32(y - int(y)), np.float32(0), np.float32(0)
            for i in range(WIDTH):
                at = np.uint64((int(y) + i) * width + int(x))
                a = new[at] + down * (new[at + stride] - new[at])
                for j in range(WIDTH):
                    at += one
                    b = new[at] + down * (new[at + stride] - new[at])
                    seen[i * WIDTH + j], a = a + right * (b - a), b
            for n in range(WIDTH * WIDTH):
                bx, by = bx + gx[n] * (template[n] - seen[n]), by + gy[n] * (template[n] - seen[n])
            dx, dy = 2 * (yy * bx - xy * by) / determinant, 2 * (xx * by - xy * bx) / determinant
            x, y = x + dx, y + dy
            if dx * dx + dy * dy < least_step_px**2:
                break
        shifts[p, 0], shifts[p, 1], likeness[p] = (x - left) / zoom, (y - top) / zoom, _correlation(template, seen)


@kernel
def _correlation(a: Array, b: Array) -> float:
    sum_a = sum_b = aa = ab = bb = np.float32(0)
    for n in range(WIDTH * WIDTH):
        u, v = a[n] - a[0], b[n] - b[0]  # near zero, so that single precision is enough
        sum_a, sum_b, aa, ab, bb = sum_a + u, sum_b + v, aa + u * u, ab + u * v, bb + v * v
    count = WIDTH * WIDTH
    return (count * ab - sum_a * sum_b) / np.sqrt(abs((count * aa - sum_a**2) * (count * bb - sum_b**2)) + 1)
