"""Bertinetto's sum of template and pixel-wise learners: `dsst` joined with the colour model of `dat`."""

import math

import cv2
import numpy as np

from trackers.arrays import Array
from trackers.single.colours import ColourModel, histogram, middle, sample_bins
from trackers.single.dsst import Dsst
from trackers.single.sampling import peak, sample

COLOUR_SHARE, COLOUR_RATE = 0.3, 0.04
RIM = 0.2  # of the box's mean side: its colours are as often the background's as the object's
CHROMA_GAIN = 1 / 64  # a vivid colour then weighs about as much as a cell's gradients
PIXELS_A_CELL = 2
DOUBT = 0.7  # of the usual peak
WIDER = 2
CLEAR_WIN = 1.2


class Staple(Dsst):
    MARGIN = 2.0
    SIDE_CELLS = 36  # the nearest quick transform to the published 150 pixels
    RATE = 0.01
    # The box is a tenth of the window. A template of it all follows the background as soon as the object changes shape.
    BOX_ONLY = True

    def _start(self, frame: Array) -> None:
        self._colour = ColourModel()
        super()._start(frame)

    def _search(self, frame: Array) -> tuple[Array, float]:
        """In doubt, colour searches further and both learners try its best place: the object may be past a post."""
        centre, height = self._look(frame, self.centre)
        if height < DOUBT * self._confidence.usual:
            offset, _ = peak(self._colour_scores(frame, self.centre, WIDER))
            rival, rival_height = self._look(frame, self.centre + offset * WIDER * self._cell_px)
            if rival_height > CLEAR_WIN * height:
                return rival, rival_height
        return centre, height

    def _respond(self, frame: Array, centre: Array) -> Array:
        return (1 - COLOUR_SHARE) * super()._respond(frame, centre) + COLOUR_SHARE * self._colour_scores(frame, centre)

    def _features(self, frame: Array, centre: Array) -> Array:
        """With two channels of chroma: a small figure has few gradients to tell it from the next one."""
        shape = self._cells[0] * PIXELS_A_CELL, self._cells[1] * PIXELS_A_CELL
        patch = sample(frame, centre, self.size * self._context, shape, smooth=False)
        cells = cv2.cvtColor(cv2.resize(patch, self._cells, interpolation=cv2.INTER_AREA), cv2.COLOR_BGR2YCrCb)
        chroma = (cells.transpose(2, 0, 1)[1:].astype(np.float32) - 128) * CHROMA_GAIN
        return np.concatenate([super()._features(frame, centre), chroma])

    def _learn(self, frame: Array) -> None:
        super()._learn(frame)
        bins = self._bins(frame, self.centre)
        width, height = self._box_shape()
        rim = 2 * round(RIM * math.sqrt(width * height) / 2)
        on_object = histogram(middle(bins, max(width - rim, 2), max(height - rim, 2)))
        around = histogram(bins) - histogram(middle(bins, width, height))
        self._colour.learn(on_object, around * (on_object.sum() / max(around.sum(), 1)), COLOUR_RATE)

    def _colour_scores(self, frame: Array, centre: Array, times: int = 1) -> Array:
        """The mean likelihood in a box at each of the template's cells."""
        likelihood = self._colour.likelihood(self._bins(frame, centre, times))
        means = cv2.blur(likelihood, self._box_shape(times), borderType=cv2.BORDER_CONSTANT)
        return means[::PIXELS_A_CELL, ::PIXELS_A_CELL]

    def _box_shape(self, times: int = 1) -> list[int]:
        """Even, so that it is centred on a corner between pixels, as a cell's shift is."""
        return (
            (2 * np.maximum(np.rint(self._cells / self._context * PIXELS_A_CELL / times / 2), 1)).astype(int).tolist()
        )

    def _bins(self, frame: Array, centre: Array, times: int = 1) -> Array:
        shape = self._cells[0] * PIXELS_A_CELL, self._cells[1] * PIXELS_A_CELL
        return sample_bins(frame, centre, times * self.size * self._context, shape)
