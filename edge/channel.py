"""All that belongs to one camera: its source, detector, tracker and picture checks."""

import time
from dataclasses import dataclass, replace
from typing import Any

from edge import InputError
from edge.config import Site
from edge.detectors import Detector, DetectorFailed
from edge.sources import Source
from edge.sources.frame import Frame
from edge.trust.background import BackgroundCheck
from edge.trust.faults import Fault
from edge.trust.freshness import Freshness
from edge.trust.picture import PictureChecks
from edge.trust.places import smallest_person_px
from trackers.arrays import Array, Detections
from trackers.ground.occupancy import Occupancy
from trackers.multi.appearance import with_colours
from trackers.multi.tracker import Tracker

ASPECT_TOLERANCE = 0.01  # 854x480 is 16:9 too


@dataclass(frozen=True)
class Sighting:
    """What one camera made of one frame."""

    detections: Detections
    tracks: Array
    ground: Occupancy
    signs: set[Fault]


class CpuMeter:
    """Process time by stage. It is only reported: no result depends on it."""

    def __init__(self) -> None:
        self.spent_s = {"detect": 0.0, "track": 0.0, "sight": 0.0, "rules": 0.0}
        self._mark_s = 0.0

    def start(self) -> None:
        self._mark_s = time.process_time()

    def charge(self, stage: str) -> None:
        before_s, self._mark_s = self._mark_s, time.process_time()
        self.spent_s[stage] += self._mark_s - before_s


class Channel:
    def __init__(self, site: Site, source: Source | None, detector: Detector | None) -> None:
        """`source` is None where the caller brings the frames, and `detector` where they bring their detections."""
        self.source, self.detector, self.tracker = source, detector, Tracker(site.ground)
        self._site, self._smallest_px, self._has_seen = site, smallest_person_px(site.detector), False
        self._freshness, self._picture, self._background = Freshness(), PictureChecks(site), BackgroundCheck(site)

    def warm(self) -> None:
        self._picture.warm()
        if self.detector:
            self.detector.warm()

    def look(self, frame: Frame, cpu: CpuMeter) -> Sighting:
        signs, image = self._freshness.of_frame(frame), frame.image
        expected = self.tracker.predict(frame.t_s)
        cpu.charge("track")
        try:
            detections = self._detect(frame, expected)
        except WrongAspect:
            if not self._has_seen:  # at the start it is bad input, which someone is there to mend
                raise
            detections, image = Detections.not_looked(), None
            signs.add(Fault.WRONG_ASPECT)
        except DetectorFailed:
            detections = Detections.not_looked()
            signs.add(Fault.DETECTOR_FAILED)
        self._has_seen = True
        cpu.charge("detect")

        width_px = self._site.calibration.image_size[0]
        smallest_px = self._smallest_px * (1.0 if image is None else width_px / image.shape[1])
        recorded = image is None and detections.smallest_px > 0
        if smallest_px > detections.smallest_px and not recorded:
            detections = replace(detections, smallest_px=smallest_px)
        if image is not None:
            detections = with_colours(detections, image, width_px)
        tracks = self.tracker.update(detections)
        cpu.charge("track")

        if detections.blind:
            signs.add(Fault.CANNOT_SEE)
        if image is not None:
            signs |= self._picture.update(frame.t_s, image, tracks, frame.key_frame)
            signs |= self._background.update(frame.t_s, image, detections.new_background)
        return Sighting(detections, tracks, self.tracker.occupancy(), signs)

    def silence(self, age_s: float) -> set[Fault]:
        """The signs when no frame has come, and the newest picture is that old."""
        return self._freshness.of_silence(age_s)

    def reconfigure(self, site: Site) -> None:
        """Tracks stay, unless the calibration has changed. Source and detector are the caller's to change."""
        if scene_key(site) != scene_key(self._site):
            self.tracker.set_scene(site.ground)
        self._site, self._smallest_px = site, smallest_person_px(site.detector)
        self._picture.reconfigure(site)
        self._background.reconfigure(site)

    def learned(self) -> dict[str, Any]:
        return {"picture": self._picture.learned(), "uprights": self._background.learned()}

    def restore(self, state: dict[str, Any]) -> None:
        self._picture.restore(state["picture"] or {})
        self._background.restore(state.get("uprights"))

    def _detect(self, frame: Frame, expected: Array) -> Detections:
        if frame.image is not None:
            check_aspect(self._site, frame.image.shape)
        if frame.detections:
            return frame.detections
        assert self.detector is not None and frame.image is not None
        return self.detector.detect(frame.image, frame.t_s, expected)


class WrongAspect(InputError):
    pass


def check_aspect(site: Site, shape: tuple[int, ...]) -> None:
    (height, width), (site_width, site_height) = shape[:2], site.calibration.image_size
    if abs(width * site_height / (height * site_width) - 1) > ASPECT_TOLERANCE:
        raise WrongAspect(
            f"the picture is {width}x{height}, but calibration.image_size is {site_width}x{site_height}: "
            "another aspect means another view, so set the camera to the calibrated one or calibrate again"
        )


def scene_key(site: Site) -> tuple[Any, ...]:
    """All that `site.ground` is made from, in a form that compares."""
    return site.calibration.fingerprint, site.area, site.occluders, site.ignore
