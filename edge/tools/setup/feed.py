"""The thread that reads the camera for the page, and runs at most one job on its pictures."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from edge import InputError
from edge.sources import CameraStuck, Source
from edge.sources.frame import Frame
from edge.tools.setup.board import Board
from edge.tools.setup.draft import Plain

POLL_S = 0.2
CLOSE_WAIT_S = 2.0

log = logging.getLogger(__name__)


class Job(Protocol):
    def step(self, frame: Frame) -> None: ...

    def report(self) -> Plain: ...


@dataclass(frozen=True, eq=False)
class Order:
    create: Callable[[], Job]
    one_pass: bool = False  # a recording is read once at full speed, not round and round at its own pace


class Feed:
    def __init__(self, board: Board) -> None:
        self.opener: Callable[[], Source] | None = None  # assigning either takes effect within a frame
        self.order: Order | None = None
        self._board, self._stop = board, threading.Event()
        self._thread = threading.Thread(target=self._run, name="feed", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._stop.set()
        self._thread.join(CLOSE_WAIT_S)

    def _run(self) -> None:
        while not self._stop.is_set():
            opener, order = self.opener, self.order
            try:
                if opener:
                    with opener() as source:
                        if self._play(source, opener):
                            continue
            except Exception as error:
                self._board.post(None, {"problem": _cause(error)})
            while self.opener is opener and self.order is order and not self._stop.wait(POLL_S):
                pass

    def _play(self, source: Source, opener: Callable[[], Source]) -> bool:
        """Returns whether to open the source again at once. A recording starts over with each job."""
        order = self.order
        job, notes = self._start(order)
        origin_s = None
        while self.opener is opener and not self._stop.is_set():
            if self.order is not order:
                if not source.live:
                    break
                order = self.order
                job, notes = self._start(order)
            if not source.live and not self._board.watched and not (order and order.one_pass):
                origin_s = None
                self._stop.wait(POLL_S)
                continue
            try:
                frame = source.read(POLL_S)
            except EOFError:
                if not (job and order and order.one_pass):
                    break
                self._board.post(self._board.image, job.report() | {"ended": True})
                return False
            if frame is None:
                if source.problem:
                    self._board.post(None, {"problem": source.problem})
                continue
            if not source.live and not (job and order and order.one_pass):
                origin_s = time.monotonic() - frame.t_s if origin_s is None else origin_s
                self._stop.wait(origin_s + frame.t_s - time.monotonic())
            try:
                if job:
                    job.step(frame)
                report = job.report() if job and self._board.watched else notes
            except Exception as error:
                job, notes = None, {"job_problem": _cause(error)}
                report = notes
            self._board.post(frame.image, report)
        return True

    def _start(self, order: Order | None) -> tuple[Job | None, Plain]:
        if order is None:
            return None, {}
        self._board.post(self._board.image, {"starting": True})
        try:
            return order.create(), {}
        except Exception as error:
            return None, {"job_problem": _cause(error)}


def _cause(error: Exception) -> str:
    """Another library's text may quote a camera's URL."""
    if isinstance(error, (InputError, CameraStuck)):
        return str(error)
    log.error("unexpected %s in the setup page's feed", type(error).__name__)
    return f"an unexpected {type(error).__name__}"
