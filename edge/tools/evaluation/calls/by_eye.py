"""Against a table made by eye, each row of which bounds one field of a crossing's state through an interval."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from edge import InputError
from edge.tools.evaluation.calls.files import State, Table, Told, crossing_of, number
from edge.tools.evaluation.calls.rates import at_least_percent, bound, percent, share

COLUMNS = ("from_s", "to_s", "crossing", "what", "least", "most")
FIELDS = ("call", "waiting", "on_crossing", "clear_in_s")
STEP_S = 0.1
STARTING_S = 2.5  # for which every unit reads as a fault
LONGEST_S = 86_400


class Interval(NamedTuple):
    crossing: str
    what: str
    times_s: np.ndarray
    least: float
    most: float


def score(table: Table, told: Told) -> dict[str, Any]:
    """Sampled ten times a second. A fault is a call, so it is no miss, but it is no detection either."""
    if any(after.t < before.t for states in told.values() for before, after in pairwise(states)):
        raise InputError("the unit was restarted in these states, so seconds from the first frame are ambiguous")
    fields = {crossing: _fields(states) for crossing, states in told.items()}
    samples, intervals, errors = Counter[str](), Counter[str](), []
    for row in table.parsed(lambda row: _interval(row, told)):
        said = fields[row.crossing]
        latest = np.searchsorted(said["t"], row.times_s + 1e-6) - 1
        fault, value = said["fault"][latest], said[row.what][latest]
        if row.what == "clear_in_s":
            kind, wrong = "short", value < row.least  # a null is the longest clearance
        elif row.least:
            kind, wrong = "missed", ~fault & ~(value > 0)
            samples.update(due=len(fault), fault=int(fault.sum()), detected=int((value > 0).sum()))
            intervals.update(due=bool(len(fault)), detected=bool((value > 0).any() and not wrong.any()))
        elif not row.most:
            kind, wrong = "false", value > 0
            samples.update(quiet=len(fault), fault=int(fault.sum()))
        else:
            continue  # someone may or may not be there
        samples[kind] += int(wrong.sum())
        errors += [{"error": kind, "crossing": row.crossing, "what": row.what, **run} for run in _runs(row, wrong)]
    return {
        **{
            f"{key}_s": round(STEP_S * samples[key], 1) for key in ("due", "missed", "quiet", "false", "fault", "short")
        },
        "detected_percent": percent(samples["detected"], samples["due"]),
        "missed_percent": percent(samples["missed"], samples["due"]),
        "false_percent": percent(samples["false"], samples["quiet"]),
        "fault_percent": percent(samples["fault"], samples["due"] + samples["quiet"]),
        "intervals": intervals["due"],
        "intervals_detected": intervals["detected"],
        "intervals_detected_at_least_percent": at_least_percent(intervals["detected"], intervals["due"]),
        "errors": sorted(errors, key=lambda error: error["from_s"]),
    }


def in_words(scores: dict[str, Any]) -> Iterator[str]:
    def of(key: str) -> str:
        return f"{scores[key + '_s']:g} s" + share(scores.get(key + "_percent"))

    yield f"Someone was there for {of('due')}, and missed for {of('missed')}."
    yield f"Nobody was there for {of('quiet')}, and someone was reported for {of('false')}."
    yield f"The crossing read as a fault for {of('fault')} of both."
    yield f"The clearance was too short for {of('short')}."
    yield (
        f"Detected with no miss: {scores['intervals_detected']} of {scores['intervals']} intervals"
        f"{bound(scores['intervals_detected_at_least_percent'])}."
    )
    for error in scores["errors"]:
        yield "{error:<7}{from_s:g} to {to_s:g} s, {crossing}: {what}".format(**error)


def _interval(row: dict[str, str], told: Told) -> Interval:
    from_s, to_s = number(row, "from_s"), number(row, "to_s")
    least, most = number(row, "least"), number(row, "most", blank=math.inf)
    if row.get("what") not in FIELDS:
        raise ValueError(f"what must be one of {', '.join(FIELDS)}")
    if not from_s <= to_s <= from_s + LONGEST_S:
        raise ValueError("to_s must be from 0 s to a day after from_s")
    if most < least:
        raise ValueError("most is under least")
    times_s = np.arange(max(from_s, STARTING_S), to_s + 1e-6, STEP_S)
    return Interval(crossing_of(row, told), row["what"], times_s, least, most)


def _fields(states: list[State]) -> dict[str, np.ndarray]:
    """NaN where there is no value. Before its first state, a crossing is in a fault."""
    fault = np.array([True, *(state.reason == "fault" for state in states)])
    values = {key: np.array([None, *(getattr(state, key) for state in states)], float) for key in FIELDS}
    times_s = np.array([-math.inf, *(state.t for state in states)])
    return {"t": times_s, "fault": fault, **{key: np.where(fault, np.nan, each) for key, each in values.items()}}


def _runs(row: Interval, wrong: np.ndarray) -> Iterator[dict[str, float]]:
    for first, after in np.flatnonzero(np.diff(wrong, prepend=False, append=False)).reshape(-1, 2):
        yield {"from_s": round(float(row.times_s[first]), 1), "to_s": round(float(row.times_s[after - 1] + STEP_S), 1)}
