"""What goes on which topic, and when. Only the working loop says "no call", so a hung loop never does."""

import hashlib
import logging
import socket
import time
import uuid
from collections.abc import Iterable, Mapping

from paho.mqtt.client import MQTTMessage, topic_matches_sub

from edge.config import Site
from edge.daemon.threads import wait_until
from edge.rules.events import Event
from edge.rules.payloads import STATES, Phase
from edge.rules.result import Alarm
from edge.sinks.envelope import Stamper, iso_time, to_json
from edge.sinks.mqtt import discovery
from edge.sinks.mqtt.crossing import CrossingTopic, will
from edge.sinks.mqtt.echo import Echo
from edge.sinks.mqtt.inbox import Inbox
from edge.sinks.mqtt.link import Link, Receipt
from edge.sinks.mqtt.outbox import Outbox
from edge.sinks.mqtt.security import check_files
from edge.sinks.state import VALID_FOR_S, Heartbeat, Payload, Retained

log = logging.getLogger(__name__)

SWEEP_S = 5.0  # how long we listen for retained topics that are no longer ours
UNACKNOWLEDGED_S = 10.0
LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Publisher:
    """Never blocks, except in `flush`, `close` and a `reconfigure` that changes the broker or the site's name."""

    def __init__(self, site: Site) -> None:
        check_files(site.mqtt)
        self._outbox = Outbox()
        self._crossings: dict[str, CrossingTopic] = {}
        self._others: dict[str, Retained] = {}
        self._heartbeat = Heartbeat()
        self._said_online = False
        self._reported = ""  # the last thing logged about the connection
        self._stamper = _stamper(site)
        self._adopt(site)
        self._connect()

    def reconfigure(self, site: Site) -> None:
        """Carry on for a new site file. Waiting events are kept. After an `InputError`, nothing has changed."""
        check_files(site.mqtt)
        moved = (site.site, site.mqtt) != (self._site.site, self._site.mqtt)
        if moved:
            self._disconnect(time.monotonic() + 1.0)
        if site.site != self._site.site:
            self._stamper = _stamper(site)
        heard = self._inbox
        self._adopt(site)
        if moved:
            self._connect()
        else:
            self._inbox.keep_phases(heard)

    @property
    def online(self) -> bool:
        """Whether the broker has been sent all the state, and `online`."""
        return self._link.connected and self._said_online

    def figures(self) -> dict[str, int]:
        outbox = self._outbox
        return {"events_waiting": len(outbox), "events_dropped": outbox.dropped, "events_expired": outbox.expired}

    def alarms(self) -> list[Alarm]:
        alarms: list[Alarm] = []
        for crossing in self._crossings.values():
            if crossing.late:
                alarms.append({"alarm": "slow_broker", "crossing": crossing.topic.rpartition("/")[2]})
        if self._echo.missing:
            alarms.append({"alarm": "not_delivered", "detail": f"the broker {self._dropping()}"})
        return alarms

    def phases(self) -> dict[str, Phase | None]:
        """Each crossing's phase, or None where the controller has not just said it."""
        return self._inbox.phases(time.monotonic())

    def publish(self, events: Iterable[Event], states: Mapping[str, Payload], health: Payload) -> None:
        """Call this several times a second. A state is sent when it changes, and again with every heartbeat."""
        now_s = time.monotonic()
        self._queue(events, now_s)
        self._poll(now_s)
        anew = self._link.connected and self._inbox.asked_again
        if beat := self._heartbeat.is_due(now_s, anew):
            self._report_trouble()
        for topic, crossing in self._crossings.items():
            crossing.publish(states[topic], beat, now_s)
        if not self._link.connected:
            return
        if anew:
            self._announce(now_s)
        self._outbox.drain(self._send, now_s)
        self._retain(states, health, now_s, everything=beat)
        if not self._said_online and (self._settled(now_s) or all(each.current for each in self._crossings.values())):
            self._said_online = True  # after the state, so that nobody reads an old one as current
            self._link.publish(self._prefix + "status", "online", qos=1, retain=True)
        if beat:
            self._tidy(now_s)

    def publish_tracks(self, payload: Payload) -> None:
        text = to_json({**payload, "time": iso_time(time.time())})
        self._link.publish(self._prefix + "tracks", text, qos=0, retain=False)

    def flush(self, timeout_s: float) -> None:
        """Wait until the broker has acknowledged every event, unless it is away."""

        def done() -> bool:
            self._poll(time.monotonic())
            self._outbox.drain(self._send, time.monotonic())
            return not (self._link.connected and self._outbox)

        wait_until(done, timeout_s)

    def close(self, events: Iterable[Event], states: Mapping[str, Payload], health: Payload, timeout_s: float) -> None:
        now_s = time.monotonic()
        for crossing in self._crossings.values():
            crossing.close()
        self._queue(events, now_s)
        self.flush(timeout_s * 0.75)
        if undelivered := len(self._outbox):
            log.warning("%d events never reached the broker", undelivered)
        self._connected_s = now_s  # or the crossings that have just closed would be reported as cut off
        self._retain(states, health, now_s, everything=True)
        self._say_offline(now_s + timeout_s)

    def _adopt(self, site: Site) -> None:
        self._site, self._prefix = site, f"kerbwatch/{site.site}/"
        wanted = {f"crossing/{each.name}": each.name for each in site.crossings}
        for topic in self._crossings.keys() - wanted.keys():
            self._crossings.pop(topic).link.close("")
        for topic, name in wanted.items():
            if topic not in self._crossings:
                self._crossings[topic] = CrossingTopic(site.mqtt, _client_id(site.site, name), self._prefix + topic)
        others = [
            *(f"zone/{each.name}" for each in site.zones),
            *(f"line/{each.name}" for each in site.lines),
            "health",
        ]
        self._others = {topic: self._others.get(topic) or Retained() for topic in others}
        self._entities = discovery.entities(site, self._prefix)
        self._ours = {*(self._prefix + topic for topic in (*wanted, *others)), *self._entities}
        self._swept = [*(f"{self._prefix}{kind}/+" for kind in STATES), *discovery.filters(site)]
        self._inbox = Inbox(self._prefix, wanted.values(), discovery.birth_topic(site))
        self._inbox.asked_again = True
        self._connected_s = time.monotonic()
        self._sweep_until_s: float | None = None

    def _connect(self) -> None:
        mqtt = self._site.mqtt
        if (mqtt.password or mqtt.password_file) and not mqtt.tls and mqtt.host not in LOOPBACK:
            log.warning("the broker's password crosses the network unencrypted: set mqtt.tls")
        self._said_online, self._reported = False, ""
        client_id, status = _client_id(self._site.site, ""), self._prefix + "status"
        self._echo = Echo()
        self._link: Link = Link(mqtt, client_id, status, lambda: "offline", hear=self._hear)

    def _hear(self, message: MQTTMessage) -> None:
        self._inbox.hear(message)
        if not message.retain:
            self._echo.hear(message.topic)

    def _disconnect(self, deadline_s: float) -> None:
        for crossing in self._crossings.values():
            crossing.close()
        self._say_offline(deadline_s)

    def _say_offline(self, deadline_s: float) -> None:
        while self._crossings:
            self._crossings.popitem()[1].link.wait_closed(deadline_s - time.monotonic())
        self._link.close("offline")
        self._link.wait_closed(deadline_s - time.monotonic())

    def _poll(self, now_s: float) -> None:
        if self._link.poll(now_s):
            self._outbox.recall()
            self._connected_s, self._inbox.asked_again = now_s, True

    def _announce(self, now_s: float) -> None:
        self._inbox.asked_again = self._said_online = False
        self._link.subscribe([*self._inbox.topics, *self._swept])
        self._sweep_until_s = now_s + SWEEP_S
        self._echo.begin_again()
        for topic, config in self._entities.items():
            self._link.publish(topic, config, qos=0, retain=True)

    def _tidy(self, now_s: float) -> None:
        self._echo.beat(self._link, (self._prefix + topic for topic in (*self._crossings, *self._others)))
        while self._inbox.retained:
            topic = self._inbox.retained.popleft()
            if topic not in self._ours and any(topic_matches_sub(each, topic) for each in self._swept):
                log.info("clearing %r, which the site file no longer has", topic)
                self._link.publish(topic, "", qos=1, retain=True)
        if self._sweep_until_s is not None and now_s > self._sweep_until_s:
            self._sweep_until_s = None
            self._link.unsubscribe(self._swept)  # or every heartbeat would come back to us
        for crossing in self._cut_off(now_s):  # the broker may hold an old "no call", with no will to end it
            self._link.publish(crossing.topic, will(), qos=0, retain=True)
        if self._outbox.unacknowledged_s(now_s) > UNACKNOWLEDGED_S:
            log.warning("the broker has acknowledged no event for %d s; connecting again", UNACKNOWLEDGED_S)
            self._link.reconnect()

    def _settled(self, now_s: float) -> bool:
        """Whether the crossings' connections have had the time to follow the main one."""
        return now_s - self._connected_s > VALID_FOR_S

    def _cut_off(self, now_s: float) -> list[CrossingTopic]:
        return [each for each in self._crossings.values() if not each.link.connected and self._settled(now_s)]

    def _report_trouble(self) -> None:
        links = [self._link, *(each.link for each in self._cut_off(time.monotonic()))]
        trouble = next((link.trouble for link in links if link.trouble), "")
        if trouble and self._link.connected:
            trouble += " for a crossing, each of which needs a connection of its own"
        if self._link.flapping and (self._link.connected or trouble.startswith("dropped")):
            trouble = "keeps dropping us, as when a second kerbwatch runs this site on this device"
        if not trouble and self._echo.missing:
            trouble = self._dropping()
        address = f"{self._site.mqtt.host}:{self._site.mqtt.port}"
        report = trouble or ("connected" if self._link.connected else self._reported)
        if report != self._reported and trouble:
            log.warning("the broker at %s %s; trying again", address, trouble)
        elif report != self._reported:
            log.info("connected to the broker at %s", address)
        self._reported = report

    def _dropping(self) -> str:
        return f"does not pass on {self._echo.missing[0]}: let this user read and write {self._prefix}# there"

    def _queue(self, events: Iterable[Event], now_s: float) -> None:
        for event in events:
            self._outbox.put(self._stamper.stamp(event, time.time()), now_s)

    def _send(self, event: Event) -> Receipt | None:
        if not self._link.connected:
            return None
        topic = f"kerbwatch/{event['site']}/events/{event['type']}"
        return self._link.publish(topic, to_json(event), qos=1, retain=False)

    def _retain(self, states: Mapping[str, Payload], health: Payload, now_s: float, *, everything: bool) -> None:
        cut_off = [
            {"alarm": "not_connected", "crossing": each.topic.rpartition("/")[2]} for each in self._cut_off(now_s)
        ]
        health = {**health, "alarms": [*health["alarms"], *cut_off], **self.figures()}
        for topic, retained in self._others.items():
            state = health if topic == "health" else states[topic]
            if everything or retained.is_news(state):
                self._link.publish(
                    self._prefix + topic, to_json(retained.message(state, time.time())), qos=0, retain=True
                )


def _stamper(site: Site) -> Stamper:
    return Stamper(site.site, uuid.uuid4().hex[:12])


def _client_id(site_name: str, crossing_name: str) -> str:
    """The same after a restart, so that the broker ends the dead connection before it can send a late will."""
    identity = f"{socket.gethostname()}/{uuid.getnode()}/{site_name}/{crossing_name}"
    return "kerbwatch" + hashlib.sha256(identity.encode()).hexdigest()[:14]  # 23 letters and digits suit any broker
