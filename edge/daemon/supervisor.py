"""A detector on a thread of its own, so that one which hangs or fails is a fault, and is made again."""

import logging
import math
import threading
import time
from concurrent.futures import Future
from queue import Empty, SimpleQueue

from edge import InputError
from edge.config import CameraSite
from edge.daemon.threads import in_background
from edge.detectors import Detector, DetectorFailed, create_detector
from trackers.arrays import Array, Detections

log = logging.getLogger(__name__)

DEADLINE_S = 2.0  # for one frame; with the wait for that frame, the fault is out within 3 s
ABANDON_S = 5.0  # until then, a slow answer is waited for, since a new detector's first look is its slowest
FAILURES_ALLOWED = 3  # in a row; a new detector has to learn the street again, so one error does not end the old
REMAKE_EVERY_S = 5.0
CLOSE_S = 5.0  # for an old detector to let go of its chip
GIVE_UP_S = 120.0
MAX_HUNG = 3  # a thread cannot be killed, and each holds a detector's memory


class DetectorStuck(Exception):
    """Making the detector again does not help. Only the end of the process can free the accelerator."""


def warmed_detector(site: CameraSite) -> Detector:
    detector = create_detector(site)
    detector.warm()
    return detector


class _Worker:
    def __init__(self, detector: Detector) -> None:
        self.detector = detector
        self.failures = 0
        self.asked_s: float | None = None  # while an answer is owed
        self.questions: SimpleQueue[tuple[Array, float, Array] | None] = SimpleQueue()
        self.answers: SimpleQueue[Detections | Exception] = SimpleQueue()
        self.thread = threading.Thread(target=self._serve, name="detector", daemon=True)
        self.thread.start()

    def _serve(self) -> None:
        while question := self.questions.get():
            try:
                self.answers.put(self.detector.detect(*question))
            except Exception as error:
                self.answers.put(error)
        if hasattr(self.detector, "close"):  # on this thread, since a wedged chip may never let it return
            self.detector.close()


class Supervised:
    def __init__(self, site: CameraSite, detector: Detector) -> None:
        self._site, self.backend = site, detector.backend
        self._worker: _Worker | None = _Worker(detector)
        self._retired: list[threading.Thread] = []
        self._closing: threading.Thread | None = None
        self._making: Future[Detector] | None = None
        self._made_s = -math.inf
        self._has_worked = False
        self._failing_s = math.inf  # when this run of failures began

    def warm(self) -> None:
        assert self._worker
        self._worker.detector.warm()

    def detect(self, image: Array, t_s: float, expected: Array) -> Detections:
        worker = self._worker
        if worker and worker.asked_s is not None and not worker.answers.empty():
            worker.answers.get()  # about a frame that is long gone
            worker.asked_s = None
        if worker and worker.asked_s is None and (found := self._ask(worker, (image, t_s, expected))):
            return found
        self._mend(time.monotonic())
        raise DetectorFailed

    def switch_to(self, site: CameraSite, detector: Detector) -> None:
        old = self._worker
        if old and old.asked_s is None and old.detector.backend == detector.backend and hasattr(detector, "inherit"):
            detector.inherit(old.detector)
        self.close()
        self._site, self._worker, self.backend = site, _Worker(detector), detector.backend
        self._making, self._failing_s = None, math.inf

    def close(self) -> None:
        if self._worker:
            self._worker.questions.put(None)
            if self._worker.asked_s is not None:
                self._retired.append(self._worker.thread)
            else:
                self._closing = self._worker.thread
        self._worker = None

    def _ask(self, worker: _Worker, question: tuple[Array, float, Array]) -> Detections | None:
        worker.asked_s = time.monotonic()
        worker.questions.put(question)
        try:
            answer = worker.answers.get(timeout=DEADLINE_S)
        except Empty:
            log.warning("the detector has given no answer in %g s", DEADLINE_S)
            return None
        worker.asked_s = None
        if isinstance(answer, Detections):
            worker.failures, self._failing_s, self._has_worked = 0, math.inf, True
            return answer
        if isinstance(answer, InputError) and not self._has_worked:
            raise answer
        worker.failures += 1
        log.warning("the detector failed: %s", answer, exc_info=answer if self._failing_s == math.inf else None)
        return None

    def _mend(self, now_s: float) -> None:
        self._failing_s = min(self._failing_s, now_s)
        self._retired = [thread for thread in self._retired if thread.is_alive()]
        if now_s - self._failing_s > GIVE_UP_S or len(self._retired) >= MAX_HUNG:
            raise DetectorStuck("the detector does not recover, and only a restart can free it")
        if worker := self._worker:
            hung = worker.asked_s is not None and now_s - worker.asked_s >= ABANDON_S
            if hung or worker.failures >= FAILURES_ALLOWED:
                self.close()
        elif self._making is None:
            if now_s - self._made_s >= REMAKE_EVERY_S:
                self._made_s, self._making = now_s, in_background(self._remake, "new detector")
        elif self._making.done():
            made, self._making = self._making, None
            if error := made.exception():
                log.warning("cannot make the detector again: %s", error)
            else:
                self._worker, self.backend = _Worker(made.result()), made.result().backend
                log.info("made the detector again: %s", self.backend)

    def _remake(self) -> Detector:
        if self._closing:  # until then, a new detector would share the old one's handle, wedged as it may be
            self._closing.join(CLOSE_S)
        return warmed_detector(self._site)
