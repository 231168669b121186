"""Possegger's distractor-aware tracker: colours that tell the object from its surroundings, and from look-alikes."""

import numpy as np

from trackers.arrays import Array
from trackers.single.base import Tracker
from trackers.single.colours import SPACES, ColourModel, box_means, histogram, middle, sample_bins
from trackers.single.extent import METHODS
from trackers.single.sampling import Confidence, peak

SIDE = 28  # the box is always sampled as a square of this many pixels
SEARCH, SURROUNDINGS = 4, 2  # times the box
SURROUNDINGS_RATE, DISTRACTOR_RATE, SIZE_RATE = 0.05, 0.2, 0.2
DISTRACTOR_SHARE = 0.5  # of the object's score
MOST_DISTRACTORS = 8
PIXEL_WEIGHT = 4  # each pixel is counted for four, or the smoothing would swamp so small a sample
MOTION_SIGMA = 2**0.5  # the box's diagonal
LEAST_SCORE = 0.5  # of the usual one

_OFFSETS = np.arange((SEARCH - 1) * SIDE + 1, dtype=np.float32) / SIDE - (SEARCH - 1) / 2
_MOTION = np.exp(-(_OFFSETS[:, None] ** 2 + _OFFSETS**2) / (2 * MOTION_SIGMA**2))


class Dat(Tracker):
    def __init__(self, distractors: bool = True, scale: str = "none", space: str = "rgb") -> None:
        for option, value, choices in (
            ("distractors", distractors, (True, False)),
            ("scale", scale, ("none", *METHODS)),
            ("space", space, tuple(SPACES)),
        ):
            if value not in choices:
                raise ValueError(f"{option} cannot be {value!r}: choose from {', '.join(map(str, choices)).lower()}")
        self._aware, self._method, self._space = distractors, METHODS.get(scale), space

    def _start(self, frame: Array) -> None:
        bins = self._bins(frame, SURROUNDINGS)
        on_object = _count(middle(bins, SIDE, SIDE))
        self._surroundings, self._distractors = ColourModel(), ColourModel()
        for model in (self._surroundings, self._distractors):
            model.learn(on_object, _count(bins) - on_object, 1.0)
        self._confidence = Confidence(LEAST_SCORE)
        self._extent = self._method(self._surroundings.likelihood(bins)) if self._method else None

    def _step(self, frame: Array) -> bool:
        window = self._bins(frame, SEARCH)
        likelihood = self._surroundings.likelihood(window)
        means = box_means(likelihood, SIDE, SIDE)
        likeness = (means + middle(box_means(likelihood, SIDE // 2, SIDE // 2), *means.shape)) / 2
        distinctness = box_means(self._distractors.likelihood(window), SIDE, SIDE) if self._aware else likeness
        offset, _ = peak((likeness + distinctness) * _MOTION)
        column, row = np.clip(np.rint(offset).astype(int) + len(means) // 2, 0, len(means) - 1)
        if not self._confidence.accepts(likeness[row, column]):
            return False
        self.centre = self.centre + offset * self.size / SIDE
        bins = self._bins(frame, SURROUNDINGS)
        on_object = _count(middle(bins, SIDE, SIDE))
        self._surroundings.learn(on_object, _count(bins) - on_object, SURROUNDINGS_RATE)
        if self._aware:
            rivals = (_count(window[i : i + SIDE, j : j + SIDE]) for i, j in distractors(likeness, row, column))
            # One pixel of every colour counts as a distractor's. At even odds, a colour never seen would outbid the
            # object's own as soon as look-alikes shared them.
            self._distractors.learn(on_object, sum(rivals, np.full_like(on_object, PIXEL_WEIGHT)), DISTRACTOR_RATE)
        if self._extent:
            self._rescale(self._extent.change(self._surroundings.likelihood(bins)) ** SIZE_RATE)
        return True

    def _bins(self, frame: Array, times: int) -> Array:
        return sample_bins(frame, self.centre, times * self.size, (times * SIDE, times * SIDE), self._space)


def _count(bins: Array) -> Array:
    return PIXEL_WEIGHT * histogram(bins)


def distractors(likeness: Array, row: int, column: int) -> list[tuple[int, int]]:
    """Non-maximum suppression: the best boxes that resemble the object and overlap neither it nor each other."""
    least, left, found = DISTRACTOR_SHARE * likeness[row, column], likeness.copy(), []
    for _ in range(MOST_DISTRACTORS):
        left[max(row - SIDE + 1, 0) : row + SIDE, max(column - SIDE + 1, 0) : column + SIDE] = -1
        row, column = divmod(int(left.argmax()), left.shape[1])
        if left[row, column] < least:
            break
        found.append((row, column))
    return found
