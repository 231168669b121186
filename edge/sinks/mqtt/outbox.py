"""Where events wait, until the broker has acknowledged them."""

from collections import deque
from collections.abc import Callable

from edge.rules.events import Event
from edge.sinks.mqtt.link import Receipt, delivered

CAPACITY = 10_000  # hours of a busy crossing, in a few megabytes
INTENT_LIFE_S = 10.0  # any later, and it would call the signal for someone who has gone
MAX_IN_FLIGHT = 100  # bounds the work of one turn of the loop, after an outage


class Outbox:
    """First in, first out. When it is full, the oldest waiting event goes."""

    def __init__(self, capacity: int = CAPACITY) -> None:
        self._capacity = capacity
        self._waiting: deque[tuple[float, Event]] = deque()
        self._in_flight: deque[tuple[float, Event, float, Receipt]] = deque()
        self.dropped = 0
        self.expired = 0

    def __len__(self) -> int:
        return len(self._waiting) + len(self._in_flight)

    def put(self, event: Event, now_s: float) -> None:
        self._waiting.append((now_s, event))
        if len(self) > self._capacity:
            self._waiting.popleft()
            self.dropped += 1

    def drain(self, send: Callable[[Event], Receipt | None], now_s: float) -> None:
        """Offer events in order until `send` refuses one, which stays at the front."""
        self._forget_delivered()
        while self._waiting and len(self._in_flight) < MAX_IN_FLIGHT:
            queued_s, event = self._waiting[0]
            if event["type"] == "intent" and now_s - queued_s > INTENT_LIFE_S:
                self.expired += 1
            elif (receipt := send(event)) is not None:
                self._in_flight.append((queued_s, event, now_s, receipt))
            else:
                return
            self._waiting.popleft()

    def recall(self) -> None:
        """The connection has ended: what it did not deliver waits again, and can expire again."""
        self._forget_delivered()
        while self._in_flight:
            self._waiting.appendleft(self._in_flight.pop()[:2])

    def unacknowledged_s(self, now_s: float) -> float:
        return now_s - self._in_flight[0][2] if self._in_flight else 0.0

    def _forget_delivered(self) -> None:
        while self._in_flight and delivered(self._in_flight[0][3]):
            self._in_flight.popleft()
