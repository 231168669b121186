"""Two crossings at one corner: on one kerb that they share, or on two that meet."""

from itertools import product

import numpy as np
import pytest

from edge.rules import Rules
from tests.rules.walks import SEES, ground, person, play
from tests.support.roadside import NORTH, make_site

# The pavement is where x + y < 0. One crossing leaves it along y, and the other along x.
KERB = [[-2, 2], [2, -2]]
SHARING = [
    {"name": "north", "polygon": [*KERB, [2, 14], [-2, 14]], "kerbs": [KERB, [[-2, 14], [2, 14]]]},
    {"name": "east", "polygon": [*KERB, [14, -2], [14, 2]], "kerbs": [KERB, [[14, -2], [14, 2]]]},
]
EAST = {"name": "east", "polygon": [[5, -1], [12, -1], [12, -5], [5, -5]], "kerbs": [[[5, -1], [5, -5]]]}


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    return make_site(tmp_path_factory.mktemp("shared"), crossings=SHARING)


@pytest.fixture(scope="module")
def meeting(tmp_path_factory):
    return make_site(tmp_path_factory.mktemp("meeting"), crossings=[NORTH, EAST])


def called_since_s(site, seconds, walker):
    """For each crossing that is called at the end, when that call began."""
    rules, since_s, empty = Rules(site), {}, ground(site)
    for t_s in (np.arange(5 * seconds) / 5).tolist():
        rules.update(t_s, walker(t_s), empty, SEES)
        since_s = {
            topic[9:]: since_s.get(topic[9:], t_s) for topic, state in rules.states(SEES).items() if state["call"]
        }
    return since_s


@pytest.mark.parametrize("from_m", [(-6, 0), (0, -6), (-4, -4)])
def test_whoever_stands_at_a_shared_kerb_calls_both(shared, from_m):
    for along, back in product((-2.5, 0, 2.5), (-1.3, -0.4, 0.3, 1.2)):
        x, y = along - back, -along - back
        since_s = called_since_s(
            shared, 12, person((0, x + from_m[0], y + from_m[1]), (5, x, y), (20, x, y), noise=0.1)
        )
        assert since_s.keys() == {"north", "east"} and max(since_s.values()) <= 9, (x, y)


def test_walking_up_to_a_shared_kerb_calls_both_early_however_many_have_come_before(shared):
    rules = Rules(shared)
    for number in range(12):
        walker = person((0, -5, -5), (5, -0.4, -0.4), (8, -0.4, -0.4), (14, -6, -6), id=number + 1)
        events = play(shared, 18, walker, fps=5, rules=rules, start_s=19 * number).events
        early = {each["crossing"] for each in events if each["type"] == "intent" and each["t"] - 19 * number < 4.5}
        assert early == {"north", "east"}


@pytest.mark.parametrize("stop_m", [(0, -1), (0.5, 1.2)])
def test_whoever_comes_over_one_crossing_and_stops_calls_the_other(shared, stop_m):
    assert called_since_s(shared, 20, person((0, 0, 15), (11, *stop_m), (30, *stop_m)))["east"] <= 15


def test_leaving_a_shared_kerb_is_one_crossing(shared):
    events = play(shared, 25, person((0, -4, -4), (4, 0, -0.5), (8, 0, -0.5), (21, 0, 17))).events
    on_road = [(each["crossing"], each.get("reason")) for each in events if each["type"].startswith("crossing")]
    assert on_road == [("north", None), ("north", "crossed")]


@pytest.mark.parametrize(
    ("at_m", "within_s"),
    [
        ((3.4, -1.1), {"north": 1, "east": 3.5}),
        ((3.3, -0.3), {"north": 1, "east": 3.5}),
        ((4.6, -1.8), {"east": 1, "north": 3.5}),
        ((4.5, -2.8), {"east": 1, "north": 9.5}),  # at the very back of the other's area
        ((1, -0.5), {"north": 1}),
        ((4.5, -4), {"east": 1}),
    ],
)
def test_where_two_kerbs_meet_the_nearer_is_called_first_and_the_other_soon(meeting, at_m, within_s):
    since_s = called_since_s(meeting, 20, person((0, *at_m), (30, *at_m)))
    assert since_s.keys() == within_s.keys()
    assert all(within_s[name] - 1 <= since_s[name] <= within_s[name] for name in since_s)


def test_far_places_cost_nothing(tmp_path, monkeypatch):
    far = {key: np.add(NORTH[key], (40, 0)).tolist() for key in ("polygon", "kerbs")}
    site = make_site(tmp_path, crossings=[NORTH, {"name": "far", **far}])
    rules = Rules(site)
    monkeypatch.setattr(rules._crossings["far"].layout, "locate", None)
    assert play(site, 5, person((0, 2, -1), (9, 2, -1)), rules=rules).states[5]["call"]
