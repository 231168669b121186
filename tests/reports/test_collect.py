"""`kerbwatch collect` as a process, with Mosquitto."""

import contextlib
import getpass
import json
import resource
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from paho.mqtt.client import CallbackAPIVersion, Client

from tests.reports.fleet import SimulatedUnit
from tests.support.broker import PATIENCE_S, Broker, wait_until

AUTUMN_S = datetime.fromisoformat("2026-10-24T23:00:00+00:00").timestamp()  # midnight before London's clocks go back


class LastingBroker(Broker):
    """Set up as the manual says."""

    def start(self):
        lines = [f"user {getpass.getuser()}", f"listener {self.port} 127.0.0.1", "allow_anonymous true"]
        lines += ["persistence true", f"persistence_location {self._config.parent}/", "max_queued_messages 1000000"]
        self._config.write_text("\n".join(lines) + "\n")
        self.process = subprocess.Popen(["/usr/sbin/mosquitto", "-c", self._config], stderr=subprocess.DEVNULL)
        wait_until(self._listening)

    def restart(self):
        self.process.terminate()
        self.process.wait()
        self.start()


@pytest.fixture
def stack():
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def broker(tmp_path, stack):
    stack.callback((broker := LastingBroker(tmp_path)).stop)
    broker.start()
    return broker


@pytest.fixture
def collect(office, broker, stack):
    def collect(*python_options, **popen):
        command = [sys.executable, *python_options, "-m", "edge", "collect", office.path]
        process = subprocess.Popen(
            [*command, f"--broker=127.0.0.1:{broker.port}"], stderr=subprocess.PIPE, text=True, **popen
        )
        stack.enter_context(process)
        stack.callback(process.kill)
        process.early = "".join(iter(lambda: (line := process.stderr.readline()) * ("collecting" not in line), ""))
        return process

    return collect


@pytest.fixture
def peer(broker, stack):
    """A client that publishes, and keeps by id each event that it hears."""
    client = Client(CallbackAPIVersion.VERSION2, "peer", clean_session=False)
    client.heard = {}
    client.on_message = lambda _c, _d, message: client.heard.update({(each := json.loads(message.payload))["id"]: each})
    client.send = lambda messages: [client.publish(topic, json.dumps(payload), 1) for topic, payload in messages]
    client.reconnect_delay_set(0.1, 0.1)
    client.connect("127.0.0.1", broker.port)
    client.subscribe("kerbwatch/high-street/events/+", 1)
    client.loop_start()
    stack.callback(client.loop_stop)
    stack.callback(client.disconnect)
    return client


def stored(office, query="SELECT count(*) FROM events"):
    with contextlib.closing(sqlite3.connect(office.path)) as db:
        return db.execute(query).fetchone()[0]


def test_counts_equal_a_subscribers_through_kills_a_broker_restart_and_a_change_of_the_clocks(
    office, broker, collect, peer
):
    unit, collector = SimulatedUnit("high-street", time_zone="Europe/London"), collect()
    peer.send(unit.heartbeats(AUTUMN_S))
    for person in range(600):
        messages = unit.person(AUTUMN_S + 24 * person, reason="crossed" if person % 7 else "turned_back")
        peer.send(messages + messages[-1:] * (person % 5 == 0))
        time.sleep(0.002)
        if person in (100, 250, 400):
            collector.kill()
            collector.wait()
        if person in (150, 300, 450):
            collector = collect()
        if person in (200, 275):  # with the collector there, and away
            broker.restart()
            wait_until(lambda: len(peer.heard) == unit.events)
    wait_until(lambda: len(peer.heard) == stored(office) == unit.events)
    collector.terminate()
    assert collector.wait(PATIENCE_S) == 0

    heard = Counter()
    for event in peer.heard.values():
        if event["type"] == "crossing_finished" and event["reason"] == "crossed":
            local = datetime.fromisoformat(event["time"].replace("Z", "+00:00")).astimezone(ZoneInfo("Europe/London"))
            heard[local.replace(minute=local.minute // 15 * 15, second=0).isoformat()] += 1
    rows = office.rows("--from", "2026-10-25", "--until", "2026-10-26")
    assert len(rows) == 100
    assert {row["start"]: int(row["crossed"]) for row in rows if row["crossed"]} == heard
    assert heard["2026-10-25T01:15:00+01:00"] and heard["2026-10-25T01:15:00+00:00"]
    assert {row["site_events_lost"] for row in rows} == {"0"}


def test_what_a_full_disk_refuses_is_not_acknowledged(office, collect, peer):
    unit = SimulatedUnit("high-street")
    collector = collect(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000)))
    peer.send(message for _ in range(400) for message in unit.person(time.time()))
    assert collector.wait(PATIENCE_S) == 2
    assert "cannot write" in collector.stderr.read()
    assert stored(office) < 1200
    collect()
    wait_until(lambda: stored(office) == 1200)
    assert stored(office, "SELECT sum(crossed) FROM quarters") == 400


def test_rubbish_is_passed_over_with_no_position_stored_and_no_vision_library_loaded(office, collect, peer):
    unit, collector = SimulatedUnit("x'); DROP TABLE events;--"), collect("-X", "importtime")
    topic, good = unit.event("crossing_finished", time.time(), crossing="north", reason="crossed")
    changes = [{"time": "9999-01-01T00:00:00Z"}, {"track": 10**30}, {"crossing": "\ud800"}, {"waited_s": float("nan")}]
    for text in [*(json.dumps(good | each) for each in changes), "[" * 5000, "null", b"\xff", " " * 100_000] * 5:
        peer.publish(topic, text, 1)
    peer.send([("kerbwatch//events/intent", good), ("kerbwatch/a/status", 1), *unit.person(time.time())])
    wait_until(lambda: stored(office) == 3)
    second = subprocess.run(collector.args, capture_output=True, text=True, timeout=PATIENCE_S)
    assert second.returncode == 2 and "another collector" in second.stderr
    collector.terminate()
    assert collector.wait(PATIENCE_S) == 0
    assert "Traceback" not in collector.stderr.read()
    assert stored(office, "SELECT group_concat(site) FROM units") == unit.site
    assert b"1.8765" not in office.path.read_bytes()
    assert "paho" in collector.early and not any(name in collector.early for name in ("numpy", "cv2", "onnx"))
