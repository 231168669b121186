"""`kerbwatch doctor` against a real broker, with one thing spoilt at a time."""

import multiprocessing
import os
import re
import shutil
import sys
import tempfile
import threading
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
import pytest
import yaml
from click.testing import CliRunner

from edge.commands import main
from edge.config import load_site
from edge.daemon import installed
from edge.demo import SITE_FILE
from edge.detectors import models
from edge.tools.doctor import broker as broker_check
from edge.tools.doctor import system, vision
from tests.mqtt import unit as fake_loop
from tests.support.broker import PATIENCE_S, free_port, running_broker
from tests.support.picamera import Board
from tests.trust.picture.scenery import demo_street

PASSWORD = "s3cr3t p@ss#w/rd"


@pytest.fixture
def broker(tmp_path):
    with running_broker(tmp_path) as broker:
        yield broker


@pytest.fixture
def site(broker, tmp_path, monkeypatch):
    """Writes a site file that is in order but for the sections given."""
    monkeypatch.setenv("CACHE_DIRECTORY", str(tmp_path / "cache"))
    monkeypatch.setattr(models, "PUBLISHERS", dict.fromkeys(models.PUBLISHERS, f"http://127.0.0.1:{free_port()}/"))
    monkeypatch.setattr(broker_check, "HEALTH_S", 0.0)

    def write(spoil=lambda image: image, **sections):
        (tmp_path / "frames").mkdir(exist_ok=True)
        for number, image in enumerate(demo_street().images[:9]):
            cv2.imwrite(str(tmp_path / f"frames/{number}.bmp"), spoil(image))
        settings = yaml.safe_load(SITE_FILE.read_text()) | {"camera": {"source": "frames", "fps": 2.5}} | sections
        settings["mqtt"] = {"host": "127.0.0.1", "port": broker.port} | sections.get("mqtt", {})
        (tmp_path / "site.yaml").write_text(yaml.safe_dump(settings))
        return tmp_path / "site.yaml"

    return write


def doctor(site_file):
    result = CliRunner().invoke(main, ["doctor", str(site_file)], catch_exceptions=False)
    assert "s3cr3t" not in result.output
    assert result.exit_code == ("FAIL" in result.output), result.output
    return result.output


def failures(output):
    return dict(re.findall(r"^FAIL  (\w+) +(.*)", output, re.MULTILINE))


def guard(broker, *settings):
    broker.stop()
    broker.start(guarded=[*broker.logins("unit", PASSWORD), *settings])
    return {"port": broker.guarded_port, "username": "unit"}


def test_a_sound_unit_passes_and_nothing_is_retained(site, broker):
    output = doctor(site(mqtt={**guard(broker), "password": PASSWORD}))
    assert "gives 640x360 at 2.5 frames a second" in output and "Nothing to mend" in output
    assert not broker.subscribe().messages


def test_a_stream_that_would_hide_a_freeze_is_pointed_out(site):
    assert "no key frame" not in doctor(site())
    assert "no sensor noise and no key frame" in doctor(site(lambda image: cv2.medianBlur(image, 3) // 32 * 32))


def test_every_part_is_tried_whatever_else_has_failed(site):
    camera = {"source": f"rtsp://127.0.0.1:{free_port()}/s3cr3t", "username": "viewer", "password": PASSWORD}
    found = failures(doctor(site(camera=camera, detector={"model": "yolox-nano"}, mqtt={"port": free_port()})))
    assert "cannot connect" in found.pop("camera")
    assert "cannot get the model" in found.pop("detector")
    assert "cannot be reached" in found["broker"] and "check mqtt.host" in found.pop("broker")
    assert not found


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"password": PASSWORD + "?"}, "check mqtt.username and the password"),
        ({"password_file": "s3cr3t"}, "mqtt.password_file cannot be read"),
        ({"password": PASSWORD, "tls": True}, "127.0.0.1"),
    ],
)
def test_a_refused_login_is_explained(site, broker, settings, cause):
    assert cause in failures(doctor(site(mqtt={**guard(broker), **settings})))["broker"]


def test_an_access_list_that_drops_messages_in_silence_is_noticed(site, broker, tmp_path, monkeypatch):
    monkeypatch.setattr(broker_check, "ECHO_S", 0.3)
    (tmp_path / "acl").write_text("user unit\ntopic readwrite kerbwatch/another/#\n")
    mqtt = {**guard(broker, f"acl_file {tmp_path / 'acl'}"), "password": PASSWORD}
    assert "read and write kerbwatch/demo-street/#" in failures(doctor(site(mqtt=mqtt)))["broker"]


@pytest.mark.parametrize(
    ("spoil", "cause"), [(np.zeros_like, "dark: uncover the lens"), (lambda image: image[:, :480], "is 480x360, but")]
)
def test_a_useless_picture_fails(site, spoil, cause):
    assert cause in failures(doctor(site(spoil)))["camera"]


@pytest.mark.parametrize("faults", [[], ["covered"]])
def test_a_running_daemon_is_asked_and_not_disturbed(site, broker, monkeypatch, faults):
    monkeypatch.setattr(fake_loop, "HEALTH", fake_loop.HEALTH | {"ok": not faults, "faults": sorted(faults)})
    site_file = site(camera={"source": "picamera2"}, detector={"model": "net.hef"})  # either would fail if opened
    heard, unit, outputs = broker.subscribe(), fake_loop.Unit(load_site(site_file)).online(), []
    unit.until(lambda: heard.on("status"))
    visit = threading.Thread(target=lambda: outputs.append(doctor(site_file)))
    visit.start()
    unit.until(lambda: not visit.is_alive())
    heard.catch_up()
    assert list(failures(outputs[0])) == ["daemon"] * len(faults) and all(fault in outputs[0] for fault in faults)
    assert [message.text for message in heard.on("status")] == ["online"]
    assert not any(state["call"] for state in heard.payloads("crossing/main"))
    unit.close()


def test_the_retained_health_of_a_dead_daemon_is_not_believed(site, broker, monkeypatch):
    monkeypatch.setattr(broker_check, "HEALTH_S", 0.2)
    broker.publish("kerbwatch/demo-street/health", '{"ok": true, "faults": []}', retain=True)
    assert list(failures(doctor(site(camera={"source": "absent.avi"})))) == ["camera"]


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_gpu_that_falls_back_to_the_cpu_fails(site, data, monkeypatch):
    providers = ["CUDAExecutionProvider", "CPUExecutionProvider"]
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: providers)
    output = doctor(site(detector={"model": str(data / "models/yolox_nano.onnx")}))
    assert "cuda" in failures(output)["detector"] and "runs on onnxruntime-cpu" in output


def test_a_numpy_clash_is_not_taken_for_a_missing_camera(site, tmp_path, monkeypatch):
    (tmp_path / "picamera2.py").write_text("raise ValueError('numpy.dtype size changed')")
    monkeypatch.syspath_prepend(tmp_path)
    assert "built for another numpy" in failures(doctor(site(camera={"source": "picamera2"})))["camera"]


def test_a_pi_camera_is_tried_and_released(site, monkeypatch):
    monkeypatch.setattr(vision, "WATCH_S", 0.3)
    board = Board()
    board.scene = demo_street().images[0]
    for name, module in board.modules().items():
        monkeypatch.setitem(sys.modules, name, module)
    assert "picamera2 gives 960x540" in doctor(site(camera={"source": "picamera2"}))
    board.held = True
    assert "another process holds it" in failures(doctor(site(camera={"source": "picamera2"})))["camera"]


def doctor_as_nobody(site_file, folder, overrides):
    """In a process of its own, since there is no way back."""
    system.DEVICES, broker_check.HEALTH_S = folder, 0.0
    doctor(site_file)  # loads every library, from folders that only root may read
    for codec in ("utf-8-sig", "idna"):
        "".encode(codec)
    installed.USER, installed.CACHE, installed.OVERRIDES = "nobody", folder / "cache", overrides
    installed.PREFIX = Path(sys.prefix)
    return doctor(site_file)


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to become another user")
def test_what_works_only_for_root_fails_under_sudo(site, broker, tmp_path, monkeypatch):
    login = {**guard(broker), "password_file": "$CREDENTIALS_DIRECTORY/mqtt"}
    (tmp_path / "mqtt").write_text(PASSWORD)
    (tmp_path / "mqtt").chmod(0o600)
    (tmp_path / "kerbwatch@.service.d").mkdir()
    (tmp_path / "kerbwatch@.service.d/override.conf").write_text(f"[Service]\nLoadCredential=mqtt:{tmp_path}/mqtt\n")
    with tempfile.TemporaryDirectory() as name:  # nobody may enter tmp_path
        (folder := Path(name)).chmod(0o755)
        for path, group, mode in [("nvmap", "video", 0o660), ("nvidiactl", "root", 0o600)]:
            (folder / path).touch()
            (folder / path).chmod(mode)
            shutil.chown(folder / path, group=group)
        (folder / "cache/models").mkdir(parents=True)
        shutil.chown(folder / "cache", "nobody")
        site_file = Path(shutil.copy(site(camera={"source": "jetson"}, mqtt=login), folder / "east.yaml"))
        monkeypatch.setattr(system, "DEVICES", folder)
        monkeypatch.setenv("PATH", "")  # no GStreamer, and so no wait for a camera
        assert list(failures(doctor(site_file))) == ["broker", "camera"]

        with multiprocessing.get_context("spawn").Pool(1) as pool:  # a fork would inherit other tests' held locks
            output = pool.apply_async(doctor_as_nobody, [site_file, folder, tmp_path]).get(3 * PATIENCE_S)
    assert f"nobody may not open {folder}/nvmap: run `sudo usermod -aG video nobody`" in output
    assert f"nobody may not open {folder}/nvidiactl: give it to the group video" in output
    assert f"chown -R nobody: {folder}/cache" in failures(output)["folders"]
    assert "broker" not in failures(output)
