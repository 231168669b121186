"""People whom the picture's edge cuts, and people close behind others."""

from dataclasses import replace

import numpy as np
import pytest

from tests.support.scenes import CAMERA, OPEN, SIZE, detect, step, true_camera
from trackers.arrays import Detections
from trackers.ground.scene import Scene
from trackers.multi.tracker import Tracker

HEAD_AND_SHOULDERS_Y = -8.75  # where a quarter of an adult shows above the bottom edge


def clipped(found):
    return Detections(found.boxes_ltrb.clip(0, SIZE * 2), found.scores)


@pytest.mark.parametrize("fps", [4, 25])
def test_a_head_and_shoulders_at_the_bottom_edge_are_one_upright_walker(fps):
    tracker, rng = Tracker(OPEN), np.random.default_rng(0)
    for t_s in np.arange(0, 4, 1 / fps):
        xy = [t_s - 2, HEAD_AND_SHOULDERS_Y]
        people = step(tracker, t_s, clipped(detect([xy], rng)))
        if t_s > 0.5:
            assert people[["id", "hidden", "lying"]].tolist() == [(1, False, False)]
            np.testing.assert_allclose(people["xy_m"], [xy], atol=0.4)
    whole = CAMERA.person_boxes(xy)
    assert SIZE[1] - whole[1] < 0.3 * (whole[3] - whole[1])


@pytest.mark.parametrize("detector", [clipped, lambda found: found], ids=["ends at the edge", "guesses the whole"])
@pytest.mark.parametrize("xy", [(0, HEAD_AND_SHOULDERS_Y), (-9.6, 0)], ids=["bottom", "side"])
def test_a_cut_box_is_reported_as_the_detector_draws_it(detector, xy):
    tracker, found = Tracker(OPEN), detector(detect([xy]))
    for n in range(20):
        people = step(tracker, n / 10, found)
    np.testing.assert_allclose(people["box_ltrb"], found.boxes_ltrb, atol=5)
    np.testing.assert_allclose(people["xy_m"], [xy], atol=0.3)


def test_someone_who_waits_under_the_camera_outlasts_a_run_of_misses():
    tracker, found = Tracker(OPEN), clipped(detect([[0, HEAD_AND_SHOULDERS_Y]]))
    for t_s in np.arange(0, 6, 0.1):
        people = step(tracker, t_s, Detections.nobody() if 2 < t_s < 4 else found)
        assert t_s < 0.5 or people["id"].tolist() == [1]


def test_a_head_whose_box_ends_a_little_off_the_edge_is_still_a_whole_person():
    tracker, rng = Tracker(OPEN), np.random.default_rng(0)
    for n in range(30):
        found = clipped(detect([[0, HEAD_AND_SHOULDERS_Y]]))
        found.boxes_ltrb[0, 3] += rng.uniform(-3.5, 3.5)
        people = step(tracker, n / 10, found)
        assert n < 5 or people[["id", "hidden"]].tolist() == [(1, False)]
    np.testing.assert_allclose(people["xy_m"], [[0, HEAD_AND_SHOULDERS_Y]], atol=0.3)


def test_someone_who_walks_out_at_the_bottom_is_soon_dropped():
    tracker = Tracker(OPEN)
    for t_s in np.arange(0, 5, 0.1):
        y_m = -4 - 1.3 * t_s
        people = step(tracker, t_s, clipped(detect([[0, y_m]] if y_m > HEAD_AND_SHOULDERS_Y else [])))
    assert tracker.people_seen == 1 and not len(people)


def test_someone_who_lies_at_the_bottom_edge_is_not_taken_for_a_pair_of_shoulders():
    tracker, tall_px = Tracker(OPEN), CAMERA.person_height_px([640, 720])
    found = Detections(np.array([[640 - tall_px / 2, 720 - 0.3 * tall_px, 640 + tall_px / 2, 720]]), np.array([0.8]))
    for n in range(20):
        people = step(tracker, n / 10, found)
    assert people["lying"].tolist() == [True]
    np.testing.assert_allclose(people["xy_m"][0], CAMERA.to_ground([640, 720]), atol=0.3)


def test_a_rider_from_under_the_camera_is_known_as_soon_as_the_bike_shows():
    tracker = Tracker(OPEN)
    for y_m in np.arange(HEAD_AND_SHOULDERS_Y, -5.8, 0.1):
        found = clipped(detect([[0, y_m]]))
        people = step(tracker, y_m - HEAD_AND_SHOULDERS_Y, replace(found, riding=0.6 * (found.boxes_ltrb[:, 3] < 715)))
    assert people["riding"][0] > 0.5


@pytest.mark.parametrize("height_m", [2.5, 6.0])
def test_someone_close_behind_another_is_a_second_person(height_m):
    camera = true_camera(height_m, tilt_deg=15)
    tracker = Tracker(Scene(camera))
    for t_s in np.arange(0, 4, 0.1):
        places = np.array([[t_s - 2, 0], [t_s - 1.87, 0.35]])
        people = step(tracker, t_s, Detections(camera.person_boxes(places), np.array([0.9, 0.7])))
        assert t_s < 1 or people["id"].tolist() == [1, 2]
    np.testing.assert_allclose(people["xy_m"], places, atol=0.1)
