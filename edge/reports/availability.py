"""How each quarter of an hour was spent: watching, in a fault, silent, or with nobody listening."""

import math
import sqlite3
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from edge.reports.database import COLLECTOR, QUARTER_S, WATCHING, WHOLE_UNIT
from edge.reports.period import Period

REMOVED_AFTER_S = 3600  # a crossing that is silent while its unit is not has left the site file


class Span(NamedTuple):
    fault: str
    from_s: float
    until_s: float


@dataclass(frozen=True)
class Availability:
    """Seconds in each quarter. The rest of it is unknown: the collector or the broker was away."""

    watched_s: np.ndarray
    fault_s: np.ndarray
    silent_s: np.ndarray
    faults: list[Span]

    @property
    def known_s(self) -> np.ndarray:
        return self.watched_s + self.fault_s + self.silent_s

    @property
    def share(self) -> float | None:
        return float(self.watched_s.sum() / known_s) if (known_s := self.known_s.sum()) else None

    def by_fault(self) -> dict[str, list[Span]]:
        """The costliest first."""
        spans = defaultdict(list)
        for span in self.faults:
            spans[span.fault].append(span)
        return dict(sorted(spans.items(), key=lambda item: -length_s(item[1])))


def length_s(spans: list[Span]) -> float:
    return sum(span.until_s - span.from_s for span in spans)


def availability(db: sqlite3.Connection, site: str, crossing: str, period: Period) -> Availability:
    spans = _spans(db, site, crossing, period.from_s, period.until_s)
    faults = [span for span in spans if span.fault != WATCHING]
    fault_s = _by_quarter(faults, period)
    watched_s = np.minimum(_by_quarter([span for span in spans if span.fault == WATCHING], period), QUARTER_S - fault_s)
    born_s, last_s = _life(db, site, crossing)
    removed_s = last_s if _life(db, site, WHOLE_UNIT)[1] > last_s + REMOVED_AFTER_S else math.inf
    expected = _spans(db, COLLECTOR, WHOLE_UNIT, max(born_s, period.from_s), min(removed_s, period.until_s))
    silent_s = (_by_quarter(expected, period) - watched_s - fault_s).clip(0)
    return Availability(watched_s, fault_s, silent_s, faults)


def _spans(db: sqlite3.Connection, site: str, crossing: str, from_s: float, until_s: float) -> list[Span]:
    query = """SELECT fault, max(from_s, :from) AS first_s, min(until_s, :until) AS last_s FROM spans
        WHERE site = :site AND crossing = :crossing AND from_s < :until AND first_s < last_s"""
    rows = db.execute(query, {"site": site, "crossing": crossing, "from": from_s, "until": until_s})
    return list(map(Span._make, rows))


def _life(db: sqlite3.Connection, site: str, crossing: str) -> tuple[float, float]:
    """When it was first and last heard."""
    query = "SELECT min(from_s), max(until_s) FROM spans WHERE site = ? AND crossing = ?"
    first_s, last_s = db.execute(query, [site, crossing]).fetchone()
    return (-math.inf, math.inf) if first_s is None else (first_s, last_s)


def _by_quarter(spans: list[Span], period: Period) -> np.ndarray:
    edges_s = period.edges_s - period.from_s

    def time_since(moments_s: list[float]) -> np.ndarray:
        """At each edge, summed over the moments before it."""
        sorted_s = np.sort(moments_s) - period.from_s
        before = np.searchsorted(sorted_s, edges_s)
        return before * edges_s - np.append(0, sorted_s.cumsum())[before]

    covered_s = time_since([span.from_s for span in spans]) - time_since([span.until_s for span in spans])
    return np.diff(covered_s).round(3).clip(0, QUARTER_S)
