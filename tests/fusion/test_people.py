"""The fusion by itself."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from edge.config import load_site
from edge.sources.mot import read_detections
from edge.tools.replay import Outputs, replay
from tests.support.junction import make_junction, sees
from trackers.arrays import TRACK, Detections
from trackers.fusion import merge, pairs
from trackers.fusion.ground import Sight
from trackers.fusion.people import Fusion
from trackers.metrics import mot
from trackers.multi.tracker import Tracker


def random_covariance(random):
    root = random.normal(size=(2, 2))
    return root @ root.T + 0.01 * np.eye(2)


@pytest.mark.parametrize("seed", range(5))
def test_the_kernels_agree_with_the_textbook(seed):
    random = np.random.default_rng(seed)
    (a, b), p, q = random.normal(size=(2, 2)), random_covariance(random), random_covariance(random)
    assert pairs._log_normal(*a, p[0, 0], p[0, 1], p[1, 1]) == pytest.approx(multivariate_normal.logpdf(a, cov=p))
    joined = np.linalg.inv(np.linalg.inv(p) + np.linalg.inv(q))
    expected = joined @ (np.linalg.solve(p, a) + np.linalg.solve(q, b))
    merge._blend(a, b, p, q, 0, 0.0, 0.0)
    assert a == pytest.approx(expected) and p == pytest.approx(joined)


def test_one_camera_s_tracks_come_through_as_they_are(data):
    case = data / "mot/pets-s2l1"
    site, boxes, fusion = load_site(case / "site.yaml"), read_detections(case / "det.txt"), Fusion()
    tracker = Tracker(site.ground)
    for number in range(1, 400):
        t_s = number / site.camera.fps
        tracker.predict(t_s)
        tracks = tracker.update(boxes.get(number, Detections.nobody()))
        people = fusion.update(t_s, [Sight(0, t_s, 0.1, tracker.occupancy(), True)])
        assert all(np.array_equal(people[field], tracks[field]) for field in TRACK.names)


def test_foreseeing_gives_what_predicting_does_and_changes_nothing(tmp_path):
    tracker = Tracker(make_junction(tmp_path).views["near"].ground)
    for number in range(20):
        tracker.predict(number / 10)
        tracker.update(sees("near", (number / 10, 2), (3, 5)))
    tracker.foresee(9.0)
    foreseen, predicted = tracker.foresee(2.5), tracker.predict(2.5)
    assert len(foreseen) == 2 and all(np.array_equal(foreseen[field], predicted[field]) for field in TRACK.names)


@pytest.mark.parametrize(("case", "frames", "mota", "idf1"), [("square", None, 84, 85.5), ("crossroads", 3000, 98, 96)])
def test_real_paths(data, tmp_path, case, frames, mota, idf1):
    folder, out = data / "junction" / case, tmp_path / "tracks.txt"
    site = load_site(folder / "site.yaml")
    replay(site, {}, {name: folder / f"det-{name}.txt" for name in site.views}, frames, Outputs(out))
    truth, tracks, area = *(np.loadtxt(path, delimiter=",") for path in (folder / "gt.txt", out)), np.array(site.area)
    assert (tracks[:, 2:6] == -1).all()
    inside = ((tracks[:, 7:9] >= area.min(0)) & (tracks[:, 7:9] <= area.max(0))).all(1)
    compared = mot.compare(truth[truth[:, 0] <= (frames or np.inf)], tracks[inside], mot.ground_nearness)
    assert mot.clear(compared)["mota"] >= mota and mot.idf1(compared) >= idf1
