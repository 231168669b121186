"""Colour histograms of patches, and the per-colour probability of being the object that `dat` and `staple` learn."""

from collections.abc import Callable

import cv2
import numpy as np

from trackers.arrays import Array
from trackers.colour import object_probability
from trackers.jit import kernel

BINS = 16**3


def _chromaticity(patch: Array) -> Array:
    shares = (patch + 1.0) / (patch.sum(2, keepdims=True) + 3.0)
    return (shares * (0, 256, 256)).astype(np.uint8)


SPACES: dict[str, Callable[[Array], Array]] = {
    "rgb": lambda patch: patch,
    "hsv": lambda patch: cv2.cvtColor(patch, cv2.COLOR_BGR2HSV_FULL),
    "lab": lambda patch: cv2.cvtColor(patch, cv2.COLOR_BGR2Lab),
    "ycbcr": lambda patch: cv2.cvtColor(patch, cv2.COLOR_BGR2YCrCb),
    "xyz": lambda patch: cv2.cvtColor(patch, cv2.COLOR_BGR2XYZ),
    "hs": lambda patch: cv2.cvtColor(patch, cv2.COLOR_BGR2HSV_FULL) * np.array([1, 1, 0], np.uint8),
    "rg": _chromaticity,
    "grey": lambda patch: cv2.cvtColor(cv2.cvtColor(patch, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR),
}


class ColourModel:
    def __init__(self, on_object: Array, elsewhere: Array) -> None:
        self._probability = np.zeros(BINS, np.float32)
        self.learn(on_object, elsewhere, 1.0)

    def learn(self, on_object: Array, elsewhere: Array, rate: float) -> None:
        _learn(self._probability, on_object, elsewhere, rate)

    def likelihood(self, bins: Array) -> Array:
        return self._probability.take(bins)


def bin_colours(patch: Array) -> Array:
    bins = np.empty(patch.shape[:2], np.uint16)
    _bin(patch.reshape(-1), bins.reshape(-1))
    return bins


def histogram(bins: Array) -> Array:
    return cv2.calcHist([bins], [0], None, [BINS], [0, BINS]).reshape(-1)


def middle(image: Array, width: int, height: int) -> Array:
    left, top = (image.shape[1] - width) // 2, (image.shape[0] - height) // 2
    return image[top : top + height, left : left + width]


def box_means(image: Array, width: int, height: int) -> Array:
    """The mean in every box of that size that fits."""
    sums = cv2.integral(image, sdepth=cv2.CV_32F)
    bands = sums[height:] - sums[:-height]
    return (bands[:, width:] - bands[:, :-width]) / (width * height)


@kernel
def _bin(values: Array, bins: Array) -> None:
    for n in range(len(bins)):
        bins[n] = (values[3 * n] >> 4 << 8) | (values[3 * n + 1] >> 4 << 4) | (values[3 * n + 2] >> 4)


@kernel
def _learn(probability: Array, on_object: Array, elsewhere: Array, rate: float) -> None:
    for n in range(BINS):
        probability[n] += rate * (object_probability(on_object[n], elsewhere[n]) - probability[n])
