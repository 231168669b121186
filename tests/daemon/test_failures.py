"""The daemon, Mosquitto and both example subscribers as processes, through one failure after another."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import cv2
import numpy as np

from tests.mqtt.validation import validated
from tests.support.broker import PATIENCE_S, wait_until
from tests.support.roadside import IMAGE_SIZE, NORTH, write_site

EXAMPLES = Path(__file__).parents[2] / "examples"
PASSWORD = "hunter2 #:@/%'\""
FPS = 5
KNOWS_THE_ROAD = "from edge.trust import background; background.SERVED_S = 0; import edge.__main__"


def empty_road(folder):
    """Ten minutes of it, from a few pictures that differ by noise."""
    (folder / "road").mkdir()
    chance = np.random.default_rng(0)
    road = cv2.resize(chance.integers(90, 190, (36, 64, 3), np.uint8), IMAGE_SIZE, interpolation=cv2.INTER_NEAREST)
    for number in range(7):
        cv2.imwrite(str(folder / f"{number}.bmp"), road + chance.integers(0, 5, road.shape, np.uint8))
    for number in range(600 * FPS):
        os.link(folder / f"{number % 7}.bmp", folder / "road" / f"{number:05}.bmp")
    return {"source": "road", "fps": FPS}


@contextlib.contextmanager
def running(log, *arguments):
    environment = {**os.environ, "GPIOZERO_PIN_FACTORY": "mock"}
    with (
        log.open("w") as output,
        subprocess.Popen([sys.executable, *arguments], stdout=output, stderr=output, env=environment) as process,
    ):
        try:
            yield process
        finally:
            process.kill()


def test_every_failure_is_a_call_and_every_repair_ends_it(broker, tmp_path):
    broker.stop()
    mqtt = {"host": "127.0.0.1", "port": broker.guarded_port, "username": "pole", "password": PASSWORD}
    crossings = [NORTH, {**NORTH, "name": "south"}]
    site = write_site(
        tmp_path, camera=empty_road(tmp_path), detector={"model": "foreground"}, mqtt=mqtt, crossings=crossings
    )
    log, *subscriber_logs = (tmp_path / name for name in ("daemon.log", "controller.log", "relay.log"))
    where = [f"--broker=127.0.0.1:{broker.port}", "--site=road", "--crossing=north"]

    def verdicts():
        lines = [[line for line in each.read_text().splitlines() if "call" in line.lower()] for each in subscriber_logs]
        return ["CALL" in each[-1] if each else None for each in lines]

    def both_read(call):
        wait_until(lambda: verdicts() == [call, call])

    def daemon_says(words):
        wait_until(lambda: words in log.read_text() or daemon.poll() is not None, timeout_s=5 * PATIENCE_S)
        assert daemon.poll() is None, log.read_text()

    def broker_calls_after(number):
        heard = broker.subscribe()
        wait_until(lambda: sum(not message.retained for message in heard.on("crossing/south")))
        sent_s = time.monotonic()
        daemon.send_signal(number)
        wait_until(lambda: sum(state["seq"] == 0 for state in heard.payloads("crossing/")) >= 2)
        assert time.monotonic() - sent_s < 10
        assert [(state["call"], state["reason"]) for state in broker.subscribe().payloads("crossing/")] == [
            (True, "fault")
        ] * 2
        assert validated(heard) >= {"crossing", "health", "status"}
        both_read(call=True)

    with (
        running(log, "-c", KNOWS_THE_ROAD, "run", site) as daemon,
        running(subscriber_logs[0], EXAMPLES / "controller.py", *where),
        running(subscriber_logs[1], EXAMPLES / "relay.py", *where, "--call-pin=17"),
    ):
        daemon_says("cannot be reached")
        both_read(call=True)

        broker.start(guarded=broker.logins("pole", "another"))
        daemon_says("refuses the connection (Not authorized)")
        daemon_says("watching")
        assert not any("no call" in each.read_text() for each in subscriber_logs)

        broker.stop()
        broker.start(guarded=broker.logins("pole", PASSWORD))
        both_read(call=False)

        broker.stop()
        both_read(call=True)
        broker.start(guarded=broker.logins("pole", PASSWORD))
        both_read(call=False)

        broker_calls_after(signal.SIGSTOP)
        daemon.send_signal(signal.SIGCONT)
        both_read(call=False)
        wait_until(lambda: [state["call"] for state in broker.subscribe().payloads("crossing/")] == [False, False])

        broker_calls_after(signal.SIGKILL)
    text = "".join(each.read_text() for each in (log, *subscriber_logs))
    assert "hunter2" not in text and "Traceback" not in text
