"""The real daemon on two RTSP views of the demo street."""

import time
import urllib.request

import pytest

from tests.daemon.test_faults import RECORDED, Watched, allowed_s
from tests.mqtt.validation import validated
from tests.support import rtsp, two_views
from tests.support.broker import free_port


@pytest.mark.skipif(not rtsp.installed(), reason=f"needs: apt install {rtsp.PACKAGES}")
def test_a_bus_hides_no_caller_and_a_dead_camera_faults_only_what_it_alone_saw(broker, tmp_path):
    near, far = (
        rtsp.RtspServer(two_views.film(tmp_path, name), password=f"{name}-secret") for name in two_views.CAMERAS
    )
    with near, far:
        metrics = {"metrics": {"port": free_port()}}
        settings = two_views.settings({"near": near.url, "far": far.url}) | RECORDED | metrics
        with Watched(broker, tmp_path, settings, video="streams").start() as unit:
            unit.sees()
            seeing = len(unit.heard.payloads("crossing/main"))
            unit.until(lambda: unit.last("crossing/main")["reason"] == "waiting", 2 * two_views.WAITS_S)
            assert unit.heard.payloads("events/intent")[0]["t"] < two_views.WAITS_S + 1
            calling = len(unit.heard.payloads("crossing/main"))
            unit.until(lambda: unit.last("crossing/main")["longest_wait_s"] > two_views.BUS_GONE_S - two_views.WAITS_S)
            assert unit.last("health")["ok"] and not unit.alarms()

            near.stop()
            stopped_s = time.monotonic()
            unit.until(lambda: unit.last("crossing/east")["reason"] == "fault")
            assert time.monotonic() - stopped_s < allowed_s(3)
            health = unit.until(lambda: unit.last("health")["crossing_faults"] and unit.last("health"))
            assert (health["faults"], health["crossing_faults"]) == ([], {"east": "camera_down"})
            assert health["alarms"] == [{"alarm": "camera_down", "camera": "near", "detail": "no_frames"}]
            assert [camera["faults"] for camera in health["cameras"].values()] == [["no_frames"], []]
            with urllib.request.urlopen(f"http://127.0.0.1:{metrics['metrics']['port']}/metrics") as reply:
                assert 'kerbwatch_camera_ok{camera="near",site="demo-street"} 0.0' in reply.read().decode()

            unit.reload(cameras=settings["cameras"][1:])
            unit.until(lambda: unit.last("health")["crossing_faults"] == {"east": "kerb_unwatched"})
            assert not unit.alarms()
            states = unit.heard.payloads("crossing/main")
            assert unit.stop() < allowed_s(2)
    assert "fault" not in {state["reason"] for state in states[seeing:]}
    assert {(state["call"], state["waiting"]) for state in states[calling:]} == {(True, 1)}
    assert "camera near is not believed" in unit.log and "secret" not in unit.log
    assert {"health", "events/fault"} <= validated(unit.heard)
    unit.assert_replays()
