"""Bolme's minimum output sum of squared error filter, on plain brightness."""

import cv2
import numpy as np

from trackers.arrays import Array
from trackers.single.sampling import sample
from trackers.single.template import Template

_LOGARITHM = np.log1p(np.arange(256, dtype=np.float32))
FIRST_TURNS_RAD = (-0.1, 0.1, -0.05, 0.05)


class Mosse(Template):
    MARGIN = 1.0
    SIDE_CELLS = 48
    SIGMA = 0.06
    RIDGE = 1.0
    RATE = 0.125
    LEAST_PEAK = 0.3

    def _start(self, frame: Array) -> None:
        """One channel of one picture is fitted exactly, noise and all, so a few turned copies are learned too."""
        super()._start(frame)
        for count, turn in enumerate(FIRST_TURNS_RAD, 2):
            self._filter.learn(self._features(frame, self.centre, turn), 1 / count)

    def _features(self, frame: Array, centre: Array, turn: float = 0.0) -> Array:
        patch = cv2.LUT(sample(frame, centre, self.size * self._context, self._cells, True, turn=turn), _LOGARITHM)
        mean, deviation = (value.item() for value in cv2.meanStdDev(patch))
        return ((patch - mean) / (deviation + 1e-3))[None]
