"""What a controller and a survey need to know of each person: their pace, their kerb, their wait, and one count."""

from itertools import pairwise

import pytest

from edge.rules import Rules
from tests.rules.walks import person, play
from tests.support.roadside import make_site


def crosser(pace_mps, **more):
    """Walks 8 m to the first kerb, waits for 6 s, and walks over and on."""
    there_s = 8 / pace_mps
    return person(
        (0, 2, -8.5), (there_s, 2, -0.5), (there_s + 6, 2, -0.5), (there_s + 6 + 14 / pace_mps, 2, 13.5), **more
    )


def field(outcome, name, kind):
    return [event[name] for event in outcome.events if event["type"] == kind]


@pytest.mark.parametrize("fps", [3, 10])
@pytest.mark.parametrize("pace_mps", [0.5, 0.9])
def test_a_slow_walker_needs_longer_from_their_call_until_they_are_across(site, pace_mps, fps):
    outcome = play(site, 55, crosser(pace_mps, noise=0.05), fps=fps)
    needs = [state["needs_longer"] for state in outcome.states.values()]
    assert outcome.between(8 / pace_mps, 6 + 15 / pace_mps, "needs_longer") == {True}
    assert sum(was != now for was, now in pairwise(needs)) == 2


@pytest.mark.parametrize(
    "walker",
    [
        crosser(1.25, noise=0.1),
        person((0, 2, -1), (40, 2, -1), noise=0.2),  # only stands
        person((0, 2, -2.8), (40, 2, -2.8), noise=0.25),
        person((0, 2, -8), (4, 2, -2.6), (9, 2, -0.3), (15, 2, -0.3), (17, 2, 1), (23, 2, 9)),  # slows at the kerb
        person((0, 2, -3), (5, 2, 3.5), (15, 2, 3.5), (20, 2, 10)),  # stops half-way
        person((0, -8, -2.5), (40, 12, -2.5)),  # strolls by
    ],
)
def test_nobody_else_does(site, walker):
    assert play(site, 30, walker).between(0, 30, "needs_longer") == {False}


def test_a_pace_is_found_on_the_crossing_too(site):
    outcome = play(site, 15, person((0, 2, -0.5), (3, 2, -0.5), (15, 2, 7.9)))
    assert outcome.between(10.5, 13, "needs_longer") == {True}


def test_a_slow_walker_is_remembered_through_a_change_of_id(site):
    outcome = play(site, 20, person((0, 2, -8), (10, 2, -1), (12, 2, -1)), person((13, 2, -1), (30, 2, -1), id=2))
    assert outcome.between(10, 20, "needs_longer") == {True}


@pytest.mark.parametrize(
    ("waypoints", "kerb", "waited_s"),
    [
        ([(0, 2, -6), (4, 2, -0.5), (10, 2, -0.5), (17, 2, 9)], 0, pytest.approx(7, abs=1)),
        ([(0, 2, 12), (11, 2, -3)], 1, 0),
        ([(0, 2, -0.5), (10, 2, -0.5), (17, 2, 9)], 0, None),  # found waiting
        ([(0, 2, 3), (5, 2, 9)], None, None),  # found in the road
    ],
)
def test_the_kerb_and_the_wait_are_given_only_if_seen(site, waypoints, kerb, waited_s):
    outcome = play(site, 20, person(*waypoints))
    assert field(outcome, "from_kerb", "crossing_started") == field(outcome, "from_kerb", "crossing_finished") == [kerb]
    assert field(outcome, "waited_s", "crossing_started") == [waited_s]
    assert field(outcome, "reason", "crossing_finished") == ["crossed"]


@pytest.mark.parametrize(
    "people",
    [
        [person((0, 2, -2), (4, 2, 3)), person((4.5, 2, 3.6), (9, 2, 9), id=2)],
        # The new id is first placed a little way back, in the road that the old one has just left.
        [person((0, 2, -2), (8, 2, 7.8)), person((8.1, 2, 5.8), (11, 2, 9), id=2)],
        # A waiter is found in the road, and steps back before they cross.
        [person((0, 2, 1.3), (1, 2, 1.3), (3, 2, -0.6), (5, 2, -0.6), (12, 2, 9))],
    ],
)
def test_one_crossing_is_counted_once(site, people):
    assert field(play(site, 20, *people), "reason", "crossing_finished").count("crossed") == 1


@pytest.mark.parametrize(
    ("people", "count"),
    [
        ([person((0, 1, -3), (3.7, 1, 0.7)), person((3.8, 1, -0.4), (7, 1, 3), id=2)], 1),
        ([person((0, 1, -3), (7, 1, 4), hidden=(2, 4.2)), person((2.2, 1, -0.8), (4.1, 1, 1.1), id=2)], 1),
        ([person((0, 1, -3), (3.7, 1, 0.7)), person((0, 1, -3.8), (7, 1, 3.2), id=2)], 2),  # seen together
    ],
)
def test_a_change_of_id_at_a_line_is_one_passage(tmp_path, people, count):
    site = make_site(tmp_path, crossings=[], lines=[{"name": "gate", "points": [[0, 0], [4, 0]]}])
    assert len(play(site, 8, *people).events) == count


def test_a_caller_who_is_lost_is_still_listed(site):
    outcome = play(site, 6, person((0, 2, -1), (4, 2, -1)), rules=(rules := Rules(site)))
    assert outcome.states[6]["call"]
    assert [(each["track"], each["calling"], each["hidden"], each["y"]) for each in rules.intents()] == [
        (1, "waiting", True, -1)
    ]
