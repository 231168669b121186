"""Records for as long as, and wherever, the site file asks."""

import time
from concurrent.futures import Future, wait
from pathlib import Path

from edge.daemon.storage import file_stem, state_folder
from edge.pipeline import Pipeline
from edge.rules.result import Alarm, Result, Step
from edge.sinks.base import Sink
from edge.sinks.recording.recorder import Learned, Recorder

HANDOVER_S = 0.5


class RecordingSink(Sink):
    def __init__(self) -> None:
        self._learned: Learned = dict
        self._recorder: Recorder | None = None
        self._destination: tuple[Path, str, float] | None = None
        self._last_writes: list[Future[None]] = []

    def start(self, pipeline: Pipeline) -> None:
        self._learned = pipeline.learned
        self._follow_site(pipeline.last_word())

    def write(self, result: Result) -> None:
        if self._recorder:
            self._recorder.note(result, time.time(), time.monotonic())
            if result.step is Step.STOP:
                self._last_writes = [self._recorder.close()]
            else:
                self._recorder.write_if_due(time.monotonic())
        if result.step is Step.RELOAD:
            self._follow_site(result)

    def alarms(self) -> list[Alarm]:
        trouble = self._recorder and self._recorder.trouble
        return [{"alarm": "cannot_record", "detail": trouble}] if trouble else []

    def close(self, timeout_s: float) -> None:
        wait(self._last_writes, timeout_s)

    def _follow_site(self, now: Result) -> None:
        config, wanted = now.site.recording, None
        if config:
            folder = Path(config.folder) if config.folder else state_folder() / "recordings"
            wanted = folder, file_stem(now.site.site), config.max_mb
        if wanted != self._destination:
            if self._recorder:
                wait([self._recorder.close()], HANDOVER_S)
            self._destination, self._recorder = wanted, Recorder(now, self._learned, *wanted) if wanted else None
