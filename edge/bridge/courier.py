"""The thread that talks to an NTCIP controller, so that a silent one holds up neither the contacts nor the alarms."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing

from edge.bridge.config import Ntcip, Output
from edge.bridge.demand import UNKNOWN, Need
from edge.bridge.ntcip import Controller
from edge.bridge.snmp import Session
from edge.daemon.threads import in_background, wait_until

log = logging.getLogger(__name__)

POLL_S = 0.25
STUCK_S = 120.0  # far more than any round of requests that all time out
LAST_TRIES, LAST_WORD_S = 3, 6.0


class Courier:
    def __init__(self, config: Ntcip, outputs: Sequence[Output], needs_at: Callable[[float], list[Need]]) -> None:
        """`needs_at` is asked from this thread, so that states go stale here even if the main loop hangs."""
        session = Session(config)
        self.controller = Controller(session, outputs)
        self._needs_at, self._last_needs = needs_at, [UNKNOWN] * len(outputs)
        self._news, self._closing, self._called_at_last = threading.Event(), False, False
        self._turned_s = time.monotonic()
        self._job = in_background(lambda: self._run(session), "ntcip")

    def wake(self) -> None:
        self._news.set()

    def check(self, now_s: float) -> None:
        """Raise if the thread has failed, so that the bridge ends and is started again."""
        if self._job.done():
            self._job.result()
        if now_s - self._turned_s > STUCK_S:
            raise TimeoutError("the thread that talks to the controller is stuck")

    def close(self) -> None:
        """Nobody watches from here on, so the last word is a call."""
        self._closing = True
        self.wake()
        wait_until(self._job.done, LAST_WORD_S)
        if not self._called_at_last:
            log.warning("not every call could be left with the controller")

    def _run(self, session: Session) -> None:
        poll_at_s = 0.0
        with closing(session):
            try:
                while not self._closing:
                    self._news.clear()
                    now_s = self._turned_s = time.monotonic()
                    needs = self._needs_at(now_s)
                    self.controller.write(needs)
                    if now_s >= poll_at_s:
                        poll_at_s = now_s + POLL_S
                        self.controller.poll(needs, time.monotonic())
                    self._news.wait(poll_at_s - time.monotonic())
            finally:
                self._called_at_last = any(self.controller.write(self._last_needs) for _ in range(LAST_TRIES))
