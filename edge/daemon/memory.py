"""What the pipeline has learned, kept on disk across restarts. The loop never waits for the disk."""

import json
import logging
import math
import time
from collections.abc import Set
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any

from edge.config import Site
from edge.daemon.storage import file_stem, state_folder, write_atomically
from edge.daemon.threads import in_background
from edge.pipeline import Pipeline
from edge.rules.result import Alarm, Result, Step
from edge.sinks.base import Sink
from edge.sinks.learned import VERSION, upgraded
from edge.trust.faults import Fault
from edge.trust.verdict import UNANNOUNCED, Faults

log = logging.getLogger(__name__)

FORMAT = "kerbwatch-learned"
SAVE_EVERY_S = 3600.0
FIRST_SAVE_S = 10.0  # of good sight, by when there is a reference view that a power cut must not lose
FAULT_SAVES_S = 60.0  # the least time between saves for a change of faults, so that a flickering one wears no card
HELD_S = 300.0  # that the file goes on saying that someone is hidden, so that a busy kerb wears no card either
RETRY_S = 60.0
STALLED_S = 30.0


def learned_file(site: Site) -> Path:
    return state_folder() / f"{file_stem(site.site)}.json"


class Memory(Sink):
    def __init__(self, path: Path) -> None:
        self.path = path
        self.trouble = ""  # why the last save failed
        self._pipeline: Pipeline | None = None
        self._on_disk: tuple[Path, bytes] | None = None
        self._saving: Future[None] | None = None
        self._began_s, self._due_s = 0.0, math.inf
        self._first_due_s: float | None = math.inf
        self._faults: Faults = frozenset()
        self._faults_saved_s = -math.inf
        self._held_s: dict[str, float] = {}  # when each crossing was last held for someone out of sight

    def start(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        try:
            self._on_disk = self.path, self.path.read_bytes()
            saved = json.loads(self._on_disk[1])
            if saved["format"] != FORMAT or saved["version"] > VERSION:
                log.warning("%s is from a later release; learning afresh", self.path)
                return
            pipeline.restore(upgraded(saved["version"], saved["learned"], pipeline.site))
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            log.warning("cannot read %s: %s; learning afresh", self.path, error.strerror)
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            log.warning("%s is damaged; learning afresh", self.path)

    def write(self, result: Result) -> None:
        if self._pipeline is None:
            return
        if result.step is Step.RELOAD:
            self.path, self._first_due_s = learned_file(result.site), math.inf
        if result.step is Step.STOP:
            self._save_last(self._pipeline.learned())
        else:
            self.save_if_due(
                time.monotonic(), frozenset[Fault]().union(*result.verdict.cameras.values()), result.holding_unseen
            )

    def alarms(self) -> list[Alarm]:
        return [{"alarm": "cannot_save", "detail": self.trouble}] if self.trouble else []

    def close(self, timeout_s: float) -> None:
        wait([self._saving] if self._saving else [], timeout_s)

    def save_if_due(self, now_s: float, faults: Faults, holding_unseen: Set[str] = frozenset()) -> None:
        assert self._pipeline
        self._due_s = min(self._due_s, now_s + SAVE_EVERY_S)
        held_s = {name: at_s for name, at_s in self._held_s.items() if now_s - at_s < HELD_S}
        held_s |= dict.fromkeys(holding_unseen, now_s)
        if held_s.keys() != self._held_s.keys():
            self._due_s = now_s  # or a crash would forget them
        self._held_s = held_s
        if faults - UNANNOUNCED != self._faults and now_s - self._faults_saved_s >= FAULT_SAVES_S:
            self._faults, self._faults_saved_s = faults - UNANNOUNCED, now_s
            self._due_s = now_s  # or a power cut would end the fault
        if self._first_due_s is not None:
            self._first_due_s = math.inf if faults else min(self._first_due_s, now_s + FIRST_SAVE_S)
            if now_s >= self._first_due_s:
                self._first_due_s, self._due_s = None, now_s
        if self._saving:
            self._collect(now_s)
        elif now_s >= self._due_s:
            self._began_s, self._due_s = now_s, now_s + SAVE_EVERY_S
            learned = self._pipeline.learned(self._held_s.keys())
            self._saving = in_background(lambda: self._write(learned), "saving")

    def _save_last(self, learned: dict[str, Any]) -> None:
        earlier = self._saving

        def write() -> None:
            wait([earlier] if earlier else [])
            try:
                self._write(learned)
            except OSError as error:
                log.warning("cannot save %s: %s", self.path, error.strerror)

        self._saving = in_background(write, "saving")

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
