"""The street as a recording."""

import math

from edge.demo.picture import StreetCamera
from edge.demo.simulation import Simulation
from edge.sources import Source
from edge.sources.frame import Frame

FPS = 10.0


class StreetSource(Source):
    def __init__(self, seconds: float | None = None, seed: int = 0) -> None:
        """With no `seconds`, it never ends."""
        self.fps = FPS
        self.length = None if seconds is None else math.ceil(seconds * FPS)
        self.walk: bool | None = None  # set by an outside controller; None leaves the street its own signal
        self._simulation, self._camera = Simulation(seed), StreetCamera()
        self._number = 0
        self.truth = self._simulation.advance(0.0)  # of the frame last read

    def read(self, timeout_s: float) -> Frame:
        if self._number == self.length:
            raise EOFError
        self.truth = self._simulation.advance(self._number / FPS, self.walk)
        self._number += 1
        return Frame(self._number, self.truth.t_s, self._camera.draw(self.truth))
