"""The main thread only answers signals, so that no compiler, driver or disk can keep the process from stopping."""

import contextlib
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from queue import Empty, SimpleQueue

from edge.daemon.notify import Notifier
from edge.daemon.threads import in_background

GRACE_S = 1.7  # for a tidy stop; after it, the broker sends the wills
TURN_S = 10.0


class Orders:
    """What the operating system has asked of the process."""

    def __init__(self) -> None:
        self.stop = threading.Event()
        self.reload = threading.Event()
        self.running = threading.Event()  # until the work sets this, it has nothing to tidy
        self._heard: SimpleQueue[int] = SimpleQueue()  # unlike an event, safe to use in a handler

    def run(self, work: Callable[[], None], chores: Callable[[], None]) -> Future[None]:
        """Returns when the work has ended, or has been given up on after a signal."""
        numbers = signal.SIGTERM, signal.SIGINT, signal.SIGHUP
        for number in numbers:
            signal.signal(number, lambda heard, _frame: self._heard.put(heard))
        job = in_background(work, "loop")
        job.add_done_callback(lambda _: self._heard.put(0))
        while (heard := self._next(TURN_S)) in (None, signal.SIGHUP):
            chores()
            if heard:
                self.reload.set()
        if heard:
            self.stop.set()
            self._wait_for_stop(job)
        return job

    def _wait_for_stop(self, job: Future[None]) -> None:
        if not self.running.is_set():
            return Notifier().send("STOPPING=1")
        deadline_s = time.monotonic() + GRACE_S
        while not job.done() and (left_s := deadline_s - time.monotonic()) > 0:
            self._next(left_s)
        return None

    def _next(self, timeout_s: float) -> int | None:
        with contextlib.suppress(Empty):
            return self._heard.get(timeout=timeout_s)
        return None
