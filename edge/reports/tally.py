"""What each event adds to its crossing's quarter of an hour. A report reads these sums, and so never the events."""

import math
import sqlite3
from collections.abc import Mapping

from edge.reports.database import COUNTS, QUARTER_S, SAMPLES
from edge.reports.messages import Event

MAX_UNDER_WAY = 500  # people on one site's crossings
MAX_SAMPLES_LENGTH = 100_000  # some 15,000 people in a quarter of an hour
LEAST_WALK_M = 2.0  # over less, the error in two positions swamps the speed
FASTEST_MPS = 12.0

Sums = Mapping[str, float | None]

_ADD = f"""
    INSERT INTO quarters VALUES (?, ?, ?, ?{", ?" * len(COUNTS + SAMPLES)})
    ON CONFLICT (site, crossing, start_s) DO UPDATE SET written_s = excluded.written_s,
    {", ".join(f"{name} = {name} + excluded.{name}" for name in COUNTS)},
    {", ".join(f"{n} = {n} || iif(length({n}) < {MAX_SAMPLES_LENGTH}, excluded.{n}, '')" for n in SAMPLES)}
"""


def add(db: sqlite3.Connection, site: str, crossing: str, time_s: float, sums: Sums, now_s: float) -> None:
    """Every time zone's offset is a whole number of quarters, so these suit them all."""
    counts = [int(sums.get(name) or 0) for name in COUNTS]
    samples = ["" if (value := sums.get(name)) is None else f"{value:g} " for name in SAMPLES]
    db.execute(_ADD, [now_s, site, crossing, int(time_s // QUARTER_S) * QUARTER_S, *counts, *samples])


class Tally:
    """One site's."""

    def __init__(self) -> None:
        self._starts: dict[tuple[str | None, int | None], Event] = {}

    def sums(self, event: Event) -> Sums:
        if event.type == "intent":
            return {"calls": 1}
        if event.type == "intent_cancelled":
            return {"cancels": 1}
        if event.type == "crossing_started":
            self._starts[event.crossing, event.track] = event
            if len(self._starts) > MAX_UNDER_WAY:
                del self._starts[next(iter(self._starts))]
            return {
                "started": 1,
                "started_signal_known": event.against_signal is not None,
                "started_against_signal": event.against_signal,
                "waits_s": event.waited_s,
            }
        if event.type != "crossing_finished":
            return {}
        start = self._starts.pop((event.crossing, event.track), None)
        if event.reason != "crossed":
            return {}
        if event.kind == "rider":
            return {"crossed": 1, "riders": 1, "from_kerbs": event.from_kerb}
        return {"crossed": 1, "pedestrians": 1, "from_kerbs": event.from_kerb, "speeds_mps": _speed_mps(start, event)}


def _speed_mps(start: Event | None, finish: Event) -> float | None:
    """Over the whole walk, as a clearance time needs it. Failing that, as they stepped off."""
    speed_mps = finish.speed_mps
    if start and finish.duration_s and (walk_m := math.hypot(finish.x - start.x, finish.y - start.y)) >= LEAST_WALK_M:
        speed_mps = walk_m / finish.duration_s
    return round(speed_mps, 2) if speed_mps and speed_mps <= FASTEST_MPS else None
