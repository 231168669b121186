import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.rules.walks import person, play, track
from tests.support.roadside import make_site, pixel

ZONE = {"name": "stop", "polygon": [[0, 0], [4, 0], [4, 3], [0, 3]], "dwell_s": 5}
LINE = {"name": "gate", "points": [[0, 0], [2, 0], [4, 0.5]]}


@pytest.fixture(scope="module")
def zoned(tmp_path_factory):
    return make_site(tmp_path_factory.mktemp("zone"), crossings=[], zones=[ZONE])


@pytest.fixture(scope="module")
def gated(tmp_path_factory):
    return make_site(tmp_path_factory.mktemp("line"), crossings=[], lines=[LINE])


def directions(outcome):
    return [event["direction"] for event in outcome.events]


@pytest.mark.parametrize("fps", [3, 5, 10, 30])
def test_enter_dwell_and_leave(zoned, fps):
    outcome = play(zoned, 20, person((0, -3, 1), (4, 2, 1), (12, 2, 1), (20, 12, 1), noise=0.1), fps=fps)
    assert outcome.story == [("zone_entered", None), ("zone_dwell", None), ("zone_left", "left")]
    assert 0 < outcome.events[0]["x"] < 4
    assert outcome.events[2]["duration_s"] == pytest.approx(12, abs=1)
    assert outcome.between(4, 13, "count") == {1}
    assert outcome.states[20] == {"count": 0, "entered": 1}


def test_standing_on_the_edge_for_ten_minutes_is_one_stay(zoned):
    outcome = play(zoned, 600, person((0, 0.05, 1), (999, 0.05, 1), noise=0.15), fps=5)
    assert outcome.story == [("zone_entered", None), ("zone_dwell", None), ("zone_left", "shutdown")]


def test_one_wild_position_is_neither_an_entry_nor_a_passage(zoned, gated):
    for site in (zoned, gated):
        assert play(site, 5, lambda t_s: track((2, 1 if t_s == 2 else -1))).events == []


def test_a_stay_outlasts_hiding_and_a_change_of_id(zoned):
    people = person((0, 2, 1), (2, 2, 1), (6, 9, 1), hidden=(2, 6)), person((7, 2, 1), (12, 2, 1), id=2)
    outcome = play(zoned, 16, *people)
    assert outcome.story == [("zone_entered", None), ("zone_dwell", None), ("zone_left", "lost")]
    assert {event["track"] for event in outcome.events} == {1}
    assert outcome.between(0.5, 12, "count") == {1}


def test_counts_are_null_in_a_fault(zoned, gated):
    for site in (zoned, gated):
        assert set(play(site, 3, person((0, 2, -1), (4, 2, 2)), faults=(2, 9)).states[3].values()) == {None}


@pytest.mark.parametrize("fps", [3, 5, 10, 30])
@pytest.mark.parametrize("x", [0.3, 2, 3.5])
def test_a_line_counts_each_way(gated, fps, x):
    outcome = play(gated, 10, person((0, x, -3), (5, x, 3), (11, x, -4)), fps=fps)
    assert directions(outcome) == ["right_to_left", "left_to_right"]
    assert outcome.states[10] == {"left_to_right": 1, "right_to_left": 1}


def test_left_and_right_are_real_whatever_the_handedness_of_the_axes(tmp_path):
    points = [{"pixel": pixel(x, y), "ground": [y, x]} for x in (-2, 6) for y in (-3, 2, 8)]
    line = {"name": "gate", "points": np.flip(LINE["points"], -1).tolist()}
    site = make_site(tmp_path, calibration={"image_size": [640, 360], "points": points}, crossings=[], lines=[line])
    assert directions(play(site, 5, person((0, -3, 1), (5, 3, 1)))) == ["right_to_left"]


@pytest.mark.parametrize(
    "route",
    [
        [(0, 1, -2), (2, 1, 0), (28, 1, 0), (30, 1, -2)],  # jitter on the line
        [(0, -1, -3), (5, -1, 3)],  # beyond its end
        [(0, 2, -2), (3, 6, -2), (6, 6, 3), (9, 2, 3)],  # round its end
    ],
)
def test_what_does_not_pass_over_a_line_is_not_counted(gated, route):
    assert play(gated, 30, person(*route, noise=0.1)).events == []


def test_a_passage_made_while_hidden_is_counted_once_they_are_seen(gated):
    outcome = play(gated, 6, person((0, 1, -3), (6, 1, 3), hidden=(2, 5)))
    assert directions(outcome) == ["right_to_left"] and outcome.events[0]["t"] >= 5


routes = st.tuples(st.lists(st.tuples(st.floats(-2, 6), st.floats(-2, 5)), min_size=2, max_size=5), st.floats(0, 10))


@given(st.lists(routes, min_size=1, max_size=3))
def test_every_entry_gets_exactly_one_exit(zoned, routes):
    people = [
        person(*[(start_s + 2 * i, *xy) for i, xy in enumerate(route)], id=id, hidden=(5, 7), noise=0.2)
        for id, (route, start_s) in enumerate(routes, 1)
    ]
    inside = set()
    for event in play(zoned, 15, *people, fps=5).events:
        assert (event["track"] in inside) == (event["type"] != "zone_entered")
        inside ^= set() if event["type"] == "zone_dwell" else {event["track"]}
    assert not inside
