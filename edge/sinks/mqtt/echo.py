"""Whether the broker passes on what it is sent. MQTT 3.1.1 has it acknowledge even a message that it drops."""

from collections.abc import Iterable

from edge.sinks.mqtt.link import Link

PATIENCE_BEATS = 10
ROUND_BEATS = 30


class Echo:
    """Listens to topics that go out with every heartbeat, but only now and then, since a link may be metered."""

    def __init__(self) -> None:
        self.missing: list[str] = []  # did not come back in the last round, nor since
        self._asked: list[str] = []
        self._unheard: set[str] = set()
        self._beats = 0

    def hear(self, topic: str) -> None:
        """On the link's thread."""
        self._unheard.discard(topic)

    def begin_again(self) -> None:
        self._beats = 0

    def beat(self, link: Link, topics: Iterable[str]) -> None:
        if self._beats == 0:
            self._asked = list(topics)
            self._unheard = set(self._asked)
            link.subscribe(self._asked)
        suspects = self._asked if self._beats >= PATIENCE_BEATS else self.missing
        self.missing = [topic for topic in suspects if topic in self._unheard]
        if heard := [topic for topic in self._asked if topic not in self._unheard]:
            self._asked = [topic for topic in self._asked if topic not in heard]
            link.unsubscribe(heard)
        self._beats = (self._beats + 1) % ROUND_BEATS
