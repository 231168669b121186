"""The frames of one run, on one time line, whichever source they come from."""

import math
import time
from dataclasses import replace

from edge import InputError
from edge.channel import check_aspect
from edge.config import Site
from edge.sources import Source, open_source, paced
from edge.sources.frame import Frame


def open_site_source(site: Site) -> Source:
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


class Feed(Source):
    def __init__(self, source: Source) -> None:
        self.shape: tuple[int, ...] | None = None  # of this source's last picture
        self._source, self.fps = paced(source), source.fps
        self._origin_s = math.inf  # the clock's reading at t = 0, judged by the frame that waited least
        self._captured_s: float | None = None  # its reading when the newest picture was taken, or the first asked for
        self._shift: tuple[int, float] | None = (0, 0.0)  # from the source's numbers and times to the run's
        self._number = self._dropped_before = 0
        self._replaced = False

    dropped = property(lambda self: self._dropped_before + self._source.dropped)

    def t_s(self, now_s: float) -> float:
        """A reading of the clock, on the run's time line. Until the first frame, that stands still."""
        return max(now_s - self._origin_s, 0.0)

    def picture_age_s(self, now_s: float) -> float:
        return 0.0 if self._captured_s is None else now_s - self._captured_s

    def read(self, timeout_s: float) -> Frame | None:
        self._captured_s = self._captured_s or time.monotonic()
        frame = self._source.read(timeout_s)
        if frame is None:
            return None
        captured_s = time.monotonic() - frame.delay_s
        if self._shift is None:
            self._shift = self._number, self.t_s(captured_s) - frame.t_s
        if any(self._shift):
            frame = replace(frame, number=frame.number + self._shift[0], t_s=frame.t_s + self._shift[1])
        self._origin_s = min(self._origin_s, captured_s - frame.t_s)
        self._number, self._captured_s = frame.number, self._origin_s + frame.t_s
        self.shape = None if frame.image is None else frame.image.shape
        return frame

    def switch_to(self, source: Source) -> None:
        self._dropped_before = self.dropped
        self._source.close()
        self._source, self._shift, self.shape, self._replaced = paced(source), None, None, True
        self.fps = source.fps

    def close(self) -> None:
        """The first source is its opener's to close."""
        if self._replaced:
            self._source.close()
