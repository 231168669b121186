"""Bar charts, as paths in a box that stretches. Their labels are the page's text, and so stay legible on a phone."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from edge.reports.database import QUARTER_S
from edge.reports.figures import Crossing
from edge.reports.page import wording
from edge.reports.period import Period

MAX_BARS, MAX_LABELS = 200, 5
STEPS = (1, 2, 4, 8, 12, 24, 48, 96)  # between labels, in quarters of an hour

Labels = list[tuple[float, str]]  # how far along the axis, in percent, and what


@dataclass
class Chart:
    title: str
    bars: int
    top: float
    layers: dict[str, str]  # a path for each name, stacked; a bar is 1 wide and the box 100 high
    labels: Labels
    marks: Labels = field(default_factory=list)
    gaps: str = ""
    strip: dict[str, str] = field(default_factory=dict)


def over_time(crossing: Crossing, period: Period, directions: Mapping[str, np.ndarray]) -> Chart:
    """With a strip for how the time was spent."""
    if len(period) <= MAX_BARS:
        title, bar = "quarter hour", np.arange(len(period))
    elif len(period) <= 4 * MAX_BARS:
        title, bar = "hour", np.cumsum(period.quarter_of_day % 4 == 0) - (period.quarter_of_day[0] % 4 == 0)
    elif period.day.max() < MAX_BARS:
        title, bar = "day", period.day
    else:
        title, bar = "week", period.day // 7
    sums = {name: np.bincount(bar, counts) for name, counts in directions.items()}
    chart = _chart(f"People who crossed, by {title}", sums, _time_labels(period, bar))
    chart.gaps = _path(np.zeros(chart.bars), 100.0 * (np.bincount(bar, crossing.known) == 0), 0)
    spent, whole_s = crossing.availability, np.bincount(bar) * QUARTER_S
    parts = {"fault": spent.fault_s, "silent": spent.silent_s, "watching": spent.watched_s}
    chart.strip = _stacked({name: np.bincount(bar, part_s) / whole_s for name, part_s in parts.items()}, 1, 0)
    return chart


def average_day(crossing: Crossing, period: Period, directions: Mapping[str, np.ndarray]) -> Chart:
    """Of the quarters that were watched almost throughout, since a gap would pull the mean down."""
    whole = crossing.availability.watched_s >= 0.9 * QUARTER_S
    quarter = period.quarter_of_day[whole]
    days = np.bincount(quarter, minlength=96)
    means = {name: np.bincount(quarter, counts[whole], 96) / days.clip(1) for name, counts in directions.items()}
    labels = [(100 * hour / 24, f"{hour:02}:00") for hour in range(0, 24, 4)]
    chart = _chart("The average day, by quarter hour", means, labels)
    chart.gaps = _path(np.zeros(96), 100.0 * (days == 0), 0)
    return chart


def histogram(title: str, values: np.ndarray, least_end: float, marks: Mapping[str, float]) -> Chart:
    """Twenty bars. The last takes in the few beyond it."""
    end = _round_up(max(np.percentile(values, 99), least_end))
    counts = np.bincount((values * 20 / end + 1e-6).clip(max=19).astype(int), minlength=20)
    labels = [(25.0 * n, f"{end * n / 4:g}" + "+" * (n == 4 and bool(values.max() > end))) for n in range(5)]
    chart = _chart(title, {"people": counts}, labels)
    chart.marks = [(round(100 * value / end, 1), name) for name, value in marks.items()]
    return chart


def _chart(title: str, series: Mapping[str, np.ndarray], labels: Labels) -> Chart:
    totals = np.sum(list(series.values()), axis=0)
    top = _round_up(max(1.1 * totals.max(), 2))
    margin = max(0.08, 0.5 - len(totals) / 20)  # no bar is wider than a tenth of the chart
    return Chart(title, len(totals), top, _stacked(series, top, margin), labels)


def _round_up(value: float) -> float:
    """To a round number whose half is whole."""
    decade = 10 ** math.floor(math.log10(value))
    return next(
        top for step in (10, 12, 16, 20, 30, 40, 60, 80, 100) if (top := step * decade / 10) >= value and not top % 2
    )


def _stacked(series: Mapping[str, np.ndarray], top: float, margin: float) -> dict[str, str]:
    heights = 100 / top * np.array(list(series.values()))
    bases = heights.cumsum(0) - heights
    return {name: _path(base, height, margin) for name, base, height in zip(series, bases, heights) if height.any()}


def _path(bases: np.ndarray, heights: np.ndarray, margin: float) -> str:
    width, bars = f"{1 - 2 * margin:g}", enumerate(zip(bases.tolist(), heights.tolist()))
    return "".join(f"M{n + margin:g} {100 - base:.1f}v-{up:.1f}h{width}v{up:.1f}z" for n, (base, up) in bars if up)


def _time_labels(period: Period, bar: np.ndarray) -> Labels:
    """At round hours, or at midnights."""
    firsts = np.unique(bar, return_index=True)[1]
    if step := next((step for step in STEPS if len(period) <= step * MAX_LABELS), None):
        chosen = firsts[period.quarter_of_day[firsts] % step == 0]
    else:
        midnights = firsts[period.quarter_of_day[firsts] < 4] if len(period) <= 4 * MAX_BARS else firsts
        chosen = midnights[:: math.ceil(len(midnights) / MAX_LABELS)]
    labels = []
    for quarter in chosen.tolist():
        time = period.starts[quarter]
        text = f"{time:%H:%M}" if step and period.quarter_of_day[quarter] else wording.day(time)
        labels.append((round(100 * bar[quarter] / len(firsts), 2), text))
    return labels
