"""A crossing's topic. A connection has one will, so each crossing has a connection of its own."""

import time

from edge.config.mqtt import MqttConfig
from edge.rules.payloads import CrossingState
from edge.sinks.envelope import to_json
from edge.sinks.mqtt.link import Link, Receipt, delivered
from edge.sinks.state import VALID_FOR_S, Payload, Retained, stamped

HUNG_AFTER_S = 5.0
FAULT: Payload = {**dict.fromkeys(CrossingState.__annotations__), "call": True, "reason": "fault"}


def will() -> str:
    return to_json(stamped(FAULT, 0, time.time()))


class CrossingTopic:
    def __init__(self, config: MqttConfig, client_id: str, topic: str) -> None:
        self.topic = topic
        self.link = Link(config, client_id, topic, will, hung_after_s=HUNG_AFTER_S)
        self._retained = Retained()
        self._first: Receipt | None = None

    @property
    def current(self) -> bool:
        """Whether the broker holds a state from this connection."""
        return self.link.connected and self._first is not None and delivered(self._first)

    @property
    def late(self) -> bool:
        """Whether a state could outlive its validity on the way. A subscriber would take it for fresh."""
        return self.link.connected and self.link.round_trip_s > VALID_FOR_S

    def publish(self, state: Payload, beat: bool, now_s: float) -> None:
        is_new = self.link.poll(now_s)
        state = FAULT if self.late else state
        if is_new:
            self._first = self.link.publish(self.topic, self._message(state), qos=1, retain=True)
        elif self.link.connected and (beat or self._retained.is_news(state)):
            self.link.publish(self.topic, self._message(state), qos=0, retain=True)

    def close(self) -> None:
        """Nobody watches from here on, so the last word is a call."""
        self.link.close(self._message(FAULT))

    def _message(self, state: Payload) -> str:
        return to_json(self._retained.message(state, time.time()))
