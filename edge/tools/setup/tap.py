"""One camera or recording of the page's, on the clock that they all share."""

import logging
import time
from collections.abc import Callable
from dataclasses import replace

from edge import InputError
from edge.sources import CameraStuck, Source
from edge.sources.frame import Frame

log = logging.getLogger(__name__)

Opener = Callable[[], Source]


class Tap:
    def __init__(self, opener: Opener) -> None:
        self.opener, self.failure = opener, ""
        self.ended, self._shown_until_s = False, 0.0
        self._source: Source | None = None
        self._next: Frame | None = None  # of a recording, until it is due
        try:
            self._source = opener()
        except Exception as error:
            self.failure = cause_of(error)

    @property
    def is_recording(self) -> bool:
        return self._source is not None and not self._source.live

    @property
    def problem(self) -> str | None:
        return self._source.problem if self._source else self.failure

    def take(self, played_s: float, origin_s: float) -> Frame | None:
        """A live camera's newest frame, or a recording's next if it is due. A recording starts at `origin_s`."""
        if self._source is None or self.ended:
            return None
        try:
            self._next = self._next or self._source.read(0)
        except EOFError:
            self.ended = played_s >= self._shown_until_s  # the last frame has its turn too
        except Exception as error:
            self.close()
            self.failure = cause_of(error)
        if self._source is None or self._next is None or (self.is_recording and self._next.t_s > played_s):
            return None
        frame, self._next = self._next, None
        self._shown_until_s = frame.t_s + 1 / self._source.fps
        return replace(frame, t_s=origin_s + frame.t_s if self.is_recording else time.monotonic() - frame.delay_s)

    def close(self) -> None:
        if self._source:
            self._source.close()
        self._source = self._next = None


def cause_of(error: Exception) -> str:
    """Another library's text may quote a camera's URL."""
    if isinstance(error, (InputError, CameraStuck)):
        return str(error)
    log.error("unexpected %s in the setup page's feed", type(error).__name__)
    return f"an unexpected {type(error).__name__}"
