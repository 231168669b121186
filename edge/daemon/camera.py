"""One camera's slow work, reading and detecting, on a thread of its own: one that stalls holds up no other."""

import threading
import time
from collections.abc import Callable
from queue import SimpleQueue
from typing import NamedTuple

from edge.channel import Channel
from edge.config import CameraSite
from edge.daemon.feed import Feed, Timeline
from edge.daemon.supervisor import Supervised
from edge.daemon.vitals import Vitals
from edge.detectors import Detector
from edge.sources import Source
from edge.sources.frame import Frame

READ_TIMEOUT_S = 0.25


class Parts(NamedTuple):
    source: Source | None  # at a reload, None keeps the one in use
    detector: Detector | None


class Delivery(NamedTuple):
    camera: "CameraThread"
    renewals: int  # that the camera had taken up before it read the frame
    outcome: Frame | BaseException


class CameraThread:
    """It reads no frame until the loop has dealt with the last, so each is the newest there is."""

    def __init__(
        self, channel: Channel, parts: Parts, timeline: Timeline, lock: threading.Lock, out: SimpleQueue[Delivery]
    ) -> None:
        """`lock` is held by whoever touches the pipeline."""
        assert parts.source and parts.detector
        self.channel, self._lock, self._out = channel, lock, out
        self.feed = Feed(parts.source, timeline)
        self.detector = channel.detector = Supervised(channel.site, parts.detector)
        self.vitals = Vitals(time.monotonic())
        self.renewals, self.detecting, self.ended = 0, False, False
        self._renew: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._taken, self._closed = threading.Semaphore(0), threading.Event()
        self._thread = threading.Thread(target=self._work, name="frames", daemon=True)

    def start(self) -> None:
        self.vitals = Vitals(time.monotonic())  # afresh, or the warm-up would count against its rate
        self._thread.start()

    def picture_age_s(self, now_s: float) -> float:
        """A slow detector has a deadline, and a fault, of its own."""
        return 0.0 if self.detecting else self.feed.picture_age_s(now_s)

    def resume(self) -> None:
        self._taken.release()

    def renew(self, site: CameraSite, parts: Parts) -> None:
        """Between two frames. One that is under way is no longer wanted."""

        def take_up() -> None:
            if parts.detector:
                self.detector.switch_to(site, parts.detector)
            if parts.source:
                self.feed.switch_to(parts.source)
                self.ended = False

        if parts.source or parts.detector:
            self.renewals += 1
            self._renew.put(take_up)

    def stop(self) -> None:
        self._closed.set()
        self.resume()

    def join(self, timeout_s: float) -> None:
        if self._thread.is_alive():
            self._thread.join(timeout_s)

    def _work(self) -> None:
        renewals = 0
        try:
            while not self._closed.is_set():
                while not self._renew.empty():
                    self._renew.get()()
                    renewals += 1
                if frame := self._next_frame():
                    self._out.put(Delivery(self, renewals, frame))
                    self._taken.acquire()
                    self.detecting = False
        except BaseException as error:
            self.detecting = False
            self._out.put(Delivery(self, renewals, error))
        finally:
            self.detector.close()
            self.feed.close()

    def _next_frame(self) -> Frame | None:
        if self.ended:  # a reload may yet bring another source
            self._closed.wait(READ_TIMEOUT_S)
            return None
        try:
            frame = self.feed.read(READ_TIMEOUT_S)
        except EOFError:
            frame, self.ended = None, True
        if frame is None or self._closed.is_set() or not self._renew.empty():
            return None
        self.detecting = True
        with self._lock:
            expected = self.channel.tracker.foresee(frame.t_s)
        return self.channel.detect(frame, expected)
