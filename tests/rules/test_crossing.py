import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.rules import Rules
from edge.sinks.envelope import Stamper, to_json
from tests.rules.walks import SEES, ground, person, play, track
from tests.support.roadside import NORTH, make_site
from trackers.arrays import TRACK

COUNTS = ("waiting", "longest_wait_s", "on_crossing", "clear_in_s", "needs_longer")
FAULT = {"call": True, "reason": "fault", **dict.fromkeys(COUNTS)}
EMPTY = {"call": False, "reason": "none", **dict.fromkeys(COUNTS, 0)}
NOBODY = np.empty(0, TRACK)
# At the kerb at 6 s, off it at 12 s, over at 17.4 s.
CROSSER = [(0, 2, -8), (6, 2, -0.5), (12, 2, -0.5), (22, 2, 13.5)]
CROSSED = [("intent", "approaching"), ("crossing_started", None), ("crossing_finished", "crossed")]


@pytest.mark.parametrize("fps", [3, 5, 10, 30])
@pytest.mark.parametrize("noise", [0, 0.15])
def test_approach_wait_and_cross(site, fps, noise):
    outcome = play(site, 26, person(*CROSSER, noise=noise), fps=fps)
    assert outcome.story == CROSSED
    assert 3 < outcome.events[0]["t"] <= 4.7
    assert outcome.call_changes == 2
    assert outcome.between(8, 12, "reason") == {"waiting"}
    assert outcome.between(8, 12, "waiting") == {1}
    assert outcome.between(13.4, 17.2, "on_crossing") == {1}
    assert outcome.between(14, 26, "call") == {False}
    assert outcome.states[26] == EMPTY


def test_the_far_kerb_and_mirrored_axes_work_alike(site, tmp_path):
    assert play(site, 26, person(*[(t, x, 7 - y) for t, x, y in CROSSER])).story == CROSSED
    swapped = {
        "name": "n",
        "polygon": np.flip(NORTH["polygon"], -1).tolist(),
        "kerbs": np.flip(NORTH["kerbs"], -1).tolist(),
    }
    assert (
        play(make_site(tmp_path, crossings=[swapped]), 26, person(*[(t, y, x) for t, x, y in CROSSER])).story == CROSSED
    )


def test_clearance_follows_the_slowest_and_is_never_short(site):
    outcome = play(site, 12, person((0, 1, -1), (6, 1, 8)), person((0, 3, 8), (12, 3, -1.6), id=2))
    for t_s in (3, 5, 7, 9):
        assert 10 - t_s <= outcome.states[t_s]["clear_in_s"] <= 1.3 * (10 - t_s) + 0.5
    assert outcome.states[3]["on_crossing"] == 2


def test_someone_stopped_on_the_crossing_holds_it_for_the_longest_time(site):
    outcome = play(site, 20, person((0, 2, -1), (4, 2, 4), (30, 2, 4)))
    assert outcome.between(5, 20, "on_crossing") == {1}
    assert outcome.between(5, 20, "clear_in_s") == {None}
    assert outcome.story[-1] == ("crossing_finished", "shutdown")


@pytest.mark.parametrize("xy", [(2, -0.3), (0, -1.8), (4.5, -0.5), (2, 0.5), (1, 7.5)])
@pytest.mark.parametrize("noise", [0, 0.25])
def test_whoever_stands_at_a_kerb_is_served_for_as_long_as_they_stand(site, xy, noise):
    outcome = play(site, 60, person((0, *xy), (99, *xy), noise=noise))
    assert outcome.between(4 if noise else 1.1, 60, "call") == {True}
    assert outcome.call_changes == 1


def test_pacing_at_the_kerb_is_waiting(site):
    outcome = play(site, 30, person(*[(3 * i, 0.5 + 3 * (i % 2), -1) for i in range(12)]))
    assert outcome.between(8.1, 30, "reason") == {"waiting"}


@pytest.mark.parametrize(
    "waypoints",
    [
        [(0, -8, -0.7), (15, 12, -0.7)],  # along the kerb
        [(0, -5, -1), (20, 7, -1)],  # slowly along it
        [(0, -20, -1), (14, 22, -1)],  # jogging
        [(0, 2, -4), (20, 2, -4)],  # standing well back
        [(0, 7, -0.5), (20, 7, -0.5)],  # standing beside the crossing
        [(0, 9, -6), (10, 9, 8)],  # over the road elsewhere
    ],
)
def test_others_do_not_call(site, waypoints):
    outcome = play(site, 20, person(*waypoints, noise=0.1))
    assert outcome.events == []
    assert outcome.call_changes == 0


def test_a_candidate_does_not_count(site):
    assert play(site, 20, person(*CROSSER, id=0)).events == []


def test_turning_away_cancels(site):
    outcome = play(site, 16, person((0, 2, -7), (4, 2, -1.5), (16, 17, -1.5)))
    assert outcome.story == [("intent", "approaching"), ("intent_cancelled", "turned_away")]
    assert outcome.call_changes == 2


def test_a_pause_after_crossing_is_no_call_but_a_long_wait_is(site):
    outcome = play(site, 20, person((0, 2, 3), (3, 2, 7.6), (30, 2, 7.6)))
    assert outcome.between(0, 5.5, "call") == {False}
    assert outcome.between(6.5, 20, "call") == {True}


def test_stepping_out_and_back_keeps_the_call(site):
    outcome = play(site, 12, person((0, 2, -0.5), (3, 2, -0.5), (4.5, 2, 0.9), (6, 2, -0.5), (20, 2, -0.5)))
    assert outcome.story[1:4] == [
        ("crossing_started", None),
        ("crossing_finished", "turned_back"),
        ("intent", "waiting"),
    ]
    assert outcome.call_changes == 1


def test_leaving_by_the_side(site):
    assert play(site, 9, person((0, 2, -1), (3, 2, 3), (9, 9, 3))).story[-1] == ("crossing_finished", "left")


def test_a_change_of_id_neither_drops_the_call_nor_doubles_the_count(site):
    outcome = play(site, 20, person((0, 2, -1), (5, 2, -1)), person((6, 2, -1), (15, 2, -1), id=2))
    assert outcome.between(1.1, 15, "waiting") == {1}
    assert outcome.call_changes == 2
    assert outcome.story == [("intent", "waiting"), ("intent_cancelled", "lost")]
    assert [event["track"] for event in outcome.events] == [1, 1]
    assert outcome.states[14.5]["longest_wait_s"] == 14


def test_a_group_is_counted_and_the_call_lasts_until_the_last_has_left(site):
    group = [person((i, i, -1), (5 * i + 5, i, -1), (5 * i + 10, i, -8), id=i) for i in (1, 2, 3)]
    outcome = play(site, 28, *group)
    assert (outcome.states[8.5]["waiting"], outcome.states[8.5]["longest_wait_s"]) == (3, 7)
    assert (outcome.states[19.5]["waiting"], outcome.states[19.5]["longest_wait_s"]) == (1, 16)
    assert outcome.call_changes == 2
    assert outcome.states[24] == EMPTY


@pytest.mark.parametrize("speed_mps", [0.5, 1.3, 3.0])
def test_slow_walkers_and_joggers_call_before_they_arrive(site, speed_mps):
    arrival_s = 8.5 / speed_mps
    first = play(site, 20, person((0, 2, -9), (arrival_s, 2, -0.5), (30, 2, -0.5))).events[0]
    assert first["reason"] == "approaching"
    assert arrival_s - first["t"] > 0.7
    assert first["eta_s"] == pytest.approx(arrival_s - first["t"], abs=0.5)
    assert (first["speed_mps"], first["heading_deg"]) == (speed_mps, 90)


def test_a_place_to_linger_silences_all_but_the_edge_of_the_kerb(tmp_path):
    zone = {"name": "stop", "polygon": [[-3, 0], [9, 0], [9, -3], [-3, -3]], "linger": True}
    site = make_site(tmp_path, zones=[zone])
    for x, y, calls in [(2, -1.6, False), (4.8, -0.5, False), (2, -0.6, True)]:
        outcome = play(site, 20, person((0, x, -7), (4, x, y), (30, x, y)))
        assert outcome.between(6, 20, "call") == {calls}
        assert outcome.call_changes == calls


def test_the_time_to_clear_stands_still_while_someone_is_hidden(site):
    outcome = play(site, 12, person((0, 2, -1), (20, 2, 19), hidden=(4, 12)))
    assert outcome.between(4, 9, "on_crossing") == {1}
    assert min(outcome.between(4, 9, "clear_in_s")) >= 4


def test_a_live_view_of_intent(site):
    rules = Rules(site)
    people = [
        person((0, 2, -6), (5, 2, -0.5)),
        person((0, 1, -1), (9, 1, -1), id=2),
        person((0, 30, 0), (9, 30, 0), id=3),
    ]
    play(site, 4, *people, rules=rules)
    walking, waiting = rules.intents()
    assert walking["probability"] > 0.9 and 0.5 < walking["eta_s"] < 2
    assert walking["calling"] == "intent"
    assert waiting.items() >= {"track": 2, "crossing": "north", "probability": 1, "calling": "waiting"}.items()


def test_a_track_that_is_not_finite_is_ignored(site):
    assert play(site, 3, lambda t_s: track((np.nan, -1)), lambda t_s: track((2, -1), (np.inf, 0), id=2)).events == []


def test_a_guess_about_a_hidden_person_never_clears_anything(site):
    drifts_off = play(site, 12, person((0, 2, -1), (3, 2, -1), (13, 12, -5), hidden=(3, 13)))
    assert drifts_off.between(1.1, 12, "call") == {True}
    drifts_over = play(site, 12, person((0, 2, -1), (3, 2, -1), (13, 2, 12), hidden=(3, 13)))
    assert drifts_over.between(1.1, 12, "call") == {True}
    assert drifts_over.between(5, 10, "on_crossing") == {1}


def test_someone_lost_on_the_crossing_is_given_time_to_get_across(site):
    outcome = play(site, 14, person((0, 2, -1), (3, 2, 2)))
    assert outcome.between(2, 8, "on_crossing") == {1}
    assert outcome.story[-1] == ("crossing_finished", "lost")
    assert outcome.states[14] == EMPTY


def test_someone_who_came_during_a_fault_is_served_as_it_clears(site):
    outcome = play(site, 8, person((2, 2, -1), (9, 2, -1)), faults=(1, 5))
    assert outcome.between(1, 8, "call") == {True}


def test_nothing_is_kept_of_those_who_have_gone(site):
    rules = Rules(site)
    for number in range(1, 2001):
        rules.update(number / 10, track((2, number % 9 - 1), id=number // 20 + 1), ground(site), SEES)
    assert len(rules._crossings["north"].visits) <= 16  # the last half minute's
    assert len(rules._model._paths) == 1


places = st.tuples(st.floats(-2, 6), st.floats(-4, 11))
routes = st.tuples(st.lists(places, min_size=2, max_size=6), st.floats(1, 5), st.floats(0, 20))


@given(st.lists(routes, min_size=1, max_size=3), st.floats(0, 30))
def test_every_start_gets_exactly_one_end_with_a_reason(site, routes, fault_s):
    people = [
        person(*[(i * leg_s, *xy) for i, xy in enumerate(route)], id=id, hidden=(hide_s, hide_s + 3), noise=0.2)
        for id, (route, leg_s, hide_s) in enumerate(routes, 1)
    ]
    events = play(site, 20, *people, fps=5, faults=(fault_s, fault_s + 4)).events
    follows = {
        "intent": {None},
        "intent_cancelled": {"intent"},
        "crossing_started": {None, "intent"},
        "crossing_finished": {"crossing_started"},
    }
    opened = {}
    for event in filter(lambda event: "track" in event, events):
        assert opened.pop(event["track"], None) in follows[event["type"]]
        if event["type"] in ("intent", "crossing_started"):
            opened[event["track"]] = event["type"]
        else:
            assert event["reason"]
    assert opened == {}
    assert [event["t"] for event in events] == sorted(event["t"] for event in events)


def test_a_stamped_event_on_the_wire(site):
    stamper = Stamper("road", "run")
    first, second = (stamper.stamp(event, 86400.25) for event in play(site, 3, person((0, 2, -1), (9, 2, -1))).events)
    assert json.loads(to_json(first)) == {
        "schema": 1,
        "id": "run-1",
        "type": "intent",
        "site": "road",
        "time": "1970-01-02T00:00:00.250Z",
        "t": 0.5,
        "speed_mps": 0,
        "heading_deg": None,
        "crossing": "north",
        "track": 1,
        "kind": "pedestrian",
        "x": 2,
        "y": -1,
        "reason": "waiting",
        "probability": 1,
        "eta_s": 0,
    }
    assert second["id"] == "run-2"


@pytest.mark.parametrize("faults", [(0, 0), (0, 6)])
def test_someone_seen_again_after_a_double_took_their_place_is_followed(site, faults):
    walker = person((0, 2, -3), (4, 2, -0.5), (20, 2, -0.5), hidden=(1, 1.3))
    double = person((1.1, 2, -2.2), (5, 7, -2.2), id=2, hidden=(1.3, 5))
    outcome = play(site, 10, walker, double, faults=faults)
    assert next((event["type"], event["track"], event["x"]) for event in outcome.events) == ("intent", 1, 2)
    assert outcome.between(6, 10, "waiting") == {1}
