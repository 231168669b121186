"""The CSV: a row for each crossing and quarter of an hour."""

import re
from typing import TextIO

import numpy as np

from edge.reports.figures import Crossing, Site

# What a spreadsheet would take for a formula, or else for a number, a date or a truth value.
NOT_TEXT = re.compile(
    r"[-=+@'\uff0b\uff0d\uff1d\uff20].*|[\d\W]+(e[-+]?\d+|[ap]m)?|true|false"
    r"|[\d\W]*(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\W*\d[\d\W]*"
    r"|\d+\W*(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)",
    re.IGNORECASE,
)


def as_text(name: str) -> str:
    """Always in quotes, for the spreadsheets that split at semicolons too."""
    return '"' + "'" * bool(NOT_TEXT.fullmatch(name)) + name.replace('"', '""') + '"'


class Table:
    def __init__(self, file: TextIO, kerbs: int) -> None:
        self._file, self._kerbs = file, kerbs
        self._headed = False

    def add(self, site: Site) -> None:
        if not self._headed:
            self._headed = True
            self._file.write(",".join(["site", "crossing", "start", *self._columns(site, site.unit)]) + "\n")
        for crossing in site.crossings:
            names = f"{as_text(site.name)},{as_text(crossing.name)},"
            rows = zip(site.period.labels, *map(_cells, self._columns(site, crossing).values()))
            self._file.writelines(names + ",".join(row) + "\n" for row in rows)

    def _columns(self, site: Site, crossing: Crossing) -> dict[str, np.ndarray]:
        """NaN is unknown."""
        counts, spent, quarters = crossing.counts, crossing.availability, len(site.period)
        from_kerbs = {f"from_kerb_{kerb}": crossing.from_kerb(kerb) for kerb in range(self._kerbs)}
        counted = {
            **{key: counts[key] for key in ("crossed", "pedestrians", "riders")},
            **from_kerbs,
            "from_unknown": counts["crossed"] - sum(from_kerbs.values()),
            **{key: counts[key] for key in ("calls", "cancels", "started", "started_signal_known")},
            "started_against_signal": counts["started_against_signal"],
            "waits": np.bincount(crossing.waits_s.quarter, minlength=quarters),
        }
        known, known_s = crossing.known, spent.known_s
        return {
            **{key: np.where(known, values, np.nan) for key, values in counted.items()},
            **dict(zip(("wait_median_s", "wait_p85_s"), crossing.waits_s.percentiles(quarters, 50, 85))),
            **dict(zip(("speed_median_mps", "speed_p15_mps"), crossing.speeds_mps.percentiles(quarters, 50, 15))),
            "watched_s": spent.watched_s.round(),
            "fault_s": spent.fault_s.round(),
            "silent_s": spent.silent_s.round(),
            "available_percent": 100 * spent.watched_s / np.where(known_s > 0, known_s, np.nan),
            "site_events_lost": site.unit.counts["events_lost"],
        }


def _cells(values: np.ndarray) -> list[str]:
    """Few values differ, so each is spelt once."""
    distinct, which = np.unique(np.nan_to_num(values, nan=-1).round(2), return_inverse=True)
    return np.array(["" if value < 0 else f"{value:.15g}" for value in distinct.tolist()], object)[which].tolist()
