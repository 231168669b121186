"""`kerbwatch run` as a process, on drawn footage."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from edge.commands import main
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
    road = np.random.default_rng(0).integers(140, 160, (36, 64, 3), np.uint8).repeat(10, 0).repeat(10, 1)
    road[:40] = 8 * (road[:40] - 135)  # the far side of the street, without which it is all fog
    video = cv2.VideoWriter(str(tmp_path / "clip.avi"), cv2.VideoWriter.fourcc(*"MJPG"), FPS, IMAGE_SIZE)
    for t_s in np.arange(5 * FPS) / FPS:
        image = road + np.random.default_rng(round(FPS * t_s)).integers(0, 5, road.shape, np.uint8)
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


@contextlib.contextmanager
def under_systemd(site_file, folder, **environment):
    """The process, and a function that gives its next notification of some kind."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(folder / "notify"))
        systemd.settimeout(COMPILE_S)

        def hears(start):
            while not (message := systemd.recv(99).decode()).startswith(start):
                assert message.startswith(("WATCHDOG=1", "EXTEND_TIMEOUT_USEC="))

        with kerbwatch_run(site_file, NOTIFY_SOCKET=str(folder / "notify"), **environment) as process:
            yield process, hears


def test_systemd_is_kept_informed_and_a_signal_ends_it_cleanly(broker, site_file, tmp_path_factory):
    with under_systemd(site_file, tmp_path_factory.mktemp("n")) as (process, hears):
        for start in ("EXTEND_TIMEOUT_USEC=", "READY=1", "WATCHDOG=1"):
            hears(start)
        site_file.write_text("zonez: 1")
        process.send_signal(signal.SIGHUP)
        hears("RELOADING=1\nMONOTONIC_USEC=")
        hears("READY=1")
        process.send_signal(signal.SIGINT)
        hears("STOPPING=1")
        assert process.wait(PATIENCE_S) == 0
        assert "Traceback" not in process.stderr.read()
    assert_left_called(broker)
    assert not os.listdir(os.environ["XDG_STATE_HOME"])  # a video teaches the unit nothing


def test_a_cold_compile_can_be_stopped(broker, site_file, tmp_path_factory):
    folder = tmp_path_factory.mktemp("n")
    with under_systemd(site_file, folder, NUMBA_CACHE_DIR=str(folder / "numba")) as (process, hears):
        wait_until(lambda: any(folder.rglob("*.nbi")), timeout_s=COMPILE_S)
        process.terminate()
        hears("STOPPING=1")
        assert process.wait(2) == 0


@pytest.mark.parametrize(
    ("sections", "cause"),
    [
        ({"camera": {}}, "camera.source is missing"),
        ({"camera": {"source": "gone.avi"}}, "gone.avi"),
        ({"camera": {"source": "square", "fps": 5}}, "another aspect"),
        ({"mqtt": {"username": "pole", "password_file": "gone"}}, "mqtt.password_file"),
    ],
)
def test_bad_input_gets_one_message(tmp_path, sections, cause):
    (tmp_path / "square").mkdir()
    cv2.imwrite(str(tmp_path / "square" / "1.png"), np.zeros((64, 64, 3), np.uint8))
    with kerbwatch_run(write_site(tmp_path, **sections, detector={"model": "foreground"})) as process:
        assert process.wait(COMPILE_S) == 2
        [line] = process.stderr.read().splitlines()
    assert cause in line
