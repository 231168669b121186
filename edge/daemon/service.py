"""What an installed unit adds to the loop: its files, its metrics, and a site file that can be read again."""

from concurrent.futures import Future, wait
from pathlib import Path

from edge.config import Site
from edge.daemon.main_thread import Orders
from edge.daemon.memory import Memory
from edge.daemon.storage import file_stem, state_folder
from edge.pipeline import Pipeline
from edge.sinks.metrics import Metrics
from edge.sinks.recording import Recorder


class Service:
    """With no site file, it does nothing: the demo and the setup page leave no trace."""

    def __init__(self, site_file: Path | None = None, remembers: bool = False, signals: Orders | None = None) -> None:
        self.site_file, self._remembers = site_file, remembers
        self.signals = signals or Orders()
        self.metrics = Metrics()
        self.recorder: Recorder | None = None
        self._recorded_to: tuple[Path, str, float] | None = None
        self._memory: Memory | None = None

    def start(self, pipeline: Pipeline) -> None:
        if self._remembers:
            self._memory = Memory(_learned_file(pipeline.site))
            self._memory.restore(pipeline)
        self._record(pipeline)
        self.signals.running.set()

    def reconfigured(self, pipeline: Pipeline, t_s: float) -> None:
        if self._memory:
            self._memory.path = _learned_file(pipeline.site)
            self._memory.save_soon()
        if self.recorder:
            self.recorder.reload(t_s)
        self._record(pipeline)

    def tend(self, now_s: float, pipeline: Pipeline) -> None:
        if self._memory:
            self._memory.tend(now_s, pipeline)
        if self.recorder:
            self.recorder.tend(now_s)

    def alarms(self) -> list[dict[str, str]]:
        writers = (("cannot_save", self._memory), ("cannot_record", self.recorder))
        return [{"alarm": alarm, "detail": writer.trouble} for alarm, writer in writers if writer and writer.trouble]

    def finish(self, pipeline: Pipeline, t_s: float) -> list[Future[None]]:
        """Start the last writes."""
        writes = [self._memory.close(pipeline)] if self._memory else []
        if self.recorder:
            self.recorder.stop(t_s)
            writes.append(self.recorder.close())
        return writes

    def _record(self, pipeline: Pipeline) -> None:
        config, wanted = pipeline.site.recording, None
        if config and self.site_file:
            folder = Path(config.folder) if config.folder else state_folder() / "recordings"
            wanted = folder, file_stem(pipeline.site.site), config.max_mb
        if wanted != self._recorded_to:
            if self.recorder:
                wait([self.recorder.close()], 0.5)
            self._recorded_to, self.recorder = wanted, Recorder(pipeline, *wanted) if wanted else None


def _learned_file(site: Site) -> Path:
    return state_folder() / f"{file_stem(site.site)}.json"
