"""Writes a recording in batches, beside the loop. A disk that is full, read-only or stalled costs only a gap."""

import bz2
import errno
import json
import logging
import math
import os
import time
import uuid
from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any

from edge.daemon.threads import in_background
from edge.rules.result import Result, Sighting, Step
from edge.sinks.envelope import iso_time
from edge.sinks.recording import format
from edge.sinks.recording.arrays import pack_detections
from edge.sinks.recording.clock import ClockNotes
from edge.trust.verdict import names

log = logging.getLogger(__name__)

WRITE_EVERY_S = 5.0
RETRY_S = 60.0
SEGMENTS = 10  # under the cap, so that a tenth of the recording goes at a time
MAX_SEGMENT_BYTES = 20_000_000
MAX_BATCH_BYTES, MAX_BACKLOG_BYTES = 1_000_000, 16_000_000  # before compression
BLOCKS = 3  # of 100 kB, in which bzip2 works: a busy street's batch

Learned = Callable[[], dict[str, Any]]


class Recorder:
    def __init__(self, now: Result, learned: Learned, folder: Path, stem: str, max_mb: float) -> None:
        self.trouble = ""  # why the last write failed
        self._site, self._phases, self._learned = now.site, now.phases, learned
        self._files = _Files(folder, stem, round(max_mb * 1e6))
        self._run, self._entries = uuid.uuid4().hex[:12], 0
        self._clock = ClockNotes()
        self._batch, self._opens = bytearray(), False  # whether the batch starts a segment
        self._writing: Future[None] | None = None
        self._due_s: float | None = None
        self._paused_until_s: float | None = None
        self._start_segment()

    def note(self, result: Result, wall_s: float, steady_s: float) -> None:
        """Keep what the pipeline was told, for this result. The times are of now, by the two kinds of clock."""
        if result.phases != self._phases:
            self._note({"phases": result.phases})
        self._site, self._phases = result.site, result.phases
        if result.step is not Step.NOTHING and (clock := self._clock.note(result.t_s, wall_s, steady_s)):
            self._note(clock)
        moment: dict[str, Any] = {"t": result.t_s}
        if result.step in (Step.FRAME, Step.NO_FRAME):
            faults = {camera: names(own) for camera, own in result.verdict.cameras.items() if own}
            frames = {camera: _pack(sighting) for camera, sighting in result.sightings.items()}
            if result.t_s == max((frame["t"] for frame in frames.values()), default=None):
                moment = {}
            self._note({"frames": frames, **moment, **({"faults": faults} if faults else {})})
        elif result.step is Step.RELOAD:
            self._note({"reload": format.pack_site(result.site), **moment})
        elif result.step is Step.STOP:
            self._note({"stop": True, **moment})

    def write_if_due(self, now_s: float) -> None:
        if self._writing and self._writing.done():
            error, self._writing = self._writing.exception(), None
            self._report(str(getattr(error, "strerror", error)) if error else "", now_s)
        if self._writing:
            if len(self._batch) > MAX_BACKLOG_BYTES:
                self._report("the disk does not keep up", now_s)
        elif self._paused_until_s is not None:
            if now_s >= self._paused_until_s:
                self._paused_until_s = None
                self._start_segment()
        elif self._batch and (now_s >= (self._due_s or -math.inf) or len(self._batch) >= self._files.batch_bytes):
            self._due_s, full = now_s + WRITE_EVERY_S, self._files.segment_is_full and not self._opens
            self._writing = self._write()
            if full:
                self._start_segment()

    def close(self) -> Future[None]:
        """Start the last write."""
        return self._write()

    def _note(self, entry: dict[str, Any]) -> None:
        self._entries += 1  # the lost ones too, which is how a reader knows of a gap
        if self._paused_until_s is None:
            self._batch += _line(entry)

    def _start_segment(self) -> None:
        header = {"format": format.FORMAT, "version": format.VERSION, "time": iso_time(time.time())}
        header |= {"run": self._run, "entries": self._entries, "site": format.pack_site(self._site)}
        header |= {"phases": self._phases, "learned": self._learned()}
        self._batch, self._opens = bytearray(_line(header)), True
        self._clock.forget()

    def _write(self) -> Future[None]:
        earlier, batch, opens = self._writing, bytes(self._batch), self._opens
        self._batch, self._opens = bytearray(), False

        def write() -> None:
            wait([earlier] if earlier else [])
            if batch and not (earlier and earlier.exception() and not opens):  # nothing may follow a torn write
                self._files.append(bz2.compress(batch, BLOCKS), opens)

        return in_background(write, "recording")

    def _report(self, trouble: str, now_s: float) -> None:
        if trouble:
            self._batch, self._paused_until_s = bytearray(), now_s + RETRY_S
        if trouble and trouble != self.trouble:
            log.warning("cannot record in %s: %s; watching goes on", self._files.folder, trouble)
        elif self.trouble and not trouble:
            log.info("recording again")
        self.trouble = trouble


class _Files:
    def __init__(self, folder: Path, stem: str, max_bytes: int) -> None:
        self.folder, self._stem, self._max_bytes = folder, stem, max_bytes
        self._segment_bytes = min(max_bytes // SEGMENTS, MAX_SEGMENT_BYTES)
        self.batch_bytes = min(self._segment_bytes, MAX_BATCH_BYTES)
        self._sizes: dict[Path, int] = {}  # oldest first; the last is being written
        self.segment_is_full = False

    def append(self, data: bytes, opens: bool) -> None:
        if opens:
            self.folder.mkdir(parents=True, exist_ok=True)
            found = format.numbered_segments(self.folder, self._stem)
            self._sizes = {path: path.stat().st_size for _, path in found}
            self._sizes[format.segment_path(self.folder, self._stem, found[-1][0] + 1 if found else 1)] = 0
        *older, path = self._sizes
        while sum(self._sizes.values()) + len(data) > self._max_bytes:
            if not older:
                raise OSError(errno.EFBIG, "recording.max_mb is too small for this site")
            older[0].unlink(missing_ok=True)
            del self._sizes[older.pop(0)]
        try:
            # If the file was moved away meanwhile, a new one would lack its header.
            with open(os.open(path, os.O_WRONLY | (os.O_CREAT if opens else os.O_APPEND), 0o600), "wb") as file:
                file.write(data)
        except OSError:
            if opens and path.exists():  # or each try on a full disk would leave an empty file
                path.unlink()
            raise
        self._sizes[path] += len(data)
        self.segment_is_full = self._sizes[path] >= self._segment_bytes


def _pack(sighting: Sighting) -> dict[str, Any]:
    return {"frame": sighting.frame.number, "t": sighting.frame.t_s, **pack_detections(sighting.detections)}


def _line(entry: dict[str, Any]) -> bytes:
    return json.dumps(entry, separators=(",", ":")).encode() + b"\n"
