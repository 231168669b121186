"""Tracks in; events, and the state of each crossing, zone and line, out."""

from typing import Any

from edge.config import Site
from edge.rules.crossing import CrossingRule, Moment
from edge.rules.events import Event, State
from edge.rules.geometry import Place
from edge.rules.goals import REACH_M
from edge.rules.intent import Estimate, IntentModel
from edge.rules.pace import Paces
from edge.rules.people import HIDDEN, UNSEEN, Person, confirmed
from edge.rules.phase import SignalPhase
from edge.rules.things import Untracked
from edge.rules.traffic import Traffic
from edge.rules.visit import FLICKER_S, Nearest
from edge.rules.zones import LineRule, ZoneRule
from edge.trust.verdict import Verdict
from trackers.arrays import Array
from trackers.fusion.ground import JoinedMap


class Rules:
    """Times must not go backwards."""

    def __init__(self, site: Site) -> None:
        self._crossings: dict[str, CrossingRule] = {}
        self._counters: dict[str, ZoneRule | LineRule] = {}  # by topic
        self._people: list[Person] = []  # of the last update, with a row of each kind for each crossing
        self._places: list[list[Place]] = []
        self._estimates: list[list[Estimate]] = []
        self._known: set[float] = set()  # the ids of the last frame
        self._traffic, self._untracked, self._paces = Traffic(), Untracked(), Paces()
        self._build(site, {})

    def update(self, t_s: float, tracks: Array, ground: JoinedMap, verdict: Verdict) -> list[Event]:
        """People are followed through a fault too, so that the state is right the moment it clears."""
        if not self._crossings and not self._counters:
            return []
        rows = confirmed(tracks)
        if not verdict.sees:  # a track that nothing confirms coasts on, and has not been looked for and missed
            rows[rows[:, UNSEEN] > FLICKER_S, HIDDEN] = 1.0
        people = [Person(*row) for row in rows.tolist()]
        ids = [person.track for person in people]
        estimates = self._model.update(t_s, rows, ids, verdict.sees).tolist()
        self._estimates = [list(map(Estimate._make, own)) for own in estimates]
        self._places = [list(map(Place._make, rule.layout.locate(rows).tolist())) for rule in self._crossings.values()]
        nearest = list(map(_nearest, zip(*self._places)))
        if self._crossings:
            self._untracked.update(t_s, ground)
            people = self._traffic.update(t_s, people, [each.by_outline for each in nearest])
            self._paces.update(t_s, people, [each.by_kerb for each in nearest])
        newcomers = set(ids) - self._known
        moment = Moment(t_s, people, nearest, newcomers, ground, self._untracked, self._paces, not verdict.sees)
        self._people = people
        if people or verdict.sees:  # tracks outlive a gap in the frames
            self._known = set(ids)

        events = []
        for crossing, places, own in zip(self._crossings.values(), self._places, self._estimates):
            events += crossing.update(moment, places, own)
        for counter in self._counters.values():
            events += counter.update(t_s, rows, people, "lost" if verdict.sees else "fault")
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

    def intents(self) -> list[dict[str, Any]]:
        """Every caller, and the model's opinion of everyone else near a crossing."""
        intents = []
        for (name, crossing), places, estimates in zip(self._crossings.items(), self._places, self._estimates):
            listed: list[tuple[Person, str | None]] = [*crossing.callers()]
            near = [person for person, place in zip(self._people, places) if place.kerb_m <= REACH_M]
            listed += [(p, None) for p in near if not p.in_traffic and all(p is not each for each, _ in listed)]
            opinions = {person.track: estimate for person, estimate in zip(self._people, estimates)}
            for person, calling in sorted(listed, key=lambda each: each[0].track):
                probability, eta_s, _ = (1.0, 0.0, 0) if calling == "waiting" else opinions.get(person.track, (0, 0, 0))
                chance = round(probability, 2)
                where = {"hidden": bool(person.hidden), "x": round(person.x_m, 2), "y": round(person.y_m, 2)}
                opinion = {"probability": chance, "eta_s": round(eta_s, 1) if chance else None, "calling": calling}
                intents.append({"track": int(person.track), "crossing": name, **opinion, **where})
        return intents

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
        self._people, self._places, self._estimates = [], [], []


def _nearest(places: tuple[Place, ...]) -> Nearest:
    if len(places) == 1:
        return Nearest(*places, *places)
    return Nearest(min(places, key=lambda place: place.kerb_m), max(places, key=lambda place: place.inside_m))


def _keep(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    return {key: old[key] if key in old and old[key].place == rule.place else rule for key, rule in new.items()}
