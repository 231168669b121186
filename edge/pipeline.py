"""The one path from a frame to events, shared by `run`, `replay` and `demo`. Nothing here depends on a clock."""

import math
import time
from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from edge import InputError
from edge.config import Site
from edge.detectors import Detector
from edge.rules import Rules
from edge.rules.events import Event
from edge.sources.frame import Frame
from edge.trust.faults import Fault
from edge.trust.latch import Latch
from edge.trust.picture import PictureChecks
from trackers.arrays import TRACK, Array, Detections
from trackers.multi.appearance import with_colours
from trackers.multi.tracker import Tracker

ASPECT_TOLERANCE = 0.01  # 854x480 is 16:9 too
SETTLE_S = 2.0  # after a detector's failure, in which those who came meanwhile are found
LEAST_FPS, RATE_INTERVALS = 1.9, 4


class DetectorFailed(Exception):
    """From a detector: it could not look at this frame, but may at a later one."""


class WrongAspect(InputError):
    pass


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
        self.sight = PictureChecks(site)
        self.cpu_s = {"detect": 0.0, "track": 0.0, "sight": 0.0, "rules": 0.0}
        self.phases: dict[str, str | None] = {}
        self._mark_s = 0.0
        self._detector_failed_s = -math.inf
        self._latch = Latch()
        self._times_s: deque[float] = deque(maxlen=RATE_INTERVALS + 1)

    def warm(self) -> None:
        """Compile or load every kernel, so that the first frames are not late."""
        Rules(self.site).update(0.0, Tracker.warm(), frozenset())
        self.sight.warm()
        if self.detector:
            self.detector.warm()

    def step(self, frame: Frame, faults: Iterable[str] = ()) -> Result:
        self._mark_s = time.process_time()
        if frame.image is not None:
            check_aspect(self.site, frame.image.shape)
        expected = self.tracker.predict(frame.t_s)
        self._charge("track")
        detections = frame.detections or self._detect(frame, expected)
        self._charge("detect")
        if frame.image is not None:
            detections = with_colours(detections, frame.image, self.site.calibration.image_size[0])
        tracks = self.tracker.update(detections)
        self._charge("track")
        faults = self._judge(frame, detections, tracks).union(faults)
        self._charge("sight")
        events = self.rules.update(frame.t_s, tracks, faults, detections.vehicles_ltrb)
        self._charge("rules")
        return Result(frame, detections, tracks, events)

    def blind(self, t_s: float, faults: Iterable[str]) -> list[Event]:
        """Let time pass with no frame."""
        return self.rules.update(t_s, np.empty(0, TRACK), frozenset(faults))

    def set_phases(self, phases: Mapping[str, str | None]) -> None:
        self.phases = dict(phases)
        for crossing, phase in phases.items():
            self.rules.set_phase(crossing, phase)

    def reconfigure(self, site: Site, t_s: float) -> list[Event]:
        """Tracks stay, unless the calibration has changed. The detector is the caller's to change."""
        old, self.site = self.site, site
        moved = geometry(site) != geometry(old)
        if moved:
            self.tracker.set_scene(site.ground)
        self.sight.reconfigure(site)
        events = self.rules.reconfigure(site, t_s)
        self.set_phases(self.phases)
        return events

    def learned(self) -> dict[str, Any]:
        sight = self.sight.learned() | {"geometry": self.site.calibration.fingerprint}
        return {"rules": self.rules.learned(), "sight": sight}

    def restore(self, state: dict[str, Any]) -> None:
        if "rules" in state:
            self.rules.restore(state["rules"])
        if isinstance(sight := state.get("sight"), dict) and sight.get("geometry") == self.site.calibration.fingerprint:
            self.sight.restore(sight)

    def _detect(self, frame: Frame, expected: Array) -> Detections:
        assert self.detector is not None and frame.image is not None
        try:
            return self.detector.detect(frame.image, frame.t_s, expected)
        except DetectorFailed:
            self._detector_failed_s = frame.t_s
            return Detections.not_looked()

    def _judge(self, frame: Frame, detections: Detections, tracks: Array) -> frozenset[str]:
        signs = self.sight.update(frame.t_s, frame.image, tracks) if frame.image is not None else frozenset()
        self._times_s.append(frame.t_s)
        if frame.t_s - self._times_s[0] > RATE_INTERVALS / LEAST_FPS:
            signs |= {Fault.LOW_FRAME_RATE}
        faults = frozenset(map(str, self._latch.update(frame.t_s, signs)))
        if detections.blind:
            faults |= {"cannot_see"}
        if frame.t_s - self._detector_failed_s < SETTLE_S:
            faults |= {"detector_failed"}
        return faults

    def _charge(self, stage: str) -> None:
        now_s = time.process_time()
        self.cpu_s[stage] += now_s - self._mark_s
        self._mark_s = now_s


def check_aspect(site: Site, shape: tuple[int, ...]) -> None:
    (height, width), (site_width, site_height) = shape[:2], site.calibration.image_size
    if abs(width * site_height / (height * site_width) - 1) > ASPECT_TOLERANCE:
        raise WrongAspect(
            f"the picture is {width}x{height}, but calibration.image_size is {site_width}x{site_height}: "
            "another aspect means another view, so set the camera to the calibrated one or calibrate again"
        )


def geometry(site: Site) -> tuple[Any, ...]:
    """All that `site.ground` is made from, in a form that compares."""
    camera = site.calibration.camera
    return camera.homography.tobytes(), site.calibration.image_size, site.area, site.occluders, site.ignore
