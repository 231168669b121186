import json

import numpy as np
import pytest
from click.testing import CliRunner

from edge.commands import main
from tests.support.roadside import write_site


def evaluate(folder, truth, tracks, *options):
    for name, rows in (("gt.txt", truth), ("tracks.txt", tracks)):
        np.savetxt(folder / name, rows, "%g", ",")
    return CliRunner().invoke(main, ["eval", "mot", str(folder), str(folder / "tracks.txt"), *options])


def row(frame, track, left, flag=1):
    return [frame, track, left, 150, 20, 50, flag, -1, -1, -1]


def test_a_case_worked_by_hand(tmp_path):
    write_site(tmp_path)
    truth = [row(n, person, 100 * person, int(person < 4)) for n in range(1, 11) for person in (1, 2, 3, 4)]
    tracks = [row(n, 7, 100) for n in range(1, 11)] + [row(n, 8 + (n > 5), 200) for n in (1, 2, 3, 4, 7, 8, 9, 10)]
    tracks += [row(1, 20, 400), row(1, 21, 550)]  # on the person who does not count, and on nobody
    scores = json.loads(evaluate(tmp_path, truth, tracks, "--json").output)
    assert scores["boxes"] == scores["ground"]
    assert scores["boxes"] == {
        "hota": pytest.approx(100 * ((10 + 2 * 4 * 0.4) / 31) ** 0.5, abs=0.05),
        "idf1": pytest.approx(100 * 2 * 14 / 49, abs=0.05),
        "mota": pytest.approx(100 * (18 - 1 - 1) / 30, abs=0.05),
        "motp": 100,
        "switches": 1,
        "fragmentations": 1,
        "mostly_tracked": 1,
        "mostly_lost": 1,
        "misses": 12,
        "false_positives": 1,
    }


def test_no_tracks_score_nothing(tmp_path):
    lines = evaluate(tmp_path, [row(1, 1, 100)], []).output.splitlines()
    assert lines[1].split() == ["hota", "0.0"]


def test_an_id_twice_in_a_frame_is_refused(tmp_path):
    result = evaluate(tmp_path, [row(1, 1, 100)], [row(3, 5, 100), row(3, 5, 200)])
    assert result.exit_code == 2
    assert "frame 3 holds id 5" in result.output


def test_tracks_with_no_boxes_are_scored_on_the_ground(tmp_path):
    truth = [[n, 1, -1, -1, -1, -1, 1, n, 0, 0] for n in range(1, 11)]
    tracks = [[n, 5, -1, -1, -1, -1, 1, n, 0.5 if n < 10 else 1.5, 0] for n in range(1, 11)]
    scores = json.loads(evaluate(tmp_path, truth, tracks, "--json").output)
    assert list(scores) == ["ground"]
    assert (scores["ground"]["mota"], scores["ground"]["idf1"]) == (80, 90)
    assert "no ground positions" in evaluate(tmp_path, truth, [row(1, 1, 100)]).output
