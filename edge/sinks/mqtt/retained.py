"""A retained state: when it is worth a message, and what the message adds to it."""

import time
from collections.abc import Mapping
from typing import Any

from edge.sinks.envelope import iso_time, to_json

Payload = Mapping[str, Any]

HEARTBEAT_S = 1.0
VALID_FOR_S = 3.0  # one heartbeat may be lost and the next late
DRIFTING = frozenset({"longest_wait_s", "events_waiting"})  # these wait for the heartbeat


def stamped(state: Payload, seq: int) -> str:
    return to_json({**state, "time": iso_time(time.time()), "seq": seq, "valid_for_s": VALID_FOR_S})


class Retained:
    """One topic's last message."""

    def __init__(self) -> None:
        self._sent: Payload = {}
        self._seq = 0

    def is_news(self, state: Payload) -> bool:
        sent = self._sent
        return state != sent and (
            state.keys() != sent.keys() or any(_matters(key, sent[key], state[key]) for key in state)
        )

    def message(self, state: Payload) -> str:
        self._sent, self._seq = dict(state), self._seq + 1
        return stamped(state, self._seq)


def _matters(key: str, old: Any, new: Any) -> bool:
    if key == "clear_in_s" and old and new:  # a countdown can wait; someone who needs longer cannot
        return bool(new > old)
    return key not in DRIFTING and old != new
