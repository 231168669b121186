"""All that belongs to one camera: its source, detector, tracker and picture checks."""

import time
from dataclasses import replace
from typing import Any

import numpy as np

from edge import InputError
from edge.config import CameraSite
from edge.detectors import Detector, DetectorFailed
from edge.detectors.rounding import rounded
from edge.sources import Source
from edge.sources.frame import Frame
from edge.trust.background import BackgroundCheck
from edge.trust.camera import CameraTrust
from edge.trust.faults import Fault
from edge.trust.freshness import Freshness
from edge.trust.picture import PictureChecks
from edge.trust.places import smallest_person_px
from edge.trust.verdict import UNANNOUNCED, Faults
from trackers.arrays import Array, Detections
from trackers.fusion.ground import Sight
from trackers.ground.kerbs import NearKerbs
from trackers.multi.appearance import with_colours
from trackers.multi.tracker import Tracker

ASPECT_TOLERANCE = 0.01  # 854x480 is 16:9 too
MISPLACING = frozenset({Fault.CAMERA_MOVED, Fault.FROZEN, Fault.STALE})  # its people are not where it shows them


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
    def __init__(self, site: CameraSite, number: int, t_s: float, alone: bool = False) -> None:
        """No other camera of the run has that number. One that starts a run `alone` may refuse its first picture."""
        self.site, self.number, self.tracker = site, number, Tracker(site.ground)
        self.source: Source | None = None  # None where the caller brings the frames,
        self.detector: Detector | None = None  # and where they bring their detections
        self.trust = CameraTrust(site.signal.nobody_seen_s)
        self.t_s, self.watching = t_s, False  # of its newest frame
        self._alone, self._kerbs = alone, _near_kerbs(site)
        self._step_s, self._ground = 0.0, self.tracker.occupancy()
        self._smallest_px, self._has_seen, self._live = smallest_person_px(site.detector), False, False
        self._freshness, self._picture, self._background = Freshness(), PictureChecks(site), BackgroundCheck(site)

    @property
    def sound(self) -> bool:
        """Whether its newest frame shows the ground as it is."""
        return self._live and not self.trust.faults - UNANNOUNCED

    def warm(self) -> None:
        self._picture.warm()
        if self.detector:
            self.detector.warm()

    def detect(self, frame: Frame, expected: Array) -> Frame:
        """The frame with its detections. This is the slow part, and may be done beforehand on another thread."""
        try:
            if frame.image is not None:
                check_aspect(self.site, frame.image.shape)
            if frame.detections:
                return frame
            assert self.detector is not None and frame.image is not None
            return replace(frame, detections=self.detector.detect(frame.image, frame.t_s, expected))
        except WrongAspect:
            if self._alone and not self._has_seen:  # bad input, which someone is there to mend
                raise
            return replace(frame, image=None, detections=Detections.not_looked(), failure=Fault.WRONG_ASPECT)
        except DetectorFailed:
            return replace(frame, detections=Detections.not_looked(), failure=Fault.DETECTOR_FAILED)

    def look(self, t_s: float, frame: Frame, recorded: Faults, cpu: CpuMeter) -> Frame:
        """Returns the frame with all that was found. Another camera may have taken the site's `t_s` beyond its own."""
        expected = self.tracker.predict(frame.t_s)
        cpu.charge("track")
        frame = self.detect(frame, expected)
        cpu.charge("detect")
        detections = self._described(frame)
        shadows = self._kerbs.trim(detections.vehicles_ltrb)
        same = shadows is detections.vehicles_ltrb
        tracks = self.tracker.update(detections if same else replace(detections, vehicles_ltrb=shadows))
        self._step_s = max(frame.t_s - self.t_s, 0.0) if self._has_seen else 0.0
        self.t_s, self.watching, self._ground = frame.t_s, detections.watching, self.tracker.occupancy()
        self._has_seen = self._live = True
        cpu.charge("track")

        signs = self._freshness.of_frame(frame)
        if frame.failure:
            signs.add(frame.failure)
        if detections.blind:
            signs.add(Fault.CANNOT_SEE)
        if frame.image is not None:
            signs |= self._picture.update(frame.t_s, frame.image, tracks, frame.key_frame, detections.vehicles_ltrb)
            signs |= self._background.update(frame.t_s, frame.image, detections.new_background)
        self.trust.judge(t_s, self._step_s, signs, tracks, recorded)
        cpu.charge("sight")
        return frame if detections is frame.detections else replace(frame, detections=detections)

    def wait(self, t_s: float, picture_age_s: float, recorded: Faults) -> None:
        """Let time pass with no frame. The last one's looks are not counted again."""
        self.trust.judge_blind(t_s, self._freshness.of_silence(picture_age_s), recorded)
        self._live &= not self.trust.faults & {Fault.NO_FRAMES, Fault.STALE}
        self._step_s, self._ground = 0.0, self._ground.unseen()

    def is_overdue(self, picture_age_s: float) -> bool:
        return bool(self._freshness.of_silence(picture_age_s))

    def sight(self, any_sound: bool) -> Sight:
        """A camera that cannot vouch for empty ground may still find people, and they count if it places them right."""
        places_right = self._live and not (any_sound and self.trust.faults & MISPLACING)
        return Sight(self.number, self.t_s, self._step_s, self._ground, self.sound or not any_sound, places_right)

    def reconfigure(self, site: CameraSite) -> None:
        """Tracks stay, unless the calibration has changed. Source and detector are the caller's to change."""
        if scene_key(site) != scene_key(self.site):
            self.tracker.set_scene(site.ground)
            self._ground = self.tracker.occupancy().unseen()
        self.site, self._smallest_px = site, smallest_person_px(site.detector)
        self._kerbs, self.trust.nobody_seen_s = _near_kerbs(site), site.signal.nobody_seen_s
        self._picture.reconfigure(site)
        self._background.reconfigure(site)

    def learned(self) -> dict[str, Any]:
        learned = {"picture": self._picture.learned(), "uprights": self._background.learned()}
        return {**learned, "nobody_s": self.trust.learned()}

    def restore(self, state: dict[str, Any]) -> None:
        self._picture.restore(state["picture"] or {})
        self._background.restore(state.get("uprights"))
        self.trust.restore(state.get("nobody_s"))

    def _described(self, frame: Frame) -> Detections:
        """A frame's detections, with their colours, and the least size that its picture shows."""
        assert frame.detections
        detections, image, width_px = frame.detections, frame.image, self.site.calibration.image_size[0]
        smallest_px = self._smallest_px * (1.0 if image is None else width_px / image.shape[1])
        recorded = image is None and detections.smallest_px > 0
        if smallest_px > detections.smallest_px and not recorded:
            detections = replace(detections, smallest_px=smallest_px)
        return detections if image is None else rounded(with_colours(detections, image, width_px))


def _near_kerbs(site: CameraSite) -> NearKerbs:
    kerbs = [(np.array(kerb), np.mean(crossing.polygon, 0)) for crossing in site.crossings for kerb in crossing.kerbs]
    return NearKerbs(site.ground.camera, kerbs)


class WrongAspect(InputError):
    pass


def check_aspect(site: CameraSite, shape: tuple[int, ...]) -> None:
    (height, width), (site_width, site_height) = shape[:2], site.calibration.image_size
    if abs(width * site_height / (height * site_width) - 1) > ASPECT_TOLERANCE:
        raise WrongAspect(
            f"the picture is {width}x{height}, but calibration.image_size is {site_width}x{site_height}: "
            "another aspect means another view, so set the camera to the calibrated one or calibrate again"
        )


def scene_key(site: CameraSite) -> tuple[Any, ...]:
    """All that `site.ground` is made from, in a form that compares."""
    return site.calibration.fingerprint, site.area, site.occluders, site.ignore
