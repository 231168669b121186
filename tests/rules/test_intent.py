import json

import numpy as np
import pytest

from edge.rules import Rules, goals, routes
from tests.rules.walks import SEES, ground, person, play, track
from tests.support.roadside import NORTH, make_site

CROSSER = [(0, 2, -8), (6, 2, -0.5), (9, 2, -0.5)]


def probability(site, xy, velocity, age_s=5, **doubt):
    rules, tracks = Rules(site), track(xy, velocity, **doubt)
    tracks["age_s"] = age_s
    rules.update(0, tracks, ground(site), SEES)
    return rules.intents()[0]["probability"]


def lessons(site, route, people, rules=None, **options):
    """When each of so many people on one route placed a call, and the rules that saw them."""
    rules, calls_s = rules or Rules(site), []
    for number in range(1, people + 1):
        start_s = rules._model._t_s + 1
        events = play(site, 14, person(*route, id=number), fps=5, rules=rules, start_s=start_s, **options).events
        calls_s.append(next((event["t"] - start_s for event in events if event["type"] == "intent"), None))
    return calls_s, rules


def test_the_probability_follows_course_distance_and_doubt(site):
    head_on = [probability(site, (2, y), (0, 1.3)) for y in (-5, -3.5, -2.5, -1)]
    assert head_on == sorted(head_on) and head_on[0] < 0.05 and head_on[-1] > 0.95
    assert probability(site, (2, -1), (1.3, 0)) < 0.15
    assert probability(site, (2, -1), (0, -1.3)) == 0
    assert probability(site, (7, -2), (0, 1.3)) < 0.15
    assert probability(site, (2, -2), (0, 1.3), sigma_mps=5) < 0.9 < probability(site, (2, -2), (0, 1.3))


def test_a_young_course_counts_only_where_positions_are_sharp(site):
    def oblique(**track):
        return probability(site, (0, -1.2), (0.8, 1.0), **track)

    assert oblique(age_s=0.5, sigma_m=0.25) < 0.9
    assert min(oblique(age_s=0.5, sigma_m=0.03), oblique(age_s=3, sigma_m=0.25)) > 0.9


@pytest.mark.parametrize("angle", [0.0, 0.6, -1.0, 2 * np.pi + 0.3])
def test_the_chance_of_a_course_agrees_with_samples(angle):
    samples = np.angle(np.exp(1j * np.random.default_rng(0).normal(angle, 0.4, 50000)))
    assert goals._within(angle, -0.5, 0.7, 0.16) == pytest.approx(np.mean((samples > -0.5) & (samples < 0.7)), abs=0.01)


def test_splitting_a_kerb_changes_nothing(site, tmp_path):
    split = make_site(tmp_path, crossings=[NORTH | {"kerbs": [[[4, 0], [2, 0], [1, 0], [0, 0]]]}])
    assert 0.2 < probability(split, (1, -3.3), (0.3, 1.2)) == probability(site, (1, -3.3), (0.3, 1.2))


def test_a_route_that_leads_to_the_kerb_is_called_earlier(site):
    calls_s, _ = lessons(site, CROSSER, 25)
    assert calls_s[-1] <= calls_s[0] - 0.5


def test_a_route_that_leads_away_stops_calling_but_a_waiting_person_is_still_served(site):
    calls_s, rules = lessons(site, [(0, 2, -8), (4.6, 2, -2), (10, 9, -2)], 25)
    assert calls_s[0] is not None and calls_s[-5:] == [None] * 5
    rules._model._counts[:] = 0, routes.MEMORY_PEOPLE
    assert lessons(site, CROSSER, 1, rules)[0][0] <= 7


@pytest.mark.parametrize("options", [{"route": [(0, 2, -8), (4, 2, -3)]}, {"route": CROSSER, "faults": (0, 99)}])
def test_a_track_lost_in_mid_view_or_seen_during_a_fault_teaches_nothing(site, options):
    assert lessons(site, people=3, **options)[1].learned() == Rules(site).learned()


def test_learning_can_be_turned_off(site, tmp_path):
    fixed = make_site(tmp_path, intent={"learn": False})
    rules = lessons(fixed, CROSSER, 3)[1]
    rules.restore(lessons(site, CROSSER, 3)[1].learned())
    assert rules.learned() == Rules(fixed).learned()


def test_the_threshold_trades_lead_and_never_stops_the_waiting_being_served(tmp_path):
    calls_s = [lessons(make_site(tmp_path, intent={"threshold": each}), CROSSER, 1)[0][0] for each in (0.5, 0.95, 1)]
    assert calls_s[0] < calls_s[1] < 6 < calls_s[2] <= 7


@pytest.fixture(scope="module")
def learned(site):
    return json.dumps(lessons(site, CROSSER, 20)[1].learned())


def test_what_was_learned_outlasts_a_restart(site, learned):
    rules = Rules(site)
    rules.restore(json.loads(learned))
    assert json.dumps(rules.learned()) == learned
    assert lessons(site, CROSSER, 1, rules)[0] < lessons(site, CROSSER, 1)[0]


def test_it_is_dropped_when_the_geometry_changes(site, learned, tmp_path):
    shorter = make_site(tmp_path, crossings=[NORTH | {"kerbs": [[[0, 0], [3, 0]], [[0, 7], [4, 7]]]}])
    rules = Rules(shorter)
    rules.restore(json.loads(learned))
    assert rules.learned() == Rules(shorter).learned()


@pytest.mark.parametrize("key", ["format", "crossings", "outline", "cells", "wanted", "all"])
@pytest.mark.parametrize("damage", [None, "x", 7, [], [[1]], {}, -1, 10**30, float("nan")])
def test_damaged_state_is_ignored(site, learned, key, damage):
    state = json.loads(learned)
    part = state if key in state else state["crossings"]["north"]
    if isinstance(part[key], list) and damage != 7 and not isinstance(damage, list):
        part[key][0] = damage
    else:
        part[key] = damage
    rules = Rules(site)
    rules.restore(state)
    assert rules.learned() == Rules(site).learned()


def test_counts_stay_bounded_and_follow_a_change_of_habit():
    counts, frame, trail = routes.no_counts(1)[0], np.array([0, 0, 0.5]), np.array([[5.0, 5.0, 0.0]])
    for wanted in [True] * 2000 + [False] * 3000:
        routes.teach(counts, frame, trail, wanted)
    assert counts.max() <= routes.MEMORY_PEOPLE + 0.01
    assert routes.recall(counts, frame, 5.0, 5.0, 0.0, 9.0) < 0.2


def first_call(site, *route):
    return next((event for event in play(site, route[-1][0], person(*route)).events if event["type"] == "intent"), None)


@pytest.mark.parametrize("speed_mps", [0.8, 1.3, 1.9])
def test_the_notice_is_a_time_whatever_the_pace(site, speed_mps):
    arrival_s = 8.5 / speed_mps
    assert 1.2 < arrival_s - first_call(site, (0, 2, -9), (arrival_s, 2, -0.5))["t"] < 2


def test_a_step_towards_the_kerb_is_no_approach(site):
    """As a detector's error in depth looks, too, on someone who stands."""
    assert first_call(site, (0, 2, -2.9), (2, 2, -2.9), (2.3, 2, -2.45), (2.6, 2, -2.9), (3, 2, -2.9)) is None


def test_an_ambler_who_turns_off_well_short_of_the_kerb_does_not_call(site):
    assert first_call(site, (0, 2, -6), (5, 2, -2.2), (12, 7, -2.2)) is None


@pytest.mark.parametrize(("start_m", "delay_s"), [((-6, -4.5), 0.5), ((-6.7, -1.5), 1.0)])
def test_a_walk_up_to_the_kerb_shortens_the_stand_and_one_along_it_does_not(site, start_m, delay_s):
    """Both come too obliquely for an early call, and then shuffle."""
    call = first_call(site, (0, *start_m), (5, 0, -1.5), (8, 1.2, -1.5))
    assert call["reason"] == "waiting" and call["t"] - 5 == pytest.approx(delay_s, abs=0.15)
