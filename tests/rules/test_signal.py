import numpy as np
import pytest
from pydantic import TypeAdapter

from edge.rules import Rules
from edge.rules.payloads import EVENTS, STATES
from tests.rules.walks import SEES, person, play
from tests.support.roadside import NORTH, make_site, pixel

WEST = {"name": "west", "polygon": [[-9, 0], [-6, 0], [-6, 7], [-9, 7]], "kerbs": [[[-9, 7], [-6, 7]]]}
ZONE = {"name": "stop", "polygon": [[0, 0], [4, 0], [4, -3], [0, -3]], "dwell_s": 2}
LINE = {"name": "gate", "points": [[0, -4], [4, -4]]}
BUS = [*pixel(-1, 4.5, 3.2), *pixel(9, 4.5)]  # in the far lane
WAITS = [(0, 2, -0.5), (999, 2, -0.5)]


def phases(**starts_s):
    def before(rules, t_s):
        for phase, start_s in starts_s.items():
            if t_s == start_s:
                rules.set_phase("north", phase)

    return before


def test_someone_lost_behind_a_bus_keeps_their_call_and_their_wait(site):
    people = person((0, 2, 7.6), (3, 2, 7.6)), person((11.5, 2, 7.6), (20, 2, 7.6), id=2)
    outcome = play(site, 15, *people, vehicles=lambda t_s: [BUS] * (3 <= t_s < 11))
    assert outcome.between(1, 15, "reason") == {"waiting"}
    assert outcome.states[14.5]["longest_wait_s"] == 14


def test_a_call_that_never_ends_raises_an_alarm_and_stays(site):
    rules = Rules(site)
    poster = [person((start_s, 2, -1), (start_s + 99, 2, -1), id=1 + start_s) for start_s in range(0, 1000, 100)]
    outcome = play(site, 890, *poster, fps=1, rules=rules)
    assert rules.alarms == []
    play(site, 20, person(*WAITS, id=801), fps=1, rules=rules, start_s=891)
    assert rules.alarms == [{"alarm": "endless_call", "crossing": "north"}]
    assert outcome.call_changes == 1 and rules.states(SEES)["crossing/north"]["call"]
    play(site, 5, rules=rules, start_s=912)
    assert rules.alarms == []


def test_a_served_call_clears_and_comes_back_for_whoever_still_waits(site):
    outcome = play(site, 20, person(*WAITS), before=phases(traffic=0, walk=5, clearance=10))
    assert outcome.between(1, 4.9, "call") == outcome.between(10, 20, "call") == {True}
    assert outcome.between(5, 9.9, "call") == {False}
    assert outcome.between(5, 9.9, "waiting") == {1}


def test_a_stuck_walk_phase_or_a_fault_cannot_silence_a_call(site):
    outcome = play(site, 70, person(*WAITS), fps=2, faults=(10, 12), before=phases(walk=0))
    assert outcome.between(10, 11.5, "call") == outcome.between(61, 70, "call") == {True}


@pytest.mark.parametrize("seed", range(10))
def test_no_sequence_of_phases_and_reloads_silences_a_waiter_for_more_than_one_walk(site, tmp_path, seed):
    random = np.random.default_rng(seed)
    sites = [site, make_site(tmp_path, crossings=[NORTH | {"kerbs": [[[0, 0], [3.5, 0]]]}])]
    lapses_s = np.cumsum(random.uniform(5, 58, 80)).round()
    lapse_s, reloads_s = random.choice([0, 1, 10]), random.integers(5, 295, 2)

    def before(rules, t_s):
        if t_s in reloads_s:
            sites.reverse()
            rules.reconfigure(sites[0], t_s)
        if ((lapses_s <= t_s) & (t_s <= lapses_s + lapse_s)).any():
            rules.set_phase("north", random.choice([None, "clearance", "traffic"]))
            if lapse_s:
                return
        rules.set_phase("north", "walk")

    ids = [person((start_s, 2, -0.5), (start_s + 45, 2, -0.5), id=1 + start_s) for start_s in range(0, 300, 50)]
    outcome = play(site, 290, *([person(*WAITS)] if seed % 2 else ids), fps=1, before=before)
    assert 0 < sum(state["waiting"] and not state["call"] for state in outcome.states.values()) <= 62


def test_each_new_waiter_is_served_by_their_own_walk(site):
    def cycle(rules, t_s):
        rules.set_phase("north", "walk" if t_s % 60 >= 20 else "traffic")

    people = [person((t_s, 2, -0.5), (t_s + 55, 2, -0.5), (t_s + 63, 2, 9), id=t_s + 1) for t_s in range(0, 240, 60)]
    outcome = play(site, 240, *people, fps=2, before=cycle)
    assert outcome.between(182, 199, "call") == {True} and outcome.between(200, 239, "call") == {False}


@pytest.mark.parametrize(
    ("starts_s", "against"),
    [
        ({}, None),
        ({"traffic": 0}, True),
        ({"walk": 7}, False),
        ({"walk": 1, "clearance": 8}, False),
        ({"walk": 1, "clearance": 5}, True),
    ],
)
def test_a_start_says_how_long_they_waited_and_whether_the_signal_allowed_it(site, starts_s, against):
    outcome = play(site, 12, person((-2, 2, -3), (0.1, 2, -0.5), (8, 2, -0.5), (16, 2, 10)), before=phases(**starts_s))
    (started,) = [event for event in outcome.events if event["type"] == "crossing_started"]
    assert started["against_signal"] is against
    assert started["waited_s"] == pytest.approx(8.5, abs=0.5)


def test_a_reload_keeps_what_did_not_change_and_ends_the_rest(tmp_path):
    site = make_site(tmp_path, zones=[ZONE], lines=[LINE])
    changed = make_site(tmp_path, crossings=[NORTH, WEST], lines=[LINE], intent={"threshold": 0.8})
    rules = Rules(site)
    play(site, 10, person((0, 2, -7), (5, 2, -0.5), (99, 2, -0.5)), rules=rules)
    before, learned = rules.states(SEES), rules.learned()
    assert [(event["type"], event["reason"]) for event in rules.reconfigure(changed, 10)] == [
        ("zone_left", "reconfigured")
    ]
    after = rules.states(SEES)
    del after["crossing/west"]
    assert after == {topic: before[topic] for topic in ("crossing/north", "line/gate")}
    assert rules.learned()["crossings"]["north"] == learned["crossings"]["north"]
    assert play(site, 3, person(*WAITS), rules=rules, start_s=10.1).events == []
    assert rules.states(SEES)["crossing/west"]["call"] is False


def test_redrawing_a_crossing_finds_its_call_again(site, tmp_path):
    changed = make_site(tmp_path, crossings=[NORTH | {"kerbs": [[[0, 0], [3.5, 0]]]}])
    outcome = play(site, 10, person(*WAITS), before=lambda rules, t_s: t_s == 5 and rules.reconfigure(changed, t_s))
    assert outcome.between(6, 10, "call") == {True}  # trust calls meanwhile
    assert outcome.story[:3] == [("intent", "waiting"), ("intent_cancelled", "reconfigured"), ("intent", "waiting")]


def test_every_payload_is_as_declared(tmp_path):
    site, states = make_site(tmp_path, zones=[ZONE], lines=[LINE]), []
    people = person((0, 2, -7), (5, 2, -0.5), (9, 2, -0.5), (17, 2, 10)), person(*WAITS, id=2)
    outcome = play(
        site, 25, *people, faults=(20, 22), before=lambda rules, t_s: states.extend(rules.states(SEES).items())
    )
    assert {event["type"] for event in outcome.events} == set(EVENTS) - {"fault", "recovered"}
    adapters = {shape: TypeAdapter(shape) for shape in [*EVENTS.values(), *STATES.values()]}
    payloads = [(EVENTS[event["type"]], event) for event in outcome.events]
    for shape, payload in payloads + [(STATES[topic.split("/")[0]], state) for topic, state in states]:
        assert adapters[shape].validate_python(payload, strict=True) == payload
