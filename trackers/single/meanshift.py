"""Comaniciu's kernel-based tracker: climb the Bhattacharyya coefficient between two colour histograms."""

import math

import numpy as np

from trackers.arrays import Array
from trackers.jit import kernel
from trackers.single.base import Tracker
from trackers.single.colours import BINS, bin_colours, histogram, middle
from trackers.single.sampling import Confidence, sample

RADIUS = 14  # the box is always sampled as a square round a circle of this many pixels
SEARCH = 3  # times the box
MIDDLE = SEARCH * RADIUS - 0.5
MOST_STEPS = 20
LEAST_STEP_PX = 0.1
LEAST_SIMILARITY = 0.4  # of the usual one


class Meanshift(Tracker):
    def _start(self, frame: Array) -> None:
        """Colours common around the object count for less. That goes for the model alone: on both sides it cancels."""
        bins, self._model = self._bins(frame), np.zeros(BINS)
        around = histogram(middle(bins, 4 * RADIUS, 4 * RADIUS)) - histogram(middle(bins, 2 * RADIUS, 2 * RADIUS))
        weighted_histogram(bins, MIDDLE, MIDDLE, self._model)
        self._model /= np.maximum(around, 1)
        self._model /= self._model.sum()
        self._confidence = Confidence(LEAST_SIMILARITY)

    def _step(self, frame: Array) -> bool:
        x, y, similarity = climb(self._bins(frame), self._model, np.empty(BINS))
        if not self._confidence.accepts(similarity):
            return False
        self.centre = self.centre + np.array([x - MIDDLE, y - MIDDLE]) * self.size / (2 * RADIUS)
        return True

    def _bins(self, frame: Array) -> Array:
        return bin_colours(sample(frame, self.centre, SEARCH * self.size, (2 * SEARCH * RADIUS,) * 2, smooth=False))


@kernel
def climb(bins: Array, model: Array, candidate: Array) -> tuple[float, float, float]:
    """The nearest peak of the similarity, and its height."""
    x = y = MIDDLE
    similarity, dx, dy = _shift(bins, x, y, model, candidate)
    for _ in range(MOST_STEPS):
        if math.hypot(dx, dy) < LEAST_STEP_PX:
            break
        there, next_dx, next_dy = _shift(bins, x + dx, y + dy, model, candidate)
        if there < similarity:  # overshot
            dx, dy = dx / 2, dy / 2
        else:
            x, y, similarity, dx, dy = x + dx, y + dy, there, next_dx, next_dy
    return x, y, similarity


@kernel
def weighted_histogram(bins: Array, x: float, y: float, counts: Array) -> None:
    """Under Epanechnikov's kernel, whose volume is pi r^2 / 2."""
    counts[:] = 0
    for i in range(max(int(y) - RADIUS, 0), min(int(y) + RADIUS + 2, len(bins))):
        for j in range(max(int(x) - RADIUS, 0), min(int(x) + RADIUS + 2, len(bins))):
            counts[bins[i, j]] += max(1 - ((i - y) ** 2 + (j - x) ** 2) / RADIUS**2, 0) * 2 / (math.pi * RADIUS**2)


@kernel
def _shift(bins: Array, x: float, y: float, model: Array, candidate: Array) -> tuple[float, float, float]:
    """The similarity at a place, and the mean shift from it."""
    weighted_histogram(bins, x, y, candidate)
    similarity, dx, dy, total = 0.0, 0.0, 0.0, 1e-12
    for i in range(max(int(y) - RADIUS, 0), min(int(y) + RADIUS + 2, len(bins))):
        for j in range(max(int(x) - RADIUS, 0), min(int(x) + RADIUS + 2, len(bins))):
            profile = 1 - ((i - y) ** 2 + (j - x) ** 2) / RADIUS**2
            if profile > 0:
                weight = math.sqrt(model[bins[i, j]] / candidate[bins[i, j]])
                similarity += weight * profile * 2 / (math.pi * RADIUS**2)
                dx, dy, total = dx + weight * (j - x), dy + weight * (i - y), total + weight
    return similarity, dx / total, dy / total
