"""Bertinetto's sum of template and pixel-wise learners: a correlation filter joined with the colour model of `dat`."""

import cv2
import numpy as np

from trackers.arrays import Array
from trackers.single.colours import ColourModel, bin_colours, box_means, histogram, middle
from trackers.single.dsst import Dsst
from trackers.single.sampling import peak, sample


class Staple(Dsst):
    RATE = 0.01
    COLOUR_RATE = 0.04
    COLOUR_SHARE = 0.3

    def _start(self, frame: Array) -> None:
        self._colour = None
        super()._start(frame)

    def _bins(self, frame, centre):
        shape = self._cells[0] * 2, self._cells[1] * 2
        self._box = np.rint(shape / self._context / 2).astype(int) * 2
        return bin_colours(sample(frame, centre, self.size * self._context, shape, smooth=False))

    def _step(self, frame: Array) -> bool:
        template = self._filter.respond(self._features(frame, self.centre))
        likelihood = self._colour.likelihood(self._bins(frame, self.centre))
        colour = cv2.blur(likelihood, tuple(self._box.tolist()), borderType=cv2.BORDER_CONSTANT)[::2, ::2]
        offset, height = peak(template + self.COLOUR_SHARE * (colour - template))
        if not self._confidence.accepts(height):
            return False
        self.centre = self.centre + offset * self.size * self._context / self._cells
        self._resize(frame)
        self._learn(frame)
        return True

    def _learn(self, frame: Array) -> None:
        super()._learn(frame)
        bins = self._bins(frame, self.centre)
        on_object = histogram(middle(bins, *self._box))
        around = histogram(bins) - on_object
        around *= on_object.sum() / around.sum()
        if self._colour is None:
            self._colour = ColourModel(on_object, around)
        self._colour.learn(on_object, around, self.COLOUR_RATE)
