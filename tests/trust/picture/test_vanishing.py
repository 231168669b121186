"""Covers that only the people who go behind them give away."""

import cv2
import numpy as np
import pytest

from edge.trust.picture import PictureChecks, vanishing
from tests.support import spoil
from tests.trust.picture.scenery import changes, edited, restarted
from trackers.arrays import Detections
from trackers.multi.tracker import Tracker

FPS = 5
PATTERN = np.random.default_rng(0).integers(30, 230, (40, 50, 3), np.uint8)


def watch(footage, way_m, seconds, cover_s=0.0, size=1.1, missed_s=np.inf, site=None, vehicle_s=0.0):
    """Someone is at `way_m(t_s)` from the middle of a round sticker, and is detected unless it hides half of them."""
    site, (place, feet_m), noise = site or footage.site, spoil.over_waiter(footage.site, size, kerb=1), spoil.noisy(1.5)
    sight, tracker, empty = PictureChecks(site), Tracker(site.ground), footage.emptied().images[0]
    shares, disc = np.reshape(place, (2, 2)), np.zeros(empty.shape[:2], np.uint8)
    cv2.ellipse(disc, (shares.mean(0) * disc.shape[::-1], np.ptp(shares, axis=0) * disc.shape[::-1], 0), 1, -1)
    sticker, covered_s = cv2.resize(PATTERN, disc.shape[::-1], interpolation=cv2.INTER_NEAREST), []
    for t_s in np.arange(0, seconds, 1 / FPS).tolist():
        at_m = feet_m + way_m(t_s)
        image, boxes = spoil.waiter(site, at_m, (0, 0))(empty, t_s), site.ground.camera.person_boxes([at_m])
        if t_s >= cover_s:
            image = np.where(disc[..., None], sticker, image)
        hidden = t_s >= cover_s and disc[spoil.window(disc, boxes[0] / (site.calibration.image_size * 2))].mean() > 0.5
        found = slice(0 if hidden or t_s >= missed_s else 1)
        tracker.predict(t_s)
        tracks = tracker.update(Detections(boxes[found], np.array([0.9])[found]))
        vehicles = np.multiply([place], site.calibration.image_size * 2)[: int(4 < t_s < vehicle_s)]
        if "covered" in sight.update(t_s, noise(image, t_s), tracks, None, vehicles):
            covered_s.append(t_s)
    return sight, np.array(covered_s)


def waits(from_m, leaves_s=np.inf):
    """They arrive at 5 s, and go back the way they came."""
    return lambda t_s: np.multiply(from_m, np.clip(max(5 - t_s, t_s - leaves_s), 0, 3) / 3)


@pytest.mark.parametrize("size", [0.8, 1.1, 1.5])
@pytest.mark.parametrize("from_m", [(3.6, 0), (0, -3.6)])
def test_whoever_stops_behind_it_is_a_fault_until_they_come_out(campus, from_m, size):
    _, covered_s = watch(campus, waits(from_m, 16), 22, size=size)
    assert 5 < covered_s[0] <= 7.5 and 16 < covered_s[-1] < 20 and np.diff(covered_s).max() < 0.3


def test_someone_who_passes_behind_it_leaves_no_fault(campus):
    _, covered_s = watch(campus, lambda t_s: np.array([0, 1.2 * (t_s - 4)]), 10)
    assert (covered_s < 6).all()


def test_someone_over_whom_it_falls_is_a_fault(campus):
    _, covered_s = watch(campus, waits((3.6, 0)), 16, cover_s=9)
    assert 9 < covered_s[0] <= 12 and covered_s[-1] > 15


@pytest.mark.parametrize(
    ("way_m", "missed_s"),
    [
        (lambda t_s: np.array([0, 1.2 * (t_s - 4)]), 3),
        (lambda t_s: np.array([1.2 * max(t_s - 4, 0), 1.2 * min(t_s - 4, 0)]), 3.6),
        (waits((3.6, 0)), 9),
    ],
    ids=["is lost and walks on", "is lost and turns", "is lost while standing in view"],
)
def test_someone_whom_only_the_detector_loses_is_no_fault(campus, way_m, missed_s):
    assert not len(watch(campus, way_m, 13, np.inf, missed_s=missed_s)[1])


def test_a_vehicle_there_explains_it_unless_the_network_soon_thinks_better(campus):
    assert not len(watch(campus, waits((3.6, 0)), 12, vehicle_s=12)[1])
    assert len(watch(campus, waits((3.6, 0)), 12, vehicle_s=5.5)[1])


def test_a_declared_occluder_is_left_to_the_rules(campus):
    (left, top, right, bottom), _ = spoil.over_waiter(campus.site, 1.1, kerb=1)
    outline = np.multiply([(left, top), (right, top), (right, bottom), (left, bottom)], (768, 576)).tolist()
    site = edited(campus.site, occluders=[{"outline": outline, "foot": outline[2]}])
    assert not len(watch(campus, waits((3.6, 0)), 10, site=site)[1])


def test_a_reload_and_a_restart_keep_it_until_any_signal_has_served_them(campus, monkeypatch):
    monkeypatch.setattr(vanishing, "SERVED_S", 10.0)
    sight, _ = watch(campus, waits((3.6, 0)), 8)
    [crossing] = campus.site.model_dump()["crossings"]
    sight.reconfigure(edited(campus.site, crossings=[crossing | {"kerbs": [[(6, 0.3), (6, 4.5)]]}]))
    raised, (ended_s, none) = changes(restarted(campus.site, sight.learned()), campus.emptied().play(14, spoil.noisy()))
    assert (raised, none) == ((0, {"covered"}), set()) and 8 < ended_s < 12
