"""Shares, and how far a test of this size bears them out."""

from scipy.special import betaincinv

CONFIDENCE = 0.95


def percent(part: float, whole: float) -> float | None:
    return round(100 * part / whole, 2) if whole else None


def at_least_percent(successes: int, trials: int) -> float | None:
    """Clopper and Pearson's one-sided bound on the true rate."""
    if not successes:
        return percent(0, trials)
    return percent(float(betaincinv(successes, trials - successes + 1, 1 - CONFIDENCE)), 1)


def share(value: float | None) -> str:
    return "" if value is None else f" ({value:g}%)"


def bound(value: float | None) -> str:
    return "" if value is None else f"; the true rate is at least {value:g}%, with {CONFIDENCE:.0%} confidence"
