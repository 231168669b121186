"""The connection to the broker, and what it has heard of each crossing."""

import hashlib
import socket
from collections.abc import Callable

from paho.mqtt.client import MQTTMessage

from edge.bridge.config import BridgeConfig, Source
from edge.bridge.demand import UNKNOWN, Demand, Need, any_of, deliver, status_topic
from edge.bridge.health import VALID_FOR_S, Alarm
from edge.sinks.mqtt.link import GOODBYE_S, Link

HUNG_AFTER_S = 5.0


class Subscriber:
    def __init__(self, config: BridgeConfig, on_news: Callable[[], None]) -> None:
        """`on_news` runs on the link's thread, when a message may have changed what an output needs."""
        self._config, self._on_news = config, on_news
        self._demands = {source.topic("crossing"): Demand() for source in config.sources}
        self._status_topic, self._said_online = config.prefix + "status", False
        # The same after a restart, so that the broker ends the dead connection before it can send a late will.
        client_id = "kerbwatch" + hashlib.sha256(f"{socket.gethostname()}/{config.prefix}".encode()).hexdigest()[:14]
        self.link = Link(
            config.mqtt, client_id, self._status_topic, lambda: "offline", hear=self._hear, hung_after_s=HUNG_AFTER_S
        )

    def keep_up(self, now_s: float) -> None:
        if not self.link.connected:  # what is said meanwhile is lost, so no state may outlast the break
            for demand in self._demands.values():
                demand.distrust()
        if self.link.poll(now_s):
            self.link.subscribe([*self._demands, *set(map(status_topic, self._demands)), self._status_topic])
            self._said_online = False
        if not self._said_online:
            self._said_online = True
            self.link.publish(self._status_topic, "online", qos=1, retain=True)

    def need_of(self, source: Source, now_s: float) -> Need:
        return UNKNOWN if self._trouble() else self._demands[source.topic("crossing")].need(now_s)

    def needs(self, now_s: float) -> list[Need]:
        """One for each output. Any thread may ask."""
        return [any_of(self.need_of(source, now_s) for source in out.sources) for out in self._config.crossings]

    def alarms(self, now_s: float) -> list[Alarm]:
        """A unit that reports a fault is heard, and raises its own alarm."""
        if trouble := self._trouble():
            return [Alarm("no_broker", f"the broker {trouble}")]
        silent = [source for source in self._config.sources if not self._demands[source.topic("crossing")].state(now_s)]
        return [Alarm("no_word", f"no fresh state from {source}") for source in silent]

    def close(self) -> None:
        self.link.close("offline")
        self.link.wait_closed(2 * GOODBYE_S)

    def _trouble(self) -> str:
        if not self.link.connected:
            return self.link.trouble or "is not connected"
        return "is so slow that a state may be stale on arrival" if self.link.round_trip_s > VALID_FOR_S else ""

    def _hear(self, message: MQTTMessage) -> None:
        if message.topic == self._status_topic:
            if message.payload != b"online" and not message.retain:  # our will, sent late or while the loop hung
                self._said_online = False
            return
        demand = self._demands.get(message.topic)
        before = demand and demand.need(message.timestamp)
        deliver(message, self._demands)
        if not demand or demand.need(message.timestamp) != before:
            self._on_news()
