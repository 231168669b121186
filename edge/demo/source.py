"""The street as a recording."""

import math

import numpy as np

from edge.config import CameraSite
from edge.demo.picture import StreetCamera
from edge.demo.simulation import Simulation, Truth
from edge.detectors import Detector, create_detector
from edge.sources import Source
from edge.sources.frame import Frame
from trackers.arrays import TRACK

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


def street_detector(site: CameraSite) -> Detector:
    """One that has been shown the street before anyone comes, as a unit that has run for a while has."""
    detector = create_detector(site)
    detector.detect(StreetCamera().draw(Truth(0.0, [], [], walk=False, traffic_held=False)), 0.0, np.empty(0, TRACK))
    return detector
