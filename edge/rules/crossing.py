"""Everyone at one crossing, and what its signal should be told."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from edge.events import Event
from edge.rules.geometry import Layout, Place
from edge.rules.intent import estimate_intent
from edge.rules.visit import KEEP_PROBABILITY, RANGE_M, Visit
from trackers.arrays import TRACK, Array

State = dict[str, Any]

FAULT_STATE: State = {"call": True, "reason": "fault", "waiting": None, "on_crossing": None, "clear_in_s": None}

LOST_HOLD_S = 2.5  # long enough for the same person to call again under a new id
LOST_CROSSING_HOLD_S = 15.0  # the most that someone lost on the crossing is given to get across
CLEAR_STEP_S = 0.5


class CrossingRule:
    def __init__(self, name: str, layout: Layout) -> None:
        self.name, self._layout = name, layout
        self._visits: dict[int, Visit] = {}
        self._t_s = 0.0
        self._measure(np.empty(0, TRACK))  # compiles the kernels now, not when the first person comes

    def update(self, t_s: float, tracks: Array, lost_reason: str) -> list[Event]:
        self._t_s = t_s
        events: list[Event] = []
        if len(tracks):
            for track, hidden, row, (probability, eta_s) in self._measure(tracks):
                if track == 0:
                    continue
                place, visit = Place._make(row), self._visits.get(track)
                if place.inside_m < -RANGE_M and probability < KEEP_PROBABILITY and not (visit and visit.active):
                    self._visits.pop(track, None)
                    continue
                if visit is None:
                    visit = self._visits[track] = Visit(self.name, track, t_s, place)
                events += visit.update(t_s, place, probability, eta_s, hidden)
        for track in [track for track, visit in self._visits.items() if visit.t_s < t_s and _expired(visit, t_s)]:
            events += self._visits.pop(track).end(t_s, lost_reason)
        return events

    def finish(self, t_s: float) -> list[Event]:
        visits, self._visits = self._visits, {}
        return [event for visit in visits.values() for event in visit.end(t_s, "shutdown")]

    def state(self) -> State:
        visits = self._visits.values()
        call = any(visit.calling for visit in visits)
        waiting = self._count([visit for visit in visits if visit.waiting])
        crossing = [visit for visit in visits if visit.on_crossing]
        clear_s = max([0.0] + [visit.place.clear_s - (self._t_s - visit.t_s) for visit in crossing])
        if crossing:
            clear_s = max(clear_s, CLEAR_STEP_S)
        return {
            "call": call,
            "reason": "waiting" if waiting else "intent" if call else "none",
            "waiting": waiting,
            "on_crossing": self._count(crossing),
            "clear_in_s": math.ceil(clear_s / CLEAR_STEP_S) * CLEAR_STEP_S if math.isfinite(clear_s) else None,
        }

    def _measure(self, tracks: Array) -> Iterable[tuple[int, bool, list[float], list[float]]]:
        places, estimates = self._layout.locate(tracks), estimate_intent(tracks, self._layout.segments)
        return zip(tracks["id"].tolist(), tracks["hidden"].tolist(), places.tolist(), estimates.tolist())

    def _count(self, visits: list[Visit]) -> int:
        """The lost keep a count above zero but do not add to it: they may be here again under a new id."""
        return sum(visit.t_s == self._t_s for visit in visits) or min(len(visits), 1)


def _expired(visit: Visit, t_s: float) -> bool:
    hold_s = LOST_HOLD_S
    if visit.on_crossing and math.isfinite(visit.place.clear_s):
        hold_s = min(max(visit.place.clear_s, LOST_HOLD_S), LOST_CROSSING_HOLD_S)
    return t_s - visit.t_s > hold_s
