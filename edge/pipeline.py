"""The one path from a frame to events, shared by `run`, `replay` and `demo`. Nothing here depends on a clock."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from edge.config import Site
from edge.detectors import Detector
from edge.errors import InputError
from edge.events import Event
from edge.frame import Frame
from edge.rules import Rules
from edge.sight import Sight
from trackers.arrays import TRACK, Array, Detections
from trackers.multi.tracker import Tracker

ASPECT_TOLERANCE = 0.01  # 854x480 is 16:9 too


@dataclass(frozen=True)
class Result:
    frame: Frame
    detections: Detections
    tracks: Array
    events: list[Event]


class Pipeline:
    def __init__(self, site: Site, detector: Detector | None) -> None:
        """`detector` may be None where every frame brings its own detections."""
        cv2.setNumThreads(1)  # on small pictures, OpenCV's pool costs more CPU than it saves time
        self.site, self.detector = site, detector
        self.tracker = Tracker(site.ground)
        self.rules = Rules(site)
        self.sight = Sight(site)
        self.cpu_s = {"detect": 0.0, "track": 0.0, "sight": 0.0, "rules": 0.0}
        self._mark_s = 0.0

    def warm(self) -> None:
        """Compile or load every kernel, so that the first frames are not late."""
        Rules(self.site).update(0.0, Tracker.warm(), frozenset())
        self.sight.warm()
        if self.detector:
            self.detector.warm()

    def step(self, frame: Frame, faults: Iterable[str] = ()) -> Result:
        self._mark_s = time.process_time()
        if frame.image is not None:
            self._check_aspect(frame.image)
        expected = self.tracker.predict(frame.t_s)
        self._charge("track")
        detections = frame.detections
        if detections is None:
            assert self.detector is not None and frame.image is not None
            detections = self.detector.detect(frame.image, frame.t_s, expected)
        self._charge("detect")
        tracks = self.tracker.update(detections, frame.image)
        self._charge("track")
        faults = self.sight.update(frame.t_s, frame.image, tracks).union(faults)
        if detections.blind:
            faults |= {"cannot_see"}
        self._charge("sight")
        events = self.rules.update(frame.t_s, tracks, faults, detections.vehicles_ltrb)
        self._charge("rules")
        return Result(frame, detections, tracks, events)

    def blind(self, t_s: float, faults: Iterable[str]) -> list[Event]:
        """Let time pass with no frame."""
        return self.rules.update(t_s, np.empty(0, TRACK), frozenset(faults))

    def _charge(self, stage: str) -> None:
        now_s = time.process_time()
        self.cpu_s[stage] += now_s - self._mark_s
        self._mark_s = now_s

    def _check_aspect(self, image: Array) -> None:
        (height, width), (site_width, site_height) = image.shape[:2], self.site.calibration.image_size
        if abs(width * site_height / (height * site_width) - 1) > ASPECT_TOLERANCE:
            raise InputError(
                f"the picture is {width}x{height}, but calibration.image_size is {site_width}x{site_height}: "
                "another aspect means another view, so set the camera to the calibrated one or calibrate again"
            )
