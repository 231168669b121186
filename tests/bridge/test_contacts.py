"""The working loop in a thread, on gpiozero's mock pins."""

import contextlib
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from gpiozero import Device
from gpiozero.pins.mock import MockFactory

from edge.bridge.config import bridge_from
from edge.bridge.contacts import Contacts
from edge.bridge.loop import Bridge
from edge.config.document import Document
from tests.bridge.rig import WAITING, write_bridge
from tests.support.broker import PATIENCE_S, wait_until

CALL, OCCUPIED, LONGER, FAULT, PULSE, WALK = 17, 27, 23, 24, 22, 5
OUTPUT = {"from": "road/north", "call_pin": CALL, "occupied_pin": OCCUPIED, "longer_pin": LONGER}
ALL = {CALL, OCCUPIED, LONGER, FAULT}


@pytest.fixture(autouse=True)
def _mock_pins(monkeypatch):
    monkeypatch.setattr(Device, "pin_factory", MockFactory())
    yield
    Device.pin_factory.reset()


def pin(number):
    return Device.pin_factory.pin(number)


def released(level=False):
    return {number for number in ALL if pin(number).state == level}


@contextlib.contextmanager
def running(folder, broker, agent=None, output=(), **rest):
    crossings = [OUTPUT | dict(output)]
    path = write_bridge(folder, broker, agent, crossings=crossings, fault_pin=FAULT, pulse_pin=PULSE, **rest)
    stop = threading.Event()

    def run():
        with Bridge(bridge_from(Document(path))) as bridge:
            bridge.run(stop)

    with ThreadPoolExecutor() as pool:
        job = pool.submit(run)
        try:
            wait_until(lambda: job.done() or len(pin(PULSE).states) > 3)
            yield job
        finally:
            stop.set()


@pytest.mark.parametrize("active_low", [False, True])
def test_each_coil_is_held_only_by_good_news(tmp_path, broker, units, active_low):
    with running(tmp_path, broker, active_low=active_low) as job:
        assert released(active_low) == ALL
        for fields, expected in [
            ({}, set()),
            (WAITING, {CALL}),
            ({"on_crossing": 1, "needs_longer": True}, {OCCUPIED, LONGER}),
            ({"call": True, "reason": "fault"}, ALL),
            ({}, set()),
        ]:
            units.say(**fields)
            wait_until(lambda expected=expected: released(active_low) == expected)
    job.result(PATIENCE_S)
    assert released(active_low) == ALL


def test_an_error_in_the_loop_releases_every_coil(tmp_path, broker, units, monkeypatch):
    units.say()
    with running(tmp_path, broker) as job:
        wait_until(lambda: not released())
        monkeypatch.setattr(Bridge, "_phases", None)
        assert isinstance(job.exception(PATIENCE_S), TypeError) and released() == ALL


def test_a_silent_controller_releases_the_fault_coil_and_holds_up_no_other(tmp_path, broker, agent, units):
    units.say()
    with running(tmp_path, broker, agent, {"phase": 4}, ntcip={"timeout_s": 0.3}):
        wait_until(lambda: not released())
        with agent.silent():
            wait_until(lambda: released() == {FAULT})
            units.say(**WAITING)
            wait_until(lambda: released() == {FAULT, CALL})


def test_the_walk_lamp_is_sent_back(tmp_path, broker, units):
    with running(tmp_path, broker, output={"walk_pin": WALK}):
        wait_until(lambda: units.phase() == "traffic")
        pin(WALK).drive_low()
        lit_s = time.monotonic()
        wait_until(lambda: units.phase() == "walk")
        assert time.monotonic() - lit_s >= 1


def test_a_flashing_lamp_is_no_walk():
    with Contacts(active_low=False) as contacts:
        seen = {contacts.signal(WALK, 0)}
        for tenth in range(1, 50):
            (pin(WALK).drive_low if tenth % 12 < 7 else pin(WALK).drive_high)()
            seen.add(contacts.signal(WALK, tenth / 10))
    assert seen == {"traffic", None}
