"""The pipeline at full speed, from a recording to files."""

import json
import math
import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from itertools import islice
from pathlib import Path
from typing import TypeVar

from tqdm import tqdm

from edge import InputError
from edge.config import Site
from edge.pipeline import Pipeline
from edge.rules.result import Result
from edge.sinks.base import Sink
from edge.sinks.explain import Explainer
from edge.sinks.files import EventFile, StateFile, TrackFile
from edge.sinks.recording.reader import Moment, Period, Phases, Reload, Start, Stop, read_recording
from edge.sources import DEFAULT_LIVE_FPS
from edge.tools.footage import Footage

T = TypeVar("T")


@dataclass(frozen=True)
class Outputs:
    tracks: Path | None = None
    events: Path | None = None
    states: Path | None = None
    stats: Path | None = None
    render: Path | None = None
    explain: Callable[[str], None] | None = None  # takes each line

    def refuse_overlap(self, inputs: Iterable[Path | str | None]) -> None:
        """Before anything is written: a slip of the keyboard must not destroy an input."""
        taken = {os.path.realpath(path) for path in inputs if path}
        for path in filter(None, (self.tracks, self.events, self.states, self.stats, self.render)):
            if os.path.realpath(path) in taken and not path.is_char_device():
                raise InputError(f"{path} is an input or another output, and would be overwritten")
            if not path.parent.is_dir():
                raise InputError(f"cannot write {path}: there is no folder {path.parent}")
            taken.add(os.path.realpath(path))


def replay(
    site: Site, videos: Mapping[str, str], detections: Mapping[str, str], limit: int | None, outputs: Outputs
) -> str:
    """The files are by camera. Returns a line that sums up the run."""
    with _writing() as stack:
        pipeline = Pipeline(site)
        footage = Footage(stack, pipeline.channels, videos, detections)
        pipeline.warm()
        total = min(filter(None, (footage.length, limit)), default=None)
        progress = stack.enter_context(_progress(islice(footage.steps(), limit), total))
        player = _Player(stack, pipeline, footage.fps, outputs, _Clock(None))
        for frames in player.timed(progress):
            player.write(pipeline.step(*frames))
        player.write(pipeline.finish())
        return player.summary()


def replay_recording(
    site: Site, segments: list[Path], retune: bool, limit: int | None, outputs: Outputs, period: Period
) -> str:
    """What `run` recorded. Where the daemon did not end its open events, neither does this."""
    with _writing() as stack:
        entries = read_recording(segments, site, retune, period)
        first = next(entries)
        assert isinstance(first, Start)
        pipeline = _started(first)
        pipeline.warm()
        fps = max(view.camera.fps or DEFAULT_LIVE_FPS for view in site.views.values())
        clock = _Clock(period)
        player = _Player(stack, pipeline, fps, outputs, clock)
        for entry in player.timed(stack.enter_context(_progress(entries, None))):
            if isinstance(entry, Moment):
                clock.set(entry)
            match entry:
                case Start():
                    player.write(_cut_off(pipeline))
                    clock.is_in_period = False  # until the next moment says when it is
                    player.switch_to(pipeline := _started(entry))
                case Moment(t_s, _, faults, []):
                    player.write(pipeline.wait(t_s, 0.0, faults))
                case Moment(frames=frames) if unknown := {each.camera for each in frames} - pipeline.channels.keys():
                    which = f"the camera '{min(unknown)}'" if min(unknown) else "a camera with no name"
                    raise InputError(f"the recording is of {which}, which the site file does not have")
                case Moment(faults=faults, frames=frames):
                    player.write(pipeline.step(*frames, recorded=faults))
                case Phases(phases):
                    pipeline.set_phases(phases)
                case Reload(changed):
                    player.write(pipeline.reconfigure(changed))
                case Stop():
                    player.write(pipeline.finish())
            if player.frames == limit:
                player.write(pipeline.finish())
                break
        player.write(_cut_off(pipeline))
        return player.summary()


class _Clock:
    """The time of day. A video has no period and no date, so its first frame stands at the Unix epoch."""

    def __init__(self, period: Period | None) -> None:
        self.period, self.is_in_period = period, period is None
        self._zero_s = 0.0

    def set(self, moment: Moment) -> None:
        assert self.period
        self._zero_s = moment.time_s - moment.t_s
        self.is_in_period = self.period.from_s <= moment.time_s <= self.period.until_s

    def time_s(self, t_s: float) -> float:
        return self._zero_s + t_s

    def in_words(self, t_s: float) -> str:
        if self.period is None:
            return f"{t_s:7.1f}"
        time = datetime.fromtimestamp(self.time_s(t_s), timezone.utc)
        return time.astimezone(self.period.zone).isoformat(timespec="milliseconds")


def _cut_off(pipeline: Pipeline) -> Result:
    """Where a recording breaks off, nothing is known of the street, and no end of an event was sent."""
    return replace(pipeline.finish(), events=[])


def _started(start: Start) -> Pipeline:
    pipeline = Pipeline(start.site)
    with suppress(KeyError, TypeError, ValueError):  # as the daemon passes over damaged state
        pipeline.restore(start.learned)
    return pipeline


@contextmanager
def _writing() -> Iterator[ExitStack]:
    try:
        with ExitStack() as stack:
            yield stack
    except OSError as error:
        raise InputError(f"cannot write {error.filename or 'the results'}: {error.strerror}") from None


def _progress(items: Iterable[T], total: int | None) -> "tqdm[T]":
    return tqdm(items, total=total, unit="frame", disable=None, leave=False)


def _open_sinks(site: Site, fps: float, outputs: Outputs, clock: _Clock) -> Iterator[Sink]:
    if outputs.tracks:
        yield TrackFile(outputs.tracks, fps)
    if outputs.events:
        yield EventFile(outputs.events, site.site, clock.time_s)
    if outputs.states:
        yield StateFile(outputs.states, clock.time_s, with_stops=clock.period is not None)
    if outputs.explain:
        yield Explainer(outputs.explain, clock.in_words)
    if outputs.render:
        from edge.sinks.render import VideoSink

        yield VideoSink(outputs.render, site, fps)


class _Player:
    """Writes what comes of a pipeline, and keeps count."""

    def __init__(self, stack: ExitStack, pipeline: Pipeline, fps: float, outputs: Outputs, clock: _Clock) -> None:
        self.frames = 0
        self._pipeline, self._stats, self._clock = pipeline, outputs.stats, clock
        self._sinks = list(_open_sinks(pipeline.site, fps, outputs, clock))
        for sink in self._sinks:
            stack.callback(sink.close, math.inf)
        self._kinds, self._people_before = Counter[str](), 0
        self._read_s, self._start_s = 0.0, time.process_time()

    def timed(self, items: Iterable[T]) -> Iterator[T]:
        mark_s = time.process_time()
        for item in items:
            self._read_s += time.process_time() - mark_s
            yield item
            mark_s = time.process_time()

    def switch_to(self, pipeline: Pipeline) -> None:
        self._people_before += self._pipeline.fusion.people_seen
        pipeline.cpu, self._pipeline = self._pipeline.cpu, pipeline

    def write(self, result: Result) -> None:
        if not self._clock.is_in_period:
            return
        for sink in self._sinks:
            sink.write(result)
        self.frames += result.frame is not None
        if result.events:
            self._kinds.update(event["type"] for event in result.events)

    def summary(self) -> str:
        cpu_s = {"total": time.process_time() - self._start_s, "read": self._read_s, **self._pipeline.cpu.spent_s}
        cpu_ms = {stage: round(1e3 * spent_s / max(self.frames, 1), 4) for stage, spent_s in cpu_s.items()}
        if self._stats:
            self._stats.write_text(json.dumps({"frames": self.frames, "cpu_ms_per_frame": cpu_ms}, indent=2) + "\n")
        return (
            f"frames: {self.frames}, people: {self._people_before + self._pipeline.fusion.people_seen}, "
            f"intents: {self._kinds['intent']}, crossings: {self._kinds['crossing_started']}, "
            f"CPU: {cpu_ms['total']:.2f} ms a frame"
        )
