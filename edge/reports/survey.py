"""A file of events, as `replay --events` writes it, made into a database."""

import sqlite3
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from edge import InputError
from edge.reports import database
from edge.reports.database import DAY_S, WATCHING, WHOLE_UNIT
from edge.reports.ledger import Ledger
from edge.reports.messages import MAX_BYTES, Event, complaint
from edge.reports.timeline import UNEXPLAINED, put_span

MAX_LINES = 2_000_000


class Run:
    """One site from a start to a stop. With no heartbeats, it is taken to watch up to its last event or a fault."""

    def __init__(self, site: str, from_s: float) -> None:
        self.t_s = 0.0
        self._site, self._from_s, self._until_s = site, from_s, from_s
        self._crossings = {WHOLE_UNIT}
        self._turns: list[tuple[float, str, str]] = []  # from when which crossing has which fault

    def note(self, event: Event) -> None:
        self.t_s, self._until_s = event.t, max(event.time.timestamp(), self._until_s)
        self._crossings.add(event.crossing or WHOLE_UNIT)
        if event.type in ("fault", "recovered"):
            fault = next(iter(event.faults), UNEXPLAINED) if event.type == "fault" else WATCHING
            self._turns.append((self._until_s, event.crossing or WHOLE_UNIT, fault))

    def save(self, db: sqlite3.Connection) -> None:
        for crossing in self._crossings:
            faults, from_s = {WHOLE_UNIT: WATCHING, crossing: WATCHING}, self._from_s
            for time_s, affected, fault in [*self._turns, (self._until_s, WHOLE_UNIT, WATCHING)]:
                if affected in faults:
                    put_span(db, self._site, crossing, faults[WHOLE_UNIT] or faults[crossing], from_s, time_s, 0.0)
                    faults[affected], from_s = fault, time_s


def load(path: Path, start_s: float | None) -> sqlite3.Connection:
    """`start_s` dates the first frame."""
    db, shift_s = database.in_memory(), None
    ledger, runs = Ledger(db), dict[str, Run]()
    for number, line in _lines(path):
        try:
            event = Event.model_validate_json(line)
            if not event.site:
                raise ValueError("it names no site")
            time_s = event.time.timestamp()
            lead_s = event.t if time_s - event.t < DAY_S else 0.0  # a video is undated, and plays from its first frame
            if shift_s is None:
                shift_s = 0.0 if start_s is None else start_s - (time_s - lead_s)
            event.id += f" at {event.time}"  # every replay gives out the same ids
            event.time += timedelta(seconds=shift_s)
            ledger.unit(event.site).event(event, 0.0)
        except ValueError as error:
            raise InputError(f"{path}:{number}: expected a database, or an event in JSON: {complaint(error)}") from None
        if (run := runs.get(event.site)) is None or event.t < run.t_s:
            if run:
                run.save(db)
            run = runs[event.site] = Run(event.site, time_s + shift_s - lead_s)
        run.note(event)
    for run in runs.values():
        run.save(db)
    return db


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_BYTES), ""), 1):
            if number > MAX_LINES:
                raise InputError(f"{path} has over {MAX_LINES:,} lines, which is the limit")
            if line.strip():
                yield number, line
