import json

import pytest
from click.testing import CliRunner

from edge.commands import main

HEADER = "from_s,to_s,crossing,what,least,most\n"
# From when; the reason, and how many are on the crossing
SAID = [(0, "fault", None), (2, "none", 0), (10, "waiting", 0), (20, "none", 1), (30, "fault", None), (40, "none", 0)]


@pytest.fixture
def evaluate(tmp_path):
    states = [
        {"t": t, "time": f"2027-07-01T16:40:{t:02}Z", "topic": "crossing/north", "call": reason != "none"}
        | {"reason": reason, "on_crossing": count, "clear_in_s": count and 3.0}
        for t, reason, count in SAID
    ]
    (tmp_path / "states").write_text("".join(json.dumps(state) + "\n" for state in states))

    def evaluate(truth, *options):
        (tmp_path / "truth.csv").write_text(truth)
        return CliRunner().invoke(main, ["eval", "calls", str(tmp_path), str(tmp_path / "states"), *options])

    return evaluate


def test_a_table_worked_by_hand(evaluate):
    rows = ["8,14.9,north,call,1,1", "21,24.9,north,on_crossing,1,", "28,31.9,north,on_crossing,0,0"]
    truth = HEADER + "\n".join([*rows, "32,32.9,north,call,1,1", "21,21.9,north,clear_in_s,5,"])
    scores = json.loads(evaluate(truth, "--json").output)
    assert [scores[f"{key}_s"] for key in ("due", "missed", "quiet", "false", "fault", "short")] == [12, 2, 4, 2, 3, 1]
    assert (scores["intervals_detected"], scores["intervals"], scores["detected_percent"]) == (1, 3, 75)
    assert "missed 8 to 10 s, north: call" in evaluate(truth).output


def test_a_button_log_in_local_time(evaluate):
    truth = "Time;Crossing\n" + "".join(f"2027-07-01 17:40:{t:02};north\n" for t in (5, 9, 15, 16, 35, 59))
    scores = json.loads(evaluate(truth, "--time-zone", "Europe/London", "--json").output)
    assert [scores[key] for key in ("detected", "missed", "fault", "presses_outside", "median_lead_s")] == [
        3,
        1,
        1,
        1,
        5,
    ]
    assert "missed 2027-07-01 17:40:05, north" in evaluate(truth, "--time-zone", "Europe/London").output


def test_59_presses_with_no_miss_bear_out_95_percent(evaluate):
    assert "at least 95.05%" in evaluate("t\n" + "12\n" * 59).output


@pytest.mark.parametrize(
    ("truth", "cause"),
    [
        ("a,b\n1,2", "needs the columns"),
        (HEADER + "1,2,south,call,1,1", "truth.csv:2: crossing must be one of those in the states (north)"),
        (HEADER + "1,nan,north,call,1,1", "to_s must be a number"),
        ("time\n2027-07-01 17:40:05", "needs --time-zone"),
        ("time\n2027-07-02T16:40:05Z", "no press"),
    ],
)
def test_bad_input_names_its_cause(evaluate, truth, cause):
    result = evaluate(truth)
    assert result.exit_code == 2 and cause in result.output


def test_a_recording_is_replayed(tmp_path, request):
    folder = request.path.resolve().parents[1] / "recording/version-1"
    (tmp_path / "truth.csv").write_text(HEADER + "3,3.9,main,on_crossing,0,0")
    arguments = [tmp_path, next(folder.glob("*.gz")), "--site", folder / "site.yaml", "--json"]
    result = CliRunner().invoke(main, ["eval", "calls", *map(str, arguments)], catch_exceptions=False)
    assert json.loads(result.stdout.splitlines()[-1])["quiet_s"] == 1
