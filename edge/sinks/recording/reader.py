"""Reads a recording as the things to tell a pipeline, one after another."""

import gzip
import json
import logging
import math
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from edge import InputError
from edge.config import Site
from edge.config.site import UNNAMED
from edge.daemon.storage import file_stem
from edge.sinks.learned import upgraded
from edge.sinks.recording import format
from edge.sources.frame import Frame
from edge.trust.faults import Fault
from edge.trust.verdict import Faults

MAX_LINE_BYTES = 64_000_000
GZIP_WINDOW = 16 + zlib.MAX_WBITS

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Start:
    """Nobody is known here: the daemon had just started, or what came before is missing."""

    site: Site
    learned: dict[str, Any]


@dataclass(frozen=True)
class Moment:
    t_s: float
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


def read_recording(segments: list[Path], site: Site, retune: bool = False) -> Iterator[Entry]:
    """With `retune`, `site` stands in for the settings that were recorded. A bad file among others is a gap."""
    reached, began = _Position(), False
    for path in segments:
        try:
            for entry in _read_segment(path, site, retune, reached):
                began = True
                yield entry
        except InputError as error:
            if len(segments) == 1:
                raise
            log.warning("%s: the rest of that file is left out", error)
            reached = _Position()
    if not began:
        raise InputError(f"{segments[0]} is empty, or damaged before its first frame")


@dataclass
class _Position:
    run: str | None = None
    entries: int = 0


def _read_segment(path: Path, site: Site, retune: bool, reached: _Position) -> Iterator[Entry]:
    number = 0
    try:
        lines = _lines(path)
        if (line := next(lines, None)) is None:
            return
        header, number = _header(line, path), 1
        if _Position(header["run"], header["entries"]) != reached:
            reached.run, reached.entries = header["run"], int(header["entries"])
            started = site if retune else format.unpack_site(header["site"], site)
            yield Start(started, upgraded(header["version"], header["learned"], started))
            yield Phases(dict(header["phases"]))
        for line in lines:
            number, reached.entries = number + 1, reached.entries + 1
            if entry := _entry(json.loads(line), header["version"], site, retune):
                yield entry
    except (gzip.BadGzipFile, zlib.error, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        problem = f"is damaged near line {number}" if number else "is not a Kerbwatch recording"
        raise InputError(f"{path} {problem}") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def _lines(path: Path) -> Iterator[bytes]:
    """A power cut, or a copy made during a write, leaves the last batch cut short. All before it is good."""
    sound_bytes = _sound_bytes(path)
    with gzip.open(path) as file:
        try:
            while line := file.readline(MAX_LINE_BYTES):
                if file.tell() > sound_bytes:
                    raise zlib.error
                yield line
        except EOFError:
            return


def _sound_bytes(path: Path) -> float:
    """How much text comes before the first damaged batch. gzip hands out a batch before it checks its sum."""
    sound = unpacked = 0
    batch = zlib.decompressobj(GZIP_WINDOW)
    with open(path, "rb") as file:
        while packed := batch.unused_data or file.read(4096):
            if batch.eof:
                sound, batch = unpacked, zlib.decompressobj(GZIP_WINDOW)
            try:
                unpacked += len(batch.decompress(packed))
            except zlib.error:
                return sound
    return math.inf


def _header(line: bytes, path: Path) -> dict[str, Any]:
    header: dict[str, Any] = json.loads(line)
    if header["format"] != format.FORMAT:
        raise ValueError
    if header["version"] > format.VERSION:
        raise InputError(f"{path} is in version {header['version']} of the format, which needs a later Kerbwatch")
    return header


def _entry(entry: dict[str, Any], version: int, site: Site, retune: bool) -> Entry | None:
    """None for what does not apply, or what a later release has added."""
    if "phases" in entry:
        return Phases(dict(entry["phases"]))
    if not entry.keys() & {"frames", "frame", "no_frame", "reload", "stop"}:
        return None
    if not math.isfinite(t_s := float(entry["t"])):
        raise ValueError
    if "stop" in entry:
        return Stop()
    if "reload" in entry:
        return None if retune else Reload(format.unpack_site(entry["reload"], site))
    if version == 1:  # of one camera. It does not say that its detector watches between looks, as it did.
        frames = {UNNAMED: {**entry, "watching": True}} if "frame" in entry else {}
        entry = {"frames": frames, "faults": {UNNAMED: entry["faults"]} if "faults" in entry else {}}
    faults = {camera: frozenset(map(Fault, own)) for camera, own in entry.get("faults", {}).items()}
    return Moment(t_s, faults, [_frame(camera, own) for camera, own in entry["frames"].items()])


def _frame(camera: str, packed: dict[str, Any]) -> Frame:
    if not math.isfinite(t_s := float(packed["t"])):
        raise ValueError
    return Frame(int(packed["frame"]), t_s, None, format.unpack_detections(packed), camera=camera)
