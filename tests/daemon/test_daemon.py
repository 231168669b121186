"""The loop in this process, with a camera that can be unplugged and a detector that can fail."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from edge.daemon import serve as daemon
from edge.daemon import vitals
from edge.sinks.base import Sink
from edge.sources.live import LiveSource
from tests.mqtt.validation import validated
from tests.support.broker import PATIENCE_S, wait_until
from tests.support.roadside import make_site, pixel
from trackers.arrays import Detections

ROAD = np.random.default_rng(0).integers(90, 190, (36, 64, 3), np.uint8).repeat(10, 0).repeat(10, 1)
PHASE = "kerbwatch/road/phase/north"


class Camera:
    plugged_in = True

    def grab(self):
        time.sleep(0.05)

    def retrieve(self):
        return ROAD + np.random.default_rng().integers(0, 5, ROAD.shape, np.uint8) if self.plugged_in else None

    def close(self):
        pass


class SeesSomeoneWaiting:
    backend = "scripted"

    def warm(self):
        pass

    def detect(self, image, t_s, expected):
        (x, bottom), (_, top) = pixel(2, -0.7), pixel(2, -0.7, 1.7)
        return Detections(np.array([[x - 11, top, x + 11, bottom]]), np.array([0.9]))


class Rig(Sink):
    def __init__(self, broker):
        self.heard, self.camera, self.detector = broker.subscribe(), Camera(), SeesSomeoneWaiting()
        self.stop, self.broken = threading.Event(), False

    def write(self, result):
        if self.broken and result.frame:
            raise RuntimeError("a bug")

    def reads(self, reason):
        def state():
            if self.running.done():
                self.running.result()
            return next((each for each in self.heard.payloads("crossing/north")[-1:] if each["reason"] == reason), None)

        return wait_until(state, timeout_s=5 * PATIENCE_S)  # the first run compiles the kernels


@pytest.fixture
def rig(broker, tmp_path):
    mqtt = {"host": "127.0.0.1", "port": broker.port, "tracks": True}
    rig, site = Rig(broker), make_site(tmp_path, mqtt=mqtt)
    with LiveSource(lambda: rig.camera, 20, "camera") as source, ThreadPoolExecutor() as pool:
        rig.running = pool.submit(daemon.run, site, source, rig.detector, rig.stop, [rig])
        yield rig
        rig.stop.set()


def test_a_silent_camera_is_a_fault_and_the_call_holds_right_through_it(rig):
    rig.reads("waiting")
    first = rig.heard.payloads("crossing/north")[0]
    assert (first["call"], first["reason"], first["waiting"]) == (True, "fault", None)
    assert rig.heard.payloads("health")[0]["faults"] == ["starting"]
    assert all(state["call"] for state in rig.heard.payloads("crossing/north"))  # they stood there from the start
    since = len(rig.heard.on("crossing/north"))

    rig.camera.plugged_in = False
    assert rig.reads("fault")["on_crossing"] is None
    wait_until(lambda: rig.heard.payloads("health")[-1]["faults"] == ["no_frames"])
    rig.camera.plugged_in = True
    assert rig.reads("waiting")["waiting"] == 1

    rig.stop.set()
    rig.running.result(PATIENCE_S)
    rig.heard.catch_up()
    assert all(state["call"] for state in rig.heard.payloads("crossing/north")[since:])
    events = rig.heard.payloads("events/")
    assert [event["type"] for event in events if "track" not in event][-2:] == ["fault", "recovered"]
    assert (events[-1]["type"], events[-1]["reason"]) == ("intent_cancelled", "shutdown")
    assert [event["t"] for event in events] == sorted(event["t"] for event in events)
    frames = [frame["tracks"] for frame in rig.heard.payloads("tracks")]
    assert None in frames
    [person] = frames[-1]
    assert (person["x"], person["y"], person["vx"]) == pytest.approx((2, -0.7, 0), abs=0.3)
    assert {"tracks", "health", "crossing", "events/fault", "events/recovered"} < validated(rig.heard)


def test_the_walk_phase_clears_a_call_but_only_while_the_controller_repeats_it(rig, broker):
    rig.reads("waiting")
    wait_until(lambda: not rig.heard.payloads("crossing/north")[-1]["call"], lambda: broker.publish(PHASE, "walk"))
    rig.reads("waiting")


def test_a_crash_leaves_the_crossing_called(rig, broker):
    rig.reads("waiting")
    rig.broken = True
    with pytest.raises(RuntimeError, match="a bug"):
        rig.running.result(PATIENCE_S)
    late = broker.subscribe()
    assert late.payloads("crossing/north")[0]["reason"] == "fault"
    assert late.on("status")[0].text == "offline"


def test_vitals(tmp_path, monkeypatch):
    monkeypatch.setattr(vitals, "THERMOMETER", tmp_path / "temp")
    counted = vitals.Vitals(0)
    for _ in range(40):
        counted.count_frame(0.004, False)
    assert counted.figures(1, 0)["fps"] is None
    figures = {"fps": 8, "latency_ms": 4, "overloaded": True, "temperature_c": None, "frames_dropped": 3}
    assert counted.figures(5, 3) == figures
    vitals.THERMOMETER.write_text("61234\n")
    figures = {"fps": 0, "latency_ms": None, "overloaded": False, "temperature_c": 61.2, "frames_dropped": 3}
    assert counted.figures(10, 3) == figures
