import contextlib
import os
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest

from edge import InputError
from edge.config.mqtt import MqttConfig
from edge.demo import broker as demo_broker
from tests.support.broker import Broker, free_port, running_broker, wait_until

ROOT = Path(__file__).parents[2]
COMPILE_S = 300


class Demo:
    """`kerbwatch demo` in a process group of its own, as a terminal would start it."""

    def __init__(self, *arguments, env=None):
        command = [sys.executable, "-m", "edge", "demo", *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        self.process = subprocess.Popen(command, cwd=ROOT, env=env, start_new_session=True, **pipes)
        self.lines = []
        self._reader = threading.Thread(target=lambda: self.lines.extend(self.process.stdout), daemon=True)
        self._reader.start()

    def wait_for(self, words):
        def said():
            ended = not self._reader.is_alive()
            found = [number for number, line in enumerate(list(self.lines), 1) if words in line]
            assert found or not ended, self.finish()
            return found

        return wait_until(said, timeout_s=COMPILE_S)[0]

    def press_ctrl_c(self):
        os.killpg(self.process.pid, signal.SIGINT)

    def finish(self):
        """The exit status and standard error."""
        status = self.process.wait(COMPILE_S)
        self._reader.join()
        return status, self.process.stderr.read()

    def close(self):
        with self.process:
            self.process.terminate()


@pytest.fixture
def start():
    with contextlib.ExitStack() as stack:
        yield lambda *args, **options: stack.enter_context(contextlib.closing(Demo(*args, **options)))


def test_pixels_place_a_call_that_gets_a_walk_phase_and_ctrl_c_leaves_nothing(start):
    demo = start()
    demo.wait_for("person")
    wait_until(lambda: any("CALL (intent)" in line or "CALL (waiting)" in line for line in demo.lines))
    assert demo.wait_for("WALK") < demo.wait_for("steps on to the crossing")
    children = psutil.Process(demo.process.pid).children(recursive=True)
    assert any("controller.py" in " ".join(child.cmdline()) for child in children)
    demo.press_ctrl_c()
    assert demo.finish() == (0, "")
    assert not any(child.is_running() for child in children)


def test_it_publishes_to_a_given_broker_for_so_many_seconds(start, tmp_path):
    with running_broker(tmp_path) as broker:
        heard = broker.subscribe()
        assert start("--seconds", "3.5", "--broker", f"127.0.0.1:{broker.port}").finish() == (0, "")
        heard.catch_up()
    assert [message.text for message in heard.on("status")] == ["online", "offline"]
    reasons = [state["reason"] for state in heard.payloads("crossing/main")]
    assert "none" in reasons and reasons[-1] == "fault"


def test_a_first_run_says_that_it_compiles_and_can_be_stopped_meanwhile(start, tmp_path):
    demo = start(env={**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)})
    demo.wait_for("Compiling kernels")
    demo.press_ctrl_c()
    assert demo.finish() == (0, "")
    assert not any("signal main" in line for line in demo.lines)


def refusal(demo):
    status, error = demo.finish()
    assert status == 2 and error.count("\n") == 1, error
    return error


def test_an_absent_or_refusing_broker_is_one_clear_error(start, tmp_path):
    address = f"127.0.0.1:{free_port()}"
    assert f"{address}: Connection refused" in refusal(start("--broker", address))
    broker = Broker(tmp_path)
    try:
        broker.start(anonymous=False)
        assert "Not authorized" in refusal(start("--broker", f"127.0.0.1:{broker.port}"))
    finally:
        broker.stop()


def test_a_server_that_is_no_broker_is_an_error(monkeypatch):
    monkeypatch.setattr(demo_broker, "ANSWER_WAIT_S", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(InputError, match="does not answer as"):
        demo_broker.subscription(MqttConfig(host="127.0.0.1", port=silent.getsockname()[1]), "#", print).__enter__()


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "amqtt.broker", None)
    with pytest.raises(InputError, match="`demo` extra"):
        demo_broker.embedded_broker().__enter__()


@pytest.mark.parametrize(
    "option", ["--seconds=0", "--seconds=nan", "--broker=1883", "--broker=127.0.0.1:0", "--broker=mqtt://a:secret@b:1"]
)
def test_a_bad_option_is_one_clear_error(start, option):
    error = refusal(start(option))
    assert option.partition("=")[0] in error and "secret" not in error
