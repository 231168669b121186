"""Henriques' kernelised correlation filter: a Gaussian kernel on gradient histograms."""

import math

import numpy as np
from scipy import fft

from trackers.arrays import Array
from trackers.single.correlation import Filter, correlate
from trackers.single.template import Template

KERNEL_SIGMA = 0.5


class KernelFilter(Filter):
    """Its weights are the dual coefficients."""

    def _lesson(self, spectrum: Array) -> Array:
        return self._label / (self._kernel(spectrum, spectrum) + self._ridge)

    def _answer(self, spectrum: Array) -> Array:
        return self._weights * self._kernel(self._model, spectrum)

    def _kernel(self, a: Array, b: Array) -> Array:
        """The spectrum of the kernel between `a` and every shift of `b`."""
        products = fft.irfftn(correlate(a, b), self._shape)
        distances = np.maximum(self._energy(a) + self._energy(b) - 2 * products, 0)
        return fft.rfftn(np.exp(distances / (-(KERNEL_SIGMA**2) * products.size * len(a))))

    def _energy(self, spectrum: Array) -> float:
        """By Parseval's theorem. The half spectrum holds all but its first and last columns for two."""
        ends = spectrum[..., :: spectrum.shape[-1] - 1]
        return float(2 * np.vdot(spectrum, spectrum).real - np.vdot(ends, ends).real) / math.prod(self._shape)


class Kcf(Template):
    SIDE_CELLS = 24
    RIDGE = 1e-4
    RATE = 0.02
    FILTER = KernelFilter
