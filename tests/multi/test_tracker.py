import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.scenes import CAMERA, OPEN, SHELTERED, behind_shelter, detect, follow, path, step, true_camera
from trackers.arrays import Detections
from trackers.ground.scene import Scene
from trackers.multi.tracker import Tracker

RATES = [3, 5, 10, 30]


def settled(scene=OPEN, xy=(0, 0), **how):
    """A tracker that has watched one person stand for two seconds."""
    tracker = Tracker(scene)
    for n in range(21):
        people = step(tracker, n / 10, detect([xy], **how))
    return tracker, people


def test_a_walker_has_the_right_position_and_velocity():
    tracker, rng = Tracker(OPEN), np.random.default_rng(1)
    for t_s in np.arange(0, 5, 0.1):
        people = step(tracker, t_s, detect([[-4 + 1.3 * t_s, 0.4 * t_s]], rng))
    assert people["id"].tolist() == [1]
    np.testing.assert_allclose(people["xy_m"][0], [-4 + 1.3 * t_s, 0.4 * t_s], atol=0.15)
    np.testing.assert_allclose(people["velocity_mps"][0], [1.3, 0.4], atol=0.25)


@pytest.mark.parametrize("fps", RATES)
@pytest.mark.parametrize("seed", range(3))
def test_two_who_pass_behind_a_shelter_keep_their_ids(fps, seed):
    paths = [path((0, -6, 0.2), (10, 6, 0.2)), path((1, 5, 0.9), (10, -6, 0.9))]
    assert follow(SHELTERED, paths, 10, fps, behind_shelter, seed) == [[1], [2]]


@pytest.mark.parametrize("fps", RATES)
@pytest.mark.parametrize("leaves_at_x", [6, -6])
def test_someone_who_stops_behind_a_shelter_keeps_their_id(fps, leaves_at_x):
    walk = path((0, -6, 0.3), (5, 0, 0.3), (15, 0, 0.3), (20, leaves_at_x, 0.3))
    assert follow(SHELTERED, [walk], 20, fps, behind_shelter) == [[1]]


def test_someone_behind_a_shelter_is_counted_there_for_half_a_minute():
    tracker, walk = Tracker(SHELTERED), path((0, -6, 0.3), (5, 0, 0.3), (60, 0, 0.3))
    for t_s in np.arange(0, 40, 0.1):
        people = step(tracker, t_s, detect([] if behind_shelter(walk(t_s)) else [walk(t_s)]))
        if 8 < t_s < 33:
            assert people["hidden"].tolist() == [True]
            assert behind_shelter(people["xy_m"][0] * [0.9, 1] + [0, 0.3])
    assert not len(people)


@pytest.mark.parametrize("fps", RATES)
def test_a_runner_whose_boxes_never_overlap_keeps_one_id(fps):
    assert follow(OPEN, [path((0, -7, 0), (4, 7, 0))], 4, fps) == [[1]]


def test_a_second_unseen_keeps_the_id():
    assert follow(OPEN, [path((0, -5, 0), (8, 5, 0))], 8, hides=lambda xy: abs(xy[0]) < 0.65) == [[1]]


def test_steps_come_from_timestamps():
    tracker, rng = Tracker(OPEN), np.random.default_rng(2)
    for t_s in np.cumsum(rng.choice([0.03, 0.1, 0.6], 30)):
        people = step(tracker, t_s, detect([[-5 + 1.4 * t_s, 0]]))
    assert people["id"].tolist() == [1]
    assert people["velocity_mps"][0, 0] == pytest.approx(1.4, abs=0.1)


def test_ten_still_minutes_are_one_person():
    assert follow(OPEN, [path((0, 1, 1), (600, 1, 1))], 600, fps=5) == [[1]]


def test_weak_detections_keep_a_track_but_start_none_that_stands_still():
    tracker, _ = settled()
    for t_s in np.arange(2.1, 60, 0.1):
        people = step(tracker, t_s, detect([[0, 0], [4, 0]], score=0.25))
    assert people["id"].tolist() == [1]
    assert not people["hidden"][0]


def test_someone_who_vanishes_in_the_open_is_soon_dropped():
    tracker, _ = settled()
    counts = [len(step(tracker, t_s, Detections.nobody())) for t_s in np.arange(2.1, 10, 0.1)]
    assert counts[5] == 1
    assert counts[-1] == 0


def test_not_looking_is_not_missing():
    tracker, _ = settled()
    elsewhere = Detections(np.empty((0, 4)), np.empty(0), looked_ltrb=np.array([[0, 0, 200, 720]]))
    for t_s in np.arange(2.1, 10, 0.1):
        people = step(tracker, t_s, elsewhere)
    assert people[["id", "hidden"]].tolist() == [(1, False)]


def test_one_doubtful_box_is_nobody():
    tracker = Tracker(OPEN)
    assert not len(step(tracker, 0, detect([[0, 0]], score=0.6)))
    for t_s in np.arange(0.1, 2, 0.1):
        assert not len(step(tracker, t_s, Detections.nobody()))
    assert not len(tracker.predict(2))


@pytest.mark.parametrize(("height_m", "count"), [(0.55, 0), (0.95, 1), (1.3, 1), (2.05, 1), (4, 0)])
@pytest.mark.parametrize("xy", [(0, -4), (3, 12)])
def test_size_is_judged_in_metres(height_m, count, xy):
    assert len(settled(xy=xy, height_m=height_m)[1]) == count


def test_a_box_cut_short_by_a_wall_neither_moves_nor_stops_the_person():
    from trackers.ground.occluders import Block

    wall = Block(np.array([[0, -1.0], [6, -1.0], [6, -0.8], [0, -0.8]]), 1.2)
    tracker = Tracker(Scene(CAMERA, occluders=(wall,)))
    for t_s in np.arange(0, 7, 0.1):
        xy = [-5 + 1.3 * t_s, 0]
        found = detect([xy])
        if xy[0] > 0.2:
            found.boxes_ltrb[0, 3] = CAMERA.to_pixel([xy[0], -0.8], 1.2)[1]
        people = step(tracker, t_s, found)
    assert people[["id", "hidden"]].tolist() == [(1, False)]
    np.testing.assert_allclose(people["xy_m"][0], xy, atol=0.3)
    np.testing.assert_allclose(people["velocity_mps"][0], [1.3, 0], atol=0.2)


def test_feet_below_the_frame_are_found_from_the_head():
    tracker = Tracker(OPEN)
    for t_s in np.arange(0, 6.1, 0.1):
        found = detect([[0, -2 - t_s]])
        found.boxes_ltrb[0, 3] = min(found.boxes_ltrb[0, 3], 720)
        people = step(tracker, t_s, found)
    assert CAMERA.to_pixel([0, -8])[1] > 770
    np.testing.assert_allclose(people["xy_m"], [[0, -8]], atol=0.25)


def test_only_the_area_is_tracked():
    scene = Scene(CAMERA, area_m=np.array([[-3, -3], [3, -3], [3, 3], [-3, 3.0]]))
    assert len(settled(scene, (2, 0))[1]) == 1
    assert len(settled(scene, (4, 0))[1]) == 0


def test_output_never_depends_on_later_frames():
    def outputs(frames):
        tracker, rng = Tracker(SHELTERED), np.random.default_rng(3)
        return [step(tracker, n / 10, detect([[n / 8 - 5, 2], [5 - n / 8, 4]][: n % 3], rng)) for n in range(frames)]

    for early, late in zip(outputs(40), outputs(80)):
        np.testing.assert_array_equal(early, late)


odd = st.one_of(st.floats(), st.floats(-100, 1400), st.sampled_from([0.0, 360.0, 720.0]))


@given(st.lists(st.lists(st.tuples(odd, odd, odd, odd, st.one_of(odd, st.floats(0, 1))), max_size=5), max_size=8))
def test_nonsense_does_no_harm(frames):
    level = true_camera(tilt_deg=5)
    tracker, person = Tracker(Scene(level)), [*level.person_boxes([0, 4]), 0.9]
    for n, junk in enumerate([[]] * 10 + frames + [[]] * 3):
        rows = np.array([person, *junk])
        people = step(tracker, n / 10, Detections(rows[:, :4], rows[:, 4], vehicles_ltrb=rows[1:, :4]))
        assert all(np.isfinite(people[name]).all() for name in ("xy_m", "covariance", "box_ltrb"))
    np.testing.assert_allclose(people["xy_m"][people["id"] == 1], [[0, 4]], atol=0.3)


def test_nothing_is_kept_of_those_who_left():
    tracker = Tracker(OPEN)
    for n in range(6000):
        tracker.predict(n / 5)
        tracks = tracker.update(detect([[n % 60 / 3 - 9, 0]] if n % 60 < 50 else []))
        assert len(tracks) <= 3
    assert tracker.people_seen == 100


def test_a_poster_starts_no_track_but_someone_in_front_of_it_does():
    left, top, right, bottom = CAMERA.person_boxes([0, 2]) + np.array([-10, -10, 10, 4])
    scene = Scene(CAMERA, ignored_px=(np.array([[left, top], [right, top], [right, bottom], [left, bottom]]),))
    assert len(settled(scene, (0, 2))[1]) == 0
    assert len(settled(scene, (0, 0.8))[1]) == 1


def test_a_newcomer_is_believed_sooner_at_an_edge_than_in_the_open():
    def frames_until_counted(xy):
        tracker = Tracker(Scene(CAMERA, area_m=np.array([[-5, -5], [5, -5], [5, 5], [-5, 5.0]])))
        return next(n for n in range(50) if len(step(tracker, n / 10, detect([xy], score=0.6))))

    assert frames_until_counted([4.5, 0]) < frames_until_counted([0, 0])


def test_a_new_scene_keeps_the_tracks_unless_the_calibration_changed():
    tracker, _ = settled()
    tracker.set_scene(SHELTERED)
    assert tracker.predict(2.1)["id"].tolist() == [1]
    tracker.set_scene(Scene(true_camera(height_m=7)))
    assert not len(tracker.predict(2.2))
