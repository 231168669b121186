"""Heartbeats, joined into spans of time. Where there is no span nothing was heard, which a quiet street never is."""

import sqlite3

from edge.reports.database import WATCHING

HEARTBEAT_S = 1.0
LEAST_S = 1.5  # a shorter run of heartbeats may come from a clock that has yet to be found wrong
UNEXPLAINED = "unexplained"  # a crossing reads as a fault, and `health` has yet to say why


class Timeline:
    """Of one crossing, one unit, or the collector itself."""

    def __init__(self, db: sqlite3.Connection, site: str, crossing: str) -> None:
        self._db, self._key = db, (site, crossing)
        self._from_s: float | None = None  # of the span that is open
        self._run_from_s = 0.0  # of the heartbeats since the last gap
        self._fault, self._last_s, self._saved = WATCHING, 0.0, True

    def beat(self, time_s: float, fault: str, valid_for_s: float, now_s: float) -> None:
        if fault == UNEXPLAINED and self._from_s is not None:
            fault = self._fault or fault  # `health` has told of the recovery first
        if not 0 <= time_s - self._last_s <= valid_for_s:
            self.end(now_s)
            self._run_from_s = time_s
        elif fault != self._fault:
            self.end(now_s, time_s)
        if self._from_s is None:
            self._from_s, self._fault = time_s, fault
        self._last_s, self._saved = time_s, False

    def explain(self, fault: str) -> None:
        """`health` travels apart from a crossing's state, and can come after it."""
        if self._fault == UNEXPLAINED:
            self._fault, self._saved = fault, False

    def end(self, now_s: float, until_s: float | None = None) -> None:
        self._write(now_s, until_s)
        self._from_s = None

    def save(self, now_s: float) -> None:
        if not self._saved:
            self._write(now_s, None)

    def _write(self, now_s: float, until_s: float | None) -> None:
        self._saved = True
        if self._from_s is not None and self._last_s - self._run_from_s >= LEAST_S:
            until_s = self._last_s + HEARTBEAT_S if until_s is None else until_s
            put_span(self._db, *self._key, self._fault, self._from_s, until_s, now_s)


def put_span(
    db: sqlite3.Connection, site: str, crossing: str, fault: str, from_s: float, until_s: float, now_s: float
) -> None:
    db.execute("REPLACE INTO spans VALUES (?, ?, ?, ?, ?, ?)", [now_s, site, crossing, fault, from_s, until_s])
