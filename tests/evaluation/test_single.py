"""The VOT and OTB measures, and the commands that run single-object trackers."""

import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from edge.commands import main
from edge.tools.evaluation.sequences import find_sequences
from trackers.metrics import otb, vot

BOXES = np.array([(20 + 2 * n, 30, 20, 24) for n in range(16)], float)


def kerbwatch(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def write_sequence(folder, images, truth_name, rows):
    (folder / images).mkdir(parents=True, exist_ok=True)
    for n, (left, top, width, height) in enumerate(BOXES.astype(int), 1):
        frame = np.full((90, 120, 3), 60, np.uint8)
        frame[top : top + height, left : left + width] = 30, 30, 220
        cv2.imwrite(str(folder / images / f"{n}.png"), frame)
    np.savetxt(folder / truth_name, rows, "%g", ",")


@pytest.fixture
def dataset(tmp_path):
    write_sequence(tmp_path / "otb", "img", "groundtruth_rect.txt", np.add(BOXES, (1, 1, 0, 0)))
    write_sequence(tmp_path / "vot13", ".", "groundtruth.txt", BOXES)
    write_sequence(tmp_path / "vot18", "color", "groundtruth.txt", vot.corners(BOXES).reshape(-1, 8))
    return tmp_path


class Scripted:
    """Gives one box, but another in the frames that it is to fail in. A frame's pixels hold its number."""

    def __init__(self, box, failing=()):
        self.box, self.failing, self.starts = box, failing, []

    def init(self, frame, box):
        self.starts.append((frame[0, 0], box))

    def update(self, frame):
        return True, (80, 80, 5, 5) if frame[0, 0] in self.failing else self.box


def numbered(count):
    return (np.full((100, 100), n) for n in range(count))


def test_success_and_precision_skip_frames_without_the_object():
    truth = np.array([[0, 0, 10, 10], [0, 0, 10, 10], [0, 0, 0, 0], [np.nan] * 4])
    boxes = np.array([[0, 0, 10, 10], [5, 0, 10, 10], [1, 1, 1, 1], [1, 1, 1, 1]], float)
    assert otb.success(boxes, truth).tolist() == [1] * 7 + [0.5] * 13 + [0]
    assert otb.precision(boxes, truth)[[0, 4, 5]].tolist() == [0.5, 0.5, 1]


def test_a_failure_is_followed_by_a_restart_and_a_burn_in():
    tracker, regions = Scripted((10, 10, 20, 10), failing={12}), vot.corners(np.tile([10.0, 10, 20, 20], (30, 1)))
    segments = vot.supervise(tracker, numbered(30), regions)
    assert [number for number, _ in tracker.starts] == [0, 17]
    assert segments == [vot.Segment([0.5] * 11 + [0], True), vot.Segment([0.5] * 12, False)]
    assert vot.accuracy([vot.Segment([1] * 9 + [0.2, 0.4, 0], True)]) == pytest.approx(0.3)


def test_overlap_is_with_the_rotated_region_and_an_absent_object_is_no_failure():
    regions = np.tile([[20.0, 10], [30, 20], [20, 30], [10, 20]], (9, 1, 1))
    regions[[2, 7]] = np.nan
    tracker = Scripted((10, 10, 20, 20), failing={2})
    assert vot.supervise(tracker, numbered(9), regions) == [vot.Segment([0.5] * 6, False)]
    assert tracker.starts[0][1].tolist() == [10, 10, 20, 20]


def test_expected_overlap_pads_failures_and_drops_short_runs():
    curve = vot.expected_overlaps([vot.Segment([1, 0], True), vot.Segment([0.5, 0.5, 0.5])], 4)
    np.testing.assert_allclose(curve, [0.75, 0.5, (1 / 3 + 0.5) / 2, 0.25])
    assert vot.expected_average_overlap(curve, (1, 2)) == 0.625
    low, high = vot.typical_lengths([90, 100, 100, 110, 120, 400])
    assert 20 < low < 100 < high < 200


def test_region_noise_stays_near():
    region = vot.corners(np.array([10.0, 10, 40, 40]))
    noisy = np.array([vot.perturb(region, np.random.default_rng(seed)) for seed in range(50)])
    assert 3 < np.abs(noisy.mean(1) - 30).max() <= 4


def test_every_layout_gives_the_same_boxes(dataset):
    sequences = find_sequences([dataset])
    assert [sequence.name for sequence in sequences] == ["otb", "vot13", "vot18"]
    for sequence in sequences:
        np.testing.assert_allclose(sequence.boxes, BOXES)


@pytest.mark.parametrize("row", ["1.5\t2\t3\t4", "1,5;2;3;4;", '"1.5", "2", "3", "4"', "1.5  2 3 4", "1,5\t2\t3\t4"])
def test_ground_truth_as_people_save_it(dataset, row):
    (dataset / "vot13/groundtruth.txt").write_bytes(("\ufeff" + f"{row}\r\n" * len(BOXES) + "\r\n").encode())
    assert find_sequences([dataset / "vot13"])[0].boxes[-1].tolist() == [1.5, 2, 3, 4]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2,3,4\n1,2,3\n", "groundtruth.txt:2: expected"),
        ("1,2,3,4\n" * 3, "has 3 rows, but"),
        ("0,0,0,0\n" * 16, "the first row"),
        ("500,2,3,4\n" * 16, "outside the picture"),
        ("", "a row for each frame"),
    ],
)
def test_bad_ground_truth_is_named(dataset, text, message):
    (dataset / "vot13/groundtruth.txt").write_text(text)
    result = kerbwatch("eval", "otb", dataset, "--tracker", "dat")
    assert result.exit_code == 2 and message in result.output


@pytest.mark.parametrize(("protocol", "measure"), [(["otb"], "success"), (["vot", "--noise", 2], "eao")])
def test_eval_scores_prints_and_plots(dataset, protocol, measure):
    scores = json.loads(kerbwatch("eval", *protocol, dataset, "--tracker", "dat", "--json").stdout)["dat"]
    assert scores[measure] > 0.7 and len(scores["sequences"]) == 3
    trackers = ["--tracker", "dat", "--tracker", "dat:distractors=false,space=hsv"]
    table = kerbwatch("eval", *protocol, dataset, *trackers, "--plot", dataset / "plot.svg").stdout.splitlines()
    assert measure in table[0] and f"{scores[measure]:.3f}" in table[1] and len(table) == 3
    assert "space=hsv" in (dataset / "plot.svg").read_text()


def test_follow_writes_a_box_for_each_frame_and_a_video(dataset):
    video, boxes = dataset / "out.avi", dataset / "boxes.txt"
    result = kerbwatch("follow", dataset / "vot13", "--box", "20,30,20,24", "--tracker", "dat", "--render", video)
    rows = np.loadtxt(result.stdout.splitlines(), delimiter=",")
    np.testing.assert_allclose(rows, np.c_[1:17, BOXES, np.ones(16)], atol=1)
    assert kerbwatch("follow", video, "--box", "20, 30, 20, 24", "--tracker", "dat", "--boxes", boxes).exit_code == 0
    assert len(boxes.read_text().splitlines()) == 16


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--box", "1,2,3"], "four numbers"),
        (["--box", "500,2,3,4"], "outside the picture, which is 120 by 90"),
        (["--tracker", "best"], "choose from dat"),
        (["--tracker", "dat:size=sum"], "it takes distractors, scale, space"),
        (["--boxes", "/dev/full"], "No space left"),
        (["--render", "out.gif"], "must end in one of"),
    ],
)
def test_follow_refuses_bad_input_and_spares_earlier_results(dataset, arguments, message):
    boxes = dataset / "boxes.txt"
    boxes.write_text("earlier")
    result = kerbwatch(
        "follow", dataset / "vot13", "--box", "1,2,3,4", "--tracker", "dat", "--boxes", boxes, *arguments
    )
    assert result.exit_code == 2 and message in result.output
    assert boxes.read_text() == "earlier"


def test_help_does_not_load_numba():
    code = "import sys, edge.commands.eval, edge.commands.follow; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
