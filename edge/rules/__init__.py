"""Tracks in; events, and the state of each crossing, zone and line, out."""

from typing import Any

import numpy as np

from edge.config import Site
from edge.rules.crossing import CrossingRule, Moment, Neighbour
from edge.rules.events import Event, State
from edge.rules.geometry import Place
from edge.rules.intent import Estimate, IntentModel
from edge.rules.lines import LineRule
from edge.rules.nearby import Crowd, stacked
from edge.rules.opinions import Opinion, Opinions, opinions
from edge.rules.pace import Paces
from edge.rules.people import HIDDEN, UNSEEN, Sighting, confirmed
from edge.rules.phase import SignalPhase
from edge.rules.things import Untracked
from edge.rules.traffic import Traffic
from edge.rules.visit import FLICKER_S, Nearest
from edge.rules.zones import ZoneRule
from edge.trust.verdict import Verdict
from trackers.arrays import Array
from trackers.fusion.ground import JoinedMap


class Rules:
    """Times must not go backwards."""

    def __init__(self, site: Site) -> None:
        self._crossings: dict[str, CrossingRule] = {}
        self._counters: dict[str, ZoneRule | LineRule] = {}  # by topic
        self._known: set[float] = set()  # the ids of the last frame
        self._traffic, self._untracked, self._paces = Traffic(), Untracked(), Paces()
        self._sightings: dict[float, Sighting] = {}  # the last of each id, for the lines
        self._t_s = 0.0
        self._build(site, {})

    def update(self, t_s: float, tracks: Array, ground: JoinedMap, verdict: Verdict) -> list[Event]:
        """People are followed through a fault too, so that the state is right the moment it clears."""
        if not self._crossings and not self._counters:
            return []
        rows = confirmed(tracks)
        if not verdict.sees:  # a track that nothing confirms coasts on, and has not been looked for and missed
            rows[rows[:, UNSEEN] > FLICKER_S, HIDDEN] = 1.0
        crowd = Crowd(rows)
        events = self._update_crossings(t_s, crowd, ground, verdict.sees) if self._crossings else []
        if self._zones:
            for zone, near in zip(self._zones, crowd.near(self._zones_m)):
                events += zone.update(t_s, crowd, near, "lost" if verdict.sees else "fault")
        if self._lines:
            events += self._update_lines(t_s, crowd)
        self._t_s = t_s
        if crowd.people or verdict.sees:  # tracks outlive a gap in the frames
            self._known = set(crowd.index_of)
        return events

    def states(self, verdict: Verdict) -> dict[str, State]:
        """What is true now, by topic. A place that trust does not vouch for reads as a fault."""
        states = {f"crossing/{name}": rule.state(verdict.vouches_for(name)) for name, rule in self._crossings.items()}
        return states | {topic: counter.state(verdict.sees) for topic, counter in self._counters.items()}

    @property
    def alarms(self) -> list[dict[str, str]]:
        """What a technician should look at. An alarm changes no call."""
        return [{"alarm": alarm, "crossing": name} for name, rule in self._crossings.items() for alarm in rule.alarms()]

    def holding_unseen(self) -> set[str]:
        """The crossings that are held for someone out of sight, whom a fresh start would not find."""
        return {name for name, crossing in self._crossings.items() if crossing.holds_someone_unseen()}

    def intents(self) -> Opinions:
        """Every caller, and everyone else near a kerb."""

        def work_out() -> list[Opinion]:
            threshold, rules = self._site.intent.threshold, zip(self._crossings.values(), self._neighbours)
            return [each for rule, near in rules for each in opinions(rule, self._t_s, near, threshold)]

        return Opinions(work_out)

    def set_phase(self, crossing: str, phase: str | None) -> None:
        """`walk`, `clearance`, `traffic`, or None when it is unknown."""
        if crossing in self._crossings:  # a message can outlive a reload
            self._crossings[crossing].phase.set(phase)

    def learned(self) -> dict[str, Any]:
        return self._model.learned()

    def restore(self, state: dict[str, Any]) -> None:
        self._model.restore(state)

    def reconfigure(self, site: Site, t_s: float) -> list[Event]:
        """Places that did not change keep their calls, visits, counts and learning. The others end what is open."""
        crossings, counters, learned = self._crossings, self._counters, self.learned()
        phases = {name: crossing.phase for name, crossing in crossings.items()}
        moved = site.fingerprints.isdisjoint(self._site.fingerprints)  # every position now means another
        if moved:
            self._crossings, self._counters, learned = {}, {}, {}
            self._untracked = Untracked()
        self._build(site, phases)
        self.restore(learned)
        events = []
        for name, crossing in crossings.items():
            if moved or name not in self._crossings:
                events += crossing.finish(t_s, "reconfigured")
            elif self._crossings[name] is not crossing:
                events += self._crossings[name].replace(crossing, t_s)
        for topic, counter in counters.items():
            if self._counters.get(topic) is not counter:
                events += counter.finish(t_s, "reconfigured")
        return events

    def finish(self, t_s: float) -> list[Event]:
        """End all that is open."""
        rules: list[CrossingRule | ZoneRule | LineRule] = [*self._crossings.values(), *self._counters.values()]
        return [event for rule in rules for event in rule.finish(t_s, "shutdown")]

    def _update_crossings(self, t_s: float, crowd: Crowd, ground: JoinedMap, sees: bool) -> list[Event]:
        """Also marks the riders in the crowd."""
        rules, newcomers = self._crossings.values(), crowd.index_of.keys() - self._known
        estimates = self._model.update(t_s, crowd.rows, list(crowd.index_of), sees)
        places = []  # for each crossing, by person
        for rule, near in zip(rules, crowd.near(self._crossings_m, leave_none_out=True)):
            near = crowd.joined(near, followed) if (followed := rule.follows(newcomers)) else near
            located = rule.layout.locate(crowd.rows[near]).tolist() if near else []
            places.append(dict(zip(near, map(Place._make, located))))
        nearest = _nearest(places, len(crowd.people))
        self._untracked.update(t_s, ground)
        crowd.people = self._traffic.update(t_s, crowd.people, [each.by_outline for each in nearest])
        self._paces.update(t_s, crowd.people, [each.by_kerb for each in nearest])

        moment, events = Moment(t_s, newcomers, ground, self._untracked, self._paces, not sees), []
        for k, (rule, own) in enumerate(zip(rules, places)):
            self._neighbours[k] = [
                Neighbour(crowd.people[i], place, Estimate._make(estimates[k, i].tolist()), nearest[i])
                for i, place in own.items()
            ]
            events += rule.update(moment, self._neighbours[k])
        return events

    def _update_lines(self, t_s: float, crowd: Crowd) -> list[Event]:
        before, events = self._sightings, []
        were = [before[person.track].person if person.track in before else person for person in crowd.people]
        from_m = np.array([(person.x_m, person.y_m) for person in were]).reshape(-1, 2)
        for line, near in zip(self._lines, crowd.near(self._lines_m, from_m)):
            events += line.update(t_s, crowd, near, before)
        self._sightings = {track: before[track] for track in before.keys() & crowd.index_of.keys()}
        self._sightings |= {person.track: Sighting(t_s, person) for person in crowd.people if not person.hidden}
        return events

    def _build(self, site: Site, phases: dict[str, SignalPhase]) -> None:
        self._site, self._model = site, IntentModel(site)
        scenes = [view.ground for view in site.views.values()]
        crossings = {each.name: CrossingRule(each, phases.get(each.name) or SignalPhase()) for each in site.crossings}
        self._crossings = _keep(self._crossings, crossings)
        counters: dict[str, ZoneRule | LineRule] = {f"zone/{zone.name}": ZoneRule(zone) for zone in site.zones}
        counters |= {f"line/{line.name}": LineRule(line, scenes[0].camera.right_handed) for line in site.lines}
        self._counters = _keep(self._counters, counters)
        empty = JoinedMap.of_empty(scenes)
        for crossing in self._crossings.values():
            crossing.attach(site, self._model, empty)
        self._zones = [rule for rule in self._counters.values() if isinstance(rule, ZoneRule)]
        self._lines = [rule for rule in self._counters.values() if isinstance(rule, LineRule)]
        self._crossings_m = stacked([rule.bounds_m for rule in self._crossings.values()])
        self._zones_m = stacked([rule.bounds_m for rule in self._zones])
        self._lines_m = stacked([rule.bounds_m for rule in self._lines])
        self._neighbours: list[list[Neighbour]] = [[] for _ in self._crossings]  # as of the last update
        self._sightings = {}


def _nearest(places: list[dict[int, Place]], people: int) -> list[Nearest]:
    nearest: dict[int, Nearest] = {}
    for own in places:
        for index, place in own.items():
            by_kerb, by_outline, goes_over = nearest.get(index, (place, place, False))
            nearest[index] = Nearest(
                place if place.kerb_m < by_kerb.kerb_m else by_kerb,
                place if place.inside_m > by_outline.inside_m else by_outline,
                goes_over or place.goes_over,
            )
    return [nearest[index] for index in range(people)]


def _keep(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    return {key: old[key] if key in old and old[key].place == rule.place else rule for key, rule in new.items()}
