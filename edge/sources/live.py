"""Any camera as a source: drained on a thread, thinned to a rate, and reconnected for ever."""

import contextlib
import logging
import math
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, Protocol

from edge import InputError
from edge.sources.base import Source
from edge.sources.frame import Frame
from trackers.arrays import Array, Detections

FIRST_RETRY_S = 0.25
LAST_RETRY_S = 5.0
STEADY_S = 10.0  # a connection that lasts this long ends an outage, as far as the log and the back-off go
CLOSE_WAIT_S = 0.7
POLL_S = 0.2  # how long a capture that can wait in steps keeps the thread from noticing a close
STUCK_S = 60.0  # far beyond any timeout that a capture sets itself

log = logging.getLogger(__name__)


class CameraStuck(Exception):
    """A call into the driver has not come back. Only the end of the process can free the camera."""


class NotYet(Exception):
    """From `grab`: no picture so far, and no failure either."""


class Behind(OSError):
    """Pictures are queueing up, and a new connection is the quickest way back to the present."""


class Seen(NamedTuple):
    image: Array
    detections: Detections | None
    key_frame: Array | None = None


class Capture(Protocol):
    """One connection to a camera. A failure is an OSError, whose text is shown and so must hold no secret."""

    def grab(self) -> float | None:
        """Wait for the next picture, but not for ever. Gives its time on the monotonic clock, if the camera knows."""

    def retrieve(self) -> Array | Seen | None:
        """The grabbed picture as a BGR array of its own, or None if it is damaged."""

    def close(self) -> None: ...


def if_on_our_clock(taken_s: float) -> float | None:
    """A driver's time for a picture, unless it is plainly not that of the monotonic clock."""
    return taken_s if taken_s > 0 and 0 <= time.monotonic() - taken_s < STUCK_S else None


class LiveSource(Source):
    live = True

    def __init__(self, connect: Callable[[], Capture], fps: float, name: str, slow_start_s: float = 0.0) -> None:
        self.fps, self._connect, self._name, self._slow_start_s = fps, connect, name, slow_start_s
        self._stuck_at_s = math.inf
        self._newest: Frame | None = None
        self._number = 0
        self._first_s, self._last_s = 0.0, -math.inf
        self._logged: set[str] = set()
        self._arrival = threading.Condition()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._keep_connected, name="camera", daemon=True)

    def read(self, timeout_s: float) -> Frame | None:
        if self._thread.ident is None:  # not before now, or the rest of start-up would count as dropped frames
            self._thread.start()
        with self._arrival:
            self._arrival.wait_for(lambda: self._newest, min(timeout_s, threading.TIMEOUT_MAX))
            frame, self._newest = self._newest, None
        if frame:
            return replace(frame, delay_s=max(0.0, time.monotonic() - self._first_s - frame.t_s))
        if time.monotonic() > self._stuck_at_s:
            raise CameraStuck(f"{self._name}: the camera's driver is stuck, and only a restart can free it")
        return None

    def close(self) -> None:
        self._closed.set()
        if self._thread.is_alive():
            self._thread.join(CLOSE_WAIT_S)

    def _keep_connected(self) -> None:
        retry_s = FIRST_RETRY_S
        while not self._closed.is_set():
            steady_s, self._stuck_at_s = math.inf, time.monotonic() + STUCK_S + self._slow_start_s
            try:
                with contextlib.closing(self._connect()) as capture:
                    steady_s = time.monotonic() + STEADY_S
                    self._drain(capture)
            except Exception as error:
                if time.monotonic() > steady_s:
                    retry_s = FIRST_RETRY_S
                    self._logged.clear()
                # Another library's text may quote the URL.
                cause = error if isinstance(error, (OSError, InputError)) else type(error).__name__
                self.problem = f"{self._name}: {cause}"
                self._log_once(logging.WARNING, f"{self.problem} (retrying)")
                if not isinstance(error, Behind):
                    self._closed.wait(retry_s)
                    retry_s = min(2 * retry_s, LAST_RETRY_S)

    def _drain(self, capture: Capture) -> None:
        period_s, due_s = 1 / self.fps, -math.inf
        while not self._closed.is_set():
            self._stuck_at_s = time.monotonic() + STUCK_S
            try:
                taken_s = capture.grab() or time.monotonic()
            except NotYet:
                continue
            if taken_s <= self._last_s:  # as when a new connection starts with pictures from its server's store
                continue
            # The slack lets every frame through from a camera that runs, with jitter, at the very rate asked for.
            if taken_s >= due_s - period_s / 2 and (seen := capture.retrieve()) is not None:
                due_s = max(due_s, taken_s) + period_s
                self._offer(seen if isinstance(seen, Seen) else Seen(seen, None), taken_s)

    def _offer(self, seen: Seen, taken_s: float) -> None:
        if self.problem:
            self.problem = None
            self._log_once(logging.INFO, f"{self._name}: pictures are arriving")
        if self._number == 0:
            self._first_s = taken_s
        self._number, self._last_s = self._number + 1, taken_s
        with self._arrival:
            self.dropped += self._newest is not None
            self._newest = Frame(
                self._number, taken_s - self._first_s, seen.image, seen.detections, key_frame=seen.key_frame
            )
            self._arrival.notify()

    def _log_once(self, level: int, message: str) -> None:
        """Once an outage, so that a loose cable does not fill the card."""
        if message not in self._logged:
            self._logged.add(message)
            log.log(level, "%s", message)
