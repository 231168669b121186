"""`kerbwatch run` as a process, on drawn footage."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from edge.cli import main
from tests.mqtt.validation import validated
from tests.support.broker import PATIENCE_S, wait_until
from tests.support.roadside import IMAGE_SIZE, pixel, write_site

COMPILE_S = 5 * PATIENCE_S
FPS = 10


def draw_person(image, x_m, y_m):
    for half_width_m, low_m, high_m, colour in [
        (0.17, 0.0, 0.85, (70, 40, 30)),
        (0.24, 0.85, 1.48, (40, 40, 190)),
        (0.1, 1.48, 1.72, (60, 80, 120)),
    ]:
        corners = [(-half_width_m, low_m), (half_width_m, low_m), (half_width_m, high_m), (-half_width_m, high_m)]
        cv2.fillConvexPoly(image, np.rint([pixel(x_m + dx, y_m, z) for dx, z in corners]).astype(np.int32), colour)


@pytest.fixture
def site_file(broker, tmp_path):
    """Five seconds of road: empty at first, then someone walks up to the kerb and on to the crossing."""
    road = np.random.default_rng(0).integers(140, 160, (*IMAGE_SIZE[::-1], 3), np.uint8)
    video = cv2.VideoWriter(str(tmp_path / "clip.avi"), cv2.VideoWriter.fourcc(*"MJPG"), FPS, IMAGE_SIZE)
    for t_s in np.arange(5 * FPS) / FPS:
        image = road.copy()
        if t_s >= 1:
            draw_person(image, 2, -3.5 + 1.4 * (t_s - 1))
        video.write(image)
    video.release()
    mqtt = {"host": "127.0.0.1", "port": broker.port}
    places = {
        "zones": [{"name": "kerbside", "polygon": [[0, -2.5], [4, -2.5], [4, 3], [0, 3]], "dwell_s": 0.5}],
        "lines": [{"name": "gate", "points": [[0, -1], [4, -1]]}],
    }
    camera = {"source": "clip.avi", "fps": FPS}
    return write_site(tmp_path, camera=camera, detector={"model": "foreground"}, mqtt=mqtt, **places)


@contextlib.contextmanager
def kerbwatch_run(site_file, **environment):
    command = [sys.executable, "-m", "edge", "run", site_file]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env={**os.environ, **environment}) as process:
        try:
            yield process
        finally:
            process.kill()


def comparable(events):
    return [{key: value for key, value in event.items() if key not in ("id", "time")} for event in events]


def assert_left_called(broker):
    late = broker.subscribe()
    assert late.on("status")[0].text == "offline"
    assert late.payloads("health")[0]["faults"] == ["stopped"]
    [state] = late.payloads("crossing/north")
    assert (state["call"], state["reason"], state["on_crossing"]) == (True, "fault", None)


def test_a_recording_publishes_the_events_of_replay_and_exits(broker, site_file, tmp_path):
    heard = broker.subscribe()
    with kerbwatch_run(site_file) as process:
        assert process.wait(COMPILE_S) == 0, process.stderr.read()
    heard.catch_up()
    replay = CliRunner().invoke(main, ["replay", str(site_file), "--events", str(tmp_path / "events.jsonl")])
    assert replay.exit_code == 0, replay.output

    events = heard.payloads("events/")
    kinds = [event["type"] for event in events if "crossing" in event]
    assert kinds == ["intent", "crossing_started", "crossing_finished"]
    places = {"zone", "line", "events/zone_entered", "events/zone_dwell", "events/zone_left", "events/line_crossed"}
    assert places < validated(heard)
    assert not heard.on("tracks") and all(message.topic.startswith("kerbwatch/") for message in heard.messages)
    assert comparable(events) == comparable(map(json.loads, (tmp_path / "events.jsonl").read_text().splitlines()))
    assert [message.text for message in heard.on("status")] == ["online", "offline"]
    assert {state["reason"] for state in heard.payloads("crossing/north")} == {"fault", "none", "intent"}
    assert_left_called(broker)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_systemd_is_kept_informed_and_a_signal_ends_it_cleanly(broker, site_file, tmp_path_factory, number):
    address = str(tmp_path_factory.mktemp("n") / "notify")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(address)
        systemd.settimeout(COMPILE_S)
        with kerbwatch_run(site_file, NOTIFY_SOCKET=address) as process:
            assert [systemd.recv(99), systemd.recv(99)] == [b"READY=1", b"WATCHDOG=1"]
            process.send_signal(number)
            assert process.wait(PATIENCE_S) == 0
            assert "Traceback" not in process.stderr.read()
        wait_until(lambda: systemd.recv(99) == b"STOPPING=1")
    assert_left_called(broker)


@pytest.mark.parametrize(("camera", "cause"), [({}, "camera.source is missing"), ({"source": "gone.avi"}, "gone.avi")])
def test_nothing_to_watch_is_bad_input(tmp_path, camera, cause):
    with kerbwatch_run(write_site(tmp_path, camera=camera, detector={"model": "foreground"})) as process:
        assert process.wait(COMPILE_S) == 2
        [line] = [each for each in process.stderr.read().splitlines() if each != "kerbwatch: detector: foreground"]
    assert cause in line


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
def test_systemd_accepts_the_unit(tmp_path):
    text = (Path(__file__).parents[2] / "systemd" / "kerbwatch.service").read_text()
    unit = tmp_path / "kerbwatch.service"
    unit.write_text(text.replace("/opt/kerbwatch/bin/kerbwatch", sys.executable))  # it checks that the program exists
    result = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "kerbwatch" not in result.stderr
