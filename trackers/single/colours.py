"""Colour histograms of patches, and the per-colour probability of being the object that `dat` and `staple` learn."""

from collections.abc import Callable

import cv2
import numpy as np

from trackers.arrays import Array
from trackers.colour import object_probability
from trackers.jit import kernel
from trackers.single.sampling import Shape, sample

BINS = 16**3  # and one more, which no histogram counts, for what lies outside the frame
OUTSIDE_PROBABILITY = 0.0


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
    def __init__(self) -> None:
        self._probability, self._blank = np.full(BINS + 1, OUTSIDE_PROBABILITY, np.float32), True

    def learn(self, on_object: Array, elsewhere: Array, rate: float) -> None:
        """From two histograms. The first lesson is learned whole, whatever the rate."""
        _learn(self._probability, on_object, elsewhere, 1.0 if self._blank else rate)
        self._blank = False

    def likelihood(self, bins: Array) -> Array:
        return self._probability.take(bins)


def sample_bins(frame: Array, centre: Array, extent: Array, shape: Shape, space: str = "rgb") -> Array:
    """The colour bin of each pixel of a patch. A repeated edge would pass for more of the object, so it has none."""
    bins = bin_colours(SPACES[space](sample(frame, centre, extent, shape, smooth=False)))
    for lines, middle_px, extent_px, bound in zip((bins.T, bins), centre.tolist(), extent.tolist(), frame.shape[1::-1]):
        first, last = (round(len(lines) * ((edge - middle_px) / extent_px + 0.5)) for edge in (0, bound))
        lines[: max(first, 0)] = lines[last:] = BINS
    return bins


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
