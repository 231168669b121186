import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from edge.cli import main


def check(path):
    return CliRunner().invoke(main, ["check", str(path)])


@pytest.mark.parametrize("path", sorted((Path(__file__).parents[2] / "config").glob("*.yaml")), ids=lambda p: p.name)
def test_the_examples_are_valid_without_warnings(path):
    result = check(path)
    assert result.exit_code == 0 and "is valid" in result.output and "warning" not in result.output


def test_a_wrong_file_exits_2(file):
    result = check(file.write("[8, -1]", "[8, 3]"))
    assert result.exit_code == 2
    assert result.output.startswith(f"kerbwatch: {file.path}:13: calibration.points[5]: this point is probably wrong")


@pytest.mark.parametrize(
    ("old", "new", "warning"),
    [
        ("[0, 0], [4, 0]", "[-8, 0], [4, 0]", "of this kerb is out of view"),
        (
            "[[5, -2], [7, -2], [7, -1]]",
            "[[-9, -9], [-7, -9], [-7, -7]]",
            ":23: zones[0]: zone 'bus-stop' is out of view",
        ),
        ("[[5, 0], [5, -1.5]]", "[[5, -9], [5, -12]]", ":25: lines[0]: line 'gate' is out of view"),
        ("[[5, 0], [5, -1.5]]", "[[-0.9, -1.9], [0.5, -2.8]]", "of one side of line 'gate' is out of view"),
        (
            "mqtt:",
            "area: [[-5, -4], [9, -4], [9, 5], [-5, 5]]\nmqtt:",
            ":21: crossings[0].kerbs[1]: this kerb is outside",
        ),
        ("mqtt:", "area: [[-5, -4], [9, -4], [9, 7.1], [-5, 7.1]]\nmqtt:", "of the pavement at this kerb is outside"),
    ],
)
def test_what_cannot_be_watched_is_a_warning(file, old, new, warning):
    result = check(file.write(old, new))
    assert result.exit_code == 0 and warning in result.output and "with 1 warning" in result.output


def test_check_loads_nothing_heavy_and_shows_no_password(file):
    arguments = [sys.executable, "-X", "importtime", "-m", "edge", "check", file.write()]
    result = subprocess.run(arguments, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "yaml" in imported and not imported & {"numba", "scipy", "onnxruntime", "paho"}
    assert "hunter2" not in result.stdout + result.stderr
