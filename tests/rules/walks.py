"""People who walk through the rules."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from edge.pipeline import Pipeline
from edge.rules import Rules
from edge.sources.frame import Frame
from edge.trust.faults import Fault
from edge.trust.verdict import Verdict
from tests.support.roadside import pixel
from trackers.arrays import TRACK, Detections
from trackers.fusion.ground import JoinedMap
from trackers.ground.occupancy import BEHIND_OCCLUDER, OUT_OF_VIEW, Occupancy
from trackers.multi.tracker import Tracker

SEES = Verdict(frozenset(), defaultdict(frozenset))
BLIND = Verdict(frozenset({Fault.DARK}), defaultdict(frozenset))
_trackers = {}


def ground(site, vehicles=(), unexplained=()):
    """The occupancy map after a look everywhere."""
    _, tracker = _trackers.get(id(site)) or _trackers.setdefault(id(site), (site, Tracker(site.ground)))
    boxes = {"vehicles_ltrb": np.reshape(vehicles, (-1, 4)), "unexplained_ltrb": np.reshape(unexplained, (-1, 4))}
    tracker.update(Detections(np.empty((0, 4)), np.empty(0), **boxes))
    return JoinedMap.of(tracker.occupancy())


def track(xy_m, velocity_mps=(0, 0), id=1, hidden=False, sigma_m=0.15, sigma_mps=0.15):
    tracks = np.zeros(1, TRACK)
    tracks["id"], tracks["xy_m"], tracks["velocity_mps"], tracks["hidden"] = id, xy_m, velocity_mps, hidden
    tracks["covariance"] = np.diag(np.square([sigma_m, sigma_m, sigma_mps, sigma_mps]))
    return tracks


def person(*waypoints, id=1, hidden=(0, 0), noise=0.0, riding=0.0, height_m=1.7):
    """Walks straight between waypoints (t, x, y), and is tracked from the first to the last."""
    times_s, xs, ys = np.transpose(waypoints)
    random = np.random.default_rng(id)

    def position(t_s):
        return np.array([np.interp(t_s, times_s, xs), np.interp(t_s, times_s, ys)])

    def at(t_s):
        if not times_s[0] <= t_s < times_s[-1]:
            return np.empty(0, TRACK)
        jitter = random.normal(0, noise, (2, 2))
        velocity = (position(t_s + 1e-3) - position(t_s)) / 1e-3
        tracks = track(position(t_s) + jitter[0], velocity + jitter[1], id, hidden[0] <= t_s < hidden[1])
        tracks["age_s"], tracks["unseen_s"] = t_s - times_s[0], tracks["hidden"] * (t_s - hidden[0])
        tracks["stature"] = height_m / 1.7
        tracks["riding"] = riding(t_s) if callable(riding) else riding
        (u, feet), (_, head) = pixel(*tracks["xy_m"][0]), pixel(*tracks["xy_m"][0], height_m)
        tracks["box_ltrb"] = u - 0.2 * (feet - head), head, u + 0.2 * (feet - head), feet
        return tracks

    return at


@dataclass
class Outcome:
    events: list
    states: dict  # of one topic, by time
    rules: Rules | None
    alarms: dict | None = None  # their names, by time

    @property
    def story(self):
        return [(event["type"], event.get("reason")) for event in self.events]

    def between(self, start_s, end_s, field):
        return {state[field] for t_s, state in self.states.items() if start_s <= t_s <= end_s}

    @property
    def call_changes(self):
        return int(np.abs(np.diff([0] + [state["call"] for state in self.states.values()])).sum())


def play(site, seconds, *people, fps=10, faults=(0, 0), topic=None, vehicles=None, before=None, rules=None, start_s=0):
    """`vehicles(t_s)` gives boxes. `before(rules, t_s)` runs ahead of each frame, and may return events."""
    own, rules, events, states = rules is None, rules or Rules(site), [], {}
    for t_s in (np.arange(seconds * fps + 1) / fps).tolist():
        tracks = np.empty(0, TRACK)
        for at in people:
            tracks = np.concatenate([tracks, at(t_s)], dtype=TRACK)
        events += (before and before(rules, t_s)) or []
        verdict, seen = BLIND if faults[0] <= t_s < faults[1] else SEES, ground(site, vehicles(t_s) if vehicles else ())
        events += rules.update(start_s + t_s, tracks, seen if verdict.sees else seen.unseen(), verdict)
        states[t_s] = rules.states(verdict)[topic] if topic else next(iter(rules.states(verdict).values()))
    return Outcome(events + (rules.finish(seconds) if own else []), states, rules)


def film(site, seconds, *people, fps=5, faults=(0, 0), shows=None, before=None):
    """The same through the tracker and trust. People are found unless the site hides them or they are `hidden`.

    `shows(t_s)` gives further fields of the detections, and `before(pipeline, t_s)` may return events.
    """
    pipeline, empty, outcome = Pipeline(site), Occupancy.of_empty(site.ground), Outcome([], {}, None, {})
    for number, t_s in enumerate((np.arange(seconds * fps + 1) / fps).tolist(), 1):
        there = np.concatenate([np.empty(0, TRACK), *(at(t_s) for at in people)], dtype=TRACK)
        found = there[~there["hidden"] & (empty.doubts(there["xy_m"]) & (BEHIND_OCCLUDER | OUT_OF_VIEW) == 0)]
        detections = Detections(found["box_ltrb"], np.full(len(found), 0.9), **(shows(t_s) if shows else {}))
        if faults[0] <= t_s < faults[1]:
            detections = Detections.not_looked(blind=True)
        outcome.events += (before and before(pipeline, t_s)) or []
        result = pipeline.step(Frame(number, t_s, None, detections))
        outcome.events += [event for event in result.events if "track" in event]
        outcome.states[t_s] = result.states["crossing/north"]
        outcome.alarms[t_s] = [alarm["alarm"] for alarm in result.alarms]
    return outcome
