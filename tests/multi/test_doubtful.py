"""People whom no one box shows plainly: the faint, the short, those under an umbrella and those on the ground."""

from dataclasses import replace

import numpy as np
import pytest

from tests.support.scenes import CAMERA, OPEN, SIZE, detect, step
from trackers.arrays import Detections
from trackers.ground.scene import Scene
from trackers.multi.tracker import Tracker


def watch(found_at, seconds, fps=7, scene=OPEN):
    """Each frame's time and people."""
    tracker = Tracker(scene)
    return [(t_s, step(tracker, t_s, found_at(t_s))) for t_s in np.arange(0, seconds, 1 / fps)]


def believed_s(frames):
    return next((t_s for t_s, people in frames if len(people)), np.inf)


def joined(*parts):
    return Detections(np.vstack([each.boxes_ltrb for each in parts]), np.hstack([each.scores for each in parts]))


@pytest.mark.parametrize("fps", [4, 25])
@pytest.mark.parametrize(("speed_mps", "believed"), [(0.0, False), (0.7, True), (1.5, True), (4.0, False)])
def test_weak_scores_add_up_only_along_a_walkers_path(fps, speed_mps, believed):
    rng = np.random.default_rng(0)
    frames = watch(lambda t_s: detect([[-7 + speed_mps * t_s, 2]], rng, score=0.3), 3.5 if speed_mps else 30, fps)
    assert believed_s(frames) < 2.6 if believed else believed_s(frames) == np.inf


@pytest.mark.parametrize(("foreground", "believed"), [(1.0, True), (0.0, False)])
def test_the_foreground_decides_on_the_faintest(foreground, believed):
    def found_at(t_s):
        return replace(detect([[-4 + 1.3 * t_s, 0]], score=0.1), foreground=np.array([foreground]))

    assert (believed_s(watch(found_at, 5)) < 1.5) == believed


def test_weak_boxes_of_ever_different_sizes_are_still_one_walker():
    def found_at(t_s):
        found = replace(detect([[-4 + 1.3 * t_s, 0]], score=0.2), foreground=np.ones(1))
        found.boxes_ltrb[:, 3] -= (0, 0.5, 0.25)[round(7 * t_s) % 3] * np.ptp(found.boxes_ltrb[0, 1::2])
        return found

    assert believed_s(watch(found_at, 5)) < 2


@pytest.mark.parametrize("fps", [4, 7])
@pytest.mark.parametrize("score", [0.35, 0.65])
def test_boxes_that_leave_out_the_legs_by_turns_add_up_as_whole_ones_do(fps, score):
    def found_at(t_s, cuts):
        found = replace(detect([[-4 + 1.3 * t_s, 6]], score=score), foreground=np.ones(1))
        found.boxes_ltrb[:, 3] -= cuts[round(fps * t_s) % 4] * np.ptp(found.boxes_ltrb[0, 1::2])
        return found

    whole_s = believed_s(watch(lambda t_s: found_at(t_s, (0, 0, 0, 0)), 5, fps))
    assert believed_s(watch(lambda t_s: found_at(t_s, (0, 0.3, 0.1, 0.4)), 5, fps)) < whole_s + 0.6 < 2


def test_a_walker_who_is_found_only_now_and_then_is_followed_by_their_stride():
    def found_at(t_s):
        places = [[-4 + 1.6 * t_s, 0]] * (round(4 * t_s) % 2 == 0)
        return replace(detect(places, score=0.4), foreground=np.ones(len(places)))

    assert believed_s(watch(found_at, 5, fps=4)) < 2.1


def test_a_post_whose_weak_boxes_end_at_ever_different_rows_has_not_walked():
    rng = np.random.default_rng(0)

    def found_at(_):
        found = detect([[0, 6]], score=0.35)
        found.boxes_ltrb[:, 3] += rng.uniform(-0.3, 0.2) * np.ptp(found.boxes_ltrb[0, 1::2])
        return found

    assert believed_s(watch(found_at, 30)) == np.inf


def test_a_weak_box_that_goes_along_on_someone_is_nobody_else():
    def found_at(t_s):
        person = detect([[t_s - 4, 0]])
        return joined(person, Detections(person.boxes_ltrb + np.array([12, -20, 12, -20]), np.array([0.35])))

    assert watch(found_at, 8)[-1][1]["id"].tolist() == [1]


@pytest.mark.parametrize("height_m", [0.9, 1.25])
@pytest.mark.parametrize(("score", "believed"), [(0.58, True), (0.45, False)])
def test_someone_short_who_never_moves_is_believed_if_likelier_than_not(height_m, score, believed):
    assert (believed_s(watch(lambda _: detect([[0, 0]], score=score, height_m=height_m), 20)) < 3) == believed


@pytest.mark.parametrize("seed", range(3))
def test_an_umbrella_that_is_in_some_boxes_neither_doubles_nor_moves_a_person(seed):
    rng = np.random.default_rng(seed)

    def found_at(t_s):
        bare, covered = detect([[0, 0]], rng), detect([[0, 0]], rng, height_m=2.35)
        covered.boxes_ltrb[0, ::2] += -18, 18
        return [bare, covered, joined(bare, covered)][rng.integers(3) if t_s > 1 else 0]

    for _, people in watch(found_at, 15)[7:]:
        assert people["id"].tolist() == [1] and np.linalg.norm(people["xy_m"]) < 0.3


@pytest.mark.parametrize("ahead_m", [0.0, 0.8])
def test_someone_who_falls_keeps_their_track_and_gets_up_with_it(ahead_m):
    def found_at(t_s):
        if not 3 <= t_s < 30:
            return detect([[min(t_s - 3, 0) * 1.2 + (t_s > 3) * ahead_m, 0]])
        (u, v), tall_px = CAMERA.to_pixel([ahead_m, 0]), CAMERA.person_height_px(CAMERA.to_pixel([0, 0]))
        return Detections(np.array([[u - tall_px / 2, v - 0.3 * tall_px, u + tall_px / 2, v]]), np.array([0.6]))

    for t_s, people in watch(found_at, 33)[7:]:
        assert people[["id", "hidden"]].tolist() == [(1, False)]
        assert t_s < 6 or np.linalg.norm(people["xy_m"] - [ahead_m, 0]) < 0.5


@pytest.mark.parametrize(("every", "least", "most"), [(1, 0.9, 1.0), (8, 0.0, 0.3)])
def test_riding_is_how_consistently_a_bike_was_seen(every, least, most):
    def found_at(t_s):
        return replace(detect([[t_s - 4, 0]]), riding=np.array([0.6 * (round(7 * t_s) % every == 0)]))

    assert least <= watch(found_at, 8)[-1][1]["riding"][0] <= most


def test_pixels_that_are_not_square_give_the_same_tracks():
    def run(width_px):
        rng, squeeze = np.random.default_rng(0), np.tile([width_px / SIZE[0], 1], 2)

        def found_at(t_s):
            found = detect([[t_s - 4, 0], [4 - t_s, 1]], rng)
            return replace(found, boxes_ltrb=found.boxes_ltrb * squeeze)

        people = watch(found_at, 7, scene=Scene(CAMERA.scaled((width_px, SIZE[1]))))[-1][1]
        return np.c_[people["id"], people["xy_m"], people["box_ltrb"] / squeeze]

    np.testing.assert_allclose(run(SIZE[0] // 2), run(SIZE[0]), atol=0.02)


def test_a_first_box_that_was_too_short_does_not_make_a_child_of_an_adult():
    person = watch(lambda t_s: detect([[t_s - 4, 0]], height_m=1.15 if t_s < 1 else 1.7), 5)[-1][1]
    np.testing.assert_allclose(person["box_ltrb"][0, 1::2], CAMERA.person_boxes(person["xy_m"])[0, 1::2], atol=10)


def test_someone_who_stops_short_as_their_box_changes_is_not_carried_into_the_road():
    frames = watch(lambda t_s: detect([[min(1.5 * t_s - 6, 0), 0]], height_m=1.7 if t_s < 4.2 else 2.2), 9, fps=3.5)
    assert all(people["id"].tolist() == [1] and people["xy_m"][0, 0] < 0.5 for _, people in frames[3:])


def test_a_child_who_stops_while_missed_is_found_again_as_soon_as_an_adult():
    def found_again_s(height_m):
        def found_at(t_s):
            return detect([] if 5 < t_s < 7 else [[min(t_s - 5.2, 0), 0]], score=0.8, height_m=height_m)

        return next(t_s for t_s, people in watch(found_at, 12, fps=10)[70:] if (~people["hidden"]).any())

    assert found_again_s(1.15) <= found_again_s(1.7) + 0.2 < 8
