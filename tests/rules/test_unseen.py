"""People who go out of sight, through the real tracker."""

import numpy as np
import pytest

from tests.rules.walks import film, person, play
from tests.support.roadside import NORTH, make_site, pixel

# On the far pavement, beside the end of the kerb. It hides the ground behind it, from x = 3.6 and y = 8.4.
KIOSK = {"name": "kiosk", "footprint": [[3.6, 8], [5.4, 8], [5.4, 8.4], [3.6, 8.4]], "height": 2.4}
STEPS_BEHIND = [(0, 2.5, 8.8), (6, 2.5, 8.8), (8, 4.5, 9)]
STAYS_BEHIND = [*STEPS_BEHIND, (999, 4.5, 9)]
BUS = np.array([[*pixel(-3, 2, 3.2), *pixel(9, 2)]])
NOTHING = np.empty((0, 4))


@pytest.fixture(scope="module")
def kiosk(tmp_path_factory):
    return make_site(tmp_path_factory.mktemp("kiosk"), occluders=[KIOSK], signal={"endless_call_s": 60})


def lying(x_m, y_m, start_s, end_s=999):
    box = np.array([[*pixel(x_m - 0.85, y_m, 0.5), *pixel(x_m + 0.85, y_m)]])
    return lambda t_s: {"unexplained_ltrb": box if start_s <= t_s < end_s else NOTHING}


def test_a_waiter_behind_an_occluder_calls_until_any_signal_has_served_them(kiosk):
    outcome = film(kiosk, 135, person(*STAYS_BEHIND))
    assert outcome.between(3, 125, "reason") == {"waiting"}
    assert (outcome.alarms[55], outcome.alarms[70], outcome.alarms[135]) == ([], ["endless_call"], [])
    assert outcome.states[135]["call"] is False
    assert outcome.story == [("intent", "waiting"), ("intent_cancelled", "lost")]


@pytest.mark.parametrize("out_s", [15, 50])
@pytest.mark.parametrize("way", [(-4, 9), (12, 9)])
def test_whoever_comes_out_and_leaves_ends_the_call(kiosk, out_s, way):
    outcome = film(kiosk, out_s + 12, person(*STEPS_BEHIND, (out_s, 4.5, 9), (out_s + 7, *way), (99, *way)))
    assert outcome.between(3, out_s, "call") == {True}
    assert outcome.story == [("intent", "waiting"), ("intent_cancelled", "turned_away")]


def test_a_passer_by_who_goes_through_the_shadow_does_not_take_the_call_away(kiosk):
    outcome = film(kiosk, 100, person(*STAYS_BEHIND), person((45, -4, 9.5), (58, 12, 9.5), id=2))
    assert outcome.between(3, 100, "call") == {True}


def test_a_hidden_waiter_keeps_the_call_when_their_id_leaves_with_someone_else(kiosk):
    far_off = person(*STEPS_BEHIND, (12, 4.5, 9), (12.01, -6, 9), (20, -14, 9), hidden=(7.5, 12.1))
    outcome = play(kiosk, 40, far_off)
    assert outcome.between(3, 40, "reason") == {"waiting"}
    assert outcome.story == [("intent", "waiting"), ("intent_cancelled", "turned_away")]

    comes_out = person(*STEPS_BEHIND, (15, 4.5, 9), (22, 13, 9), hidden=(7.5, 16.5))
    goes_in = person((8, -3, 9.5), (14, 4.2, 9.5), (25, 12, 9.5), id=2, hidden=(13.5, 99))
    assert play(kiosk, 60, comes_out, goes_in).between(3, 60, "call") == {True}


def test_after_a_fault_a_stranger_at_the_other_kerb_does_not_take_a_hidden_waiters_call(kiosk):
    crosses = person((50, 2, -5), (58, 2, 4), (66, -8, 4), id=2)
    assert film(kiosk, 70, person(*STAYS_BEHIND), crosses, faults=(5, 30)).between(3, 70, "call") == {True}


def test_a_passer_by_who_goes_behind_an_occluder_leaves_no_call(kiosk):
    assert film(kiosk, 50, person((0, -4, 9), (13, 12, 9))).between(3, 50, "call") == {False}


def test_a_post_hides_nobody_for_long(tmp_path):
    post = {"name": "post", "footprint": [[2.4, 7.2], [2.55, 7.2], [2.55, 7.35], [2.4, 7.35]], "height": 3}
    outcome = film(make_site(tmp_path, occluders=[post]), 45, person((0, 2, 7.8), (6, 2, 7.8)))
    assert outcome.story == [("intent", "waiting"), ("intent_cancelled", "lost")]


def test_a_waiter_who_steps_out_of_the_picture_keeps_their_call(tmp_path):
    shift = np.array([0, -2.4])  # the bottom of the picture is at y = -5.8, which is 2.4 m behind this kerb
    near = NORTH | {key: (np.array(NORTH[key]) + shift - (0, 1)).tolist() for key in ("polygon", "kerbs")}
    outcome = film(
        make_site(tmp_path, crossings=[near]), 60, person((0, 2, -4), (6, 2, -4), (9, 2, -6.2), (99, 2, -6.2))
    )
    assert outcome.between(3, 60, "reason") == {"waiting"}


def test_a_call_ends_where_the_place_is_seen_to_be_empty_but_not_while_something_is_there(site):
    waits = person((0, 2, -1), (6, 2, -1))
    assert film(site, 20, waits).states[20]["call"] is False
    outcome = film(site, 60, waits, shows=lying(2, -1, 6, 40))
    assert outcome.between(3, 45, "call") == {True} and outcome.states[60]["call"] is False


def test_a_redrawn_crossing_keeps_the_call_of_someone_hidden(kiosk, tmp_path):
    redrawn = make_site(
        tmp_path, occluders=[KIOSK], crossings=[NORTH | {"polygon": [[0, 0], [4.2, 0], [4, 7], [0, 7]]}]
    )
    outcome = film(
        kiosk, 70, person(*STAYS_BEHIND), before=lambda run, t_s: t_s == 45 and run.reconfigure(redrawn).events
    )
    assert outcome.between(3, 70, "call") == {True}
    assert outcome.story == [("intent", "waiting"), ("intent_cancelled", "reconfigured"), ("intent", "waiting")]


def test_a_redrawn_crossing_stays_held_by_someone_who_has_fallen(site, tmp_path):
    redrawn = make_site(tmp_path, crossings=[NORTH | {"polygon": [[0, 0], [4.2, 0], [4, 7], [0, 7]]}])
    falls, lies = person((0, 2, -3), (5, 2, 3)), lying(2, 3.3, 5)
    outcome = film(site, 40, falls, shows=lies, before=lambda run, t_s: t_s == 20 and run.reconfigure(redrawn).events)
    assert 0 not in outcome.between(4, 40, "on_crossing")


@pytest.mark.parametrize("seed", range(12))
def test_a_waiter_is_called_for_whatever_hides_them(kiosk, seed):
    """They wander in and out of the shadow, while buses pass and the unit goes blind."""
    random = np.random.default_rng(seed)
    waypoints, t_s, xy_m = [(0, 2.5, 8.8)], 5.0, np.array([2.5, 8.8])
    while t_s < 90:
        to_m = random.uniform((1.5, 8.7), (5, 9.5))
        waypoints += [(t_s, *xy_m), (t_s + 0.1 + np.hypot(*(to_m - xy_m)), *to_m)]
        t_s, xy_m = waypoints[-1][0] + random.uniform(2, 45), to_m
    bus_s, fault_s = (start_s + np.array([0, random.uniform(1, 40)]) for start_s in random.uniform(5, 60, 2))
    outcome = film(
        kiosk,
        90,
        person(*waypoints, (999, *xy_m), hidden=bus_s, noise=0.03, id=seed + 1),
        faults=fault_s,
        shows=lambda t_s: {"vehicles_ltrb": BUS if bus_s[0] <= t_s < bus_s[1] else NOTHING},
    )
    assert outcome.between(0, 90, "call") == {True}


def test_someone_who_falls_holds_the_crossing_until_it_is_seen_empty_and_raises_an_alarm(site):
    helper = person((30, 3, 3.2), (33, 3, 3.2), (38, 3, 10), id=2)
    outcome = film(site, 105, person((0, 2, -3), (5, 2, 3)), helper, shows=lying(2, 3.3, 5, 90))
    assert 0 not in outcome.between(4, 90, "on_crossing")
    assert outcome.between(13, 90, "clear_in_s") == {None}
    assert (outcome.alarms[10], outcome.alarms[16], outcome.alarms[89]) == ([], ["person_in_road"], ["person_in_road"])
    assert (outcome.states[105]["on_crossing"], outcome.alarms[105]) == (0, [])


def test_a_rider_who_falls_is_a_pedestrian(site):
    rides = person((0, -10, 3), (3, 2, 3))
    assert film(site, 30, rides).events == []
    outcome = film(site, 30, rides, shows=lying(3, 3, 3.2))
    assert outcome.between(5, 30, "on_crossing") == {1}
    assert [(event["type"], event["kind"]) for event in outcome.events] == [("crossing_started", "pedestrian")]
    assert outcome.alarms[30] == ["person_in_road"]


def test_someone_who_does_not_come_out_from_behind_a_sign_in_mid_road_is_still_there(tmp_path):
    sign = {"name": "sign", "outline": [pixel(x, 3, z) for x, z in [(1, 0.3), (3, 0.3), (3, 1.9), (1, 1.9)]]}
    site = make_site(tmp_path, occluders=[sign | {"foot": pixel(2, 3)}])
    outcome = film(site, 70, person((0, 2, -3), (5.5, 2, 3.6), (60, 2, 3.6), (66, 2, 11)))
    assert outcome.between(4, 60, "on_crossing") == {1} and outcome.alarms[50] == ["person_in_road"]
    assert outcome.story[-1] == ("crossing_finished", "crossed")


def test_someone_behind_a_bus_in_mid_road_holds_the_crossing_until_it_has_gone(site):
    bus = lambda t_s: {"vehicles_ltrb": BUS if 5 <= t_s < 28 else NOTHING}  # noqa: E731
    outcome = film(site, 35, person((0, 2, -3), (5, 2, 3)), shows=bus)
    assert 0 not in outcome.between(4, 28, "on_crossing") and outcome.states[35]["on_crossing"] == 0


def test_someone_who_leaves_the_picture_over_an_unwatched_end_is_given_time_to_get_across(tmp_path):
    long = {"name": "north", "polygon": [[0, -11], [4, -11], [4, 7], [0, 7]], "kerbs": [[[0, 7], [4, 7]]]}
    outcome = film(make_site(tmp_path, crossings=[long]), 24, person((0, 2, 9), (20, 2, -15)))
    assert outcome.between(3, 16.6, "on_crossing") == {1}
    assert outcome.between(19.5, 24, "on_crossing") == {0}
    assert not any(outcome.alarms.values())


@pytest.mark.parametrize(("since_s", "held"), [(0, 0), (20, 1)])
def test_what_was_there_before_someone_was_lost_is_not_them(site, since_s, held):
    upright = np.array([[*pixel(2.3, 3.2, 1.5), *pixel(2.9, 3.2)]])
    outcome = film(
        site,
        45,
        person((15, 2, -3), (20, 2, 3)),
        shows=lambda t_s: {"unexplained_ltrb": upright if t_s >= since_s else NOTHING},
    )
    assert outcome.states[45]["on_crossing"] == held


def test_someone_who_is_lost_and_falls_further_on_is_found(site):
    outcome = film(site, 30, person((0, 2, -3), (3.5, 2, 1.3)), shows=lying(2, 5.5, 7))
    assert outcome.between(3.4, 30, "on_crossing") == {1}


def test_someone_who_goes_into_a_closed_shadow_and_stays_is_called_for_a_cycle(tmp_path):
    sign = {"name": "sign", "outline": [pixel(x, 7.5, z) for x, z in [(4.1, 0.2), (5.3, 0.2), (5.3, 2), (4.1, 2)]]}
    site = make_site(tmp_path, occluders=[sign | {"foot": pixel(4.7, 7.5)}])
    outcome = film(site, 165, person((0, 12, 8), (6, 4.8, 8), (999, 4.8, 8)), fps=3)
    assert outcome.between(15, 150, "call") == {True} and outcome.states[165]["call"] is False


def test_someone_who_steps_off_behind_a_parked_van_is_not_held(site):
    van = {"vehicles_ltrb": np.array([[*pixel(4, 5.5, 2.2), *pixel(9, 5.5)]])}
    outcome = film(site, 20, person((0, 2, -3), (8.4, 4.3, 6.6)), shows=lambda t_s: van)
    assert outcome.between(4, 8.6, "on_crossing") == {1} and outcome.between(11, 20, "on_crossing") == {0}


@pytest.mark.parametrize("comes", [[(0, 2, -3), (3, 2, 0.5)], [(0, 2, -3), (4, 2, 2)], [(0, -10, 2), (4, 2, 2)]])
def test_someone_who_is_tracked_as_they_lie_in_the_road_counts_and_raises_an_alarm(site, comes):
    fall_s, x_m, y_m = comes[-1]
    upright = person(*comes, (99, x_m, y_m))

    def falls(t_s):
        tracks = upright(t_s)
        if t_s >= fall_s:
            tracks["box_ltrb"] = lying(x_m, y_m, 0)(t_s)["unexplained_ltrb"]
        return tracks

    outcome = film(site, 30, falls)
    assert outcome.between(fall_s + 3, 30, "on_crossing") == {1}
    assert outcome.alarms[20] == outcome.alarms[30] == ["person_in_road"]


@pytest.mark.parametrize(
    ("walk", "called"),
    [
        ([(0, 12, 8.9), (6, 4.6, 8.9), (999, 4.6, 8.9)], True),  # stays
        ([(0, 12, 8.9), (13, -4, 8.9)], False),  # comes out on the other side
        ([(0, 6.6, 8.6), (3, 6.6, 8.6), (5, 5.6, 10.6), (9, 5.2, 16)], False),  # heads for the hidden way out
    ],
)
def test_whoever_goes_into_an_open_shadow_is_called_for_unless_they_come_out_or_head_out_of_view(
    tmp_path, walk, called
):
    area = [[-9, -5], [13, -5], [13, 13], [-9, 13]]
    outcome = film(make_site(tmp_path, occluders=[KIOSK | {"height": 7}], area=area), 165, person(*walk), fps=3)
    assert outcome.between(16, 150, "call") == {called} and outcome.states[165]["call"] is False
