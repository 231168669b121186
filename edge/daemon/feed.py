"""The frames of one camera, on the run's time line, whichever source they come from."""

import math
import threading
import time
from dataclasses import replace

from edge import InputError
from edge.channel import check_aspect
from edge.config import CameraSite
from edge.sources import Source, open_source, paced
from edge.sources.frame import Frame


def open_site_source(site: CameraSite) -> Source:
    """A recording is tried first, since unlike a camera it will not get better."""
    if site.camera.source is None:
        raise InputError("camera.source is missing, and `run` needs a camera, video or folder to watch")
    source = open_source(site.camera.source, site.camera.fps, site)
    if source.live:
        return source
    with source:
        first = source.read(math.inf)
        assert first is not None and first.image is not None
        check_aspect(site, first.image.shape)
    return open_source(site.camera.source, site.camera.fps, site)


class Timeline:
    """The run's time, which starts with the first frame of any camera."""

    def __init__(self) -> None:
        self._origin_s, self._lock = math.inf, threading.Lock()  # the clock's reading at t = 0

    def t_s(self, now_s: float) -> float:
        """For a reading of the clock. Until the first frame, time stands still."""
        return max(now_s - self._origin_s, 0.0)

    def join(self, captured_s: float) -> float:
        """The time of a source's first frame."""
        with self._lock:
            self._origin_s = captured_s if math.isinf(self._origin_s) else self._origin_s
        return captured_s - self._origin_s


class Feed(Source):
    def __init__(self, source: Source, timeline: Timeline) -> None:
        self.shape: tuple[int, ...] | None = None  # of this source's last picture
        self._source, self.fps, self._timeline = paced(source), source.fps, timeline
        self._origin_s = math.inf  # the clock's reading at the source's t = 0, judged by the frame that waited least
        self._captured_s: float | None = None  # its reading when the newest picture was taken, or the first asked for
        self._shift: tuple[int, float] | None = None  # from the source's numbers and times to the run's
        self._number = self._dropped_before = 0

    dropped = property(lambda self: self._dropped_before + self._source.dropped)

    def picture_age_s(self, now_s: float) -> float:
        return 0.0 if self._captured_s is None else now_s - self._captured_s

    def read(self, timeout_s: float) -> Frame | None:
        self._captured_s = self._captured_s or time.monotonic()
        frame = self._source.read(timeout_s)
        if frame is None:
            return None
        captured_s = time.monotonic() - frame.delay_s
        if self._shift is None:
            self._shift, self._origin_s = (self._number, self._timeline.join(captured_s) - frame.t_s), math.inf
        self._origin_s = min(self._origin_s, captured_s - frame.t_s)
        self._captured_s, self.shape = self._origin_s + frame.t_s, None if frame.image is None else frame.image.shape
        self._number = frame.number + self._shift[0]
        return replace(frame, number=self._number, t_s=frame.t_s + self._shift[1])

    def switch_to(self, source: Source) -> None:
        self._dropped_before = self.dropped
        self._source.close()
        self._source, self.fps, self._shift, self.shape = paced(source), source.fps, None, None

    def close(self) -> None:
        self._source.close()
