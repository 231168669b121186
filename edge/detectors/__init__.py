"""Detectors find people in pictures. Each library loads only when its detector is chosen."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import shapely

from edge import InputError
from edge.config import CameraSite
from edge.config.places import BESIDE_M, Crossing
from trackers.arrays import EVERYWHERE, Array, Detections
from trackers.ground.scene import Scene

SPARE_M = 0.5


class DetectorFailed(Exception):
    """From a detector: it could not look at this frame, but may at a later one."""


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
        from edge.detectors.network import COLUMNS, gather

        gather(np.zeros((0, COLUMNS)), EVERYWHERE)

    def detect(self, image: Array, t_s: float, expected: Array) -> Detections:
        raise InputError("a .rpk model runs only in the AI Camera: for a recording, set detector.model to another")


class OnChip:
    """A detector that holds a chip until it is closed."""

    def __init__(self, detector: Detector, close: Callable[[], object]) -> None:
        self.backend, self._detector, self.close = detector.backend, detector, close

    def __getattr__(self, name: str) -> Any:
        return getattr(self._detector, name)


def create_detector(site: CameraSite) -> Detector:
    settings = site.detector
    if settings.model == "foreground":
        from edge.detectors.foreground.detector import ForegroundDetector

        return ForegroundDetector(site.ground)
    if settings.compiled_for == "imx500":
        return InCamera()

    from edge.detectors.models import locate_model
    from edge.detectors.square import squared

    path, scene = locate_model(settings.model), squared(site.ground)
    places_m = [_watched_ground(crossing) for crossing in site.crossings]
    if settings.compiled_for == "hailo":
        from edge.detectors.hailo import HailoNetwork
        from edge.detectors.whole import WholeFrameDetector

        hailo = HailoNetwork(path, settings)
        return OnChip(_for_site(site, places_m, WholeFrameDetector(scene, hailo, site.camera.thermal)), hailo.close)
    return _for_site(site, places_m, _onnx_detector(site, path, scene, places_m))


def _for_site(site: CameraSite, places_m: list[shapely.Geometry], detector: Detector) -> Detector:
    """What every network needs round it: the site's own pixels, and a second witness at the crossings."""
    from edge.detectors.square import SquarePixels
    from edge.detectors.witness.detector import TwoWitnesses

    if site.ground.camera.pixel_aspect != 1:
        detector = SquarePixels(site.ground, detector)
    return TwoWitnesses(site.ground, places_m, detector) if places_m else detector


def _watched_ground(crossing: Crossing) -> shapely.Geometry:
    """All on which a crossing's state depends."""
    roadway = shapely.Polygon(crossing.polygon).buffer(BESIDE_M)
    return shapely.union_all([roadway, *crossing.waiting_areas]).buffer(SPARE_M)


def _onnx_detector(site: CameraSite, path: Path, scene: Scene, places_m: list[shapely.Geometry]) -> Detector:
    from edge.detectors.crops.detector import CropDetector
    from edge.detectors.crops.yolox import Yolox
    from edge.detectors.runtime import open_network
    from edge.detectors.ssd import SsdNetwork
    from edge.detectors.whole import WholeFrameDetector, input_size

    settings, thermal = site.detector, site.camera.thermal
    network = open_network(path, settings, input_size(scene, places_m))
    # Crops come in ever-changing shapes, which save a CPU most of its work and would cost a GPU a new engine each.
    if network.backend == CropDetector.backend:
        if isinstance(network, SsdNetwork):
            quick = SsdNetwork(path, settings, network.size_px, "cpu", {}, most_levels=1)
            return CropDetector(scene, network, settings.between_looks, places_m, thermal, quick)
        if network.is_yolox:
            return CropDetector(scene, Yolox(path, network.classes), settings.between_looks, places_m, thermal)
    return WholeFrameDetector(scene, network, thermal)
