import contextlib
import importlib
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from gpiozero import Device
from gpiozero.pins.mock import MockFactory

from tests.support.broker import PATIENCE_S, wait_until

CALL, OCCUPIED, PULSE = 17, 27, 22


@pytest.fixture
def relay(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples")
    monkeypatch.setattr(Device, "pin_factory", MockFactory())
    import relay

    yield relay
    Device.pin_factory.reset()


@contextlib.contextmanager
def driving(relay, port, *more):
    pins = [f"--call-pin={CALL}", f"--occupied-pin={OCCUPIED}", f"--pulse-pin={PULSE}"]
    args = relay.options().parse_args([f"--broker=127.0.0.1:{port}", "--site=road", "--crossing=north", *pins, *more])
    stop = threading.Event()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(relay.drive, args, stop)
        try:
            wait_until(lambda: running.done() or len(Device.pin_factory.pin(PULSE).states) > 4)
            yield
        finally:
            stop.set()
        running.result(PATIENCE_S)


def levels():
    return [bool(Device.pin_factory.pin(pin).state) for pin in (CALL, OCCUPIED)]


def test_the_coil_is_held_only_by_a_fresh_no_call(relay, broker, start):
    with driving(relay, broker.port):
        assert levels() == [False, False]
        unit = start()
        unit.until(lambda: levels() == [True, True])
        unit.states["crossing/north"] |= {"call": True, "reason": "waiting"}
        unit.until(lambda: levels() == [False, True])
        unit.states["crossing/north"] |= {"call": False, "on_crossing": 1}
        unit.until(lambda: levels() == [True, False])
    assert levels() == [False, False]


def test_an_active_low_board_behind_a_password(relay, broker, start, tmp_path, capsys):
    broker.stop()
    broker.start(guarded=broker.logins("relay", "a #b:c"))
    unit, login = start().online(), ["--active-low", "--username=relay", f"--password-file={tmp_path}/password"]
    (tmp_path / "password").write_text("wrong\n")
    with driving(relay, broker.guarded_port, *login):
        unit.until(lambda: "refuses the connection" in capsys.readouterr().err)
        assert levels() == [True, True]
    Device.pin_factory.reset()
    (tmp_path / "password").write_text("a #b:c\r\n")
    with driving(relay, broker.guarded_port, *login):
        unit.until(lambda: levels() == [False, False])


def test_from_a_copy_of_the_repository_it_needs_only_paho_and_gpiozero(tmp_path):
    for name in ("paho", "gpiozero", "colorzero"):
        (tmp_path / name).symlink_to(importlib.import_module(name).__path__[0])
    command = [sys.executable, "-S", Path(__file__).parents[2] / "examples" / "relay.py", "--help"]
    assert "--call-pin" in subprocess.check_output(command, env={"PYTHONPATH": str(tmp_path)}, cwd=tmp_path, text=True)
