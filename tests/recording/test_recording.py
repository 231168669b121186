import bz2
import gzip
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from edge.commands import main
from edge.config import load_site
from edge.pipeline import Pipeline
from edge.sinks.recording import Recorder, format
from edge.sinks.recording.arrays import NO_COLOURS, pack_detections, unpack_detections
from edge.sources.frame import Frame
from tests.support.roadside import make_site, pixel, write_site
from trackers.arrays import Detections

FIXTURES = Path(__file__).parent / "version-1"
SEGMENT = FIXTURES / "demo-street.000001.jsonl.gz"


def replay(site_file, recording, folder, *options):
    path = folder / "events.jsonl"
    arguments = [site_file, "--recording", recording, "--events", path, *options]
    result = CliRunner().invoke(main, ["replay", *map(str, arguments)])
    if result.exit_code:
        assert result.exit_code == 2, result.exception
        return result.output
    events = map(json.loads, path.read_text().splitlines())
    return [{key: event[key] for key in event.keys() - {"schema", "id", "site", "time"}} for event in events]


class Run:
    """What the daemon's loop does, with one person after another walking over the crossing."""

    def __init__(self, site, folder, max_mb=10, zero_s=0.0):
        self.zero_s = zero_s  # what its clock says that the time was at the first frame
        self.pipeline, self.events, self.number = Pipeline(site), [], 0
        self.recorder = Recorder(self.pipeline.last_word(), self.pipeline.learned, folder, "road", max_mb)

    def play(self, seconds, clutter=0):
        chance = np.random.default_rng(self.number)
        for _ in range(10 * seconds):
            t_s, self.number = self.number / 10, self.number + 1
            y_m = -3.5 + 1.4 * (t_s % 9)
            (x, bottom), (_, top) = pixel(2, y_m), pixel(2, y_m, 1.7)
            boxes = np.array([[x - 0.2 * (bottom - top), top, x + 0.2 * (bottom - top), bottom]])
            found = Detections(boxes + chance.normal(0, 0.3, 4), np.array([0.9]))
            if clutter:
                found = Detections(
                    found.boxes_ltrb, found.scores, np.r_[found.looked_ltrb, chance.uniform(0, 300, (clutter, 4))]
                )
            self.note(self.pipeline.step(Frame(self.number, t_s, None, found)))
            self.recorder.write_if_due(t_s)
            if self.recorder._writing:
                self.recorder._writing.exception(60)
        return self

    def note(self, result):
        self.events += result.events
        self.recorder.note(result, self.zero_s + result.t_s, 500 + result.t_s)

    def stop(self):
        self.note(self.pipeline.finish())
        self.recorder.close().result(60)
        return self.events


def test_a_recording_of_version_1_still_replays(tmp_path):
    kinds = {event["type"] for event in replay(FIXTURES / "site.yaml", FIXTURES, tmp_path)}
    assert {"intent", "crossing_started"} <= kinds


@given(st.integers(0, 3).flatmap(lambda n: arrays(st.sampled_from(["<f4", "<f8"]), (n, 5))), st.booleans())
def test_detections_come_back_bit_for_bit(rows, blind):
    colours = np.ones((len(rows), *NO_COLOURS.shape[1:]), np.float32) / 3 if len(rows) else None
    given = Detections(rows[:, :4], rows[:, 4], vehicles_ltrb=rows[::-1, 1:], blind=blind, colours=colours)
    back = unpack_detections(json.loads(json.dumps(pack_detections(given))))
    for name, value in vars(given).items():
        assert np.asarray(getattr(back, name)).tobytes() == np.asarray(value).tobytes() or value is None


def test_phases_reloads_and_restarts_replay_alike_and_retune_takes_the_site_file(tmp_path):
    camera = {"source": "rtsp://pole:hunter2@cam/live"}
    site, folder = make_site(tmp_path, camera=camera, mqtt={"username": "a", "password": "hunter2"}), tmp_path / "out"
    first = Run(site, folder).play(12)
    first.pipeline.set_phases({"north": "traffic"})
    first.play(9)
    gated = make_site(tmp_path, lines=[{"name": "gate", "points": [[0, 3], [4, 3]]}])
    first.note(first.pipeline.reconfigure(gated))
    events = first.play(9).stop() + Run(site, folder).play(5).stop()
    assert any(event.get("against_signal") for event in events)
    assert replay(write_site(tmp_path), folder, tmp_path) == events
    assert not any(b"hunter2" in bz2.decompress(path.read_bytes()) for path in folder.iterdir())

    write_site(tmp_path, lines=[{"name": "other", "points": [[0, 3], [4, 3]]}])
    retuned = replay(tmp_path / "site.yaml", folder, tmp_path, "--retune")
    assert {event["line"] for event in retuned if "line" in event} == {"other"}


def test_the_cap_holds_and_only_the_sites_own_oldest_files_go(tmp_path):
    folder = tmp_path / "out"
    folder.mkdir()
    strangers = [folder / "notes.txt", folder / "lane.000001.jsonl.gz"]
    for path in strangers:
        path.touch()
    run = Run(make_site(tmp_path), folder, max_mb=1)
    for _ in range(20):
        run.play(9, clutter=40)
        assert sum(path.stat().st_size for path in folder.iterdir()) <= 1e6
    events, kept = run.stop(), format.numbered_segments(folder, "road")
    assert kept[0][0] > 2 and sum(path.stat().st_size for _, path in kept) > 0.75e6
    assert all(path.exists() for path in strangers) and not run.recorder.trouble
    assert replay(tmp_path / "site.yaml", folder, tmp_path)[-1]["t"] == events[-1]["t"]


def test_segments_join_up_and_a_lost_one_is_a_gap(tmp_path):
    folder = tmp_path / "out"
    run = Run(make_site(tmp_path), folder)
    run.recorder._files._segment_bytes = 1
    events = run.play(40).stop()
    segments = [path for _, path in format.numbered_segments(folder, "road")]
    assert len(segments) > 4 and replay(tmp_path / "site.yaml", folder, tmp_path) == events
    segments[2].unlink()
    after = replay(tmp_path / "site.yaml", folder, tmp_path)
    assert after != events and after[:2] == events[:2] and after[-1]["t"] == events[-1]["t"]


def test_a_folder_that_cannot_be_made_is_trouble_until_it_can(tmp_path):
    (tmp_path / "out").touch()
    run = Run(make_site(tmp_path), tmp_path / "out").play(2)
    assert run.recorder.trouble == "File exists"
    (tmp_path / "out").unlink()
    run.play(70).stop()
    assert not run.recorder.trouble and replay(tmp_path / "site.yaml", tmp_path / "out", tmp_path)[0]["t"] > 60


def test_a_file_cut_short_replays_as_far_as_it_goes(tmp_path):
    whole = replay(FIXTURES / "site.yaml", SEGMENT, tmp_path)
    (tmp_path / "cut").write_bytes(SEGMENT.read_bytes()[: -SEGMENT.stat().st_size // 10])
    cut = replay(FIXTURES / "site.yaml", tmp_path / "cut", tmp_path)
    assert 0 < len(cut) < len(whole) and cut == whole[: len(cut)]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: b"", "is empty"),
        (lambda text: b"1,2,3\n", "not a Kerbwatch recording"),
        (lambda text: text.replace(b'"version":1', b'"version":3', 1), "needs a later Kerbwatch"),
        (lambda text: text.replace(b'"shape":[1,4]', b'"shape":[2,2]'), "is damaged near line"),
        (lambda text: text.replace(b'"t":0.1,', b'"t":NaN,'), "is damaged near line 3"),
    ],
)
def test_a_bad_recording_gets_one_message(tmp_path, change, cause):
    (tmp_path / "bad").write_bytes(gzip.compress(change(gzip.decompress(SEGMENT.read_bytes()))))
    [line] = replay(FIXTURES / "site.yaml", tmp_path / "bad", tmp_path).splitlines()
    assert cause in line


def test_a_recording_is_not_overwritten_or_mistaken_for_another_sites(tmp_path):
    copy = Path(shutil.copy(SEGMENT, tmp_path))
    assert "would be overwritten" in replay(FIXTURES / "site.yaml", tmp_path, tmp_path, "--tracks", copy)
    assert "no recording of the site 'road'" in replay(write_site(tmp_path), tmp_path, tmp_path)
    assert "not a Kerbwatch recording" in replay(tmp_path / "site.yaml", tmp_path / "site.yaml", tmp_path)


def test_every_example_sites_settings_survive_the_format():
    config = Path(__file__).parents[2] / "config"
    for path in {*config.glob("*.yaml")} - {*config.glob("bridge*")}:
        site = load_site(path)
        packed = json.loads(json.dumps(format.pack_site(site)))
        assert format.pack_site(format.unpack_site(packed, site)) == packed


@pytest.mark.parametrize("damage", ["zeros", "bit", "empty"])
def test_a_damaged_file_in_a_folder_is_passed_over(tmp_path, caplog, damage):
    whole, content = replay(FIXTURES / "site.yaml", FIXTURES, tmp_path), SEGMENT.read_bytes()
    stored = gzip.compress(gzip.decompress(content), 0)
    flipped = stored.replace(b'"t":0.1,', b'"t":9.1,')  # which only the checksum shows
    spoilt = {"zeros": bytes(4096), "bit": flipped, "empty": b""}[damage]
    for number, each in enumerate((spoilt, content), 1):
        (tmp_path / f"demo-street.{number:06}.jsonl.gz").write_bytes(each)
    assert replay(FIXTURES / "site.yaml", tmp_path, tmp_path) == whole
    assert ("000001" in caplog.text) == (damage != "empty")
