"""Whether each person calls each crossing, and why, in words. Nothing here decides anything."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

from edge.rules.crossing import CrossingRule, Neighbour
from edge.rules.goals import REACH_M
from edge.rules.people import Person
from edge.rules.visit import GLIMPSE_S, Visit
from edge.rules.waiting import STANDING_MPS

Opinion = dict[str, Any]


class Opinions(Sequence[Opinion]):
    """Worked out when first read, which must be before the rules' next update."""

    def __init__(self, work_out: Callable[[], list[Opinion]]) -> None:
        self._work_out = work_out

    @cached_property
    def _all(self) -> list[Opinion]:
        return self._work_out()

    def __len__(self) -> int:
        return len(self._all)

    def __getitem__(self, index: Any) -> Any:
        return self._all[index]


def opinions(rule: CrossingRule, t_s: float, neighbours: list[Neighbour], threshold: float) -> Iterator[Opinion]:
    """Of everyone near a kerb, and of every caller. The lost are as they were last seen."""

    def opinion(person: Person, calling: str | None, why: str, probability: float = 0.0, eta_s: float = 0.0) -> Opinion:
        chance, eta_s = (1.0, 0.0) if calling == "waiting" else (round(probability, 2), round(eta_s, 1))
        who: Opinion = {"track": int(person.track), "x": round(person.x_m, 2), "y": round(person.y_m, 2)}
        who |= {"speed_mps": round(person.speed_mps, 1), "hidden": bool(person.hidden)}
        said = {"probability": chance, "eta_s": eta_s if chance else None, "calling": calling, "why": why}
        return {**who, "crossing": rule.place.name, **said}

    for neighbour in neighbours:
        person, estimate, visit = neighbour.person, neighbour.estimate, rule.visits.get(neighbour.person.track)
        if visit and visit.call:
            yield opinion(person, *_as_caller(rule, visit, t_s), estimate.probability, estimate.eta_s)
        elif neighbour.place.kerb_m <= REACH_M:
            probability = 0.0 if person.in_traffic else estimate.probability
            yield opinion(person, None, _why_not(neighbour, visit, threshold), probability, estimate.eta_s)
    for visit in rule.visits.values():
        if visit.call and visit.t_s < t_s:
            yield opinion(visit.seen._replace(hidden=1.0), *_as_caller(rule, visit, t_s))
    held = {visit.seen.track for visit in rule.visits.values() if visit.call and visit.seen_s < t_s}
    for track, person in {person.track: person for person in rule.unseen_callers()}.items():
        if track not in held:
            yield opinion(person._replace(hidden=1.0), "waiting", "went into hiding, and may still be waiting there")


def _as_caller(rule: CrossingRule, visit: Visit, t_s: float) -> tuple[str, str]:
    assert visit.call
    if visit.waiting_since_s is not None:
        calling, why = "waiting", "waits at the kerb"
    elif visit.call.borrowed:
        calling, why = "intent", "may be a waiter under a new id"
    else:
        calling, why = "intent", "made for the kerb"
    if visit.whereabouts:
        why += ", and is out of sight but may still be there"
    if rule.phase.serves(visit.call.walk_clock_s):
        why += "; the controller shows walk, so the call is silent"
    return calling, why


def _why_not(neighbour: Neighbour, visit: Visit | None, threshold: float) -> str:
    person, place, estimate, _ = neighbour
    if person.hidden:
        return "was only glimpsed" if visit and visit.seen.age_s < GLIMPSE_S else "is out of sight, and had not called"
    if person.in_traffic:
        return "is taken for a rider in the road"
    if person.may_be_traffic:
        return "moves along the road, and is not yet known to be on foot"
    if visit and visit.on_crossing and (person.speed_mps >= STANDING_MPS or place.road_m > visit.waiting.furthest_m):
        return "is on the crossing"
    if person.speed_mps >= STANDING_MPS:
        if estimate.lingering:
            return "walks in a linger zone"
        if estimate.probability > threshold:
            return "has only just turned towards the kerb"
        return "walks, but not plainly to this kerb: the probability is under intent.threshold"
    if visit and (stand_s := visit.waiting.must_stand_s) is not None:
        return f"stands, but not yet for the {stand_s:g} s that it takes {visit.waiting.circumstance(place)}"
    if estimate.lingering:
        return "stands in a linger zone, where only the kerb's edge calls"
    return "has stopped in the road" if place.road_m > 0 else "stands outside the waiting area"
