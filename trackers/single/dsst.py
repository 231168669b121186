"""Danelljan's discriminative scale space tracker: one linear filter for position and another for scale."""

from trackers.arrays import Array
from trackers.single.correlation import ScaleFilter
from trackers.single.template import Template


class Dsst(Template):
    SIGMA = 1 / 16

    def _start(self, frame: Array) -> None:
        self._scale = ScaleFilter(self.size)
        super()._start(frame)

    def _resize(self, frame: Array) -> None:
        self._rescale(self._scale.measure(frame, self.centre, self.size))

    def _learn(self, frame: Array) -> None:
        super()._learn(frame)
        self._scale.learn(frame, self.centre, self.size)
