"""The whole path from boxes to calls, against the figures that the product promises."""

import runpy

import numpy as np
import pytest

from benchmarks import street
from edge.config import load_site
from edge.rules import Rules
from edge.sources.mot import read_detections
from tests.rules.walks import SEES
from trackers.arrays import Detections
from trackers.fusion.ground import JoinedMap
from trackers.multi.tracker import Tracker


def events_of(case, every=1, frames=None):
    site, boxes, nobody = load_site(case / "site.yaml"), read_detections(case / "det.txt"), Detections.nobody()
    tracker, rules, events = Tracker(site.ground), Rules(site), []
    for number in range(1, (frames or max(boxes)) + 1, every):
        t_s = (number - 1) / site.camera.fps
        tracker.predict(t_s)
        events += rules.update(t_s, tracker.update(boxes.get(number, nobody)), JoinedMap.of(tracker.occupancy()), SEES)
    return events


@pytest.mark.parametrize(("every", "least_served"), [(1, 0.99), (2, 0.985)])
def test_real_paths(data, every, least_served):
    score = runpy.run_path(str(data.parent / "score" / "intent.py"))["score"]
    cases = [data / "crossing" / name for name in ("corner", "pavement")]
    corner, pavement = (score(case, events_of(case, every)) for case in cases)
    assert corner["served"] >= least_served * corner["wanting"]
    assert corner["lead_s"] >= 2.5
    assert corner["wrong_calls"] <= 0.03 * corner["wanting"]
    assert corner["repeats"] <= 0.05 * corner["wanting"]
    assert corner["false_calls"] + pavement["false_calls"] <= 0.01 * (corner["passers"] + pavement["passers"])
    assert corner["phantoms"] + pavement["phantoms"] <= 2


def test_fewer_frames_give_a_prefix_of_the_events(data):
    short, long = (events_of(data / "crossing" / "corner", frames=frames) for frames in (2345, 4000))
    assert 10 < len(short) < len(long)
    assert short == long[: len(short)]


def test_the_demo_street():
    result = street.score(street.watch(minutes=3, seed=3))
    assert result["crossers"] >= 8
    assert result["frames_waiting_uncalled"] == result["frames_crossing_uncounted"] == result["frames_in_fault"] == 0
    assert result["clearance_short"] <= np.ceil(0.05 * result["crossers"])
    assert result["clearance_spare_s"] <= 2
