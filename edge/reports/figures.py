"""The database, read into arrays with a place for each quarter of an hour."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timezone, tzinfo
from typing import Any, NamedTuple

import numpy as np

from edge.reports.availability import Availability, availability
from edge.reports.database import COLLECTOR, COUNTS, QUARTER_S, SAMPLES, WHOLE_UNIT
from edge.reports.period import Period, Periods, zone_named


class Samples(NamedTuple):
    """One value for each person."""

    quarter: np.ndarray
    values: np.ndarray

    def percentiles(self, quarters: int, *percents: float) -> list[np.ndarray]:
        """By quarter, interpolated as by a spreadsheet's PERCENTILE. NaN where there is nobody."""
        ranked = self.values[np.argsort(self.quarter * (self.values.max(initial=0) + 1) + self.values)]
        sizes = np.bincount(self.quarter, minlength=quarters)
        if not len(ranked):
            return [np.full(quarters, np.nan) for _ in percents]
        ranks = [sizes.cumsum() - sizes + (sizes - 1) * percent / 100 for percent in percents]
        return [np.where(sizes, np.interp(rank, np.arange(len(ranked)), ranked), np.nan) for rank in ranks]


@dataclass(frozen=True)
class Crossing:
    name: str
    counts: dict[str, np.ndarray]
    from_kerbs: Samples
    waits_s: Samples
    speeds_mps: Samples
    availability: Availability

    @property
    def known(self) -> np.ndarray:
        """The quarters in which a count of none is a count, and not a gap."""
        return (self.availability.watched_s > 0) | np.any(list(self.counts.values()), axis=0)

    def from_kerb(self, kerb: int) -> np.ndarray:
        return np.bincount(self.from_kerbs.quarter[self.from_kerbs.values == kerb], minlength=len(self.known))


class Latest(NamedTuple):
    """A unit's last word, whatever the period."""

    status: str | None
    health: dict[str, Any]
    heard_s: float | None
    clock_error_s: float


@dataclass(frozen=True)
class Site:
    name: str
    period: Period
    latest: Latest
    unit: Crossing  # what belongs to no one crossing: `events_lost`, and the faults of the whole unit
    crossings: list[Crossing]


def sites(db: sqlite3.Connection, periods: Periods, zone: tzinfo | None) -> Iterator[Site]:
    """One at a time, which bounds the memory. `zone` is for those that do not say their own."""
    latest = defaultdict[str, Latest](lambda: Latest(None, {}, None, 0.0))
    crossings = defaultdict(list)
    for site, status, health, *rest in db.execute("SELECT site, status, health, heard_s, clock_error_s FROM units"):
        latest[site] = Latest(status, json.loads(health or "{}"), *rest)
    for site, crossing in db.execute("SELECT site, crossing FROM quarters UNION SELECT site, crossing FROM spans"):
        if crossing != WHOLE_UNIT:
            crossings[site].append(crossing)
    for site in sorted((latest.keys() | crossings.keys()) - {COLLECTOR}):
        period = periods.in_zone(zone_named(latest[site].health.get("time_zone")) or zone or timezone.utc)
        unit, *rest = (_crossing(db, site, name, period) for name in [WHOLE_UNIT, *sorted(crossings[site])])
        yield Site(site, period, latest[site], unit, rest)


def kerb_count(db: sqlite3.Connection) -> int:
    """The most that any crossing has shown, and at least two."""
    others = db.execute("SELECT from_kerbs FROM quarters WHERE from_kerbs GLOB '*[2-9]*'")
    return 1 + max((int(kerb) for (kerbs,) in others for kerb in kerbs.split()), default=1)


def listened_until_s(db: sqlite3.Connection) -> float | None:
    """None for a file of events."""
    return db.execute("SELECT max(until_s) FROM spans WHERE site = ?", [COLLECTOR]).fetchone()[0]


def _crossing(db: sqlite3.Connection, site: str, name: str, period: Period) -> Crossing:
    query = f"""SELECT start_s, {", ".join(COUNTS + SAMPLES)} FROM quarters
        WHERE site = ? AND crossing = ? AND start_s >= ? AND start_s < ?"""
    rows = db.execute(query, [site, name, period.from_s, period.until_s]).fetchall()
    columns = defaultdict(tuple, zip(("start_s", *COUNTS, *SAMPLES), zip(*rows)))
    quarter = (np.array(columns["start_s"], int) - period.from_s) // QUARTER_S
    counts = {key: np.bincount(quarter, columns[key], len(period)).astype(int) for key in COUNTS}
    samples = {key: _samples(quarter, columns[key]) for key in SAMPLES}
    return Crossing(name, counts, availability=availability(db, site, name, period), **samples)


def _samples(quarter: np.ndarray, texts: tuple[str, ...]) -> Samples:
    sizes = np.array([text.count(" ") for text in texts], int)
    return Samples(np.repeat(quarter, sizes), np.fromstring("".join(texts), sep=" "))
