"""A state as subscribers get it, by whatever path: when it is worth a message, and for how long that holds."""

import math
from collections.abc import Mapping
from typing import Any

from edge.rules.result import Result
from edge.sinks.envelope import iso_time
from edge.trust.faults import Fault
from edge.trust.verdict import names

Payload = Mapping[str, Any]

HEARTBEAT_S = 1.0
VALID_FOR_S = 3.0  # one heartbeat may be lost and the next late
DRIFTING = frozenset({"longest_wait_s", "events_waiting"})  # these wait for the heartbeat


def stamped(state: Payload, seq: int, wall_time_s: float) -> Payload:
    return {**state, "time": iso_time(wall_time_s), "seq": seq, "valid_for_s": VALID_FOR_S}


def health_of(result: Result) -> Payload:
    """An alarm asks for a visit, but the calls can still be believed, so it leaves `ok` alone."""
    unit, own = result.verdict.unit, {}
    for crossing, faults in result.verdict.crossings.items():
        if causes := faults - unit:
            own[crossing] = names(causes - {Fault.STARTING} or causes)[0]
    verdict = {"ok": not unit and not own, "faults": names(unit), "crossing_faults": own}
    health = {**verdict, "alarms": result.alarms, **result.vitals}
    if cameras := result.vitals.get("cameras"):
        of = result.verdict.cameras
        health["cameras"] = {name: {"faults": names(of[name]), **figures} for name, figures in cameras.items()}
    return health


class Heartbeat:
    def __init__(self) -> None:
        self._beat_s = -math.inf

    def is_due(self, now_s: float, at_once: bool) -> bool:
        if at_once or now_s - self._beat_s >= 1.5 * HEARTBEAT_S:
            self._beat_s = now_s
        elif now_s - self._beat_s >= HEARTBEAT_S:
            self._beat_s += HEARTBEAT_S  # on a fixed grid, or the period would round up to whole frames
        else:
            return False
        return True


class Retained:
    """One topic's last message."""

    def __init__(self) -> None:
        self.sent: Payload = {}
        self._seq = 0

    def is_news(self, state: Payload) -> bool:
        sent = self.sent
        return state != sent and (
            state.keys() != sent.keys() or any(_matters(key, sent[key], state[key]) for key in state)
        )

    def message(self, state: Payload, wall_time_s: float) -> Payload:
        self.sent, self._seq = dict(state), self._seq + 1
        return stamped(state, self._seq, wall_time_s)


def _matters(key: str, old: Any, new: Any) -> bool:
    if key == "clear_in_s" and old and new:  # a countdown can wait; someone who needs longer cannot
        return bool(new > old)
    return key not in DRIFTING and old != new
