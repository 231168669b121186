"""What a crossing's signal is told, summed up from everyone there."""

from collections.abc import Collection, Sequence

from edge.rules.clearance import Clearance
from edge.rules.events import State
from edge.rules.people import Roster
from edge.rules.phase import SignalPhase
from edge.rules.shadows import Shadow
from edge.rules.unaccounted import Caller
from edge.rules.visit import Visit

NOBODY: State = {
    "call": False,
    "reason": "none",
    "waiting": 0,
    "longest_wait_s": 0,
    "on_crossing": 0,
    "clear_in_s": 0.0,
    "needs_longer": False,
}
FAULT_STATE: State = {**dict.fromkeys(NOBODY), "call": True, "reason": "fault"}


def demand(
    t_s: float,
    visits: Collection[Visit],
    hidden: Sequence[Shadow | Caller],
    hidden_clock_s: float,
    phase: SignalPhase,
    clearance: Clearance,
) -> State:
    """`hidden` is whatever calls without a visit, and has done since that reading of the walk clock."""
    call = bool(hidden) and not phase.serves(hidden_clock_s)
    waiting, crossing, first_s = [], [], t_s
    for visit in visits:
        if visit.on_crossing:
            crossing.append(visit)
        if visit.call:
            call |= not phase.serves(visit.call.walk_clock_s)
            if visit.call.waiting_since_s is not None:
                waiting.append(visit)
                first_s = min(first_s, visit.call.waiting_since_s)
    headcount = Roster.headcount(waiting, t_s)
    if hidden and not waiting:  # they do not add to the count, since they may be here under another id
        headcount, first_s = 1, min(each.seen_s for each in hidden)
    return {
        "call": call,
        "reason": "none" if not call else "waiting" if headcount else "intent",
        "waiting": headcount,
        "longest_wait_s": int(t_s - first_s),
        "on_crossing": sum(visit.adds_to_count(t_s) for visit in crossing) or min(len(crossing), 1),
        "clear_in_s": clearance.clear_in_s(t_s, crossing),
        "needs_longer": clearance.needs_longer(t_s),
    }
