"""The core of the correlation filters: ridge regression over every cyclic shift, solved in the Fourier domain."""

import functools
import math

import cv2
import numpy as np
from scipy import fft

from trackers.arrays import Array
from trackers.jit import kernel
from trackers.single.hog import CELL_PX, hog
from trackers.single.sampling import Shape, peak, sample, shape_like

SCALE_STEP = 1.04


class Filter:
    """Answers features (channels first, then `shape`) with a Gaussian peak where its object is."""

    def __init__(self, shape: tuple[int, ...], sigma: float, ridge: float) -> None:
        self._shape, self._ridge, self._axes = shape, ridge, tuple(range(-len(shape), 0))
        self._taper, self._label = _taper_and_label(shape, round(sigma, 2))
        self._model = np.empty(0, np.complex64)

    def learn(self, features: Array, rate: float, support: Array | None = None) -> None:
        """The first lesson is learned whole, whatever the rate.

        With `support`, the template holds only the cells that it covers. The rest still say which patterns are common,
        and so count for little, but they cannot draw the peak to where the background went.
        """
        spectrum = self._spectrum(features)
        if not self._model.size:
            self._model, self._weights, rate = np.zeros_like(spectrum), np.zeros_like(self._label), 1.0
        blend(self._model, spectrum if support is None else self._spectrum(features * support), rate)
        blend(self._weights, self._lesson(spectrum), rate)

    def respond(self, features: Array) -> Array:
        return fft.irfftn(self._answer(self._spectrum(features)), self._shape)

    def _spectrum(self, features: Array) -> Array:
        return fft.rfftn(features * self._taper, axes=self._axes)

    def _lesson(self, spectrum: Array) -> Array:
        return correlate(spectrum, spectrum)

    def _answer(self, spectrum: Array) -> Array:
        return self._label * correlate(self._model, spectrum) / (self._weights + self._ridge)


class ScaleFilter:
    """Danelljan's scale filter: a correlation filter along a ladder of sizes."""

    RUNGS = 15
    PATCH_SIDE_PX = 22
    SIGMA_RUNGS = 1.0
    RIDGE = 1e-2
    RATE = 0.025

    def __init__(self, size: Array) -> None:
        self._shape = shape_like(size, self.PATCH_SIDE_PX, CELL_PX)
        self._reach, self._source_shape, self._map = _ladder(self._shape, self.RUNGS)
        self._filter = Filter((self.RUNGS,), self.SIGMA_RUNGS, self.RIDGE)

    def learn(self, frame: Array, centre: Array, size: Array) -> None:
        self._filter.learn(self._features(frame, centre, size), self.RATE)

    def measure(self, frame: Array, centre: Array, size: Array) -> float:
        """The factor by which the size has changed. A weak peak is heeded less: it is mostly noise."""
        offset, height = peak(self._filter.respond(self._features(frame, centre, size)))
        return SCALE_STEP ** (offset[0] * min(max(height, 0), 1))

    def _features(self, frame: Array, centre: Array, size: Array) -> Array:
        source = sample(frame, centre, size * self._reach, self._source_shape, grey=True)
        cells = hog(cv2.remap(source, *self._map, cv2.INTER_LINEAR))  # all the rungs, side by side
        return cells.reshape(-1, self.RUNGS, self._shape[0] // CELL_PX).transpose(0, 2, 1).reshape(-1, self.RUNGS)


def fast_shape(extent: Array, side: int) -> Shape:
    """As `shape_like`, in lengths that the Fourier transform is quick at."""
    width, height = (2 * fft.next_fast_len(length // 2, real=True) for length in shape_like(extent, side, 2))
    return width, height


def box_support(cells: Shape, box_cells: Array) -> Array:
    """How much of each cell lies in a box at the middle."""
    across, down = ((side + 1) / 2 - np.abs(np.arange(n) - (n - 1) / 2) for n, side in zip(cells, box_cells))
    return np.outer(down.clip(0, 1), across.clip(0, 1)).astype(np.float32)


def correlate(a: Array, b: Array) -> Array:
    """The spectrum of the cross-correlation, summed over channels."""
    total = np.zeros(a.shape[1:], np.complex64)
    _correlate(a.reshape(len(a), -1), b.reshape(len(b), -1), total.reshape(-1))
    return total


@kernel
def _correlate(a: Array, b: Array, total: Array) -> None:
    for k in range(len(a)):
        for n in range(len(total)):
            total[n] += a[k, n].conjugate() * b[k, n]


def blend(model: Array, new: Array, rate: float) -> None:
    old = model.view(np.float32).reshape(1, -1)
    cv2.accumulateWeighted(new.view(np.float32).reshape(1, -1), old, rate)


@functools.lru_cache(64)
def _taper_and_label(shape: tuple[int, ...], sigma: float) -> tuple[Array, Array]:
    taper = functools.reduce(np.multiply.outer, [np.hanning(n + 2)[1:-1] for n in shape])
    bell = functools.reduce(np.multiply.outer, [np.exp(-0.5 * ((np.arange(n) - n // 2) / sigma) ** 2) for n in shape])
    return taper.astype(np.float32), fft.rfftn(bell.astype(np.float32))


@functools.lru_cache(64)
def _ladder(shape: Shape, rungs: int) -> tuple[float, Shape, tuple[Array, Array]]:
    """How far the largest rung reaches, the shape in which to sample that, and where each rung's pixels lie in it."""
    reach, shares = SCALE_STEP ** (rungs // 2), SCALE_STEP ** np.arange(1 - rungs, 1)
    width, height = (math.ceil(length / shares[0]) for length in shape)
    x, y = ((np.arange(n) + 0.5) / n - 0.5 for n in shape)
    across = (np.outer(shares, x).ravel() + 0.5) * width - 0.5
    down = (np.outer(y, shares).repeat(shape[0], 1) + 0.5) * height - 0.5
    return reach, (width, height), (np.tile(across, (shape[1], 1)).astype(np.float32), down.astype(np.float32))
