import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from edge import InputError
from edge.daemon.reload import Basis
from edge.daemon.storage import state_folder
from edge.detectors import create_detector
from edge.sources import imx500, live, picamera
from tests.support import picamera as fake
from tests.support.broker import wait_until
from tests.support.hardware import PATIENCE_S, frame_where, problem_of, settings, site_with, watch

PI = {"source": "picamera2", "fps": 30}
BLUE = [255, 0, 0]


@pytest.fixture
def board(monkeypatch):
    board = fake.Board()
    for name, module in board.modules().items():
        monkeypatch.setitem(sys.modules, name, module)
    monkeypatch.setattr(live, "FIRST_RETRY_S", 0.01)
    monkeypatch.setattr(live, "CLOSE_WAIT_S", PATIENCE_S)
    yield board
    assert not any(camera.is_open for camera in board.opened)


def test_a_small_picture_still_shows_the_whole_view_in_bgr(board):
    with watch((640, 480), camera=PI) as source:
        image = source.read(PATIENCE_S).image
    assert image.shape == (480, 640, 3) and image[0, 0].tolist() == BLUE
    assert (board.opened[0].mode["size"], board.opened[0].mode["bit_depth"]) == ((1640, 1232), 10)


def test_a_view_other_than_the_calibrated_one_gives_no_frame(board):
    stored = {"sensor_crop": [0, 2, 3280, 2460]}
    with watch((640, 480), stored, camera=PI) as source:
        assert source.read(PATIENCE_S)
    with watch((640, 480), stored, camera=PI | {"sensor_mode": [640, 480]}) as source:
        assert "it shows [1000, 752, 1280, 960] of its sensor" in problem_of(source)
        assert source.read(0.1) is None


def first_seen():
    with watch((640, 480), camera=PI) as source:
        assert source.read(PATIENCE_S)
    return wait_until(lambda: list(state_folder().glob("*.view.json")))[0]


@pytest.mark.parametrize(("model", "camera"), [("imx219", {"sensor_mode": [640, 480]}), ("imx477", {})])
def test_a_changed_view_is_noticed_with_nothing_typed(board, model, camera):
    first_seen()
    board.model = model
    with watch((640, 480), camera=PI | camera) as source:
        assert "first showed [0, 2, 3280, 2460] of imx219" in problem_of(source)
        assert source.read(0.1) is None


@pytest.mark.parametrize("calibration", [{"sensor_crop": [1000, 752, 1280, 960]}, {"pixel_aspect": 1}])
def test_a_new_view_is_accepted_by_naming_it_or_by_a_new_calibration(board, calibration):
    kept, camera = first_seen(), PI | {"sensor_mode": [640, 480]}
    before, after = (Basis.of(site_with((640, 480), each, camera=camera)) for each in ({}, calibration))
    assert before.source != after.source  # so a reload does it
    with watch((640, 480), calibration, camera=camera) as source:
        assert source.read(PATIENCE_S)
    wait_until(lambda: "1000" in kept.read_text())


def test_a_damaged_record_of_the_view_is_replaced(board, caplog):
    (kept := first_seen()).write_text('{"crop": [1]}')
    first_seen()
    wait_until(lambda: "3280" in kept.read_text())
    assert "damaged" in caplog.text


def test_frames_carry_the_sensors_time(board):
    with watch((64, 48), camera=PI) as source:
        found = [source.read(PATIENCE_S) for _ in range(9)]
    gaps_s = np.subtract.outer(board.timestamps_ns, board.timestamps_ns) / 1e9
    assert all(np.abs(gaps_s - frame.t_s).min() < 1e-6 for frame in found)


@pytest.mark.parametrize(("degrees", "corner"), [(90, (0, -1)), (180, (-1, -1)), (270, (-1, 0))])
def test_a_turned_camera_gives_the_calibrated_picture(board, degrees, corner):
    with watch((480, 640), camera=PI | {"rotation": degrees}) as source:
        image = source.read(PATIENCE_S).image
    assert image.shape == (640, 480, 3) and image[corner].tolist() == BLUE


def test_a_stalled_capture_is_cancelled_and_the_camera_reopened(board, monkeypatch):
    monkeypatch.setattr(picamera, "DEADLINE_S", 0.3)
    monkeypatch.setattr(picamera.PiCapture, "first_frame_s", 0.3)
    with watch((64, 48), camera=PI) as source:
        before = source.read(PATIENCE_S)
        board.stalled = True
        assert "ribbon cable" in problem_of(source)
        source.read(0)
        board.stalled = False
        assert source.read(PATIENCE_S).t_s > before.t_s
    assert len(board.opened) > 1


STICKS = """
import sys
from edge.commands import main
from edge.sources import live, picamera
from tests.support.picamera import Board
board = Board()
board.stalled = True
board.driver.clear()
sys.modules.update(board.modules())
live.STUCK_S, picamera.PiCapture.first_frame_s = 0.5, 0.1
import atexit
atexit.register(board.driver.wait)
main()
"""


def test_a_camera_that_will_not_close_ends_the_process(tmp_path, broker):
    site = settings(camera=PI, detector={"model": "foreground"}, mqtt={"host": "127.0.0.1", "port": broker.port})
    (tmp_path / "site.yaml").write_text(json.dumps(site))
    command = [sys.executable, "-c", STICKS, "run", tmp_path / "site.yaml"]
    result = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, timeout=300)
    assert result.returncode == 1 and "driver is stuck" in result.stderr and "Traceback" not in result.stderr


@pytest.mark.parametrize(
    ("state", "camera", "remedy"),
    [
        ({"present": False}, {}, "rpicam-hello"),
        ({"held": True}, {}, "another process holds it"),
        ({}, {"index": 1}, "no camera number 1 (1 found)"),
        ({}, {"sensor_mode": [800, 600]}, "one of [640, 480], [1640, 1232], [1920"),
        ({"modes": [{"format": "MJPEG"}]}, {}, "/dev/video0"),
    ],
)
def test_a_camera_that_does_not_open_names_the_remedy(board, state, camera, remedy):
    vars(board).update(state)
    with watch(camera=PI | camera) as source:
        assert remedy in problem_of(source)


@pytest.mark.parametrize(
    ("failure", "remedy"),
    [
        ("ValueError('numpy.dtype size changed, may indicate binary incompatibility')", "'numpy<2'"),
        ("ModuleNotFoundError(\"No module named 'libcamera'\")", "--system-site-packages"),
    ],
)
def test_a_broken_import_is_not_taken_for_a_missing_camera(tmp_path, monkeypatch, failure, remedy):
    (tmp_path / "picamera2.py").write_text(f"raise {failure}")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "picamera2", raising=False)
    with pytest.raises(InputError, match=remedy):
        watch(camera=PI)


@pytest.fixture
def ai(board, tmp_path):
    board.modes = fake.IMX500
    (tmp_path / "ssd_pp.rpk").touch()
    return {"camera": PI, "detector": {"model": str(tmp_path / "ssd_pp.rpk")}}


@pytest.mark.parametrize("in_pixels", [False, True])
def test_the_ai_camera_brings_its_own_boxes(board, ai, in_pixels):
    boxes = np.array([[0.25, 0.5, 0.75, 0.6], [0.1, 0.1, 0.2, 0.3], [0, 0, 1, 1], [0.5, 0.8, 0.9, 0.9]])
    if in_pixels:
        board.intrinsics.bbox_order, board.intrinsics.bbox_normalization = "xy", True
        boxes = 320 * boxes[:, [1, 0, 3, 2]]
    board.tensors = [boxes, [0.8, 0.7, 0.9, 0.9], [0, 2, 1, 0], [3]]  # a person, a car, a bicycle and a leftover
    with watch((640, 480), **ai) as source:
        found = source.read(5 * PATIENCE_S).detections
    assert found.boxes_ltrb == pytest.approx(np.array([[320, 120, 384, 360]]), abs=1.5)
    assert found.vehicles_ltrb == pytest.approx(np.array([[64, 48, 192, 96]]), abs=1.5)
    assert found.scores == pytest.approx([0.8]) and len(found.looked_ltrb) and not found.blind
    assert board.opened[0].config["controls"]["FrameDurationLimits"][0] == round(1e6 / 26)
    assert create_detector(site_with(**ai)).backend == "imx500"


@pytest.mark.parametrize("name", ["imx500_network_yolo11n_pp.rpk", "imx500_network_yolov8n_pp.rpk", "own.rpk"])
def test_a_network_that_declares_nothing_is_read_as_ultralytics_exports_it(board, ai, tmp_path, name):
    (tmp_path / name).touch()
    board.intrinsics, board.input_size = None, (640, 640)
    board.tensors = [[[320, 160, 384, 480], [64, 64, 192, 128], [0, 0, 0, 0]], [0.8, 0.7, 0], [0, 2, 0], [2]]
    detector = {"model": str(tmp_path / name)}
    if name == "own.rpk":
        with watch(camera=PI, detector=detector) as source:
            assert "set detector.person_class" in problem_of(source)
        detector |= {"person_class": 0, "vehicle_classes": [2]}
    with watch((640, 480), camera=PI, detector=detector) as source:
        found = source.read(PATIENCE_S).detections
    assert found.boxes_ltrb == pytest.approx(np.array([[320, 120, 384, 360]]), abs=1.5)
    assert found.vehicles_ltrb == pytest.approx(np.array([[64, 48, 192, 96]]), abs=1.5)
    assert found.smallest_px == pytest.approx(24 * 480 / 640)


@pytest.mark.parametrize(
    ("tensors", "cause"),
    [([[[0.2, 0.5, 0.7, 0.6]], [0.9], [0]], "boxes are from 0 to 1"), ([np.zeros(1000)], "finished boxes")],
)
def test_an_undeclared_network_of_another_kind_does_not_read_as_nobody(board, ai, tensors, cause):
    board.intrinsics, board.tensors = None, tensors
    with watch(camera=PI, detector=ai["detector"] | {"person_class": 0}) as source:
        assert cause in problem_of(source)
        assert source.read(0.1) is None


def test_the_cable_is_blamed_only_when_the_ai_camera_is_missing(board, ai):
    Path(ai["detector"]["model"]).write_text("cut short")
    for board.present in (True, False):
        with watch(**ai) as source:
            assert ("ribbon cable" in problem_of(source)) != board.present


def test_no_tensor_is_not_nobody(board, ai, monkeypatch):
    monkeypatch.setattr(imx500, "BLIND_AFTER_S", 1000)
    with watch((64, 48), **ai) as source:
        assert source.read(PATIENCE_S).detections.blind
        board.tensors = [np.zeros((5, 4)), np.zeros(5), np.zeros(5)]
        assert not frame_where(source, lambda frame: len(frame.detections.looked_ltrb)).detections.blind
        monkeypatch.setattr(imx500, "REOPEN_AFTER_S", 1000)
        board.tensors = None
        assert not frame_where(source, lambda frame: not len(frame.detections.looked_ltrb)).detections.blind
        monkeypatch.setattr(imx500, "BLIND_AFTER_S", 0.1)
        frame_where(source, lambda frame: frame.detections.blind)


def test_networks_and_mountings_that_the_ai_camera_cannot_use(board, ai):
    for camera, calibration, need in [
        (PI | {"rotation": 90}, {}, "camera.rotation 0 or 180"),
        ({"source": "/dev/video0"}, {}, "camera.source: picamera2"),
        (PI | {"thermal": True}, {}, "camera.thermal: false"),
        (PI, {"pixel_aspect": 1.1}, "square pixels"),
    ]:
        with pytest.raises(InputError, match=f"it needs {need}"):
            watch(calibration=calibration, **ai | {"camera": camera})
    board.tensors = [[[10, 10, 200, 90]], [0.9], [0]]
    with watch(**ai) as source:
        assert "boxes are in pixels" in problem_of(source)
    board.intrinsics.postprocess = "nanodet"
    with watch(**ai) as source:
        assert "finished boxes" in problem_of(source)
