"""What Kerbwatch hears. `hear` runs on the link's thread and only takes notes, each of bounded size."""

from collections import deque
from collections.abc import Iterable
from typing import get_args

from paho.mqtt.client import MQTTMessage

from edge.rules.payloads import Phase

PHASES: dict[bytes, Phase] = {phase.encode(): phase for phase in get_args(Phase)}
PHASE_LIFE_S = 3.0
MAX_PHASE_BYTES = 64
MAX_RETAINED = 4096  # any more are found at the next connection


class Inbox:
    def __init__(self, prefix: str, crossings: Iterable[str], birth_topic: str | None) -> None:
        self._phase_topics = {f"{prefix}phase/{name}": name for name in crossings}
        self._status_topic, self._birth_topic = prefix + "status", birth_topic
        self._phases: dict[str, tuple[Phase | None, float]] = dict.fromkeys(self._phase_topics.values(), (None, 0.0))
        self.topics = [prefix + "phase/+", self._status_topic, *filter(None, [birth_topic])]
        self.retained: deque[str] = deque(maxlen=MAX_RETAINED)  # topics that the broker held a message for
        self.asked_again = False  # someone needs all the state once more

    def hear(self, message: MQTTMessage) -> None:
        topic, payload = message.topic, message.payload
        if topic in self._phase_topics:
            fresh = not message.retain and len(payload) <= MAX_PHASE_BYTES  # a retained one is of unknown age
            phase = PHASES.get(bytes(payload).strip().lower()) if fresh else None
            self._phases[self._phase_topics[topic]] = phase, message.timestamp + PHASE_LIFE_S
        elif message.retain:
            self.retained.append(topic)
        elif (topic, payload) in ((self._birth_topic, b"online"), (self._status_topic, b"offline")):
            self.asked_again = True  # Home Assistant has started, or the will of an earlier connection came late

    def keep_phases(self, earlier: "Inbox") -> None:
        self._phases |= {name: heard for name, heard in earlier._phases.items() if name in self._phases}

    def phases(self, now_s: float) -> dict[str, Phase | None]:
        return {name: phase if now_s < until_s else None for name, (phase, until_s) in self._phases.items()}
