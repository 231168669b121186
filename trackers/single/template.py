"""The loop that the correlation filters share: look where the object was, move to the peak, learn."""

import math

from trackers.arrays import Array
from trackers.single.base import Tracker
from trackers.single.correlation import Filter, box_support, fast_shape
from trackers.single.hog import CELL_PX, hog
from trackers.single.sampling import Confidence, padded, peak, sample


class Template(Tracker):
    MARGIN = 1.5  # added to the box's sides, in units of their geometric mean
    SIDE_CELLS = 28
    SIGMA = 0.1  # of the wanted peak, in the same units as the margin
    RIDGE = 1e-2
    RATE = 0.025
    LEAST_PEAK = 0.4  # of the usual one
    FILTER = Filter
    BOX_ONLY = False  # whether the template leaves out the margin

    def _start(self, frame: Array) -> None:
        self._context = padded(self.size, self.MARGIN) / self.size
        self._cells = fast_shape(self.size * self._context, self.SIDE_CELLS)
        sigma = self.SIGMA * math.sqrt((self._cells / self._context).prod())
        self._filter = self.FILTER(self._cells[::-1], sigma, self.RIDGE)
        self._support = box_support(self._cells, self._cells / self._context) if self.BOX_ONLY else None
        self._confidence = Confidence(self.LEAST_PEAK)
        self._learn(frame)

    def _step(self, frame: Array) -> bool:
        centre, height = self._search(frame)
        if not self._confidence.accepts(height):
            return False
        self.centre = centre
        self._resize(frame)
        self._learn(frame)
        return True

    @property
    def _cell_px(self) -> Array:
        return self.size * self._context / self._cells

    def _search(self, frame: Array) -> tuple[Array, float]:
        return self._look(frame, self.centre)

    def _look(self, frame: Array, centre: Array) -> tuple[Array, float]:
        """The best place about `centre`, and the height of its peak."""
        offset, height = peak(self._respond(frame, centre))
        return centre + offset * self._cell_px, height

    def _respond(self, frame: Array, centre: Array) -> Array:
        return self._filter.respond(self._features(frame, centre))

    def _features(self, frame: Array, centre: Array) -> Array:
        shape = self._cells[0] * CELL_PX, self._cells[1] * CELL_PX
        return hog(sample(frame, centre, self.size * self._context, shape, grey=True))

    def _resize(self, frame: Array) -> None:
        """The box keeps its size, unless a subclass measures it."""

    def _learn(self, frame: Array) -> None:
        self._filter.learn(self._features(frame, self.centre), self.RATE, self._support)
