import contextlib
import os
import signal
import sys
import time
from pathlib import Path

import cv2
import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper

from edge import InputError
from edge.config import CameraSite, load_site
from edge.config.detector import DEFAULT_MODEL
from edge.daemon import supervisor
from edge.daemon.threads import in_background
from edge.detectors import DetectorFailed, create_detector, hailo
from edge.detectors.crops.detector import CropDetector
from edge.detectors.runtime import OnnxNetwork
from edge.detectors.whole import WholeFrameDetector, _watched_window
from edge.sources.mot import read_rows
from tests.support.broker import wait_until
from tests.support.hardware import site_with
from tests.support.picamera import Board
from tests.support.tensorrt import onnxruntime as gpu_build
from trackers.arrays import TRACK
from trackers.boxes import overlap

TRT, CUDA, CPU = "TensorrtExecutionProvider", "CUDAExecutionProvider", "CPUExecutionProvider"
NO_TRACKS = np.empty(0, TRACK)
RED = np.full((360, 640, 3), (0, 0, 255), np.uint8)
CELLS = 84  # of a picture 64 pixels square


def write_model(path, output, gain=0.0, names=None, half=False):
    """A network that gives `output`, plus `gain` times the first value of its input."""
    kind, dtype = (TensorProto.FLOAT16, np.float16) if half else (TensorProto.FLOAT, np.float32)
    constants = {"base": np.asarray(output, dtype)[None], "gain": np.asarray(gain, dtype)}
    constants |= {"flat": np.array([-1]), "zero": np.array(0)}
    nodes = [
        helper.make_node("Reshape", ["images", "flat"], ["values"]),
        helper.make_node("Gather", ["values", "zero"], ["first"]),
        helper.make_node("Mul", ["first", "gain"], ["extra"]),
        helper.make_node("Add", ["base", "extra"], ["output0"]),
    ]
    ends = [
        [helper.make_tensor_value_info(*each)] for each in (("images", kind, [1, 3, 64, 64]), ("output0", kind, None))
    ]
    graph = helper.make_graph(nodes, "test", *ends, [numpy_helper.from_array(v, k) for k, v in constants.items()])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    if names:
        helper.set_model_props(model, {"names": str(dict(enumerate(names)))})
    onnx.save(model, path)
    return str(path)


def yolov8(path, classes=80, person=0, car=2, **options):
    """Sees a person, twice over, where the first channel is 1; and always a car."""
    output, gain = np.zeros((2, 4 + classes, CELLS))
    output[:4, :3] = np.transpose([[32, 20, 4, 10], [32, 20, 4, 10], [10, 10, 12, 6]])
    gain[4 + person, :2], output[4 + car, 2] = (0.75, 0.5), 0.875
    return write_model(path, output, gain, **options)


def detector_for(model, **settings):
    return create_detector(site_with(detector={"model": model, **settings}))


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        ({}, {}),
        ({"half": True}, {}),
        ({"classes": 3, "person": 1, "car": 0, "names": ["Van", "pedestrian", "dog"]}, {}),
        ({"classes": 4, "person": 3, "car": 1}, {"person_class": 3, "vehicle_classes": [1]}),
    ],
)
def test_a_yolov8_model_gets_rgb_from_0_to_1_and_gives_the_sites_pixels(tmp_path, model, settings):
    detector = detector_for(yolov8(tmp_path / "own.onnx", **model), **settings)
    found = detector.detect(RED, 0.0, NO_TRACKS)
    assert detector.backend == "onnxruntime-cpu"
    assert found.boxes_ltrb == pytest.approx(np.array([[600, 300, 680, 500]])) and found.scores.tolist() == [0.75]
    assert found.vehicles_ltrb == pytest.approx(np.array([[80, 140, 320, 260]]))
    assert not len(detector.detect(255 - RED, 0.1, NO_TRACKS).scores)


@pytest.mark.parametrize(
    ("output", "settings", "cause"),
    [
        (np.zeros((300, 6)), {}, "without NMS"),
        (np.zeros((3 * CELLS, 85)), {}, "without NMS"),
        (np.full((CELLS, 85), 40), {}, "undecoded"),
        (np.zeros((7, CELLS)), {}, "set detector.person_class"),
        (np.zeros((7, CELLS)), {"person_class": 3}, "numbered 0 to 2"),
        (np.full((5, CELLS), np.nan), {}, "not a number"),
        (None, {}, "in ONNX format"),
    ],
)
def test_other_models_are_refused(tmp_path, output, settings, cause):
    path = tmp_path / "own.onnx"
    path.write_text("<html>") if output is None else write_model(path, output)
    with pytest.raises(InputError, match=cause):
        detector_for(str(path), **settings)


def test_the_window_holds_everyone_in_the_area_and_little_else():
    scene = site_with(area=[[0, 0], [4, 0], [4, 3], [0, 3]]).ground
    window = _watched_window(scene)
    boxes = scene.camera.person_boxes(np.random.default_rng(0).uniform(0, (4, 3), (200, 2)), 2.0)
    assert (boxes[:, :2] > window[:2]).all() and (boxes[:, 2:] < window[2:]).all()
    assert np.prod(window[2:] - window[:2]) < 0.6 * 1280 * 720


@pytest.fixture
def gpu(monkeypatch, tmp_path):
    """The GPU build's behaviour, over the real CPU provider. Gives the number of engines built so far."""

    class Session(onnxruntime.InferenceSession):
        def __init__(self, model, options, providers):
            super().__init__(model, options, [CPU])
            self.get_providers = gpu_build.InferenceSession(model, options, providers).get_providers

    (builds := tmp_path / "builds").touch()
    monkeypatch.setenv("GPU_BUILDS", str(builds))
    monkeypatch.setenv("GPU_LOADABLE", TRT + CUDA + CPU)
    monkeypatch.setenv("PYTHONPATH", str(Path(gpu_build.__file__).parent), prepend=os.pathsep)
    monkeypatch.setenv("CACHE_DIRECTORY", str(tmp_path / "cache"))
    monkeypatch.setattr(onnxruntime, "InferenceSession", Session)
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [TRT, CUDA, CPU])
    return lambda: len(builds.read_text())


def test_an_engine_is_built_once_for_each_model_and_again_if_damaged(gpu, tmp_path):
    model = yolov8(tmp_path / "own.onnx")
    assert [detector_for(model).backend for _ in range(2)] == ["onnxruntime-tensorrt"] * 2 and gpu() == 1
    next(tmp_path.rglob("*.engine")).write_text("eng")
    assert detector_for(model).backend == "onnxruntime-tensorrt" and gpu() == 2
    detector_for(yolov8(tmp_path / "own.onnx", car=5))
    assert gpu() == 3


@pytest.mark.parametrize(("loadable", "backend"), [((CUDA, CPU), "onnxruntime-cuda"), ((CPU,), "onnxruntime-cpu")])
def test_a_silent_fallback_is_reported_or_refused(gpu, tmp_path, monkeypatch, caplog, loadable, backend):
    model = yolov8(tmp_path / "own.onnx")
    detector_for(model)
    monkeypatch.setenv("GPU_LOADABLE", "".join(loadable))
    assert detector_for(model).backend == backend and "tensorrt did not load" in caplog.text
    with pytest.raises(InputError, match="groups video and render"):
        detector_for(model, accelerator="tensorrt")
    assert list(tmp_path.rglob("*.engine"))
    with pytest.raises(InputError, match="groups video and render"):
        detector_for(yolov8(tmp_path / "own.onnx", car=5), accelerator="tensorrt")  # with no engine yet


def test_other_threads_go_on_while_an_engine_is_built(gpu, tmp_path, monkeypatch):
    monkeypatch.setenv("GPU_BUILD_US", "2000000")
    model, turns_s = yolov8(tmp_path / "own.onnx"), [time.monotonic()]
    making = in_background(lambda: detector_for(model), "reload")
    while not making.done():
        time.sleep(0.02)
        turns_s.append(time.monotonic())
    assert (making.result().backend, gpu()) == ("onnxruntime-tensorrt", 1)
    assert np.diff(turns_s).max() < 1.9


def test_a_build_that_runs_out_of_memory_takes_only_itself_down(gpu, tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("GPU_BUILD_SIGNAL", str(int(signal.SIGKILL)))
    assert detector_for(yolov8(tmp_path / "own.onnx")).backend == "onnxruntime-cuda"
    assert "is there enough memory" in caplog.text


def test_an_accelerator_that_is_not_built_in(tmp_path, monkeypatch):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [CPU])
    with pytest.raises(InputError, match="onnxruntime-gpu"):
        detector_for(yolov8(tmp_path / "own.onnx"), accelerator="cuda")


def test_yolox_on_the_whole_frame_finds_real_people(data):
    case, model = data / "mot/pets-s2l1", data / "models/yolox_nano.onnx"
    site = load_site(case / "site.yaml")
    detector = WholeFrameDetector(site.ground, OnnxNetwork(model, site.detector, "cpu", {}))
    found = detector.detect(cv2.VideoCapture(str(case / "video.avi")).read()[1], 0.0, NO_TRACKS)
    truth = read_rows(case / "gt.txt")
    truth = truth[truth[:, 0] == 1, 2:6]
    assert len(truth) == (found.scores > 0.65).sum()
    for left, top, width, height in truth:
        assert max(overlap(np.array([left, top, left + width, top + height]), box) for box in found.boxes_ltrb) > 0.6


def test_only_the_cpu_takes_crops(data, gpu):
    model = str(data / "models/yolox_nano.onnx")
    assert isinstance(detector_for(model), WholeFrameDetector)
    assert isinstance(detector_for(model, accelerator="cpu"), CropDetector)


def sees_red(rgb):
    by_class = [np.zeros((0, 5), np.float32)] * 80
    by_class[0] = np.array([[0.25, 0.5, 0.5, 0.55, 0.75]] * int(rgb[0, 0, 0] == 255), np.float32).reshape(-1, 5)
    by_class[5] = np.array([[0, 0, 0.25, 0.25, 0.9]], np.float32)
    return by_class


@pytest.fixture
def hat(tmp_path, monkeypatch):
    def fit(board):
        monkeypatch.setitem(sys.modules, "picamera2.devices", board.modules()["picamera2.devices"])
        return detector_for(str(tmp_path / "yolov8s.hef"))

    (tmp_path / "yolov8s.hef").touch()
    return fit


def test_a_hailo_gets_rgb_and_a_deadline(hat, monkeypatch):
    monkeypatch.setattr(hailo, "DEADLINE_S", 0.01)
    board = Board()
    board.hailo = sees_red
    detector = hat(board)
    board.hailo = lambda rgb: None
    with pytest.raises(TimeoutError, match="no answer"):
        detector.detect(RED, 0.0, NO_TRACKS)
    board.hailo = sees_red
    found = detector.detect(RED, 0.1, NO_TRACKS)
    assert detector.backend == "hailo" and found.scores.tolist() == [0.75]
    assert found.boxes_ltrb == pytest.approx(np.array([[640, 240, 704, 480]]))
    assert found.vehicles_ltrb == pytest.approx(np.array([[0, 0, 320, 240]]))


@pytest.mark.parametrize(
    ("state", "remedy"),
    [
        ({}, "apt install hailo-all"),
        ({"hailo": sees_red, "present": False}, "hailortcli"),
        ({"hailo": lambda rgb: {"conv41": np.zeros(3)}}, "NMS"),
    ],
)
def test_a_hailo_that_cannot_run_names_the_remedy(hat, state, remedy):
    board = Board()
    vars(board).update(state)
    with pytest.raises(InputError, match=remedy):
        hat(board)
    assert all(handle.released for handle in board.hailo_handles)


def test_a_wedged_hailo_gets_a_new_handle_whatever_reloads_came_before(hat, tmp_path, monkeypatch):
    monkeypatch.setattr(hailo, "DEADLINE_S", 0.01)
    board = Board()
    board.hailo = sees_red
    site, first = site_with(detector={"model": str(tmp_path / "yolov8s.hef")}), hat(board)
    detector = supervisor.Supervised(site, first)
    detector.switch_to(site, supervisor.warmed_detector(site))
    create_detector(site)  # for a reload that was then refused
    (tmp_path / "for_hailo10.hef").touch()
    with pytest.raises(InputError, match="for this chip"):
        detector_for(str(tmp_path / "for_hailo10.hef"))
    board.hailo_handles[0].wedged = True

    def finds_someone():
        with contextlib.suppress(DetectorFailed):
            return len(detector.detect(RED, 0.0, NO_TRACKS).scores)

    wait_until(finds_someone)
    assert [handle.released for handle in board.hailo_handles] == [True, False]
    detector.close()
    wait_until(lambda: board.hailo_handles[1].released)


def test_on_a_gpu_the_default_takes_the_whole_area_at_one_size(data, gpu):
    settings = load_site(data / "clips/campus/site.yaml").model_dump(exclude_unset=True)
    detector = create_detector(
        CameraSite.model_validate(settings | {"detector": {"model": str(data / f"models/{DEFAULT_MODEL}.xml")}})
    )
    found = detector.detect(cv2.VideoCapture(str(data / "clips/campus/video.mp4")).read()[1], 0.0, NO_TRACKS)
    assert (detector.backend, gpu()) == ("onnxruntime-tensorrt", 1)
    assert (found.scores > 0.7).sum() >= 2 and len(found.looked_ltrb) == 1 and found.smallest_px == 20
