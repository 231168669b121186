"""Any source with its pictures turned upright, or straightened into those of an ideal lens."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import cv2

from edge.config.calibration import Calibration
from edge.sources.base import Source
from edge.sources.ffmpeg import TURNS
from edge.sources.frame import Frame


class _Corrected(Source):
    """Corrects as it is read, so a dropped frame costs nothing."""

    def __init__(self, source: Source, correct: Callable[[Frame], Frame]) -> None:
        self.fps, self.live, self.length = source.fps, source.live, source.length
        self._source, self._correct = source, correct

    dropped = property(lambda self: self._source.dropped)
    problem = property(lambda self: self._source.problem)

    def read(self, timeout_s: float) -> Frame | None:
        frame = self._source.read(timeout_s)
        return frame and self._correct(frame)

    def close(self) -> None:
        self._source.close()


def rotated(source: Source, degrees: int) -> Source:
    def rotate(frame: Frame) -> Frame:
        assert frame.image is not None
        return replace(frame, image=cv2.rotate(frame.image, TURNS[degrees]))

    return _Corrected(source, rotate) if degrees else source


def straightened(source: Source, calibration: Calibration) -> Source:
    return _Corrected(source, straightener(calibration)) if calibration.optics else source


def straightener(calibration: Calibration) -> Callable[[Frame], Frame]:
    if calibration.optics is None:
        return lambda frame: frame
    tables = lru_cache(1)(calibration.optics.remap_tables)

    def straighten(frame: Frame) -> Frame:
        assert frame.image is not None
        whole, fraction = tables(frame.image.shape[1::-1])
        image = cv2.remap(frame.image, whole, fraction, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        found = frame.detections and calibration.straighten_detections(frame.detections)
        return replace(frame, image=image, detections=found)

    return straighten
