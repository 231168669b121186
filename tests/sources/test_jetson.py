"""The real gst-launch-1.0, with stock elements in place of NVIDIA's two."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest

from edge import InputError
from edge.config.camera import CameraConfig
from edge.daemon.storage import state_folder
from edge.sources import jetson, live
from tests.support.broker import wait_until
from tests.support.hardware import PATIENCE_S, problem_of, watch

LAUNCHER = shutil.which("gst-launch-1.0")
JETSON = {"source": "jetson", "index": 1, "sensor_mode": [320, 240]}
STAND_IN = """#!/bin/sh
echo "$@" > {folder}/asked
[ -e {folder}/refusal ] && cat {folder}/refusal && exit 1
[ "$_STDBUF_O" = L ] && cat {folder}/report  # Argus uses printf, which holds its text back from a pipe
exec {launcher} $(echo "$@" | sed "s/nvarguscamerasrc sensor-id=1/videotestsrc is-live=true pattern=${{PATTERN:-blue}}/
    s/(memory:NVMM)/,format=NV12/; s/nvvidconv/videoconvert ! videoscale method=nearest-neighbour/
    s/nearest-neighbour interpolation-method=Smart/lanczos/")
"""
REPORT = """GST_ARGUS: Available Sensor modes :
GST_ARGUS: 3280 x 2464 FR = 21.000000 fps Duration = 47619048 ; Analog Gain range min 1.000000, max 10.625000;

GST_ARGUS: 320 x 240 FR = 59.999999 fps Duration = 16666667 ; Analog Gain range min 1.000000, max 10.625000;

GST_ARGUS: Running with following settings:
   Camera index = 1
   Camera mode  = 1
   Output Stream W = {} H = {}
"""

pytestmark = pytest.mark.skipif(not LAUNCHER, reason="needs: apt install gstreamer1.0-tools gstreamer1.0-plugins-base")


@pytest.fixture
def children(tmp_path, monkeypatch):
    (tmp_path / "gst-launch-1.0").write_text(STAND_IN.format(folder=tmp_path, launcher=LAUNCHER))
    (tmp_path / "gst-launch-1.0").chmod(0o755)
    (tmp_path / "report").write_text(REPORT.format(320, 240))
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setattr(live, "CLOSE_WAIT_S", PATIENCE_S)
    started, start = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: started.append(start(*a, **k)) or started[-1])
    yield started
    assert all(child.returncode is not None for child in started)


def test_pictures_arrive_in_bgr_and_the_pipeline_is_taken_down_in_order(children, tmp_path):
    with watch((162, 120), camera=JETSON) as source:
        found = [source.read(PATIENCE_S) for _ in range(3)]
    for frame in found:
        assert frame.image.shape == (120, 162, 3)
        assert frame.image[..., 0].min() > 230 and frame.image[..., 1:].max() < 30
    assert "(memory:NVMM),width=320,height=240,framerate=10/1" in (tmp_path / "asked").read_text()
    assert [child.returncode >= 0 for child in children] == [True]  # not ended by a signal


def test_fine_detail_is_averaged_and_not_picked_from(children, monkeypatch):
    monkeypatch.setenv("PATTERN", "checkers-1")
    with watch((96, 72), camera=JETSON) as source:
        assert source.read(PATIENCE_S).image.std((0, 1)).max() < 5


def test_a_mode_that_argus_takes_in_place_of_the_one_asked_for_gives_no_frame(children):
    with watch((64, 48), camera=JETSON | {"sensor_mode": [300, 200]}) as source:
        assert "took the mode [320, 240] in place of [300, 200]" in (problem := problem_of(source))
        assert "[3280, 2464] to 21 fps, [320, 240] to 60 fps" in problem and source.read(0.1) is None


def test_a_changed_mode_is_noticed_with_nothing_typed(children, tmp_path):
    camera = {"source": "jetson", "index": 1}
    with watch((64, 48), camera=camera) as source:
        assert source.read(PATIENCE_S)
    wait_until(lambda: list(state_folder().glob("*.view.json")))
    (tmp_path / "report").write_text(REPORT.format(3280, 2464))
    with watch((64, 48), camera=camera) as source:
        assert "first showed [0, 0, 320, 240]" in problem_of(source)
        assert source.read(0.1) is None


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
def test_a_dead_or_hung_pipeline_is_replaced(children, monkeypatch, blow):
    monkeypatch.setattr(jetson, "DEADLINE_S", 0.5)
    monkeypatch.setattr(jetson, "STOP_WAIT_S", 0.2)
    with watch((64, 48), camera=JETSON) as source:
        before = source.read(PATIENCE_S)
        children[-1].send_signal(blow)
        assert "nvargus-daemon" in problem_of(source)
        source.read(0)
        assert source.read(PATIENCE_S).t_s > before.t_s


def test_pictures_that_waited_in_the_pipe_do_not_pass_as_fresh(children):
    def age_s():
        while True:
            with contextlib.suppress(live.NotYet):
                taken_s = capture.grab()
                return time.monotonic() - taken_s

    with contextlib.closing(jetson.JetsonCapture(CameraConfig(**JETSON), 10, (640, 480))) as capture:
        assert min(age_s() for _ in range(4)) < 0.3
        time.sleep(1.5)
        assert age_s() > 1.4
        assert min(age_s() for _ in range(4)) < 0.3


def test_the_pipeline_ends_when_its_parent_is_killed(children):
    script = (
        "import time; from tests.support.hardware import watch\n"
        f"source = watch((64, 48), camera={JETSON}); source.read(60); print(flush=True); time.sleep(60)"
    )
    root = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, cwd=root) as parent:
        parent.stdout.readline()
        (pipeline,) = psutil.Process(parent.pid).children()
        parent.kill()
    deadline_s = time.monotonic() + PATIENCE_S
    try:
        while pipeline.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline_s
            time.sleep(0.02)
    except psutil.NoSuchProcess:
        pass


def test_a_camera_that_argus_still_holds_names_the_remedy(children, tmp_path):
    (tmp_path / "refusal").write_text(
        "Error generated. gstnvarguscamerasrc.cpp, execute:751 Failed to create CaptureSession"
    )
    with watch((64, 48), camera=JETSON) as source:
        assert "another process holds it" in (problem := problem_of(source))
        assert "systemctl restart nvargus-daemon" in problem


def test_missing_parts_are_named(children, tmp_path, monkeypatch):
    (tmp_path / "gst-launch-1.0").write_text(f"#!/bin/sh\nexec {LAUNCHER} nvmissing ! fakesink\n")
    with watch((64, 48), camera=JETSON) as source:
        assert "nvidia-l4t-gstreamer" in problem_of(source)
    monkeypatch.setenv("PATH", str(tmp_path / "nowhere"))
    with pytest.raises(InputError, match=r"apt install gstreamer1\.0-tools"):
        watch(camera=JETSON)
