import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from edge.commands import main


def check(path):
    return CliRunner().invoke(main, ["check", str(path)])


@pytest.mark.parametrize("path", sorted((Path(__file__).parents[2] / "config").glob("*.yaml")), ids=lambda p: p.name)
def test_the_examples_are_valid_without_warnings(path):
    result = check(path)
    assert result.exit_code == 0 and "is valid" in result.output and ", with" not in result.output


def test_a_wrong_file_exits_2(file):
    result = check(file.write("[8, -1]", "[8, 3]"))
    assert result.exit_code == 2
    assert result.output.startswith(f"kerbwatch: {file.path}:13: calibration.points[5]: this point is probably wrong")


@pytest.mark.parametrize(
    ("old", "new", "warning"),
    [
        (
            "[[5, -2], [7, -2], [7, -1]]",
            "[[-9, -9], [-7, -9], [-7, -7]]",
            ":23: zones[0]: zone 'bus-stop' is out of view",
        ),
        ("[[5, 0], [5, -1.5]]", "[[5, -9], [5, -12]]", ":25: lines[0]: line 'gate' is out of view"),
        ("[[5, 0], [5, -1.5]]", "[[-0.9, -1.9], [0.5, -2.8]]", "of one side of line 'gate' is out of view"),
    ],
)
def test_a_zone_or_line_that_cannot_be_watched_is_a_warning(file, old, new, warning):
    result = check(file.write(old, new))
    assert result.exit_code == 0 and warning in result.output and "with 1 warning" in result.output


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("[0, 0], [4, 0]", "[-8, 0], [4, 0]", "of the ground where people wait is out of view"),
        ("mqtt:", "area: [[-5, -4], [9, -4], [9, 5], [-5, 5]]\nmqtt:", ":21: crossings[0].kerbs[1]: 100% of the"),
        ("mqtt:", "area: [[-5, -4], [9, -4], [9, 7.1], [-5, 7.1]]\nmqtt:", "where people wait is outside 'area'"),
    ],
)
def test_a_kerb_that_cannot_be_watched_is_a_standing_fault_and_the_file_still_opens(file, old, new, words):
    result = check(file.write(old, new))
    assert result.exit_code == 0 and words in result.output and "with 1 standing fault" in result.output
    assert "'north' has the fault kerb_unwatched, and is called all the time" in result.output


def test_pavement_further_back_that_cannot_be_watched_is_a_warning(file):
    output = check(file.write("mqtt:", "area: [[-5, -4], [9, -4], [9, 8.2], [-5, 8.2]]\nmqtt:")).output
    assert "of the pavement behind this kerb is outside 'area'" in output and "with 1 warning" in output


def test_check_loads_no_model_or_broker_library_and_shows_no_password(file):
    arguments = [sys.executable, "-X", "importtime", "-m", "edge", "check", file.write()]
    result = subprocess.run(arguments, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "yaml" in imported and not imported & {"onnx", "onnxruntime", "paho"}
    assert "hunter2" not in result.stdout + result.stderr


def test_a_kerb_behind_an_occluder_is_a_fault(file):
    solid = ("[[6, 8.5], [7.5, 8.5], [7.5, 9.2]], height: 1.6", "[[-1, 6], [4, 6], [4, 6.5], [-1, 6.5]], height: {}")
    sign = (
        "[[745, 90], [785, 90], [785, 130], [745, 130]], foot: [762, 232]",
        "[[300, 90], [600, 90], [600, 230], [300, 230]], foot: {}",
    )
    for (old, new), hiding, harmless in [(solid, 3, 1.0), (sign, [450, 400], [450, 120])]:
        assert "people wait is behind an occluder" in check(file.write(old, new.format(hiding))).output
        assert "fault:" not in check(file.write(old, new.format(harmless))).output


def test_people_too_small_at_a_kerb_are_a_fault(file):
    site = file.load().model_dump(mode="json", include={"site", "calibration", "crossings"}, exclude_none=True)
    site["calibration"]["image_size"] = [208, 117]
    for point in site["calibration"]["points"]:
        point["pixel"] = [value * 13 / 80 for value in point["pixel"]]
    file.path.write_text(json.dumps(site))
    output = check(file.path).output
    assert "kerbs[1]: " in output and "under 20 pixels tall" in output and "standing fault" in output


@pytest.mark.parametrize(
    ("camera", "code"),
    [("picamera2", 0), ("picamera2\n  rotation: 180", 0), ("picamera2\n  rotation: 90", 2), ("jetson", 2)],
)
def test_an_in_camera_model_needs_its_camera(file, camera, code):
    text = file.write("rtsp://admin:hunter2@192.0.2.10/stream", camera).read_text()
    file.path.write_text(text + "detector: {model: people.rpk}\n")
    result = check(file.path)
    assert result.exit_code == code and ("detector.model: a .rpk model runs in" in result.output) == bool(code)
