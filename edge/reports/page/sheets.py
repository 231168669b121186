"""What the page says of each site and crossing, over the whole period."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from edge.reports.availability import Availability, length_s
from edge.reports.database import QUARTER_S
from edge.reports.figures import Crossing, Latest, Site
from edge.reports.page import charts
from edge.reports.page.wording import between, duration, moment, number, percent, words
from edge.reports.period import Period

STATES = ("offline", "silent", "fault", "alarm", "working", "survey")  # the most urgent first
SILENT_AFTER_S = 15.0
FIRST_RELEASE = "0.1.0"  # the only one that does not send its number
AVERAGE_DAY_QUARTERS = 2 * 96 + 4


class Loss(NamedTuple):
    """Time in which a crossing was not watched."""

    cause: str
    lost_s: float
    times: int | None = None
    longest_began: str = ""


class Uptime:
    def __init__(self, spent: Availability, period: Period) -> None:
        self.share, self.watched_s = spent.share, spent.watched_s.sum()
        self.unknown_s = len(period) * QUARTER_S - spent.known_s.sum()
        self.losses = [Loss("unit silent", silent_s)] if (silent_s := spent.silent_s.sum()) >= 1 else []
        for fault, spans in spent.by_fault().items():
            longest = max(spans, key=lambda span: span.until_s - span.from_s)
            self.losses.append(
                Loss(words(fault), length_s(spans), len(spans), moment(period.local(longest.from_s), year=False))
            )
        self.losses.sort(key=lambda loss: -loss.lost_s)


class CrossingSheet:
    def __init__(self, crossing: Crossing, period: Period) -> None:
        self.name, self.uptime = crossing.name, Uptime(crossing.availability, period)
        self.heard = bool(crossing.known.any())
        self.totals = {key: int(counts.sum()) if self.heard else None for key, counts in crossing.counts.items()}
        crossed, waits_s, speeds_mps = crossing.counts["crossed"], crossing.waits_s.values, crossing.speeds_mps.values
        self.busiest = int(crossed.max()), moment(period.starts[crossed.argmax()], year=False)
        self.wait_median_s, self.wait_p85_s = _percentiles(waits_s, 50, 85)
        self.speed_median_mps, self.speed_p15_mps = _percentiles(speeds_mps, 50, 15)

        kerbs = range(int(crossing.from_kerbs.values.max(initial=0)) + 1)
        directions = {f"from kerb {kerb}": crossing.from_kerb(kerb) for kerb in kerbs}
        directions["start not seen"] = crossed - sum(directions.values())
        self.directions = {name: int(counts.sum()) for name, counts in directions.items() if counts.any()}
        self.over_time = charts.over_time(crossing, period, directions)
        is_long = len(period) > AVERAGE_DAY_QUARTERS and self.uptime.watched_s
        self.average_day = charts.average_day(crossing, period, directions) if is_long else None
        self.spreads = []
        if len(waits_s):
            marks = {"median": self.wait_median_s, "85%": self.wait_p85_s}
            self.spreads.append(charts.histogram("Waits at the kerb, in seconds", waits_s, 20, marks))
        if len(speeds_mps):
            marks = {"15%": self.speed_p15_mps, "median": self.speed_median_mps}
            self.spreads.append(charts.histogram("Walking speeds, in m/s", speeds_mps, 2, marks))


class SiteSheet:
    def __init__(self, site: Site, listened_s: float | None) -> None:
        """`listened_s` is when the collector last listened, and None for a file of events."""
        period, latest = site.period, site.latest
        self.name, self.zone = site.name, str(period.zone)
        self.period = between(period.local(period.from_s), period.local(period.until_s))
        self.crossings = [CrossingSheet(crossing, period) for crossing in site.crossings]
        self.uptime = Uptime(site.unit.availability, period)
        self.events_lost = int(site.unit.counts["events_lost"].sum())
        self.release = latest.health.get("release") or (FIRST_RELEASE if latest.health else "")
        self.heard = "" if latest.heard_s is None else moment(period.local(latest.heard_s))
        self.faults, self.alarms = list(_faults(latest.health)), list(_alarms(latest))
        self.state = self._state(latest, listened_s)
        self.as_of = "" if listened_s is None else moment(period.local(listened_s))
        heard = [sheet.totals["crossed"] or 0 for sheet in self.crossings if sheet.heard]
        self.crossed = sum(heard) if heard else None
        uptimes = [sheet.uptime for sheet in self.crossings] or [self.uptime]
        self.share = min((uptime.share for uptime in uptimes if uptime.share is not None), default=None)

    def lines(self) -> Iterator[str]:
        """For the terminal."""
        lost = f"; {self.events_lost:,} events never arrived" * bool(self.events_lost)
        yield f"{self.name}: {self.period}, {self.zone}{lost}"
        for sheet in self.crossings:
            yield (
                f"  {sheet.name}: crossed {number(sheet.totals['crossed'])}, calls {number(sheet.totals['calls'])}, "
                f"median wait {number(sheet.wait_median_s, 1, 's')}, available {percent(sheet.uptime.share)}"
            )

    def _state(self, latest: Latest, listened_s: float | None) -> str:
        if listened_s is None:
            return "survey"
        if latest.status == "offline":
            return "offline"
        if latest.heard_s is None or latest.heard_s < listened_s - SILENT_AFTER_S:
            return "silent"
        return "fault" if self.faults else "alarm" if self.alarms else "working"


def _percentiles(values: np.ndarray, *percents: float) -> list[Any]:
    return np.percentile(values, percents).tolist() if len(values) else [None] * len(percents)


def _faults(health: dict[str, Any]) -> Iterator[str]:
    yield from map(words, health.get("faults", []))
    for crossing, fault in health.get("crossing_faults", {}).items():
        yield f"{words(fault)}: {crossing}"


def _alarms(latest: Latest) -> Iterator[str]:
    for alarm in latest.health.get("alarms", []):
        where = ", ".join(filter(None, (alarm.get("crossing"), alarm.get("camera"))))
        yield (
            words(alarm["alarm"]) + f": {where}" * bool(where) + f" ({alarm.get('detail')})" * bool(alarm.get("detail"))
        )
    if error_s := latest.clock_error_s:
        yield f"clock {duration(abs(error_s))} {'fast' if error_s > 0 else 'slow'} (corrected here)"
