import json
from types import SimpleNamespace

import pytest

from edge.bridge.demand import UNKNOWN, Demand, Need, deliver
from tests.bridge.rig import WAITING, state

NOTHING = Need(call=False, occupied=False, longer=False, fault=False)


def heard(payload, retained=False):
    """After a good state, so that keeping the old one would show."""
    demand = Demand()
    demand.hear(state().encode(), False, 0)
    assert demand.need(0) == NOTHING
    demand.hear(payload.encode(), retained, 1)
    return demand


@pytest.mark.parametrize(
    "payload",
    [
        *["", "{", "[]", "null", "{}", '"call"', "[" * 50_000, state(padding="x" * 70_000)],
        *(state(call=value) for value in (None, 0, "false")),
        *(state(valid_for_s=value) for value in (float("nan"), float("inf"), 10**400, -1, True, "3", None)),
        state(reason="fault"),
    ],
    ids=lambda payload: payload[-60:],
)
def test_anything_malformed_asks_for_everything(payload):
    demand = heard(payload)
    assert demand.need(1) == UNKNOWN and demand.reason(1)


def test_a_state_is_believed_for_its_own_time_up_to_a_limit_and_never_if_retained():
    assert [heard(state()).need(t_s) for t_s in (3.9, 4)] == [NOTHING, UNKNOWN]
    assert heard(state(valid_for_s=3600)).need(11) == UNKNOWN
    assert heard(state(), retained=True).need(1) == UNKNOWN


@pytest.mark.parametrize("count", [None, 1, False, "0"])
def test_only_a_count_of_zero_is_an_empty_crossing(count):
    assert heard(state(on_crossing=count)).need(1).occupied


@pytest.mark.parametrize(
    ("fields", "longer"), [({}, False), (WAITING, True), ({"waiting": 1}, True), ({"on_crossing": 1}, True)]
)
def test_where_the_pace_is_not_told_anyone_who_is_there_may_be_slow(fields, longer):
    older = {key: value for key, value in json.loads(state(**fields)).items() if key != "needs_longer"}
    assert heard(json.dumps(older)).need(1).longer is longer
    assert heard(state(**fields, needs_longer=None)).need(1).longer is longer
    assert heard(state(**fields, needs_longer=False)).need(1).longer is False


def test_a_unit_that_goes_offline_takes_only_its_own_crossings_with_it():
    demands = {f"kerbwatch/{site}/crossing/north": heard(state()) for site in ("road", "road-2")}
    deliver(SimpleNamespace(topic="kerbwatch/road/status", payload=b"offline"), demands)
    assert [demand.need(1) for demand in demands.values()] == [UNKNOWN, NOTHING]
