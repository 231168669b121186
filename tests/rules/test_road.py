"""Who counts as being in the road, who is traffic, and where people wait."""

import numpy as np
import pytest

from edge import InputError
from tests.rules.walks import film, person, play
from tests.support.roadside import NORTH, make_site, pixel

RAMP = [[0, -3], [4, -3], [4, -6], [0, -6]]


@pytest.mark.parametrize(("x_m", "counts"), [(-1.8, True), (5.5, True), (-2.6, False)])
def test_people_who_cross_beside_the_bars_count(site, x_m, counts):
    outcome = play(site, 12, person((0, x_m, -3), (12, x_m, 11.4)))
    assert outcome.between(3, 8.3, "on_crossing") == {int(counts)}
    assert outcome.between(0, 2.4, "on_crossing") == outcome.between(9, 12, "on_crossing") == {0}
    assert outcome.states[4]["clear_in_s"] >= 4.3 * counts
    assert (("crossing_finished", "crossed") in outcome.story) == counts


@pytest.mark.parametrize("y_m", [-0.4, 0.4, 7.4])
def test_the_pavement_and_gutter_past_a_kerbs_end_are_not_the_crossing(site, y_m):
    assert play(site, 12, person((0, -5, y_m), (12, 9, y_m))).between(0, 12, "on_crossing") == {0}


def test_someone_on_one_of_two_close_crossings_holds_both_and_crosses_one(tmp_path):
    twin = {key: (np.array(NORTH[key]) + np.array([4.5, 0])).tolist() for key in ("polygon", "kerbs")} | {
        "name": "twin"
    }
    site = make_site(tmp_path, crossings=[NORTH, twin])
    outcome = play(site, 12, person((0, 3.2, -3), (12, 3.2, 11.4)), topic="crossing/twin")
    assert outcome.between(3, 8, "on_crossing") == {1}
    assert [event["crossing"] for event in outcome.events if event["type"].startswith("crossing")] == ["north"] * 2


def test_the_time_to_clear_allows_for_the_rest_of_a_group(site):
    leader = person((0, 2, -3), (10, 2, 9))
    assert film(site, 7, leader).states[7]["clear_in_s"] <= 2
    follower = np.array([[*pixel(0.7, 1.5, 1.7), *pixel(1.3, 1.5)]])
    glimpsed = film(site, 7, leader, shows=lambda t_s: {"unexplained_ltrb": follower[: int(6 <= t_s < 6.5)]})
    assert glimpsed.states[7]["clear_in_s"] >= 4
    shadow = np.array([[*pixel(1.5, 4.6, 2.2), *pixel(2.9, 4.4)]])
    own = film(site, 7, leader, shows=lambda t_s: {"unexplained_ltrb": shadow[: int(t_s == 6.6)]})
    assert own.states[7]["clear_in_s"] <= 2
    found_late = film(site, 7, leader, person((5, 0.5, 3), (10, 0.5, 9), id=2))
    assert found_late.states[7]["clear_in_s"] >= 4


@pytest.mark.parametrize("y_m", [0.5, 3.5, 6])
@pytest.mark.parametrize(("speed_mps", "fps"), [(3, 5), (4, 10), (7, 10)])
def test_a_rider_is_known_by_their_path_alone(site, y_m, speed_mps, fps):
    outcome = film(site, 10, person((3, -6, y_m), (3 + 16 / speed_mps, 10, y_m)), fps=fps)
    assert outcome.events == []
    assert outcome.between(2.5, 10, "on_crossing") == {0}


@pytest.mark.parametrize("y_m", [0.5, 3.5])
def test_a_rider_too_fast_to_track_leaves_no_call_behind(site, y_m):
    assert film(site, 12, person((3, -8, y_m), (4.6, 12, y_m)), fps=5).events == []


@pytest.mark.parametrize(("stop_m", "riding"), [((-1, 2), 0), ((-0.8, 0.5), 0), ((2, 3), 0.8)])
def test_a_rider_at_the_stop_line_or_in_a_queue_stays_one(site, stop_m, riding):
    rider = person((0, -12, stop_m[1]), (3, *stop_m), (40, *stop_m), (44, 14, stop_m[1]), riding=riding, noise=0.1)
    outcome = play(site, 45, rider)
    assert outcome.events == [] and outcome.between(0, 45, "on_crossing") == {0}


def test_a_rider_who_is_first_found_in_a_lane_is_known_by_their_bike(site):
    assert play(site, 9, person((0, -1.2, 3), (9, -1.2, 3), riding=0.8)).events == []


@pytest.mark.parametrize("speed_mps", [1.2, 4])
@pytest.mark.parametrize("x_m", [2, -1])
def test_someone_who_waits_with_a_bicycle_and_crosses_is_served(site, speed_mps, x_m):
    outcome = play(site, 16, person((0, x_m, -0.6), (6, x_m, -0.6), (6 + 10 / speed_mps, x_m, 9.4), riding=0.9))
    assert [name for name, _ in outcome.story] == ["intent", "crossing_started", "crossing_finished"]
    assert outcome.story[-1][1] == "crossed"
    assert outcome.events[1]["kind"] == ("rider" if speed_mps > 2 else "pedestrian")


@pytest.mark.parametrize(
    "waypoints",
    [
        [(0, 2, 3.5), (20, 2, 3.5)],  # stopped half-way over
        [(0, -1, 3.5), (20, -1, 3.5)],  # the same, beside the bars
        [(0, -8, 2), (5.5, 2, 2), (20, 2, 2)],  # along the road, for want of a dropped kerb
        [(0, -10, 2), (3.5, 2, 2), (20, 2, 2)],  # a scooter at its full speed
    ],
)
def test_a_wheelchair_that_the_detector_takes_for_a_bike_counts(site, waypoints):
    assert play(site, 15, person(*waypoints, riding=0.9, height_m=1.25)).between(4, 15, "on_crossing") == {1}


def test_a_runner_counts(site):
    assert play(site, 4, person((0, -1, -4), (4, 5, 12))).between(1.3, 2.7, "on_crossing") == {1}


def test_a_runner_who_comes_along_the_road_and_stops_counts_where_bikes_are_detected(site):
    cyclist = person((0, -9, 5), (4, 11, 5), id=2, riding=0.8)
    outcome = play(site, 10, person((0, -10, 2), (4, 2, 2), (99, 2, 2)), cyclist)
    assert outcome.between(0, 4, "on_crossing") == {0} and outcome.between(5.7, 10, "on_crossing") == {1}


def test_a_pedestrian_with_a_bike_stays_one_under_a_new_id(site):
    first = person((0, -1, -3), (5, -1, 3), (6, -1, 3), riding=0.8)
    outcome = play(site, 15, first, person((6, -1, 3), (99, -1, 3), id=2, riding=0.8))
    assert outcome.between(3.5, 15, "on_crossing") == {1}


def test_a_rider_who_dismounts_is_a_pedestrian(site):
    comes = (0, -12, 1.5), (3, -1, 1.5), (8, -1, 1.5)
    crosses = play(site, 15, person(*comes, (15, -1, 9.9), riding=0.8))
    assert crosses.between(0, 8, "on_crossing") == {0} and crosses.between(9.5, 12.5, "on_crossing") == {1}
    waits = play(site, 20, person(*comes, (10, 1, -0.8), (30, 1, -0.8), riding=0.8))
    assert waits.between(13, 20, "reason") == {"waiting"}


@pytest.mark.parametrize("back_m", [2.3, 3.0])
@pytest.mark.parametrize("noise", [0, 0.15])
def test_someone_who_walks_up_and_waits_further_back_is_served(site, back_m, noise):
    outcome = play(site, 30, person((0, 2, -8), (4, 2, -back_m), (99, 2, -back_m), noise=noise))
    assert outcome.between(10, 30, "reason") == {"waiting"}


def test_at_the_back_a_pause_is_no_call_but_a_stay_is(site):
    outcome = play(site, 20, person((0, -6, -2.7), (6, 2, -2.7), (99, 2, -2.7)))
    assert outcome.between(0, 14, "call") == {False} and outcome.between(15.5, 20, "call") == {True}


def test_someone_who_waits_out_in_the_road_calls_and_counts(site):
    outcome = play(site, 30, person((0, 2, -3), (4, 2, 2), (20, 2, 2), (26, 2, 9.2)))
    assert outcome.between(6, 19.9, "reason") == {"waiting"} and outcome.between(4, 24, "on_crossing") == {1}
    assert outcome.between(20.5, 26, "call") == {False}


@pytest.mark.parametrize(("xy_m", "calls"), [((2, -5), True), ((2, -1.5), False), ((2, 7.5), True)])
def test_a_drawn_waiting_area_takes_the_place_of_its_own_kerbs(tmp_path, xy_m, calls):
    site = make_site(tmp_path, crossings=[NORTH | {"waiting": [RAMP]}])
    assert play(site, 20, person((0, *xy_m), (99, *xy_m))).between(1, 20, "call") == {calls}


@pytest.mark.parametrize(
    ("area", "complaint"),
    [
        ([[300, 200], [380, 200], [380, 260]], "must begin within 8 m"),
        ([[0, 0], [40, 0], [40, -30]], "must end within 20 m"),
        ([[0, 0], [0.4, 0], [0.4, -0.3]], "needs 0.5 square metres"),
    ],
)
def test_a_waiting_area_must_be_at_a_kerb_and_in_metres(tmp_path, area, complaint):
    with pytest.raises(InputError, match=rf"waiting\[1\].*{complaint}"):
        make_site(tmp_path, crossings=[NORTH | {"waiting": [RAMP, area]}])


def test_a_second_track_on_one_waiter_makes_no_crossing(site):
    overshoots = person((0, 2, -6), (12, 2, 8.4), hidden=(4.6, 12))
    outcome = play(site, 20, overshoots, person((4.6, 2, -0.6), (99, 2, -0.6), id=2))
    assert outcome.story == [("intent", "approaching"), ("intent_cancelled", "shutdown")]


def test_someone_who_is_seen_again_takes_their_own_call_back(site):
    passes = person((4.2, 2.5, -0.6), (12, 12, -0.6), id=2)
    outcome = play(site, 15, person((0, 2, -0.6), (99, 2, -0.6), hidden=(4, 5)), passes)
    assert outcome.between(1, 15, "call") == {True}
    assert outcome.story == [("intent", "waiting"), ("intent_cancelled", "shutdown")]


def test_cutting_through_a_corner_of_the_road_is_not_crossing(site):
    assert play(site, 8, person((0, -5, 1.3), (3, -1, 1.3), (8, 0, -5))).story[-1] == ("crossing_finished", "left")


def test_a_slow_rider_who_comes_up_the_gutter_to_the_stop_line_places_no_call(site):
    assert play(site, 20, person((0, -9, 0.6), (6, -0.8, 0.6), (99, -0.8, 0.6), riding=0.8)).events == []


def test_someone_who_is_missed_for_a_while_and_found_further_on_crosses_once(site):
    outcome = play(site, 12, person((0, 2, -1), (2, 2, 1.4)), person((4.5, 2, 4.4), (9, 2, 9.8), id=2))
    assert outcome.story[-2:] == [("crossing_started", None), ("crossing_finished", "crossed")]
    assert outcome.between(1.5, 6.6, "on_crossing") == {1}


def test_a_figure_that_never_walks_and_vanishes_in_plain_view_is_soon_let_go(site):
    assert play(site, 7, person((0, 2, 3), (1.2, 2, 3))).between(6, 7, "on_crossing") == {0}


@pytest.mark.parametrize(("riding", "counts"), [(0.35, False), (0.05, True)])
def test_a_faint_bike_is_enough_for_someone_who_comes_along_a_lane(site, riding, counts):
    outcome = play(site, 12, person((0, -10, 3), (6, 0.5, 3), (20, 0.5, 3), riding=riding))
    assert outcome.between(7, 12, "on_crossing") == {counts}
