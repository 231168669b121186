"""Reads a recording as the things to tell a pipeline, one after another."""

import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path
from typing import Any

from edge import InputError
from edge.config import Site
from edge.config.site import UNNAMED
from edge.daemon.storage import file_stem
from edge.sinks.envelope import iso_time
from edge.sinks.learned import upgraded
from edge.sinks.recording import format
from edge.sinks.recording.arrays import unpack_detections
from edge.sinks.recording.clock import FileClock, Run, runs_in, time_of
from edge.sinks.recording.lines import DAMAGE, checked_header, read_lines
from edge.sources.frame import Frame
from edge.trust.faults import Fault
from edge.trust.verdict import Faults

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Start:
    """Nobody is known here: the daemon had just started, or what came before is missing."""

    site: Site
    learned: dict[str, Any]


@dataclass(frozen=True)
class Moment:
    t_s: float
    time_s: float  # of day, since the Unix epoch
    faults: dict[str, Faults]  # by camera
    frames: list[Frame]


@dataclass(frozen=True)
class Phases:
    phases: dict[str, str | None]


@dataclass(frozen=True)
class Reload:
    site: Site


@dataclass(frozen=True)
class Stop:
    pass


@dataclass(frozen=True)
class Period:
    """In seconds since the Unix epoch."""

    from_s: float = -math.inf
    until_s: float = math.inf
    zone: tzinfo | None = None  # in which times are told


Entry = Start | Moment | Phases | Reload | Stop


def segments_in(path: Path, site: Site) -> list[Path]:
    """One file, or the site's own in a folder."""
    try:
        if not path.is_dir():
            path.stat()
            return [path]
        found = format.numbered_segments(path, file_stem(site.site))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if not found:
        raise InputError(f"{path} holds no recording of the site '{site.site}'")
    return [path for _, path in found]


def read_recording(segments: list[Path], site: Site, retune: bool, period: Period) -> Iterator[Entry]:
    """Each run that reaches into the period, from its start, so that people are known as they were.

    With `retune`, `site` stands in for the settings that were recorded. A bad file among others is a gap.
    """
    runs, began = runs_in(segments), False
    wanted = [run for run in runs if run.last_s >= period.from_s and run.first_s <= period.until_s]
    if not wanted:
        first_s, last_s = min(run.first_s for run in runs), max(run.last_s for run in runs)
        span = f": it runs from {iso_time(first_s)} to {iso_time(last_s)}" if math.isfinite(last_s - first_s) else ""
        raise InputError(f"nothing was recorded in that period{span}")
    for run in wanted:
        for entry in _read_run(run, site, retune, alone=len(segments) == 1):
            began = True
            yield entry
            if isinstance(entry, Moment) and entry.time_s > period.until_s:
                break
    if not began:
        raise InputError(f"{segments[0]} is empty, or damaged before its first frame")


def _read_run(run: Run, site: Site, retune: bool, alone: bool) -> Iterator[Entry]:
    reached = _Position()
    for path in run.segments:
        try:
            yield from _read_segment(path, site, retune, reached, run.set_s)
        except InputError as error:
            if alone:
                raise
            log.warning("%s: the rest of that file is left out", error)
            reached = _Position()


@dataclass
class _Position:
    run: str | None = None
    entries: int = 0


def _read_segment(path: Path, site: Site, retune: bool, reached: _Position, set_s: float) -> Iterator[Entry]:
    number = 0
    try:
        lines = read_lines(path)
        if (line := next(lines, None)) is None:
            return
        header, number = checked_header(line, path), 1
        clock = FileClock(header, set_s)
        if _Position(header["run"], header["entries"]) != reached:
            reached.run, reached.entries = header["run"], int(header["entries"])
            started = site if retune else format.unpack_site(header["site"], site)
            yield Start(started, upgraded(header["version"], header["learned"], started))
            yield Phases(dict(header["phases"]))
        for line in lines:
            number, reached.entries = number + 1, reached.entries + 1
            clock.read(line)
            if entry := _entry(line, header["version"], clock, site, retune):
                yield entry
    except DAMAGE:
        problem = f"is damaged near line {number}" if number else "is not a Kerbwatch recording"
        raise InputError(f"{path} {problem}") from None


def _entry(entry: dict[str, Any], version: int, clock: FileClock, site: Site, retune: bool) -> Entry | None:
    """None for what does not apply, or what a later release has added."""
    if "phases" in entry:
        return Phases(dict(entry["phases"]))
    if not entry.keys() & {"frames", "frame", "no_frame", "reload", "stop"}:
        return None
    if (t_s := time_of(entry)) is None or not math.isfinite(t_s):
        raise ValueError
    if "stop" in entry:
        return Stop()
    if "reload" in entry:
        return None if retune else Reload(format.unpack_site(entry["reload"], site))
    if version == 1:  # of one camera. It does not say that its detector watches between looks, as it did.
        frames = {UNNAMED: {**entry, "watching": True}} if "frame" in entry else {}
        entry = {"frames": frames, "faults": {UNNAMED: entry["faults"]} if "faults" in entry else {}}
    faults = {camera: frozenset(map(Fault, own)) for camera, own in entry.get("faults", {}).items()}
    return Moment(t_s, clock.time_s(t_s), faults, [_frame(camera, own) for camera, own in entry["frames"].items()])


def _frame(camera: str, packed: dict[str, Any]) -> Frame:
    if not math.isfinite(t_s := float(packed["t"])):
        raise ValueError
    return Frame(int(packed["frame"]), t_s, None, unpack_detections(packed), camera=camera)
