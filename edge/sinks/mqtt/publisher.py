"""What goes on which topic, and when. Only the working loop publishes, so a hung loop falls silent."""

import hashlib
import logging
import socket
import time
import uuid
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from edge.config import Site
from edge.events import Event, Stamper, iso_time, to_json
from edge.sinks.mqtt.link import Link
from edge.sinks.mqtt.outbox import Outbox

log = logging.getLogger(__name__)

Payload = Mapping[str, Any]

HEARTBEAT_S = 1.0
VALID_FOR_S = 3.0  # one heartbeat may be lost and the next late
MAX_IN_FLIGHT = 16  # under paho's own window, so that events wait only where they can expire
POLL_S = 0.01


class Publisher:
    """Never blocks, except in `wait_for_broker`, `flush` and `close`."""

    def __init__(self, site: Site) -> None:
        self._prefix = f"kerbwatch/{site.site}/"
        self._stamper = Stamper(site.site, uuid.uuid4().hex[:12])
        self._outbox = Outbox()
        self._link = Link(site.mqtt.host, site.mqtt.port, _client_id(site.site), self._prefix + "status", "offline")
        self._published: dict[str, Payload] = {}
        self._seq: dict[str, int] = {}
        self._beat_s = float("-inf")

    def wait_for_broker(self, timeout_s: float, give_up: Callable[[], bool]) -> None:
        _wait(lambda: self._link.connected or give_up(), timeout_s)

    def publish(self, events: Iterable[Event], states: Mapping[str, Payload], health: Payload) -> None:
        """Call this several times a second. A state is sent when it changes, and again with every heartbeat."""
        now_s = time.monotonic()
        self._queue(events, now_s)
        fresh = self._link.poll(now_s)
        beat = fresh or now_s - self._beat_s >= HEARTBEAT_S
        if beat:  # on a fixed grid, or the period would round up to whole frames
            late = fresh or now_s - self._beat_s >= 1.5 * HEARTBEAT_S
            self._beat_s = now_s if late else self._beat_s + HEARTBEAT_S
        # QoS 0: paho would resend an old state after a reconnection, over the new one.
        self._retain(states, health, qos=0, changed_only=not beat)
        if fresh:  # after the state, so that nobody reads an old one as current
            self._link.publish(self._prefix + "status", "online", qos=1, retain=True)
        self._outbox.drain(self._send, now_s)

    def flush(self, timeout_s: float) -> None:
        """Wait until the broker has acknowledged every event, unless it is away."""

        def done() -> bool:
            self._outbox.drain(self._send, time.monotonic())
            return not self._link.connected or not (self._outbox or self._link.in_flight())

        _wait(done, timeout_s)

    def close(self, events: Iterable[Event], states: Mapping[str, Payload], health: Payload, timeout_s: float) -> None:
        """Leave the last word retained. A clean disconnection cancels the will, so `offline` is said here."""
        deadline_s = time.monotonic() + timeout_s
        self._queue(events, time.monotonic())
        self._retain(states, health, qos=1, changed_only=False)
        self.flush(timeout_s * 0.75)
        if undelivered := len(self._outbox):
            log.warning("%d events never reached the broker", undelivered)
        self._link.publish(self._prefix + "status", "offline", qos=1, retain=True)
        self.flush(deadline_s - time.monotonic())
        self._link.close()

    def _queue(self, events: Iterable[Event], now_s: float) -> None:
        for event in events:
            self._outbox.put(self._stamper.stamp(event, time.time()), now_s)

    def _send(self, event: Event) -> bool:
        if not self._link.connected or self._link.in_flight() >= MAX_IN_FLIGHT:
            return False
        return self._link.publish(f"{self._prefix}events/{event['type']}", to_json(event), qos=1, retain=False)

    def _retain(self, states: Mapping[str, Payload], health: Payload, *, qos: int, changed_only: bool) -> None:
        health = {**health, "events_dropped": self._outbox.dropped, "events_expired": self._outbox.expired}
        for topic, state in (*states.items(), ("health", health)):
            if changed_only and self._published.get(topic) == state:
                continue
            seq = self._seq.get(topic, 0) + 1
            payload = to_json({**state, "time": iso_time(time.time()), "seq": seq, "valid_for_s": VALID_FOR_S})
            if self._link.publish(self._prefix + topic, payload, qos=qos, retain=True):
                self._published[topic], self._seq[topic] = state, seq


def _client_id(site_name: str) -> str:
    """The same after a restart, so that the broker ends the dead connection before it can send a late will."""
    device = hashlib.sha256(f"{socket.gethostname()}/{uuid.getnode()}".encode()).hexdigest()[:8]
    return f"kerbwatch-{site_name}-{device}"


def _wait(done: Callable[[], bool], timeout_s: float) -> None:
    deadline_s = time.monotonic() + timeout_s
    while not done() and time.monotonic() < deadline_s:
        time.sleep(POLL_S)
