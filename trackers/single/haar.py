"""The online classifiers' bank of Haar-like features, and the loop that they share: search, move, learn."""

import abc
import functools

import cv2
import numpy as np

from trackers.arrays import Array
from trackers.jit import kernel
from trackers.single.base import Tracker
from trackers.single.sampling import Shape, sample, shape_like

FEATURES = 256
SIDE_PX = 24  # of the box, as sampled
SEARCH_PX, REACH_PX = 20, 32  # how far from the box the object is sought, and examples may be taken
LEAST_VARIANCE = 2.0**2

# Weights of a rectangle's cells: its mean, edges, lines and a chequer.
_KINDS = ([[1]], [[1, -1]], [[1], [-1]], [[1, -2, 1]], [[1], [-2], [1]], [[1, -1], [-1, 1]])
_CHANNELS = (0, 0, 0, 1, 2)  # brightness thrice as often as each of the two of colour
_MOST_CORNERS = 9


def disc(radius_px: float, step_px: int = 1) -> Array:
    """The shifts, x and y, of a lattice within a radius: nearest first."""
    line = np.arange(-(radius_px // step_px), radius_px // step_px + 1, dtype=int) * step_px
    shifts = np.stack(np.meshgrid(line, line), -1).reshape(-1, 2)
    distances = np.hypot(*shifts.T)
    return shifts[np.argsort(distances, kind="stable")[: (distances <= radius_px).sum()]]


def rings(radii_px: Array, count: int) -> Array:
    turns = np.exp(2j * np.pi * (np.arange(count) + np.arange(len(radii_px))[:, None] / 2) / count)
    return np.rint((radii_px[:, None] * turns).view(float).reshape(-1, 2)).astype(int)


_ALL, _COARSE, _FINE = np.arange(FEATURES), disc(SEARCH_PX, 2), disc(1.5)


class Classifier(Tracker):
    """A subclass scores features of the bank, and learns from those at its `EXAMPLES`, which are shifts of the box."""

    EXAMPLES: Array

    def _start(self, frame: Array) -> None:
        box = shape_like(self.size, SIDE_PX)
        self._shape = box[0] + 2 * REACH_PX, box[1] + 2 * REACH_PX
        self._step_px, self._bank, self._chosen = self.size / box, _bank(box), _ALL
        self._forget()
        self._learn(self._features(self._sums(frame), self.EXAMPLES, _ALL))

    def _step(self, frame: Array) -> bool:
        sums = self._sums(frame)
        fine = _FINE + _COARSE[self._score(self._features(sums, _COARSE, self._chosen)).argmax()]
        scores = self._score(self._features(sums, fine, self._chosen))
        if not self._accepts(scores.max()):
            return False
        self.centre = self.centre + fine[scores.argmax()] * self._step_px
        self._learn(self._features(self._sums(frame), self.EXAMPLES, _ALL))
        return True

    @abc.abstractmethod
    def _forget(self) -> None: ...

    @abc.abstractmethod
    def _score(self, features: Array) -> Array:
        """For each row of the chosen features."""

    @abc.abstractmethod
    def _learn(self, features: Array) -> None: ...

    def _accepts(self, score: float) -> bool:
        return True

    def _sums(self, frame: Array) -> Array:
        patch = sample(frame, self.centre, self._step_px * self._shape, self._shape, smooth=False)
        return cv2.integral(cv2.cvtColor(patch, cv2.COLOR_BGR2YCrCb), sdepth=cv2.CV_32F).ravel()

    def _features(self, sums: Array, shifts: Array, chosen: Array) -> Array:
        origins = ((shifts + REACH_PX) @ (3, 3 * (self._shape[0] + 1))).astype(np.uint32)
        features = np.empty((len(shifts), len(chosen)), np.float32)
        _evaluate(sums, origins, self._bank[0][chosen], self._bank[1][chosen], features)
        return features


class Gaussians:
    """Each feature as a weak classifier: one running normal distribution for the object, one for the background."""

    def __init__(self, rate: float) -> None:
        self._rate, self._lessons = rate, 0
        self._mean, self._variance = np.zeros((2, 2, FEATURES), np.float32)

    def learn(self, on_object: Array, background: Array) -> None:
        self._lessons += 1
        rate = max(self._rate, 1 / self._lessons)
        for mean, variance, rows in zip(self._mean, self._variance, (on_object, background)):
            change = rows.mean(0) - mean
            mean += rate * change
            variance += rate * (rows.var(0) + (1 - rate) * change**2 - variance)

    def log_odds(self, features: Array, chosen: Array = _ALL) -> Array:
        mean, variance = self._mean[:, chosen], self._variance[:, chosen] + LEAST_VARIANCE
        surprise = (features - mean[:, None]) ** 2 / variance[:, None] + np.log(variance)[:, None]
        return (surprise[1] - surprise[0]) / 2


@functools.lru_cache(64)
def _bank(box: Shape) -> tuple[Array, Array]:
    """For each feature, its corners in the window's integral image, and their weights."""
    random = np.random.default_rng(0)
    offsets, weights = np.zeros((FEATURES, _MOST_CORNERS), np.uint32), np.zeros((FEATURES, _MOST_CORNERS), np.float32)
    for n, (spans, places) in enumerate(zip(random.uniform(0.2, 0.8, (FEATURES, 2)), random.random((FEATURES, 2)))):
        kind = np.array(_KINDS[n % len(_KINDS)])
        cells = np.array(kind.shape[::-1])
        cell = np.maximum(np.rint(spans * box / cells), 1)
        x, y = (
            np.arange(c + 1) * s + corner for c, s, corner in zip(cells, cell, np.rint(places * (box - cell * cells)))
        )
        corners = 3 * (y[:, None] * (box[0] + 2 * REACH_PX + 1) + x).ravel() + _CHANNELS[n % len(_CHANNELS)]
        offsets[n, : len(corners)] = corners
        weights[n, : len(corners)] = (
            np.diff(np.diff(np.pad(kind, 1)), axis=0).ravel() / cell.prod() / np.abs(kind).sum()
        )
    return offsets, weights


@kernel
def _evaluate(sums: Array, origins: Array, offsets: Array, weights: Array, features: Array) -> None:
    for f in range(len(offsets)):
        for n in range(len(origins)):
            total = np.float32(0)
            for k in range(_MOST_CORNERS):
                total += weights[f, k] * sums[origins[n] + offsets[f, k]]
            features[n, f] = total
