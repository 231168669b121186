import signal
import socket
import time

import pytest

from edge.events import new_event
from edge.sinks.mqtt import Publisher
from edge.sinks.mqtt.outbox import INTENT_LIFE_S, Outbox
from tests.support.broker import PATIENCE_S, wait_until
from tests.support.roadside import make_site


class Unit:
    """The working loop, a turn at a time."""

    def __init__(self, site):
        self.publisher = Publisher(site)
        self.states = {"crossing/north": {"call": False}}

    def turn(self, events=()):
        self.publisher.publish(events, self.states, {"ok": True})

    def until(self, condition):
        return wait_until(condition, self.turn)

    def close(self, events=(), timeout_s=PATIENCE_S):
        self.publisher.close(events, {"crossing/north": {"call": True}}, {"ok": False}, timeout_s)


@pytest.fixture
def start(broker, tmp_path):
    units = []

    def start():
        units.append(Unit(make_site(tmp_path, mqtt={"host": "127.0.0.1", "port": broker.port})))
        return units[-1]

    yield start
    for unit in units:
        unit.close(timeout_s=0)


def numbered(count):
    return [new_event("crossing_started", t_s) for t_s in range(count)]


def test_state_comes_before_online_then_on_change_and_on_a_heartbeat(broker, start):
    heard, unit = broker.subscribe(), start()
    unit.until(lambda: heard.on("status"))
    assert [message.topic for message in heard.messages[:3]] == [
        f"kerbwatch/road/{topic}" for topic in ("crossing/north", "health", "status")
    ]
    unit.states = {"crossing/north": {"call": True}}
    unit.turn()
    wait_until(lambda: heard.payloads("crossing/north")[-1]["call"])

    started_s, before = time.monotonic(), len(heard.on("crossing/north"))
    unit.until(lambda: len(heard.on("crossing/north")) >= before + 2)
    assert time.monotonic() - started_s > 0.5
    states = heard.payloads("crossing/north")
    assert [state["seq"] for state in states] == list(range(1, len(states) + 1))
    assert states[-1].keys() == {"call", "time", "seq", "valid_for_s"}


def test_close_delivers_every_event_once_and_retains_only_the_last_word(broker, start):
    heard, unit = broker.subscribe(), start()
    unit.until(lambda: heard.on("status"))
    unit.close(numbered(200))
    heard.catch_up()
    assert [event["t"] for event in heard.payloads("events/crossing_started")] == list(range(200))
    assert len({event["id"] for event in heard.payloads("events/")}) == 200
    assert {message.qos for message in heard.on("events/")} == {1}
    late = broker.subscribe()
    assert len(late.messages) == 3
    assert late.on("status")[0].text == "offline"
    assert late.payloads("crossing/north")[0]["call"] is True
    assert late.payloads("health")[0]["ok"] is False


def test_events_outlast_a_broker_that_is_absent_then_restarted(broker, start, caplog):
    broker.stop()
    unit = start()
    for complaint in ("cannot be reached", "dropped the connection"):
        unit.until(lambda: complaint in caplog.text)  # noqa: B023
        unit.turn(numbered(50))
        broker.start()
        heard = broker.subscribe()
        unit.until(lambda: len(heard.on("events/")) == 50)  # noqa: B023
        assert [event["t"] for event in heard.payloads("events/")] == list(range(50))
        late = broker.subscribe()
        assert late.on("status")[0].text == "online"
        assert late.on("crossing/north")[0].retained
        unit.publisher.flush(PATIENCE_S)
        caplog.clear()
        broker.stop()


def test_a_broken_connection_sends_the_will_and_mends_itself(broker, start):
    heard, unit = broker.subscribe(), start()
    unit.until(lambda: heard.on("status"))
    unit.publisher._link._client.socket().shutdown(socket.SHUT_RDWR)
    unit.until(lambda: len(heard.on("status")) >= 3)
    assert [message.text for message in heard.on("status")[:2]] == ["online", "offline"]
    assert heard.on("status")[-1].text == "online"


def test_a_refusal_is_named_once_and_lost_events_are_reported(broker, start, caplog):
    broker.stop()
    broker.start(anonymous=False)
    unit = start()
    unit.until(lambda: caplog.records)
    unit.close(numbered(3))
    assert [record.message for record in caplog.records] == [
        f"the broker at 127.0.0.1:{broker.port} refuses the connection (Not authorized); trying again",
        "3 events never reached the broker",
    ]


def test_a_frozen_broker_blocks_neither_the_loop_nor_the_stop(broker, start, caplog):
    heard, unit = broker.subscribe(), start()
    unit.until(lambda: heard.on("status"))
    broker.process.send_signal(signal.SIGSTOP)
    unit.turn(numbered(100))
    unit.close(timeout_s=0.2)
    assert "events never reached the broker" in caplog.text


def test_a_full_outbox_drops_the_oldest_and_counts_them():
    outbox, sent = Outbox(capacity=3), []
    for event in numbered(5):
        outbox.put(event, 0)
    outbox.drain(lambda event: False, 1)
    outbox.drain(lambda event: sent.append(event["t"]) or True, 1)
    assert (sent, outbox.dropped, len(outbox)) == ([2, 3, 4], 2, 0)


def test_a_stale_intent_expires_and_other_events_do_not():
    outbox, sent = Outbox(), []
    for kind, queued_s in [("intent", 0), ("crossing_started", 0), ("intent", 2)]:
        outbox.put(new_event(kind, queued_s), queued_s)
    outbox.drain(lambda event: sent.append((event["type"], event["t"])) or True, INTENT_LIFE_S + 1)
    assert (sent, outbox.expired) == ([("crossing_started", 0), ("intent", 2)], 1)
