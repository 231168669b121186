"""What the pipeline has learned, kept on disk across restarts. The loop never waits for the disk."""

import json
import logging
import math
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any

from edge.daemon.storage import write_atomically
from edge.daemon.threads import in_background
from edge.pipeline import Pipeline

log = logging.getLogger(__name__)

FORMAT, VERSION = "kerbwatch-learned", 1
SAVE_EVERY_S = 3600.0
FIRST_SAVE_S = 10.0  # of good sight, by when there is a reference view that a power cut must not lose
RETRY_S = 60.0
STALLED_S = 30.0


class Memory:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.trouble = ""  # why the last save failed
        self._on_disk: tuple[Path, bytes] | None = None
        self._saving: Future[None] | None = None
        self._began_s, self._due_s = 0.0, math.inf
        self._first_due_s: float | None = math.inf
        self._knocked: bool | None = None

    def restore(self, pipeline: Pipeline) -> None:
        try:
            self._on_disk = self.path, self.path.read_bytes()
            saved = json.loads(self._on_disk[1])
            if (saved["format"], saved["version"]) != (FORMAT, VERSION):
                log.warning("%s is from a later release; learning afresh", self.path)
                return
            pipeline.restore(saved["learned"])
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            log.warning("cannot read %s: %s; learning afresh", self.path, error.strerror)
        except (ValueError, KeyError, TypeError, RecursionError):
            log.warning("%s is damaged; learning afresh", self.path)

    def save_soon(self) -> None:
        """Once the unit has seen well for a while."""
        self._first_due_s = math.inf

    def tend(self, now_s: float, pipeline: Pipeline) -> None:
        """Call this at every turn. It saves what is due."""
        faults = pipeline.rules.faults
        knocked = "camera_moved" in faults
        if self._knocked is None:
            self._due_s = now_s + SAVE_EVERY_S
        elif knocked != self._knocked:  # or a power cut would undo it
            self._due_s = now_s
        self._knocked = knocked
        if self._first_due_s is not None:
            self._first_due_s = math.inf if faults else min(self._first_due_s, now_s + FIRST_SAVE_S)
            if now_s >= self._first_due_s:
                self._first_due_s, self._due_s = None, now_s
        if self._saving:
            self._collect(now_s)
        elif now_s >= self._due_s:
            self._began_s, self._due_s = now_s, now_s + SAVE_EVERY_S
            learned = pipeline.learned()
            self._saving = in_background(lambda: self._write(learned), "saving")

    def close(self, pipeline: Pipeline) -> Future[None]:
        """Start the last save."""
        earlier, learned = self._saving, pipeline.learned()

        def write() -> None:
            wait([earlier] if earlier else [])
            try:
                self._write(learned)
            except OSError as error:
                log.warning("cannot save %s: %s", self.path, error.strerror)

        return in_background(write, "saving")

    def _collect(self, now_s: float) -> None:
        assert self._saving
        trouble = self.trouble
        if self._saving.done():
            error, self._saving = self._saving.exception(), None
            trouble = str(getattr(error, "strerror", error)) if error else ""
            self._due_s = min(self._due_s, now_s + RETRY_S) if error else self._due_s
        elif now_s - self._began_s > STALLED_S:
            trouble = "the disk does not answer"
        if trouble and trouble != self.trouble:
            log.warning("cannot save %s: %s; watching goes on", self.path, trouble)
        elif self.trouble and not trouble:
            log.info("learned state is being saved again")
        self.trouble = trouble

    def _write(self, learned: dict[str, Any]) -> None:
        data = json.dumps({"format": FORMAT, "version": VERSION, "learned": learned}, separators=(",", ":")).encode()
        if (wanted := (self.path, data)) != self._on_disk:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(*wanted)
            self._on_disk = wanted
