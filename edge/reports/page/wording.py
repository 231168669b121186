"""Figures as they are printed. What is unknown is a dash, never zero."""

import math
from datetime import datetime

UNKNOWN = "\N{EN DASH}"


def number(value: float | None, decimals: int = 0, unit: str = "") -> str:
    return UNKNOWN if value is None else f"{value:,.{decimals}f}" + (f"\N{NO-BREAK SPACE}{unit}" if unit else "")


def percent(share: float | None, decimals: int = 1) -> str:
    """Rounded down, so that 100% means all of it."""
    return UNKNOWN if share is None else f"{math.floor(share * 10 ** (decimals + 2) + 1e-6) / 10**decimals:g}%"


def duration(seconds: float) -> str:
    if seconds < 100:
        return number(seconds, 0, "s")
    if seconds < 6000:
        return number(seconds / 60, 0, "min")
    return number(seconds / 3600, 1, "h") if seconds < 72 * 3600 else number(seconds / 86400, 1, "days")


def words(name: str) -> str:
    return name.replace("_", " ")


def day(time: datetime) -> str:
    return f"{time.day} {time:%b}"


def moment(time: datetime, year: bool = True) -> str:
    return day(time) + f" {time.year}" * year + f", {time:%H:%M}"


def between(start: datetime, end: datetime) -> str:
    return f"{moment(start)} to " + (f"{end:%H:%M}" if start.date() == end.date() else moment(end))
