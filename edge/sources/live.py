"""Any camera as a source: drained on a thread, thinned to a rate, and reconnected for ever."""

import contextlib
import logging
import math
import threading
import time
from collections.abc import Callable
from typing import Protocol

from edge.frame import Frame
from edge.sources.base import Source
from trackers.arrays import Array

FIRST_RETRY_S = 0.25
LAST_RETRY_S = 5.0
STEADY_S = 10.0  # a connection that lasts this long ends an outage, as far as the log and the back-off go
CLOSE_WAIT_S = 2.0

log = logging.getLogger(__name__)


class Capture(Protocol):
    """One connection to a camera. A failure is an OSError, whose text is shown and so must hold no secret."""

    def grab(self) -> None:
        """Wait for the next picture, but not for ever."""

    def retrieve(self) -> Array | None:
        """The grabbed picture as a BGR array of its own, or None if it is damaged."""

    def close(self) -> None: ...


class LiveSource(Source):
    live = True

    def __init__(self, connect: Callable[[], Capture], fps: float, name: str) -> None:
        self.fps, self._connect, self._name = fps, connect, name
        self._newest: Frame | None = None
        self._number = 0
        self._first_s = 0.0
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
        return frame

    def close(self) -> None:
        self._closed.set()
        if self._thread.is_alive():
            self._thread.join(CLOSE_WAIT_S)

    def _keep_connected(self) -> None:
        retry_s = FIRST_RETRY_S
        while not self._closed.is_set():
            steady_s = math.inf
            try:
                with contextlib.closing(self._connect()) as capture:
                    steady_s = time.monotonic() + STEADY_S
                    self._drain(capture)
            except Exception as error:
                if time.monotonic() > steady_s:
                    retry_s = FIRST_RETRY_S
                    self._logged.clear()
                # Another library's text may quote the URL.
                self.problem = f"{self._name}: {error if isinstance(error, OSError) else type(error).__name__}"
                self._log_once(logging.WARNING, f"{self.problem} (retrying)")
                self._closed.wait(retry_s)
                retry_s = min(2 * retry_s, LAST_RETRY_S)

    def _drain(self, capture: Capture) -> None:
        period_s, due_s = 1 / self.fps, -math.inf
        while not self._closed.is_set():
            capture.grab()
            now_s = time.monotonic()
            # The slack lets every frame through from a camera that runs, with jitter, at the very rate asked for.
            if now_s >= due_s - period_s / 2 and (image := capture.retrieve()) is not None:
                due_s = max(due_s, now_s) + period_s
                self._offer(image, now_s)

    def _offer(self, image: Array, now_s: float) -> None:
        if self.problem:
            self.problem = None
            self._log_once(logging.INFO, f"{self._name}: pictures are arriving")
        if self._number == 0:
            self._first_s = now_s
        self._number += 1
        with self._arrival:
            self.dropped += self._newest is not None
            self._newest = Frame(self._number, now_s - self._first_s, image)
            self._arrival.notify()

    def _log_once(self, level: int, message: str) -> None:
        """Once an outage, so that a loose cable does not fill the card."""
        if message not in self._logged:
            self._logged.add(message)
            log.log(level, "%s", message)
