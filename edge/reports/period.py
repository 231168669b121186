"""Which quarters of an hour a report covers, and what a site's clocks call them."""

import math
import sqlite3
import statistics
from dataclasses import dataclass
from datetime import datetime, timezone, tzinfo
from functools import cache, cached_property
from zoneinfo import ZoneInfo, available_timezones

import numpy as np

from edge import InputError
from edge.reports.database import COLLECTOR, DAY_S, QUARTER_S
from edge.reports.messages import EARLIEST, LATEST

MAX_DAYS = 800

_HEARD = f"""
    SELECT start_s AS from_s, start_s + {QUARTER_S} AS until_s FROM quarters
    WHERE start_s > :from - {QUARTER_S} AND start_s < :until
    UNION ALL SELECT from_s, until_s FROM spans WHERE site != '{COLLECTOR}' AND until_s > :from AND from_s < :until
"""


_zone_names = cache(available_timezones)


def zone_named(name: str | None) -> tzinfo | None:
    """A unit's word must not choose which file is opened."""
    return ZoneInfo(name) if name and name in _zone_names() else None


def zone_asked_for(name: str | None) -> tzinfo | None:
    if (zone := zone_named(name)) is None and name is not None:
        raise InputError(f"--time-zone must be an IANA name, such as Europe/London, not {name!r}")
    return zone


def parse_time(option: str, text: str | None) -> datetime | None:
    try:
        time = None if text is None else datetime.fromisoformat(text.replace("Z", "+00:00"))
    except ValueError:
        raise InputError(f"{option} must be like 2027-03-28, 2027-03-28T17:30 or 2027-03-28T17:30Z") from None
    if time and not EARLIEST.year < time.year < LATEST.year:
        raise InputError(f"{option} must be after {EARLIEST.year} and before {LATEST.year}")
    return time


def seconds(time: datetime, zone: tzinfo) -> float:
    """A time with no offset is in `zone`."""
    return (time if time.tzinfo else time.replace(tzinfo=zone)).timestamp()


@dataclass(frozen=True)
class Period:
    from_s: int
    until_s: int
    zone: tzinfo = timezone.utc

    def __len__(self) -> int:
        return (self.until_s - self.from_s) // QUARTER_S

    @cached_property
    def edges_s(self) -> np.ndarray:
        return np.arange(self.from_s, self.until_s + 1, QUARTER_S)

    @cached_property
    def starts(self) -> list[datetime]:
        return [self.local(start_s) for start_s in range(self.from_s, self.until_s, QUARTER_S)]

    @cached_property
    def labels(self) -> list[str]:
        """With the offset, which tells apart the hour that comes twice in autumn."""
        return [start.isoformat() for start in self.starts]

    @cached_property
    def day(self) -> np.ndarray:
        """Each quarter's local day, counted from the first."""
        days = np.array([start.toordinal() for start in self.starts])
        return days - days.min()

    @cached_property
    def quarter_of_day(self) -> np.ndarray:
        return np.array([4 * start.hour + start.minute // 15 for start in self.starts])

    def local(self, time_s: float) -> datetime:
        return datetime.fromtimestamp(time_s, self.zone)


class Periods:
    """What was asked for, in each time zone. An open end is that of the data."""

    def __init__(self, db: sqlite3.Connection, start: datetime | None, end: datetime | None) -> None:
        self._db, self._start, self._end = db, start, end
        self._by_zone: dict[tzinfo, Period] = {}
        self.cut_short = False

    def in_zone(self, zone: tzinfo) -> Period:
        if zone not in self._by_zone:
            from_s, until_s = self._bounds(zone)
            whole_s = math.floor(from_s / QUARTER_S) * QUARTER_S, math.ceil(until_s / QUARTER_S) * QUARTER_S
            self._by_zone[zone] = Period(*whole_s, zone)
        return self._by_zone[zone]

    def _bounds(self, zone: tzinfo) -> tuple[float, float]:
        from_s = seconds(self._start, zone) if self._start else -math.inf
        until_s = seconds(self._end, zone) if self._end else math.inf
        if from_s >= until_s:
            raise InputError("--until must be later than --from")
        if until_s - from_s <= MAX_DAYS * DAY_S:
            return from_s, until_s
        first_s, last_s = self._extent(from_s, until_s)
        asked = (from_s if self._start else first_s), (until_s if self._end else last_s)
        for bounds in (asked, (first_s, last_s)):
            if bounds[1] - bounds[0] <= MAX_DAYS * DAY_S:
                return bounds
        self.cut_short = True  # as by one message from a clock that stood at 1970
        middle_s = self._middle(from_s, until_s)
        return self._extent(max(from_s, middle_s - MAX_DAYS * DAY_S / 2), min(until_s, middle_s + MAX_DAYS * DAY_S / 2))

    def _extent(self, from_s: float, until_s: float) -> tuple[float, float]:
        query = f"SELECT min(from_s), max(until_s) FROM ({_HEARD})"
        first_s, last_s = self._db.execute(query, {"from": from_s, "until": until_s}).fetchone()
        if first_s is None:
            raise InputError("nothing was heard of any site" + " in that period" * bool(self._start or self._end))
        # It runs for as long as the collector listened, or a unit that has died would seem always to be available.
        query = "SELECT min(from_s), max(until_s) FROM spans WHERE site = ?"
        began_s, ended_s = self._db.execute(query, [COLLECTOR]).fetchone()
        if began_s is not None and began_s < last_s:
            last_s = max(last_s, ended_s)
        return max(first_s, from_s), min(max(last_s, first_s + 1), until_s)

    def _middle(self, from_s: float, until_s: float) -> float:
        starts_s = self._db.execute(f"SELECT from_s FROM ({_HEARD})", {"from": from_s, "until": until_s})
        return statistics.median_high(start_s for (start_s,) in starts_s)
