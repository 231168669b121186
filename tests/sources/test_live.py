import logging
import queue
import signal
import threading
import time
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from edge import InputError
from edge.sources import ffmpeg, frames, live, open_source, usb
from edge.sources.live import LiveSource
from tests.support import rtsp
from tests.support.web import web_server

PATIENCE_S = 30


def wait_until(condition):
    deadline_s = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline_s
        time.sleep(0.01)


class Camera:
    """Delivers pictures at the times that the test names, and is the source's clock."""

    def __init__(self):
        self.script, self.now_s, self.converted, self.closed = queue.Queue(), 0.0, 0, 0
        self.waiting = threading.Semaphore(0)

    def grab(self):
        self.waiting.release()
        step = self.script.get()
        if isinstance(step, Exception):
            raise step
        self.now_s = step

    def retrieve(self):
        self.converted += 1
        return np.full(1, self.now_s)

    def close(self):
        self.closed += 1

    def play(self, *steps):
        for step in steps:
            self.script.put(step)
            assert self.waiting.acquire(timeout=PATIENCE_S)


@pytest.fixture
def scripted(monkeypatch):
    camera = Camera()
    monkeypatch.setattr(live, "time", SimpleNamespace(monotonic=lambda: camera.now_s))
    monkeypatch.setattr(live, "FIRST_RETRY_S", 0.001)
    monkeypatch.setattr(live, "CLOSE_WAIT_S", 0)
    with LiveSource(lambda: camera, 10, "camera") as source:
        assert source.read(0.01) is None
        assert camera.waiting.acquire(timeout=PATIENCE_S)
        yield camera, source
    camera.script.put(OSError("unplugged"))


def test_a_slow_reader_gets_only_the_newest_frame(scripted):
    camera, source = scripted
    camera.play(500.0, 500.25, 500.5)
    frame = source.read(0)
    assert (frame.number, frame.t_s, frame.image[0], source.dropped) == (3, 0.5, 500.5, 2)
    assert source.read(0) is None


@pytest.mark.parametrize("camera_fps", [5, 10, 12, 25, 30])
def test_the_rate_is_capped_without_converting_what_is_skipped(scripted, camera_fps):
    camera, _ = scripted
    count = 10 * camera_fps
    camera.play(*np.arange(count) / camera_fps + np.random.default_rng(0).uniform(0, 0.02, count))
    assert (count if count <= 100 else 90) <= camera.converted <= 101


def test_any_failure_reconnects_and_time_runs_on(scripted, caplog):
    camera, source = scripted
    caplog.set_level(logging.INFO)
    camera.play(1.0, OSError("lost"), 2.0, OSError("lost"), 3.0, OSError("lost"))
    assert source.problem == "camera: lost"
    camera.play(RuntimeError("cannot open rtsp://admin:hunter2@camera"), 8.0)
    frame = source.read(0)
    assert (frame.number, frame.t_s, camera.closed, source.problem) == (4, 7.0, 4, None)
    assert caplog.text.count("lost") == caplog.text.count("arriving") == 1
    assert "hunter2" not in caplog.text
    camera.play(100.0, OSError("lost"))
    assert caplog.text.count("lost") == 2


def test_an_absent_usb_camera_is_waited_for():
    with open_source("/dev/v4l/by-id/usb-no-such-camera", None) as source:
        assert source.read(0) is None
        wait_until(lambda: source.problem)
        assert "plugged in" in source.problem
        with pytest.raises(InputError, match="needs a recording"):
            next(frames(source))


@pytest.mark.parametrize("name", ["by-id/usb-camera", "video3"])
def test_a_usb_camera_is_followed_to_its_new_number(tmp_path, monkeypatch, name):
    opened, settings, link = [], {}, tmp_path / "by-id/usb-camera"
    device = SimpleNamespace(isOpened=lambda: True, set=settings.__setitem__, grab=lambda: True, release=lambda: None)
    monkeypatch.setattr(cv2, "VideoCapture", lambda path, backend: opened.append(path) or device)
    monkeypatch.setattr(usb, "STABLE_NAMES", link.parent)
    link.parent.mkdir()
    camera = usb.UsbCamera(str(tmp_path / name), 10, (1280, 720))
    for number in (3, 5):
        (tmp_path / f"video{number}").touch()
        link.unlink(missing_ok=True)
        link.symlink_to(f"../video{number}")
        camera.connect()
    assert opened == [str(tmp_path / "video3"), str(tmp_path / "video5")]
    asked = [settings[key] for key in (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FPS)]
    assert asked == [1280, 720, 10]
    device.grab = lambda: False
    with pytest.raises(OSError, match="another program"):
        camera.connect()


@pytest.mark.parametrize(("stamp_s", "taken_s"), [(497.0, 497.0), (0.0, None), (1.8e9, None)])
def test_a_usb_picture_that_waited_in_a_buffer_has_its_drivers_time(monkeypatch, stamp_s, taken_s):
    monkeypatch.setattr(live, "time", SimpleNamespace(monotonic=lambda: 500.0))
    device = SimpleNamespace(grab=lambda: True, get={cv2.CAP_PROP_POS_MSEC: 1000 * stamp_s}.get)
    assert usb.UsbCapture(device).grab() == taken_s


def test_a_frames_delay_runs_until_it_is_read(scripted):
    camera, source = scripted
    camera.play(500.0)
    camera.now_s += 3
    assert source.read(0).delay_s == 3


def test_a_call_that_never_returns_is_given_up_on(scripted):
    camera, source = scripted
    camera.play(1.0)
    source.read(0)
    camera.now_s += live.STUCK_S - 1
    assert source.read(0) is None
    camera.now_s += 2
    with pytest.raises(live.CameraStuck):
        source.read(0)


def test_an_mjpeg_camera_over_http_is_live(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    jpeg = cv2.imencode(".jpg", np.zeros((48, 64, 3), np.uint8))[1].tobytes()

    def answer(request):
        request.begin(Content_Type="multipart/x-mixed-replace; boundary=next")
        while True:
            request.wfile.write(b"--next\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg))
            request.wfile.write(jpeg + b"\r\n")
            time.sleep(0.005)

    with web_server(answer) as url, open_source(f"{url}/stream", 10) as source:
        assert source.live
        assert source.read(PATIENCE_S).image.shape == (48, 64, 3)


@pytest.fixture
def server():
    if not rtsp.installed():
        pytest.skip(f"needs: apt install {rtsp.PACKAGES}")
    with rtsp.RtspServer() as server:
        yield server


def test_rtsp_outlasts_a_reboot_and_a_hang(server, monkeypatch, capfd, caplog):
    monkeypatch.setattr(ffmpeg, "READ_TIMEOUT_S", 1.0)
    with open_source(server.url, 10) as source:
        found = [source.read(PATIENCE_S) for _ in range(6)]
        assert found[0].image.shape == (240, 320, 3)
        assert found[-1].t_s - found[0].t_s >= 0.44
        assert not np.array_equal(found[0].image, found[-1].image)
        hang, resume = (lambda sign=sign: server.process.send_signal(sign) for sign in (signal.SIGSTOP, signal.SIGCONT))
        for fail, recover in ((server.stop, server.start), (hang, resume)):
            fail()
            wait_until(lambda: source.problem)
            source.read(0)
            assert source.read(0.1) is None
            recover()
            found.append(source.read(PATIENCE_S))
            assert found[-1].t_s > found[-2].t_s and found[-1].number > found[-2].number
    assert server.password not in caplog.text + "".join(capfd.readouterr())


def test_a_wrong_rtsp_password_is_reported_but_not_shown(server, capfd, caplog):
    with open_source(server.url.replace(server.password, "hunter3"), 10) as source:
        assert source.read(0) is None
        wait_until(lambda: caplog.text)
        assert source.problem.startswith(f"rtsp://127.0.0.1:{server.port}/...: cannot connect")
    assert "hunter3" not in caplog.text + "".join(capfd.readouterr())
