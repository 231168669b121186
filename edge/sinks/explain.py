"""A replay in words: for each crossing, what was seen near its kerbs, and why it was called or not."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import shapely

from edge.config.places import WAIT_DEPTH_M
from edge.rules.result import Result, Step
from edge.sinks.base import Sink
from edge.trust.verdict import names

SETTLED_S = 0.5  # a reason that lasts for less is not worth a line
CANDIDATE_EVERY_S = 5.0


@dataclass
class _Told:
    calling: str | None
    why: str
    since_s: float  # when that was last the reason


class Explainer(Sink):
    """Says only what changes. `when` puts a result's time in words."""

    def __init__(self, say: Callable[[str], None], when: Callable[[float], str]) -> None:
        self._say, self._when = say, when
        self._said: dict[tuple[str, str], str] = {}  # by crossing or camera, and subject
        self._people: dict[tuple[str, int, bool], _Told] = {}
        self._candidate_s: dict[str, float] = {}

    def write(self, result: Result) -> None:
        for key, words in _conditions(result):
            if self._said.get(key) != words:
                self._said[key] = words
                self._say(f"{self._when(result.t_s)} {key[0]}: {words}")
        if result.step is Step.STOP:
            self._people = {}
        elif result.step is not Step.RELOAD:
            for crossing, words in [*self._of_people(result), *self._of_candidates(result)]:
                self._say(f"{self._when(result.t_s)} {crossing}: {words}")

    def _of_people(self, result: Result) -> Iterator[tuple[str, str]]:
        before, self._people = self._people, {}
        for opinion in result.intents:
            crossing, track, calling, why = (opinion[key] for key in ("crossing", "track", "calling", "why"))
            key = crossing, track, (crossing, track, False) in self._people  # a stranger may have a hidden caller's id
            told = before.pop(key, None)
            if told and told.why == why:
                told.since_s = result.t_s
            elif not told or told.calling != calling or result.t_s - told.since_s > SETTLED_S:
                told, verb = _Told(calling, why, result.t_s), "calls" if calling else "does not call"
                yield crossing, f"person {track} {_seen(result, opinion)} {verb}: {why}"
            self._people[key] = told
        for crossing, track, is_second in before:
            if not is_second:
                gone = "is away from the kerbs" if track in result.tracks["id"] else "is no longer followed"
                yield crossing, f"person {track} {gone}"

    def _of_candidates(self, result: Result) -> Iterator[tuple[str, str]]:
        for x, y in result.tracks["xy_m"][result.tracks["id"] == 0].tolist():
            for name in (crossing.name for crossing in result.site.crossings):
                is_due = abs(result.t_s - self._candidate_s.get(name, -math.inf)) >= CANDIDATE_EVERY_S
                if is_due and _kerb_m(result, name, x, y) <= WAIT_DEPTH_M:
                    self._candidate_s[name] = result.t_s
                    yield name, f"something at ({x:.1f}, {y:.1f}) is detected, but not yet often enough to be a person"


def _conditions(result: Result) -> Iterator[tuple[tuple[str, str], str]]:
    for camera, faults in result.verdict.cameras.items() if len(result.site.views) > 1 else ():
        yield (f"camera {camera}", "faults"), "fault: " + ", ".join(names(faults)) if faults else "sound"
    for name in (crossing.name for crossing in result.site.crossings):
        state, phase = result.states[f"crossing/{name}"], result.phases.get(name)
        yield (name, "phase"), f"the controller shows {phase}" if phase else "the controller's phase is unknown"
        if state["reason"] == "fault":
            faults = result.verdict.unit | result.verdict.crossings.get(name, frozenset())
            yield (name, "call"), "CALL, for a fault: " + ", ".join(names(faults))
        else:
            yield (name, "call"), f"CALL, for {state['reason']}" if state["call"] else "NO CALL"


def _seen(result: Result, opinion: dict[str, Any]) -> str:
    x, y = opinion["x"], opinion["y"]
    motion = "unseen" if opinion["hidden"] else f"{opinion['speed_mps']:.1f} m/s"
    kerb_m = _kerb_m(result, opinion["crossing"], x, y)
    return f"({x:.1f}, {y:.1f}; {kerb_m:.1f} m from the kerb, {motion}, probability {opinion['probability']:.2f})"


def _kerb_m(result: Result, name: str, x_m: float, y_m: float) -> float:
    kerbs = next(crossing.kerbs for crossing in result.site.crossings if crossing.name == name)
    return float(shapely.MultiLineString(kerbs).distance(shapely.Point(x_m, y_m)))
