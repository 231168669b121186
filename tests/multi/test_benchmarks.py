"""Real detections, through `replay`: no case may fall behind the best peer."""

import json

import pytest
from click.testing import CliRunner

from edge.commands import main


@pytest.mark.parametrize(
    ("name", "least_hota", "most_switches"),
    [
        ("mot17-02", 52, 45),
        ("mot17-04", 79, 20),
        ("pets-s2l1", 65, 8),
        ("pets-s2l2-acf", 30, 160),
        ("towncentre-acf", 39, 85),
    ],
)
def test_scores_hold(data, tmp_path, name, least_hota, most_switches):
    case, tracks = data / "mot" / name, str(tmp_path / "tracks.txt")
    CliRunner().invoke(main, ["replay", f"{case}/site.yaml", "--detections", f"{case}/det.txt", "--tracks", tracks])
    scores = json.loads(CliRunner().invoke(main, ["eval", "mot", str(case), tracks, "--json"]).output)["boxes"]
    assert scores["hota"] >= least_hota
    assert scores["switches"] <= most_switches
