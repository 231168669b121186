"""Someone who waits in and out of sight keeps their call, whoever else comes and goes."""

import pytest

from tests.rules import hiding
from tests.rules.walks import film, person, play

FPS = 3


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    places = hiding.HIDING_PLACES.items()
    return {name: hiding.make_sites(tmp_path_factory.mktemp(name), **place) for name, place in places}


def hides_and_leaves(t_s):
    return person(
        (t_s, -3, 8.8),
        (t_s + 5, 2.5, 8.8),
        (t_s + 9, 2.5, 8.8),
        (t_s + 11, 4.5, 9),
        (t_s + 20, 4.5, 9),
        (t_s + 28, -5, 9),
    )


@pytest.mark.parametrize(
    ("place", "seed"),
    [("kiosk", 2), ("kiosk", 3), ("wall", 16), ("wall", 181), ("edge", 4), ("edge", 7), ("none", 113), ("none", 172)],
)
def test_a_waiter_is_called_for_among_strangers_buses_blackouts_and_redrawings(sites, place, seed):
    assert hiding.uncalled_s(sites[place], seed) == []


@pytest.mark.parametrize("seed", [104, 149])
def test_a_waiter_is_called_for_while_those_in_a_shadow_can_be_counted(sites, seed):
    assert hiding.uncalled_s(sites["kiosk"], seed, start_s=175, troubles=0, strangers=10) == []


def test_a_stranger_who_steps_out_just_as_the_waiter_steps_in_does_not_take_the_call(sites):
    assert hiding.uncalled_s(sites["wall"], 17, start_s=160, troubles=0) == []


def test_the_call_ends_a_cycle_after_all_who_went_into_a_closed_shadow_have_come_out(sites):
    stranger = person((166, 12, 10), (172, 4.8, 10), (195, 4.8, 10), (203, -5, 10), id=2)
    outcome = film(sites["kiosk"][0], 355, hides_and_leaves(155), stranger, fps=FPS)
    assert outcome.between(164, 195, "call") == {True} and outcome.between(353, 355, "call") == {False}


def test_where_nobody_can_be_counted_the_call_is_kept_for_a_cycle(sites):
    outcome = film(sites["wall"][0], 176, hides_and_leaves(0), fps=FPS)
    assert outcome.between(9, 168, "reason") == {"waiting"} and outcome.states[176]["call"] is False


def test_someone_who_walks_into_a_closed_shadow_without_calling_and_stays_is_called_for(sites):
    outcome = film(sites["kiosk"][0], 60, person((0, 12, 9), (7, 4.5, 9), (99, 4.5, 9)), fps=FPS)
    assert outcome.between(16, 60, "reason") == {"waiting"}


def test_a_waiter_whose_id_leaves_with_a_passer_by_keeps_the_call(site):
    leaves = person((0, 2, -2.5), (10, 2, -2.5), (17, 10, -2.5))
    stays = person((3, -6, -2.6), (10, 1.6, -2.6), (99, 1.6, -2.6), id=2)
    assert play(site, 30, leaves, stays).between(5, 30, "call") == {True}


@pytest.mark.parametrize(("between", "held"), [("traffic", False), (None, True)])
def test_two_whole_walks_have_served_someone_hidden(sites, between, held):
    def signal(pipeline, t_s):
        pipeline.set_phases({"north": "walk" if 50 <= t_s % 60 < 57 else between})

    hides = person((0, 2.5, 8.8), (6, 2.5, 8.8), (8, 4.5, 9), (999, 4.5, 9))
    outcome = film(sites["wall"][0], 165, hides, fps=FPS, before=signal)
    assert (outcome.states[150]["call"], outcome.states[165]["call"]) == (True, held)
