"""Calibration with no tape measure: the network on whole frames, into `trackers.ground.selfcal`."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from edge import InputError
from edge.config.detector import DetectorConfig
from edge.config.lens import read_lens
from edge.detectors.models import locate_model
from edge.detectors.whole import FixedNetwork, WholeFrameDetector
from edge.sources.frame import Frame
from trackers.arrays import TRACK
from trackers.ground.camera import Camera
from trackers.ground.scene import Scene
from trackers.ground.selfcal import Walkers

LOOK_S = 0.19
REFIT_S = 4.0


class WalkerJob:
    """It outlasts a visit to another step. A recording then starts over, and what has been seen of it is passed by."""

    def __init__(
        self,
        settings: DetectorConfig,
        image_size: tuple[int, int],
        lens_file: str | None = None,
        thermal: bool = False,
        camera: int = 0,
    ) -> None:
        self._camera = camera
        self._lens = read_lens(lens_file, image_size) if lens_file else None
        self._walkers = Walkers(image_size)
        self._detector = None if settings.compiled_for == "imx500" else _detector(settings, image_size, thermal)
        self._looked_s = self._fitted_s = -math.inf
        self._fit: dict[str, Any] = {"advice": "waiting for people to walk by"}
        self._boxes: list[list[float]] = []

    def step(self, frames: Mapping[int, Frame]) -> None:
        frame = frames.get(self._camera)
        if frame and frame.t_s < self._looked_s:
            self._boxes = []
        if frame is None or frame.t_s - self._looked_s < LOOK_S or frame.image is None:
            return
        self._looked_s, found = frame.t_s, frame.detections
        if self._detector:
            found = self._detector.detect(frame.image, frame.t_s, np.empty(0, TRACK))
        if found is None:
            return
        self._boxes = found.boxes_ltrb[found.scores > 0.5].round().tolist()
        boxes = self._lens.straighten_boxes(found.boxes_ltrb) if self._lens else found.boxes_ltrb
        self._walkers.add(frame.t_s, boxes, found.scores)
        if frame.t_s - self._fitted_s >= REFIT_S:
            self._fitted_s = frame.t_s
            self._refit()

    def wait(self, now_s: float) -> None:
        self._boxes = []

    def _refit(self) -> None:
        try:
            estimate = self._walkers.fit()
        except ValueError as error:
            self._fit = {"advice": str(error)}
            return
        pixels = self._lens.distort(estimate.marks_px) if self._lens else estimate.marks_px
        marks = zip(pixels.round(1).tolist(), estimate.camera.to_ground(estimate.marks_px).round(3).tolist())
        self._fit = {
            "points": [{"pixel": pixel, "ground": ground} for pixel, ground in marks if math.isfinite(sum(pixel))],
            "height_m": float(estimate.camera.position_m[2]),
            "doubt": estimate.doubt,
        }

    def report(self) -> dict[str, Any]:
        return {"walkers": {"strides": len(self._walkers.strides), "boxes": self._boxes, **self._fit}}


def _detector(settings: DetectorConfig, image_size: tuple[int, int], thermal: bool) -> WholeFrameDetector:
    if settings.model == "foreground":
        raise InputError("the foreground detector cannot find people before calibration: choose a network under Camera")
    network: FixedNetwork
    if settings.compiled_for == "hailo":
        from edge.detectors.hailo import HailoNetwork

        network = HailoNetwork(locate_model(settings.model), settings)
    else:
        from edge.detectors.runtime import open_network

        network = open_network(locate_model(settings.model), settings)
    # Any camera that sees ground in every pixel makes the detector look at the whole picture.
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * image_size
    return WholeFrameDetector(Scene(Camera.fit(corners, corners / 50, image_size)), network, thermal)
