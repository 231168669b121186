"""Detectors find people in pictures. Each library loads only when its detector is chosen."""

from typing import Protocol

from edge.config import Site
from trackers.arrays import Array, Detections


class Detector(Protocol):
    def warm(self) -> None:
        """Compile or load the kernels, leaving the state as it is."""

    def detect(self, image: Array, t_s: float, expected: Array) -> Detections:
        """Find people in a BGR image. `expected` holds the tracks, predicted to `t_s`."""


def create_detector(site: Site) -> Detector:
    if site.detector.model == "foreground":
        from edge.detectors.foreground import ForegroundDetector

        return ForegroundDetector(site.ground)

    from edge.detectors.crops import CropDetector
    from edge.detectors.models import locate_model
    from edge.detectors.yolox import Yolox

    return CropDetector(site.ground, Yolox(locate_model(site.detector.model)))
