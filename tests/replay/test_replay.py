import json
import subprocess
import sys
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from edge.commands import main
from edge.config import load_site
from edge.config.detector import DEFAULT_MODEL
from tests.support.roadside import write_site
from trackers.metrics import mot

DEFAULT_FILE = f"{{data}}/models/{DEFAULT_MODEL}.xml"
PETS_SITE = Path(__file__).parents[2] / "config" / "pets.yaml"


def kerbwatch(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def pets_site(data, folder, model):
    path = folder / "site.yaml"
    path.write_text((data / "mot/pets-s2l1/site.yaml").read_text() + f"detector: {{model: {model}}}\n")
    return path


def write_video(path, images):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 7, images[0].shape[1::-1])
    for image in images:
        writer.write(image)
    writer.release()
    return path


@pytest.fixture
def walk(tmp_path):
    """A site, and the detections of someone who walks to the kerb, waits, and crosses."""
    site = write_site(tmp_path, camera={"fps": 10})
    y_m = np.interp(np.arange(170) / 10, [0, 3, 7, 17], [-4, -0.4, -0.4, 12])
    boxes = load_site(site).ground.camera.person_boxes(np.c_[np.full_like(y_m, 2), y_m])
    rows = [[n + 1, -1, *box[:2], *(box[2:] - box[:2]), 0.9, -1, -1, -1] for n, box in enumerate(boxes)]
    np.savetxt(tmp_path / "det.txt", rows, "%g", ",")
    return ["replay", site, "--detections", tmp_path / "det.txt"]


def test_detections_become_tracks_events_and_stats(walk, tmp_path):
    files = {name: tmp_path / name for name in ("tracks", "events", "stats")}
    assert kerbwatch(*walk, *(part for name, path in files.items() for part in (f"--{name}", path))).exit_code == 0
    events = [json.loads(line) for line in files["events"].read_text().splitlines()]
    assert [event["type"] for event in events] == ["intent", "crossing_started", "crossing_finished"]
    tracks = np.loadtxt(files["tracks"], delimiter=",")
    np.testing.assert_allclose(tracks[tracks[:, 0] == 60][0, [1, 7, 8]], [1, 2, -0.4], atol=0.05)
    stats = json.loads(files["stats"].read_text())
    assert stats["frames"] == 170
    assert set(stats["cpu_ms_per_frame"]) >= {"total", "read", "detect", "track", "rules"}


def test_states_are_written_at_the_start_and_at_each_change(walk, tmp_path):
    kerbwatch(*walk, "--states", tmp_path / "states")
    states = [json.loads(line) for line in (tmp_path / "states").read_text().splitlines()]
    assert [state["seq"] for state in states] == list(range(1, len(states) + 1))
    assert {(state["topic"], state["valid_for_s"]) for state in states} == {("crossing/north", 3)}
    assert [(state["t"], state["reason"] == "fault") for state in states[:2]] == [(0, True), (2, False)]
    story = [key for key, _ in groupby((state["reason"], state["on_crossing"]) for state in states)]
    assert ("waiting", 0) in story and story[-2:] == [("none", 1), ("none", 0)]


def test_the_same_input_gives_the_same_bytes_and_fewer_frames_a_prefix(walk, tmp_path):
    def outputs(*more):
        kerbwatch(*walk, "--tracks", tmp_path / "t", "--events", tmp_path / "e", *more)
        return (tmp_path / "t").read_text(), (tmp_path / "e").read_text()

    whole = outputs()
    assert outputs() == whole
    assert whole[0].startswith(part := outputs("--frames", 50)[0])
    assert part.splitlines()[-1].startswith("50,")


def test_an_input_is_never_overwritten(walk):
    before = walk[3].read_text()
    result = kerbwatch(*walk, "--tracks", walk[3])
    assert (result.exit_code, walk[3].read_text()) == (2, before)
    assert "overwritten" in result.output


def test_another_aspect_is_refused_and_old_results_stay(tmp_path):
    site = write_site(tmp_path, detector={"model": "foreground"})
    video = write_video(tmp_path / "square.avi", [np.zeros((240, 320, 3), np.uint8)])
    (tmp_path / "old.txt").write_text("kept")
    result = kerbwatch("replay", site, "--video", video, "--tracks", tmp_path / "old.txt")
    assert (result.exit_code, (tmp_path / "old.txt").read_text()) == (2, "kept")
    assert "320x240" in result.output and "640x360" in result.output


@pytest.mark.parametrize("content", [b"", b"<html>not found</html>"])
def test_a_file_that_is_no_model_is_named(tmp_path, content):
    (tmp_path / "model.onnx").write_bytes(content)
    video = write_video(tmp_path / "v.avi", [np.zeros((360, 640, 3), np.uint8)])
    result = kerbwatch("replay", write_site(tmp_path, detector={"model": "model.onnx"}), "--video", video)
    assert result.exit_code == 2
    assert "model.onnx" in result.output


@pytest.mark.parametrize(
    ("model", "least"), [(DEFAULT_FILE, 66), ("{data}/models/yolox_nano.onnx", 64), ("foreground", 45)]
)
def test_accuracy_on_real_video(data, tmp_path, model, least):
    case = data / "mot/pets-s2l1"
    site = pets_site(data, tmp_path, model.format(data=data))
    kerbwatch("replay", site, "--video", case / "video.avi", "--tracks", tmp_path / "tracks.txt")
    truth, tracks = (np.loadtxt(path, delimiter=",") for path in (case / "gt.txt", tmp_path / "tracks.txt"))
    assert mot.hota(mot.compare(truth, tracks, mot.box_overlap)) >= least


def test_another_resolution_gives_the_same_ground(data, tmp_path):
    capture = cv2.VideoCapture(str(data / "mot/pets-s2l1/video.avi"))
    images = [capture.read()[1] for _ in range(8)]
    site, places = pets_site(data, tmp_path, DEFAULT_FILE.format(data=data)), []
    for size in ((768, 576), (1280, 960)):
        video = write_video(tmp_path / "v.avi", [cv2.resize(image, size) for image in images])
        kerbwatch("replay", site, "--video", video, "--tracks", tmp_path / "tracks.txt")
        rows = np.loadtxt(tmp_path / "tracks.txt", delimiter=",")
        last = rows[rows[:, 0] == 8]
        places.append(last[last[:, 2].argsort(), 7:9])
    assert len(places[0]) == 3
    np.testing.assert_allclose(*places, atol=0.5)


def test_a_black_picture_is_a_fault_and_not_an_empty_street(tmp_path):
    video = write_video(tmp_path / "v.avi", [np.zeros((360, 640, 3), np.uint8)] * 21)
    kerbwatch(
        "replay", write_site(tmp_path, detector={"model": "foreground"}), "--video", video, "--events", tmp_path / "e"
    )
    assert [json.loads(line)["type"] for line in (tmp_path / "e").read_text().splitlines()] == ["fault"]


def test_bench_accounts_for_the_whole_cpu_time(tmp_path):
    images = list(np.random.default_rng(0).integers(0, 255, (5, 360, 640, 3), np.uint8))
    site = write_site(tmp_path, detector={"model": "foreground"})
    lines = kerbwatch("bench", site, "--video", write_video(tmp_path / "v.avi", images)).output.splitlines()
    assert lines[0].startswith("5 frames")
    stages = {line.split()[0]: float(line.split()[1]) for line in lines[2:-3]}
    assert stages.pop("total") == pytest.approx(sum(stages.values()), abs=0.05)
    assert {"read", "detect", "track", "rules"} <= set(stages)


LATE_KERNELS = """
from numba.core.dispatcher import Dispatcher
from edge.commands import main
from edge.pipeline import Pipeline

def warm(self, warm=Pipeline.warm, compile=Dispatcher.compile):
    warm(self)
    Dispatcher.compile = lambda kernel, signature: print(kernel, signature) or compile(kernel, signature)

Pipeline.warm = warm
main()
"""


@pytest.mark.parametrize("model", [DEFAULT_FILE, "foreground"])
def test_no_kernel_is_compiled_once_frames_flow(data, tmp_path, model):
    site = tmp_path / "site.yaml"
    site.write_text(PETS_SITE.read_text().replace(f"model: {DEFAULT_MODEL}", f"model: {model.format(data=data)}"))
    arguments = ["replay", site, "--video", data / "mot/pets-s2l1/video.avi", "--frames", "200"]
    assert (
        subprocess.run([sys.executable, "-c", LATE_KERNELS, *arguments], check=True, capture_output=True).stdout == b""
    )
