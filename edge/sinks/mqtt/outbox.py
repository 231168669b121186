"""Where events wait for the broker."""

from collections import deque
from collections.abc import Callable

from edge.events import Event

CAPACITY = 10_000  # hours of a busy crossing, in a few megabytes
INTENT_LIFE_S = 10.0  # any later, and it would call the signal for someone who has gone


class Outbox:
    """First in, first out. When it is full, the oldest event goes."""

    def __init__(self, capacity: int = CAPACITY) -> None:
        self._queue: deque[tuple[float, Event]] = deque(maxlen=capacity)
        self.dropped = 0
        self.expired = 0

    def __len__(self) -> int:
        return len(self._queue)

    def put(self, event: Event, now_s: float) -> None:
        self.dropped += len(self._queue) == self._queue.maxlen
        self._queue.append((now_s, event))

    def drain(self, send: Callable[[Event], bool], now_s: float) -> None:
        """Offer events in order until `send` refuses one, which stays at the front."""
        while self._queue:
            queued_s, event = self._queue[0]
            if event["type"] == "intent" and now_s - queued_s > INTENT_LIFE_S:
                self.expired += 1
            elif not send(event):
                return
            self._queue.popleft()
