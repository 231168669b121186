"""The frames of one run, on one time line, whichever source they come from."""

import math
import time
from dataclasses import replace

from edge import InputError
from edge.config import Site
from edge.daemon.health import FrameWatch
from edge.pipeline import check_aspect
from edge.sources import Source, open_source, paced
from edge.sources.frame import Frame

READ_TIMEOUT_S = 0.25  # the longest that the loop goes without a turn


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


class Feed:
    def __init__(self, source: Source) -> None:
        self.t_s = 0.0  # of the last frame, or of the last moment that one was missed
        self.shape: tuple[int, ...] | None = None  # of this source's last picture
        self._source = paced(source)
        self._watch: FrameWatch | None = None
        self._origin_s = math.inf  # the clock's reading at t = 0, judged by the frame that waited least
        self._shift: tuple[int, float] | None = (0, 0.0)  # from the source's numbers and times to the run's
        self._number = self._dropped_before = 0
        self._replaced = False

    @property
    def dropped(self) -> int:
        return self._dropped_before + self._source.dropped

    def age_s(self, frame: Frame, now_s: float) -> float:
        return now_s - self._origin_s - frame.t_s

    def read(self) -> tuple[Frame | None, frozenset[str]]:
        """The next frame, if one comes soon, and the faults of its timing. A recording ends with EOFError."""
        self._watch = self._watch or FrameWatch(time.monotonic(), self._source.fps)
        frame = self._source.read(READ_TIMEOUT_S)
        now_s = time.monotonic()
        if frame is None:
            if faults := self._watch.missed(now_s):
                self.t_s = max(self.t_s, now_s - self._origin_s)
            return None, faults
        if self._shift is None:
            self._shift = self._number, max(self.t_s, now_s - self._origin_s) - frame.t_s
        if any(self._shift):
            frame = replace(frame, number=frame.number + self._shift[0], t_s=frame.t_s + self._shift[1])
        self._number, self.t_s, self._origin_s = frame.number, frame.t_s, min(self._origin_s, now_s - frame.t_s)
        self.shape = None if frame.image is None else frame.image.shape
        return frame, self._watch.arrived(now_s, frame.t_s)

    def switch_to(self, source: Source) -> None:
        self._dropped_before = self.dropped
        self._source.close()
        self._source, self._shift, self.shape, self._replaced = paced(source), None, None, True
        if self._watch:
            self._watch.expect(source.fps)

    def close(self) -> None:
        """The first source is its opener's to close."""
        if self._replaced:
            self._source.close()
