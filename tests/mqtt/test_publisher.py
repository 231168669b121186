import contextlib
import gc
import signal
import socket
import time

import psutil
import pytest

from edge import InputError
from edge.config.mqtt import MqttConfig
from edge.sinks.mqtt import crossing, inbox, link, outbox, publisher
from tests.mqtt.unit import IDLE, LINE, SOUTH, ZONE, numbered
from tests.support.broker import PATIENCE_S, Cable, wait_until
from tests.support.roadside import NORTH


def retained(broker):
    return {
        message.topic.removeprefix("kerbwatch/road/") for message in broker.subscribe().messages if message.retained
    }


def test_state_comes_before_online_then_on_change_and_on_a_heartbeat(broker, start):
    heard, unit = broker.subscribe(), start(crossings=[NORTH, SOUTH], zones=[ZONE], lines=[LINE])
    unit.until(lambda: heard.on("status"))
    topics = [message.topic.removeprefix("kerbwatch/road/") for message in heard.messages]
    assert set(topics[: topics.index("status")]) == {*unit.states, "health"}
    unit.states["crossing/north"]["call"] = True  # in place, as the rules may
    unit.turn()
    wait_until(
        lambda: (
            heard.payloads("crossing/north")[-1]["reason"] == "none" and heard.payloads("crossing/north")[-1]["call"]
        )
    )

    started_s, before = time.monotonic(), len(heard.on("crossing/north"))

    def drift():
        unit.states["crossing/north"]["longest_wait_s"] += 1
        return len(heard.on("crossing/north")) >= before + 2

    unit.until(drift)
    assert time.monotonic() - started_s > 0.5
    states = heard.payloads("crossing/north")
    assert [state["seq"] for state in states] == list(range(1, len(states) + 1))
    assert states[-1].keys() == {*IDLE, "time", "seq", "valid_for_s"}
    for each in (unit.publisher._link, unit.publisher._crossings["crossing/north"].link):
        assert each._polled.socket().getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_close_delivers_every_event_once_and_retains_only_the_last_word(broker, start):
    heard, unit = broker.subscribe(), start().online()
    unit.close(numbered(250))
    heard.catch_up()
    assert [event["t"] for event in heard.payloads("events/crossing_started")] == list(range(250))
    assert len({event["id"] for event in heard.payloads("events/")}) == 250
    assert {message.qos for message in heard.on("events/")} == {1}
    assert [message.text for message in heard.on("status")] == ["online", "offline"]
    late = broker.subscribe()
    assert len(late.messages) == 3
    [state] = late.payloads("crossing/north")
    assert (state["call"], state["reason"], state["waiting"]) == (True, "fault", None) and state["seq"] > 0
    assert late.payloads("health")[0]["ok"] is False


def test_events_outlast_a_broker_that_is_absent_then_restarted(broker, start, caplog):
    broker.stop()
    unit = start()
    for _ in range(2):
        unit.until(lambda: "trying again" in caplog.text)
        unit.turn(numbered(50))
        broker.start()
        heard = broker.subscribe()
        unit.until(lambda: len(heard.on("events/")) == 50 and heard.on("status"))  # noqa: B023
        assert [event["t"] for event in heard.payloads("events/")] == list(range(50))
        assert retained(broker) == {"status", "health", "crossing/north"}
        unit.publisher.flush(PATIENCE_S)
        caplog.clear()
        broker.stop()


def test_a_silent_loss_calls_every_crossing_and_an_intent_in_flight_still_expires(broker, start, monkeypatch):
    monkeypatch.setattr(outbox, "INTENT_LIFE_S", 1.0)
    with contextlib.closing(Cable(broker)) as cable:
        heard, unit = broker.subscribe(), start(mqtt={"port": cable.port}, crossings=[NORTH, SOUTH])
        unit.until(lambda: heard.on("status"))
        cable.cut, cut_s = True, time.monotonic()
        unit.turn(numbered(3, "intent") + numbered(3))
        unit.until(lambda: sum(state["reason"] == "fault" for state in heard.payloads("crossing/")) == 2)
        assert time.monotonic() - cut_s < 10
        unit.until(lambda: heard.on("status")[-1].text == "offline")
        assert [state["call"] for state in broker.subscribe().payloads("crossing/")] == [True, True]

        cable.cut = False
        unit.until(lambda: heard.on("status")[-1].text == "online" and heard.payloads("health")[-1]["events_expired"])
        unit.until(lambda: not any(heard.payloads(topic)[-1]["call"] for topic in unit.states))
    assert [(event["type"], event["t"]) for event in heard.payloads("events/")] == [
        ("crossing_started", t) for t in range(3)
    ]
    assert heard.payloads("health")[-1]["events_expired"] == 3


def test_a_hung_loop_is_a_fault_though_the_connection_lives(broker, start, monkeypatch):
    monkeypatch.setattr(crossing, "HUNG_AFTER_S", 0.5)
    heard, unit = broker.subscribe(), start().online()
    wait_until(lambda: [state for state in heard.payloads("crossing/north")[-1:] if state["reason"] == "fault"])
    assert [message.text for message in heard.on("status")] == ["online"]
    unit.until(lambda: not heard.payloads("crossing/north")[-1]["call"])


def test_a_crossing_that_the_broker_has_no_room_for_is_called_and_alarmed(broker, start, site, monkeypatch):
    monkeypatch.setattr(publisher, "VALID_FOR_S", 0.2)
    broker.stop()
    broker.start(guarded=["allow_anonymous true", "max_connections 1"])
    broker.publish("kerbwatch/road/crossing/north", '{"call":false}', retain=True)
    mqtt = {"port": broker.guarded_port}
    heard, unit = broker.subscribe(), start(mqtt=mqtt, crossings=[]).online()
    unit.reconfigure(site(mqtt=mqtt))
    unit.until(lambda: heard.payloads("crossing/north")[-1]["call"] and heard.payloads("health")[-1]["alarms"])
    assert heard.payloads("health")[-1]["alarms"] == [{"alarm": "not_connected", "crossing": "north"}]


def test_a_late_will_does_not_leave_it_offline(broker, start):
    heard, unit = broker.subscribe(), start()
    unit.until(lambda: heard.on("status"))
    broker.publish("kerbwatch/road/status", "offline", retain=True)
    unit.until(lambda: [message.text for message in heard.on("status")] == ["online", "offline", "online"])


def test_a_connection_that_acknowledges_nothing_is_replaced_and_the_event_keeps_its_id(broker, start, monkeypatch):
    monkeypatch.setattr(publisher, "UNACKNOWLEDGED_S", 0.1)
    monkeypatch.setattr(outbox, "delivered", lambda receipt: False)
    heard, unit = broker.subscribe(), start().online()
    unit.turn(numbered(1))
    unit.until(lambda: len(heard.on("events/")) >= 2)
    assert len({event["id"] for event in heard.payloads("events/")}) == 1


def test_a_second_daemon_for_the_site_is_named_as_the_cause(start, caplog, monkeypatch):
    monkeypatch.setattr(link, "RETRY_MIN_S", 0.05)
    first, second = start(), start()
    first.until(lambda: second.turn() or "a second kerbwatch" in caplog.text)


def test_a_frozen_broker_blocks_neither_the_loop_nor_the_stop(broker, start, caplog):
    unit = start().online()
    broker.process.send_signal(signal.SIGSTOP)
    unit.turn(numbered(100))
    unit.close(timeout_s=0.2)
    assert "events never reached the broker" in caplog.text


def test_topics_left_by_an_earlier_site_file_are_cleared_and_no_others(broker, start):
    for topic in ("road/zone/old", "road/line/old", "road/crossing/old", "road/phase/old", "lane/zone/old"):
        broker.publish(f"kerbwatch/{topic}", "{}", retain=True)
    heard, unit = broker.subscribe(), start(zones=[ZONE])
    unit.until(lambda: sum(not message.text for message in heard.messages) == 3 and heard.on("status"))
    assert retained(broker) == {
        "status",
        "health",
        "crossing/north",
        "zone/stop",
        "phase/old",
        "kerbwatch/lane/zone/old",
    }


def test_a_new_site_file_takes_over_without_a_gap(broker, start, site):
    heard, unit = broker.subscribe(), start(zones=[ZONE]).online()
    with pytest.raises(InputError):
        unit.reconfigure(site(mqtt={"ca_file": "gone.pem"}))
    unit.reconfigure(site(crossings=[SOUTH], lines=[LINE]))
    unit.until(lambda: sum(not message.text for message in heard.messages) >= 2 and heard.on("crossing/süd 2"))
    unit.until(lambda: retained(broker) == {"status", "health", "crossing/süd 2", "line/gate"})
    assert {message.text for message in heard.on("status")} == {"online"}


def test_waiting_events_follow_it_to_another_broker(broker, start, site):
    heard, unit = broker.subscribe(), start(mqtt={"port": broker.guarded_port})
    unit.turn(numbered(5))
    unit.reconfigure(site())
    unit.until(lambda: len(heard.on("events/")) == 5 and heard.on("status"))
    unit.reconfigure(site(site="lane"))
    unit.until(lambda: len(heard.on("status")) == 3)
    assert [message.topic.split("/")[1] + " " + message.text for message in heard.on("status")] == [
        "road online",
        "road offline",
        "lane online",
    ]


def test_only_a_fresh_and_plain_phase_counts(broker, start, monkeypatch):
    topic = "kerbwatch/road/phase/north"
    monkeypatch.setattr(inbox, "PHASE_LIFE_S", PATIENCE_S * 10)
    broker.publish(topic, "walk", retain=True)
    heard, unit = broker.subscribe(), start(crossings=[NORTH, SOUTH])
    unit.until(lambda: heard.on("status"))
    broker.publish("kerbwatch/road/phase/süd 2", "traffic")
    unit.until(lambda: unit.publisher.phases() == {"north": None, "süd 2": "traffic"})
    for garbled in ("", "walking", '{"phase":"walk"}', b"\xff\xfe", "walk" + " " * 999):
        broker.publish(topic, "Clearance\r\n")
        unit.until(lambda: unit.publisher.phases()["north"] == "clearance")
        broker.publish(topic, garbled)
        unit.until(lambda: unit.publisher.phases()["north"] is None)
    broker.publish(topic, "walk")
    unit.until(lambda: unit.publisher.phases()["north"] == "walk")
    assert unit.publisher._inbox.phases(time.monotonic() + inbox.PHASE_LIFE_S)["north"] is None


def test_connections_that_have_ended_leave_no_sockets_for_the_collector(broker):
    connection, process = (
        link.Link(MqttConfig(host="127.0.0.1", port=broker.port), "leak", "will", str),
        psutil.Process(),
    )
    handles = []
    gc.disable()
    try:
        for _ in range(4):
            wait_until(lambda: connection.poll(time.monotonic()))
            handles.append(process.num_fds())
            connection.reconnect()
    finally:
        gc.enable()
        connection.close("")
    assert handles[-1] <= handles[1]
