"""The thread that reads the cameras for the page, and runs at most one job on their pictures."""

import math
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

from edge.sources.frame import Frame
from edge.tools.setup.board import Board
from edge.tools.setup.draft import Plain
from edge.tools.setup.links import in_page_words
from edge.tools.setup.tap import Opener, Tap, cause_of

TICK_S, QUIET_S = 0.01, 0.25
MOST_STEP_S = 0.1  # a recording slows down for a slow job, and does not run to catch up
CLOSE_WAIT_S = 2.0


class Job(Protocol):
    def step(self, frames: Mapping[int, Frame]) -> None:
        """Takes the frames that have come, by camera."""

    def wait(self, now_s: float) -> None:
        """Lets time pass while a camera is silent."""

    def report(self) -> Plain: ...


@dataclass(frozen=True, eq=False)
class Order:
    create: Callable[[], Job]  # anew for each round of a recording
    one_pass_of: int | None = None  # this camera's recording is read once at full speed, and not round and round


class Feed:
    def __init__(self, board: Board) -> None:
        self.openers: Mapping[int, Opener] = {}  # assigning either takes effect within a frame
        self.order: Order | None = None
        self._taps: dict[int, Tap] = {}
        self._board, self._stop = board, threading.Event()
        self._thread = threading.Thread(target=self._run, name="feed", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._stop.set()
        self._thread.join(CLOSE_WAIT_S)

    def _run(self) -> None:
        while not self._stop.is_set():
            openers, order = self.openers, self.order
            self._open(openers)
            self._play(openers, order, self._start(order))
            if self.openers is not openers or self.order is not order:  # and not just another round of a recording
                self._board.post({})
        self._open({})

    def _open(self, openers: Mapping[int, Opener]) -> None:
        """A live camera stays open. Recordings start over together."""
        unchanged = {camera for camera, tap in self._taps.items() if tap.opener is openers.get(camera)}
        self._board.keep_only(unchanged)
        for camera, tap in list(self._taps.items()):
            if camera not in unchanged or tap.is_recording:
                self._taps.pop(camera).close()
        self._taps |= {camera: Tap(opener) for camera, opener in openers.items() if camera not in self._taps}

    def _start(self, order: Order | None) -> Job | None:
        try:
            return order.create() if order else None
        except Exception as error:
            self._board.post({"job_problem": in_page_words(cause_of(error))})
            return None

    def _play(self, openers: Mapping[int, Opener], order: Order | None, job: Job | None) -> None:
        """Until something is changed, or a recording ends."""
        alone = self._taps.get(order.one_pass_of) if job and order and order.one_pass_of is not None else None
        rushed = alone if alone and alone.is_recording else None
        origin_s = last_s = heard_s = time.monotonic()
        played_s = 0.0
        while self.openers is openers and self.order is order and not self._stop.is_set():
            now_s = time.monotonic()
            played_s, last_s = played_s + min(now_s - last_s, MOST_STEP_S) * self._board.watched, now_s
            if rushed:
                taken = {camera: tap.take(math.inf, 0.0) for camera, tap in self._taps.items() if tap is rushed}
            else:
                taken = {camera: tap.take(played_s, origin_s) for camera, tap in self._taps.items()}
            if not rushed and any(tap.ended for tap in self._taps.values()):
                return
            frames = {camera: frame for camera, frame in taken.items() if frame}
            if not frames and now_s - heard_s < QUIET_S:
                self._stop.wait(TICK_S)
                continue
            job = job and self._work(job, frames, now_s, bool(rushed and rushed.ended))
            heard_s = time.monotonic()
            for camera, tap in self._taps.items():
                if camera in frames:
                    self._board.show(camera, frames[camera].image)
                elif tap.problem:
                    self._board.show(camera, None, in_page_words(tap.problem))

    def _work(self, job: Job, frames: Mapping[int, Frame], now_s: float, ended: bool) -> Job | None:
        """Returns the job, unless it has failed."""
        try:
            if frames:
                job.step(frames)
            elif not any(tap.is_recording for tap in self._taps.values()):
                job.wait(now_s)
            if self._board.watched:
                self._board.post(job.report() | {"ended": ended})
        except Exception as error:
            self._board.post({"job_problem": in_page_words(cause_of(error))})
            return None
        return job
