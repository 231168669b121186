"""The bridge as a process, between Mosquitto and snmpd."""

import json
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import cv2
import jsonschema
import numpy as np
import pytest

from edge.sinks.mqtt.schemas import schemas
from tests.bridge.rig import WAITING
from tests.daemon.test_run import COMPILE_S, draw_person, kerbwatch_run
from tests.support import ntcip
from tests.support.broker import wait_until
from tests.support.ntcip import CALLS, CLEARS, DETECTORS, DONT_WALKS, WALKS
from tests.support.roadside import write_site

PHASE_4 = 0b1000
V3 = {"version": "3", "community": None, "username": ntcip.USER, "auth_password": ntcip.AUTH_PASSWORD}


def calls(agent):
    return agent.cabinet.objects[CALLS + "1"]


def settled(bridge, agent, units):
    """It calls until it hears otherwise, and is then told that nobody is there."""
    bridge.until(lambda: calls(agent) & PHASE_4)
    units.say()
    bridge.until(lambda: not calls(agent) & PHASE_4)
    return bridge


def polls_pass(bridge, agent, count=3):
    target = agent.cabinet.polls + count
    bridge.until(lambda: agent.cabinet.polls >= target)


def site_with_a_waiter(folder, broker):
    """The road is empty for four seconds. Then someone walks up to the kerb, and waits."""
    noise = np.random.default_rng(0)
    road = noise.integers(140, 160, (36, 64, 3), np.uint8).repeat(10, 0).repeat(10, 1)
    road[:40] = 8 * (road[:40] - 135)  # the far side of the street, without which it is all fog
    (folder / "frames").mkdir()
    for number in range(150):
        image = road + noise.integers(0, 5, road.shape, np.uint8)
        if number >= 40:
            draw_person(image, 2, min(-3.5 + 0.14 * (number - 40), -0.4))
        cv2.imwrite(str(folder / "frames" / f"{number:03}.jpg"), image)
    mqtt = {"host": "127.0.0.1", "port": broker.port}
    return write_site(folder, camera={"source": "frames", "fps": 10}, detector={"model": "foreground"}, mqtt=mqtt)


def test_the_real_daemon_calls_for_a_walker_who_is_then_served_and_its_death_is_a_call(start, agent, broker, tmp_path):
    bridge, listener = start(), broker.subscribe()

    def last():
        return (listener.payloads("crossing/north") or [{}])[-1]

    bridge.until(lambda: calls(agent) == PHASE_4)
    with kerbwatch_run(site_with_a_waiter(tmp_path, broker)) as daemon:
        bridge.until(lambda: not calls(agent), COMPILE_S)
        bridge.until(lambda: calls(agent) == PHASE_4 and last()["reason"] == "waiting")
        agent.cabinet.show(4, WALKS)
        bridge.until(lambda: not calls(agent) and not last()["call"])
        assert last()["waiting"] == 1  # so it was the walk that cleared it
        daemon.kill()
        bridge.until(lambda: calls(agent) == PHASE_4, timeout_s=2)  # by the will, before the silence counts


@pytest.mark.parametrize(
    "login", [{}, {"version": "2c"}, {**V3, "privacy_password": ntcip.PRIVACY_PASSWORD}], ids=["1", "2c", "3"]
)
def test_each_version_calls_reads_the_signal_and_outlasts_a_restart_of_the_agent(start, agent, units, login):
    bridge = settled(start(ntcip=login | {"timeout_s": 0.3}), agent, units)
    for column, phase in [(WALKS, "walk"), (CLEARS, "clearance"), (None, "unknown"), (DONT_WALKS, "traffic")]:
        agent.cabinet.show(4, column)
        bridge.until(lambda phase=phase: units.phase() == phase)
    units.say(**WAITING)
    bridge.until(lambda: calls(agent) == PHASE_4)
    agent.stop()
    agent.start()
    bridge.until(lambda: calls(agent) == PHASE_4 and not units.alarms)

    process = Path(f"/proc/{bridge.process.pid}")
    assert not re.search("numpy|cv2|numba|llvmlite|shapely|onnx|scipy", (process / "maps").read_text())
    most_bytes = 62e6 if login.get("version") == "3" else 60e6  # its 59 MB vary by 1.5 from run to run
    assert int(re.search(r"VmHWM:\s*(\d+)", (process / "status").read_text())[1]) * 1024 < most_bytes


def test_it_leaves_other_bits_as_found_and_writes_only_what_needs_saying(start, agent, units):
    agent.set_as_another_manager(CALLS + "1", 0b1000_0001)
    bridge = settled(start(), agent, units)
    assert calls(agent) == 0b1000_0001
    units.say(**WAITING)
    bridge.until(lambda: calls(agent) == 0b1000_1001)
    agent.set_as_another_manager(CALLS + "1", 0b0100_0010)  # which wipes our call
    bridge.until(lambda: calls(agent) == 0b0100_1010)
    agent.cabinet.objects[CALLS + "1"] = 0  # backup mode
    bridge.until(lambda: calls(agent) == PHASE_4)

    count = len(agent.cabinet.writes)
    polls_pass(bridge, agent)
    assert len(agent.cabinet.writes) == count  # each would restart the backup timer
    units.say()
    bridge.until(lambda: calls(agent) == 0)
    agent.set_as_another_manager(CALLS + "1", PHASE_4)  # its own call on our phase
    polls_pass(bridge, agent)
    assert len(agent.cabinet.writes) == count + 2 and calls(agent) == PHASE_4
    assert {write.name for write in agent.cabinet.writes} == {CALLS + "1"}


def test_detectors_serve_several_sites_and_a_slow_walker(start, agent, units):
    numbers = {"phase": 10, "detector": 10, "occupied_detector": 1, "longer_detector": 16}
    bridge = start(crossings=[{"from": ["road/north", "lane/south"], **numbers}])

    def becomes(first_group, second_group):
        bridge.until(lambda: [agent.cabinet.objects[DETECTORS + g] for g in "12"] == [first_group, second_group])

    units.say()
    becomes(1, 0b1000_0010)  # one of them is unheard
    units.say("lane/south")
    becomes(0, 0)
    units.say("lane/south", **WAITING)
    becomes(0, 0b10)
    units.say("lane/south", on_crossing=1, needs_longer=True)
    becomes(1, 0b1000_0000)
    agent.cabinet.show(10, WALKS)
    bridge.until(lambda: units.phase() == units.phase("lane/south") == "walk")
    assert all(write.name.startswith(DETECTORS) for write in agent.cabinet.writes)


def test_a_crossing_on_two_phases_is_told_walk_only_when_both_show_it(start, agent, units):
    bridge = start(crossings=[{"from": "road/north", "phase": 4}, {"from": "road/north", "phase": 8}])
    bridge.until(lambda: units.phase() == "traffic" and calls(agent) == 0b1000_1000)
    agent.cabinet.show(4, WALKS)
    bridge.until(lambda: units.phase() == "unknown")
    agent.cabinet.show(8, WALKS)
    bridge.until(lambda: units.phase() == "walk")


def test_a_killed_broker_and_a_silent_unit_are_calls(start, agent, units, broker):
    bridge = settled(start(), agent, units)
    units.say(valid_for_s=10)
    polls_pass(bridge, agent, 1)
    broker.stop()
    bridge.until(lambda: calls(agent) == PHASE_4, timeout_s=5)  # before the last state runs out
    broker.start()
    bridge.until(lambda: not calls(agent))
    units.say(valid_for_s=0.5)
    units.states.clear()
    bridge.until(lambda: calls(agent) == PHASE_4 and units.alarms == {"no_word"} and units.status == "online")


def test_a_silent_agent_is_an_alarm_ends_the_walk_and_gets_the_call_when_it_is_back(start, agent, units):
    bridge = settled(start(ntcip={"timeout_s": 0.3}), agent, units)
    agent.cabinet.show(4, WALKS)
    bridge.until(lambda: units.phase() == "walk")
    with agent.silent():
        units.say(**WAITING)
        bridge.until(lambda: units.alarms == {"no_answer"} and units.phase() == "unknown")
    bridge.until(lambda: calls(agent) == PHASE_4 and not units.alarms)


@pytest.mark.parametrize(
    ("login", "alarm"),
    [
        ({"community": "wrong-secret"}, "no_answer"),
        ({"community": ntcip.READ_COMMUNITY}, "refused"),
        ({**V3, "auth_password": "wrong-secret"}, "refused"),
    ],
    ids=["wrong", "read-only", "version 3"],
)
def test_a_wrong_login_is_an_alarm_that_outlasts_the_call(start, agent, units, login, alarm):
    bridge = start(ntcip=login | {"timeout_s": 0.2})
    bridge.until(lambda: alarm in units.alarms)
    units.say()
    bridge.until(lambda: '"calls":[]' in units.heard["kerbwatch/road/bridge/north/health"])
    jsonschema.validate(json.loads(units.heard["kerbwatch/road/bridge/north/health"]), schemas()["bridge/health"])
    time.sleep(0.5)
    assert alarm in units.alarms and not agent.cabinet.writes
    bridge.stop()
    assert "not every call could be left" in bridge.log and "secret" not in str(units.heard)


def test_a_call_that_does_not_register_is_an_alarm_and_is_written_again(start, agent, units):
    agent.cabinet.registers = False
    units.say(**WAITING)
    bridge = start()
    bridge.until(lambda: "not_registered" in units.alarms and len(agent.cabinet.writes) > 1)
    agent.cabinet.registers = True
    bridge.until(lambda: not units.alarms)


def test_a_controller_with_no_status_still_gets_its_calls(start, agent, units):
    del agent.cabinet.objects[CLEARS + "1"]
    bridge = settled(start(), agent, units)
    bridge.until(lambda: units.alarms == {"refused"})
    assert units.phase() is None


@pytest.mark.parametrize(
    ("calling", "stop"), [(True, signal.SIGTERM), (True, signal.SIGKILL), (False, signal.SIGTERM)], ids=str
)
def test_a_stopped_bridge_leaves_a_call_which_the_next_one_clears(start, agent, units, calling, stop):
    bridge = settled(start(), agent, units)
    if calling:
        units.say(**WAITING)
        bridge.until(lambda: calls(agent) == PHASE_4)
    bridge.process.send_signal(stop)
    assert bridge.process.wait() == (0 if stop == signal.SIGTERM else -stop)
    assert calls(agent) == PHASE_4
    wait_until(lambda: units.status == "offline")
    units.say()
    start().until(lambda: not calls(agent) and units.status == "online")


def test_a_bridge_that_cannot_start_still_calls_and_release_takes_that_back(start, agent, broker, tmp_path):
    agent.set_as_another_manager(CALLS + "1", 1)
    bridge = start(mqtt={"host": "127.0.0.1", "port": broker.port, "username": "me", "password_file": "absent"})
    assert bridge.process.wait() == 2 and "mqtt.password_file cannot be read" in bridge.log
    assert calls(agent) == PHASE_4 | 1
    subprocess.run([sys.executable, "-m", "edge", "bridge", tmp_path / "bridge.yaml", "--release"], check=True)
    assert calls(agent) == 1
