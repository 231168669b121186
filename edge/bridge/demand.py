"""The rules for a subscriber in docs/mqtt.md. This needs only the standard library, so that it can be copied."""

import json
import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

MAX_VALID_FOR_S = 10.0
MAX_PAYLOAD_BYTES = 65536


class Need(NamedTuple):
    """What a controller is asked for. True is the safe value of each."""

    call: bool
    occupied: bool
    longer: bool
    fault: bool


UNKNOWN = Need(call=True, occupied=True, longer=True, fault=True)


def any_of(needs: Iterable[Need]) -> Need:
    """For one output that serves several crossings."""
    return Need(*map(any, zip(*needs)))


class Demand:
    """What is known of one crossing. Anything but a fresh, well-formed "no call" is a call."""

    def __init__(self) -> None:
        self._heard: tuple[dict[str, Any], float] = {}, -math.inf  # one value, so that any thread may read it

    def hear(self, payload: bytes, retained: bool, now_s: float) -> None:
        # A retained state is of unknown age, and a living Kerbwatch speaks again within a second.
        state = {} if retained else _parsed(payload)
        self._heard = state, now_s + min(state.get("valid_for_s", 0), MAX_VALID_FOR_S)

    def distrust(self) -> None:
        self._heard = {}, -math.inf

    def state(self, now_s: float) -> dict[str, Any]:
        """The last message while it is fresh, and otherwise empty."""
        state, valid_until_s = self._heard
        return state if now_s < valid_until_s else {}

    def need(self, now_s: float) -> Need:
        state = self.state(now_s)
        if not state or state.get("reason") == "fault":
            return UNKNOWN
        call, occupied, longer = state["call"], not _is_zero(state.get("on_crossing")), state.get("needs_longer")
        if not isinstance(longer, bool):  # not told, as by an older unit: then anyone who is there may be slow
            longer = call or occupied or not _is_zero(state.get("waiting"))
        return Need(call, occupied, longer, fault=False)

    def reason(self, now_s: float) -> str | None:
        """Why the crossing is called; None if it is not."""
        return str(self.state(now_s).get("reason", "no word from Kerbwatch")) if self.need(now_s).call else None

    def clear(self, now_s: float) -> bool:
        """Whether the crossing is known to be empty. A null count is not zero."""
        return not self.need(now_s).occupied

    def clear_in_s(self, now_s: float) -> float | None:
        """When the last person will be across. None calls for the longest clearance."""
        seconds = self.state(now_s).get("clear_in_s")
        return seconds if _is_zero(seconds) or _is_positive(seconds) else None


def deliver(message: Any, demands: Mapping[str, Demand]) -> None:
    """Pass one of paho's messages to the demands that it concerns, which are keyed by their topics."""
    if message.topic in demands:
        demands[message.topic].hear(bytes(message.payload), message.retain, message.timestamp)  # monotonic, at arrival
    elif message.payload != b"online":
        for topic, demand in demands.items():
            if message.topic == status_topic(topic):
                demand.distrust()


def status_topic(crossing_topic: str) -> str:
    return crossing_topic.rsplit("/", 2)[0] + "/status"


def _parsed(payload: bytes) -> dict[str, Any]:
    """Empty if it is malformed."""
    try:
        state = json.loads(payload) if len(payload) <= MAX_PAYLOAD_BYTES else {}
        return state if isinstance(state["call"], bool) and _is_positive(state["valid_for_s"]) else {}
    except (ValueError, TypeError, KeyError, RecursionError):
        return {}


def _is_zero(count: Any) -> bool:
    return count == 0 and count is not False


def _is_positive(number: Any) -> bool:
    return type(number) in (int, float) and 0 < number < 1e9  # which leaves out NaN and infinity
