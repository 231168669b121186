"""Why was there no call at 17:40? True times, a period, words, several cameras, and size."""

import bz2
import json
from datetime import datetime

import numpy as np
import pytest
from click.testing import CliRunner

from edge.commands import main
from edge.detectors.rounding import rounded
from edge.rules import Rules
from edge.sinks.recording import Recorder
from edge.sinks.recording.arrays import pack_detections, unpack_detections
from tests.recording.test_recording import FIXTURES, Run, replay
from tests.rules.walks import person, play
from tests.support.junction import EAST, Junction, blind_to, camera, make_junction, sees
from tests.support.roadside import NORTH, make_site
from trackers.arrays import Detections
from trackers.multi.appearance import with_colours

EVENING_S = datetime.fromisoformat("2027-01-02T17:40:00+00:00").timestamp()


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def seconds(line):
    return datetime.fromisoformat(line["time"].replace("Z", "+00:00")).timestamp()


def explained(site_file, recording, *options):
    result = CliRunner().invoke(main, ["replay", str(site_file), "--recording", str(recording), "--explain", *options])
    assert result.exit_code == 0, result.output
    return result.output


@pytest.fixture(scope="module")
def evening(tmp_path_factory):
    """A run at noon, UTC. Then one from 17:40, whose clock is a year behind for its first 20 s."""
    folder = tmp_path_factory.mktemp("evening")
    site = make_site(folder, time_zone="Europe/Paris")
    Run(site, folder / "out", zero_s=EVENING_S - 20_000).play(5).stop()
    run = Run(site, folder / "out", zero_s=EVENING_S - 3e7)
    run.recorder._files._segment_bytes = 1
    run.play(20).zero_s = EVENING_S
    run.pipeline.set_phases({"north": "walk"})
    return folder, run.play(15).stop()


def test_a_period_has_the_events_of_the_whole_run_at_their_true_times(evening, tmp_path):
    (folder, events), states = evening, tmp_path / "states.jsonl"
    period = ["--from", "2027-01-02T17:40:13Z", "--until", "2027-01-02T18:40:24", "--states", states]
    expected = [event for event in events if 13 <= event["t"] <= 24]
    assert replay(folder / "site.yaml", folder / "out", tmp_path, *period) == expected
    assert expected[0]["type"] == "crossing_finished"  # of someone who was known before the period
    for line in lines(tmp_path / "events.jsonl") + lines(states):
        assert seconds(line) == pytest.approx(EVENING_S + line["t"], abs=0.01)
    assert (lines(states)[0]["t"], lines(states)[0]["on_crossing"]) == (13, 1)


def test_the_states_read_as_a_fault_between_runs(evening, tmp_path):
    replay(evening[0] / "site.yaml", evening[0] / "out", tmp_path, "--states", tmp_path / "states.jsonl")
    noon = [line for line in lines(tmp_path / "states.jsonl") if seconds(line) < EVENING_S - 1]
    assert noon[-2]["on_crossing"] == 1 and noon[-1]["reason"] == "fault"


def test_version_1_is_dated_by_its_first_line(tmp_path):
    replay(FIXTURES / "site.yaml", FIXTURES, tmp_path)
    assert all(line["time"] > "2020" for line in lines(tmp_path / "events.jsonl"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--from", "2027-01-03"], "to 2027-01-02T17:40:34.900Z"),
        (["--from", "teatime"], "must be a date and time"),
        (["--from", "2027-01-03", "--until", "2027-01-02"], "must be before"),
    ],
)
def test_a_bad_period_gets_one_message(evening, tmp_path, options, cause):
    [line] = replay(evening[0] / "site.yaml", evening[0] / "out", tmp_path, *options).splitlines()
    assert cause in line


def test_it_says_in_words_that_the_walk_phase_silenced_a_call(evening):
    words = explained(evening[0] / "site.yaml", evening[0] / "out", "--from", "2027-01-02T17:40:00Z")
    for phrase in ("CALL, for a fault: starting", "CALL, for intent", "shows walk, so the call is silent", "NO CALL"):
        assert phrase in words


@pytest.mark.parametrize(
    ("walker", "why"),
    [
        (person((0, 2, -4), (9, 2, -4)), "stands outside the waiting area"),
        (person((0, 2, -2.6), (9, 2, -2.6)), "the 3 s that it takes so far back"),
        (person((0, 2, 8.6), (9, 2, 8.6)), "stands in a linger zone"),
        (person((0, -2, -1), (9, 10, -1)), "under intent.threshold"),
        (person((0, -8, 1.5), (4, 12, 1.5), riding=1.0), "rider"),
        (person((0, -2, -1), (9, 10, -1), hidden=(1.5, 9)), "out of sight"),
        (person((0, 2, -1), (9, 2, -1)), "waits at the kerb"),
    ],
)
def test_the_rule_that_holds_a_call_back_is_named(tmp_path, walker, why):
    site = make_site(tmp_path, zones=[{"name": "stop", "polygon": [[0, 7], [4, 7], [4, 10], [0, 10]], "linger": True}])
    (opinion,) = play(site, 2, walker, rules=Rules(site)).rules.intents()
    assert why in opinion["why"]


def test_two_cameras_of_which_one_dies_replay_alike_and_keep_their_secrets(tmp_path):
    near = camera("near", source="rtsp://pole:hunter2@north-cam/live", ignore=blind_to("near", 6.5, 12))
    site = make_junction(tmp_path, [near, camera("far", source="rtsp://south-cam/")], crossings=[NORTH, EAST])
    junction = Junction(site)
    recorder = Recorder(junction.pipeline.last_word(), junction.pipeline.learned, tmp_path / "out", "road", 10)
    junction.play(25, lambda name, t_s: None if name == "far" and t_s > 11 else sees(name, (2, -3 + 1.3 * (t_s % 9))))
    results = [*junction.results, junction.pipeline.finish()]
    for result in results:
        recorder.note(result, EVENING_S + result.t_s, result.t_s)
    recorder.close().result(60)

    events, states = [event for result in results for event in result.events], tmp_path / "states.jsonl"
    assert any(event["type"] == "fault" and event["crossing"] == "east" for event in events)
    assert replay(tmp_path / "junction.yaml", tmp_path / "out", tmp_path, "--states", states) == events
    north = [result.states["crossing/north"] for result in results]
    changes = [state for was, state in zip([None, *north], north) if state != was]
    assert [{key: line[key] for key in north[0]} for line in lines(states) if "north" in line["topic"]] == changes
    assert "camera far: fault: no_frames" in explained(tmp_path / "junction.yaml", tmp_path / "out")
    text = b"".join(bz2.decompress(path.read_bytes()) for path in (tmp_path / "out").iterdir())
    assert b"hunter2" not in text and b"-cam" not in text


def test_rounded_detections_take_few_bytes_and_come_back_bit_for_bit():
    chance = np.random.default_rng(0)
    boxes = np.array([[-0.01, 5, 20, 60]]) + chance.uniform(0, 30, (3, 1))
    more = {"foreground": np.array([np.nan, 0.3, 1]), "followed": np.c_[1:4, boxes], "looked_ltrb": boxes}
    image = chance.integers(0, 120, (10, 10, 3), np.uint8).repeat(10, 0).repeat(10, 1)
    found = with_colours(Detections(boxes, chance.random(3).astype(np.float32), **more), image, 100)
    given = rounded(found)
    assert np.abs(given.boxes_ltrb - boxes).max() <= 1 / 8
    assert np.abs(given.colours - found.colours).sum() < 0.25 * found.colours.sum()
    text = json.dumps(pack_detections(given), allow_nan=False)
    assert "data" not in text
    back = unpack_detections(json.loads(text))
    for name in ("boxes_ltrb", "scores", "colours", *more):
        assert getattr(back, name).tobytes() == getattr(given, name).tobytes()
