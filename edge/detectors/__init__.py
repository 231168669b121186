"""Detectors find people in pictures. Each library loads only when its detector is chosen."""

from typing import Protocol

import numpy as np

from edge import InputError
from edge.config import Site
from trackers.arrays import EVERYWHERE, Array, Detections


class Detector(Protocol):
    backend: str  # what really does the work, whatever was asked for

    def warm(self) -> None:
        """Compile or load the kernels, leaving the state as it is."""

    def detect(self, image: Array, t_s: float, expected: Array) -> Detections:
        """Find people in a BGR image. `expected` holds the tracks, predicted to `t_s`."""


class InCamera:
    """The network runs on the sensor, and each frame brings its own detections."""

    backend = "imx500"

    def warm(self) -> None:
        from edge.detectors.whole import gather

        gather(np.zeros((0, 6)), EVERYWHERE)

    def detect(self, image: Array, t_s: float, expected: Array) -> Detections:
        raise InputError("a .rpk model runs only in the AI Camera: for a recording, set detector.model to another")


def create_detector(site: Site) -> Detector:
    settings = site.detector
    if settings.model == "foreground":
        from edge.detectors.foreground.detector import ForegroundDetector

        return ForegroundDetector(site.ground)
    if settings.compiled_for == "imx500":
        return InCamera()

    from edge.detectors.models import locate_model
    from edge.detectors.whole import WholeFrameDetector

    path = locate_model(settings.model)
    if settings.compiled_for == "hailo":
        from edge.detectors.hailo import HailoNetwork

        return WholeFrameDetector(site.ground, HailoNetwork(path, settings))

    from edge.detectors.crops.detector import CropDetector
    from edge.detectors.crops.yolox import Yolox
    from edge.detectors.runtime import open_network

    network = open_network(path, settings)
    # Crops come in ever-changing shapes, which save a CPU most of its work and would cost a GPU a new engine each.
    if network.is_yolox and network.backend == CropDetector.backend:
        crossings = [np.array([*each.polygon, each.polygon[0]]) for each in site.crossings]
        kerbs = [np.array(kerb) for each in site.crossings for kerb in each.kerbs]
        return CropDetector(site.ground, Yolox(path, *network.classes), settings.between_looks, crossings, kerbs)
    return WholeFrameDetector(site.ground, network)
