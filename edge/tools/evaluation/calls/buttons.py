"""Against a push button's log. Each press is someone who wanted to cross; no press is no proof of nobody."""

import math
import statistics
from bisect import bisect_right
from collections.abc import Iterator
from datetime import datetime, tzinfo
from typing import Any, NamedTuple

from edge import InputError
from edge.tools.evaluation.calls.files import State, Table, Told, crossing_of, number
from edge.tools.evaluation.calls.rates import at_least_percent, bound, percent, share

GRACE_S = 2.0  # for the difference between two clocks, and a log in whole seconds


class Press(NamedTuple):
    crossing: str
    time_s: float
    written: str


class Stretch(NamedTuple):
    from_s: float
    said: str  # call, fault or none


def score(table: Table, told: Told, zone: tzinfo | None) -> dict[str, Any]:
    dated = table.has("time")
    stretches = {crossing: list(_stretches(states, dated)) for crossing, states in told.items()}
    first_s = min(own[0].from_s for own in stretches.values())
    # The states have no end, and a log may go on for months.
    last_s = max(_time_s(states[-1], dated) for states in told.values()) + GRACE_S if dated else math.inf
    presses = list(table.parsed(lambda row: _press(row, told, dated, zone)))
    scored = sorted((press for press in presses if first_s <= press.time_s <= last_s), key=lambda press: press.time_s)
    if not scored:
        raise InputError(f"no press in {table.path} falls within the states: are the times and the time zone right?")
    leads_s, errors = [], []
    for press in scored:
        own = stretches[press.crossing]
        first, after = (
            bisect_right(own, press.time_s + wait_s, key=lambda each: each.from_s) for wait_s in (0, GRACE_S)
        )
        around = own[max(first - 1, 0) : after]
        if call := next((each for each in around if each.said == "call"), None):
            leads_s.append(press.time_s - call.from_s)
        else:
            error = "fault" if around and around[0].said == "fault" else "missed"
            errors.append({"error": error, "crossing": press.crossing, "time": press.written})
    missed = sum(error["error"] == "missed" for error in errors)
    return {
        "presses": len(scored),
        "presses_outside": len(presses) - len(scored),
        "detected": len(leads_s),
        "missed": missed,
        "fault": len(errors) - missed,
        "detected_percent": percent(len(leads_s), len(scored)),
        "missed_percent": percent(missed, len(scored)),
        "detected_at_least_percent": at_least_percent(len(leads_s), len(scored)),
        "median_lead_s": round(statistics.median(leads_s), 1) if leads_s else None,
        "errors": errors,
    }


def in_words(scores: dict[str, Any]) -> Iterator[str]:
    detected = f"{scores['detected']} of {scores['presses']} presses{share(scores['detected_percent'])}"
    yield f"Detected: {detected}{bound(scores['detected_at_least_percent'])}."
    yield f"Missed: {scores['missed']}{share(scores['missed_percent'])}. In a fault, and so called: {scores['fault']}."
    if scores["detected"]:
        yield f"The call led the press by {scores['median_lead_s']:g} s, at the median."
    if scores["presses_outside"]:
        yield f"Not scored, being before the first state or after the last: {scores['presses_outside']}."
    for error in scores["errors"]:
        yield "{error:<7}{time}, {crossing}".format(**error)


def _press(row: dict[str, str], told: Told, dated: bool, zone: tzinfo | None) -> Press:
    if not dated:
        return Press(crossing_of(row, told), t_s := number(row, "t"), f"{t_s:.10g} s")
    try:
        time = datetime.fromisoformat(row.get("time", "").replace("Z", "+00:00"))
    except ValueError:
        raise ValueError("time must be like 2027-03-28T17:40:05Z; seconds go in a column named t") from None
    if not (time.tzinfo or zone):
        raise ValueError("the time has no offset, so it needs --time-zone")
    return Press(crossing_of(row, told), time.replace(tzinfo=time.tzinfo or zone).timestamp(), row["time"])


def _stretches(states: list[State], dated: bool) -> Iterator[Stretch]:
    last_s, last_said = -math.inf, ""
    for state in states:
        time_s, said = _time_s(state, dated), "fault" if state.reason == "fault" else "call" if state.call else "none"
        if time_s < last_s - GRACE_S:
            raise InputError("time goes back in these states: the unit was restarted, or its clock was set")
        if said != last_said:
            yield Stretch(time_s, said)
        last_s, last_said = time_s, said


def _time_s(state: State, dated: bool) -> float:
    return state.time.timestamp() if dated and state.time else state.t
