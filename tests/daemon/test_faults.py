"""Faults and failures, on the real daemon and Mosquitto. Faults are chained, to save on starts."""

import json
import os
import signal
import subprocess
import time
import urllib.request
from datetime import datetime
from urllib.parse import quote

import cv2
import pytest
from click.testing import CliRunner

from edge.commands import main
from tests.daemon import rig
from tests.mqtt.validation import validated
from tests.support import rtsp
from tests.support.broker import free_port

PICTURE_FAULTS = ("low_frame_rate", "covered", "dark", "dazzled", "blurred", "smeared", "wrong_aspect", "frozen")
PRIVATE_MOUNTS = ("unshare", "--map-root-user", "--mount")
QUICK_RECOVERY = "constant edge.trust.latch.SETTLE_S 0.5"
RECORDED = {"recording": {"max_mb": 20}}


def allowed_s(limit_s):
    """The limits are for a unit that has its processor."""
    return limit_s * (1 if os.getloadavg()[0] < 0.75 * os.cpu_count() else 3)


class Watched(rig.Unit):
    def __init__(self, broker, folder, settings, video="", **options):
        super().__init__(folder, settings, broker.port, video, **options)
        self.heard = broker.subscribe()

    def last(self, topic):
        return next((message.json for message in self.heard.on(topic)[-1:]), {})

    def kinds(self):
        return [
            event["type"] for event in self.heard.payloads("events/") if event.keys().isdisjoint({"crossing", "track"})
        ]

    def alarms(self):
        return {alarm["alarm"]: alarm.get("detail") for alarm in self.last("health").get("alarms", ())}

    def sees(self):
        self.until(lambda: self.last("health").get("ok") and self.last("crossing/")["reason"] != "fault")

    def goes_blind(self, name, limit_s=3.0):
        began_s = time.monotonic()
        self.until(lambda: self.kinds()[-1:] == ["fault"] and self.last("crossing/")["reason"] == "fault", 60)
        assert time.monotonic() - began_s < allowed_s(limit_s), name
        state = self.last("crossing/")
        assert (state["call"], state["waiting"], state["on_crossing"]) == (True, None, None)
        self.until(lambda: name in self.last("health")["faults"], 10)

    def recovers(self):
        self.until(lambda: self.kinds()[-1] == "recovered", 60)
        self.sees()

    def assert_replays(self):
        """The recording gives the very events that the broker got."""
        self.heard.catch_up()
        path = self.site_file.with_name("events.jsonl")
        arguments = [self.site_file, "--recording", self.state / "recordings", "--events", path]
        result = CliRunner().invoke(main, ["replay", *map(str, arguments)])
        assert result.exit_code == 0, result.output
        live = {event["id"]: event for event in self.heard.payloads("events/")}.values()
        replayed = map(json.loads, path.read_text().splitlines())
        unstamped = [[{**event, "id": 0, "time": 0} for event in events] for events in (live, replayed)]
        assert unstamped[0] == unstamped[1]
        assert any("track" in event for event in live)


@pytest.fixture
def footage():
    return rig.footage(rig.ROOT.parent / "shared" / "data")


def test_each_fault_of_the_picture_is_a_call_within_3_s_and_ends_by_itself(broker, tmp_path, footage, monkeypatch):
    monkeypatch.setattr("edge.trust.latch.SETTLE_S", 0.5)  # for the replay, as in the daemon
    settings, video = footage
    metrics = {"metrics": {"port": free_port()}}

    def scraped():
        with urllib.request.urlopen(f"http://127.0.0.1:{metrics['metrics']['port']}/metrics") as reply:
            return reply.read().decode()

    with Watched(broker, tmp_path, settings | RECORDED | metrics, video).start(QUICK_RECOVERY) as unit:
        unit.sees()
        assert unit.heard.payloads("health")[0]["faults"] == ["starting"]
        for name in PICTURE_FAULTS:
            unit.order(f"picture {name}")
            unit.goes_blind(name)
            unit.until(lambda name=name: f'fault="{name}"' in scraped(), 10)
            assert "kerbwatch_crossing_waiting" not in scraped()
            unit.order("picture well")
            unit.recovers()
        assert unit.last("health")["backend"] in ("foreground", "onnxruntime-cpu")
        assert unit.last("health")["latency_ms"] > 0
        assert unit.stop() < allowed_s(2)
        unit.assert_replays()
        assert {"health", "events/fault"} < validated(unit.heard)


def test_a_failing_detector_a_jumping_clock_and_reloads(broker, tmp_path, footage):
    settings, video = footage
    settings |= RECORDED | {"mqtt": {"tracks": True}}
    with Watched(broker, tmp_path, settings, video).start("constant edge.daemon.supervisor.ABANDON_S 2") as unit:
        unit.sees()
        unit.order("constant edge.daemon.supervisor.REMAKE_EVERY_S 0")
        for turn, state in enumerate(("hangs", "raises"), 1):
            unit.order(f"detector {state}")
            unit.goes_blind("detector_failed")
            unit.recovers()
            assert unit.log.count("made the detector again") >= turn

        # Everyone keeps their id through a year's jump of the clock, a changed file and a bad one.
        def people():
            return {person["track"] for person in unit.last("tracks").get("tracks") or () if not person["hidden"]}

        before, faults = unit.until(lambda: len(people()) >= 2 and people()), len(unit.kinds())
        unit.order("clock 3.2e7")
        crossing = settings["crossings"][0]["name"]
        broker.publish(f"kerbwatch/{settings['site']}/phase/{crossing}", "walk")
        unit.reload(
            zones=[*settings.get("zones", ()), {"name": "new", "polygon": [[-9, -9], [9, -9], [9, 9], [-9, 9]]}]
        )
        assert "reloaded the site file\n" in unit.log
        unit.until(lambda: unit.last("zone/new").get("count"))
        assert before & {event["track"] for event in unit.heard.payloads("events/zone_entered")}
        assert datetime.fromisoformat(unit.last("crossing/")["time"][:-1]).timestamp() > time.time() + 3e7
        unit.order("clock -6.4e7")

        unit.reload(zonez=[{"name": "typo"}])
        assert "did you mean 'zones'" in unit.until(lambda: unit.alarms().get("bad_site_file"))
        del unit.settings["zonez"]
        unit.reload(detector={"model": "gone.onnx"})
        unit.until(lambda: "gone.onnx" in unit.alarms()["bad_site_file"])
        assert unit.last("health")["ok"] and len(unit.kinds()) == faults

        camera = {**unit.settings["camera"], "fps": 8}
        unit.reload(detector=settings["detector"], camera=camera, ignore=[{"outline": [[0, 0], [9, 0], [9, 9]]}])
        assert "with a new source and detector" in unit.log
        frames = len(unit.heard.on("tracks"))
        unit.until(lambda: len(unit.heard.on("tracks")) > frames + 4 and not unit.alarms())
        times_s = [frame["t"] for frame in unit.heard.payloads("tracks")]
        assert times_s == sorted(times_s) and times_s[-1] < 1000

        unit.order("detector hangs")
        time.sleep(0.3)
        assert unit.stop() < allowed_s(2)
        unit.assert_replays()
        assert unit.last("health")["faults"] == ["stopped"] and unit.last("health")["events_expired"] == 0
        assert "health" in validated(unit.heard)


def test_a_knock_is_remembered_through_a_kill_in_the_middle_of_saving(broker, tmp_path, footage):
    settings, video = footage
    hurry = (
        QUICK_RECOVERY,
        "constant edge.trust.picture.knock.CHECK_S 0.4",
        "constant edge.daemon.memory.FIRST_SAVE_S 3",
    )
    with Watched(broker, tmp_path, settings, video).start(*hurry) as unit:
        saved = unit.until(lambda: next(unit.state.glob("*.json"), None))
        older = saved.read_bytes()
        unit.order("hang_in_saving")
        unit.order("picture camera_moved")
        unit.goes_blind("camera_moved", 30)
        unit.until(lambda: len(os.listdir(unit.state)) == 2)
        unit.kill()
        assert saved.read_bytes() == older

        # Only the older file says what the view should be.
        unit.heard.catch_up()
        unit.heard = broker.subscribe()
        unit.start(*hurry, "picture camera_moved")
        unit.until(lambda: "fault" in unit.kinds() and "camera_moved" in unit.last("health")["faults"])
        unit.order("picture well")
        unit.recovers()
        unit.stop()
        assert os.listdir(unit.state) == [saved.name]


def test_a_full_or_read_only_disk_is_an_alarm_and_a_dead_detector_a_restart(broker, tmp_path, footage):
    if subprocess.run([*PRIVATE_MOUNTS, "mount", "-t", "tmpfs", "tmpfs", tmp_path], capture_output=True).returncode:
        pytest.skip("needs a mount namespace, for a small disk")
    settings, video = footage
    often = ("daemon.memory.SAVE_EVERY_S", "sinks.recording.recorder.WRITE_EVERY_S", "sinks.recording.recorder.RETRY_S")
    orders = ["mount size=2m", "fill yes", *(f"constant edge.{name} 0.2" for name in often)]
    with Watched(broker, tmp_path, settings | RECORDED, video, wrapper=PRIVATE_MOUNTS).start(*orders) as unit:
        unit.until(lambda: unit.alarms() == dict.fromkeys(("cannot_save", "cannot_record"), "No space left on device"))
        unit.sees()
        unit.order("fill no")
        unit.until(lambda: not unit.alarms())
        unit.until(lambda: unit.order("mount remount,ro") == 0)
        unit.until(lambda: unit.alarms() == dict.fromkeys(("cannot_save", "cannot_record"), "Read-only file system"))
        unit.sees()
        assert unit.log.count("No space left") == 2

        unit.order("constant edge.daemon.supervisor.GIVE_UP_S 0.5")
        unit.order("detector dead")
        assert unit.process.wait(60) == 1
        assert "only a restart" in unit.log
    assert broker.subscribe().payloads("crossing/")[0]["reason"] == "fault"


@pytest.mark.skipif(not rtsp.installed(), reason=f"needs: apt install {rtsp.PACKAGES}")
def test_an_rtsp_server_killed_and_frozen_and_its_password_never_shown(broker, tmp_path, footage):
    password = "hunter2 #:@/%'\"\\é"
    settings, camera = footage[0], rig.Hardware(footage[1])
    images = [cv2.resize(camera._next_picture(), None, fx=2 / 3, fy=2 / 3) for _ in range(12)]
    for number, image in enumerate(images + images[-2:0:-1]):
        cv2.imwrite(str(tmp_path / f"{number}.jpg"), image)
    pictures = f"multifilesrc location={tmp_path}/%d.jpg loop=true caps=image/jpeg,framerate=7/1 ! jpegdec"
    with rtsp.RtspServer(pictures, password=password) as server:
        source = f"rtsp://127.0.0.1:{server.port}/stream"
        settings["camera"] = {"source": source, "username": server.user, "password": password}
        with Watched(broker, tmp_path, settings).start(QUICK_RECOVERY) as unit:
            unit.sees()
            server.stop()
            unit.goes_blind("no_frames")
            server.start()
            unit.recovers()
            server.process.send_signal(signal.SIGSTOP)
            unit.goes_blind("no_frames")
            server.process.send_signal(signal.SIGCONT)
            unit.recovers()
            unit.reload(calibration={**settings["calibration"], "image_size": [1000, 1000]})
            assert "another aspect" in unit.until(lambda: unit.alarms().get("bad_site_file"))
            unit.order(f"stray_error {unit.site_file}")
            server.process.send_signal(signal.SIGSTOP)
            assert unit.stop() < allowed_s(2)
    assert "Traceback" in unit.log and "cannot open rtsp://" in unit.log
    said = unit.log + "".join(message.text for message in unit.heard.messages)
    assert "hunter2" not in said and quote(password[7:], "") not in said
