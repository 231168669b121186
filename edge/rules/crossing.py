"""Everyone at one crossing, and what its signal should be told."""

from typing import NamedTuple

import numpy as np

from edge.config import Site
from edge.config.places import BESIDE_M, Crossing
from edge.rules import whereabouts
from edge.rules.clearance import Clearance
from edge.rules.demand import FAULT_STATE, NOBODY, demand
from edge.rules.doubles import Doubles
from edge.rules.events import Event, State
from edge.rules.geometry import Layout, Place
from edge.rules.goals import REACH_M, STAND_OFF_M
from edge.rules.grid import Grid
from edge.rules.intent import Estimate, IntentModel
from edge.rules.nearby import bounds_m
from edge.rules.pace import Paces
from edge.rules.people import LOST_HOLD_S, Person
from edge.rules.phase import CYCLE_S, SignalPhase
from edge.rules.shadows import LONGEST_SHADOW_M, Shadow, Shadows
from edge.rules.things import Untracked
from edge.rules.unaccounted import Caller, Unaccounted
from edge.rules.unseen import Search
from edge.rules.visit import KEEP_PROBABILITY, Nearest, Setting, Visit
from edge.rules.waiting import BACK_M, KEEP_MARGIN_M
from trackers.fusion.ground import JoinedMap

ALARM_S = 60.0  # for which `endless_call` shows, at least, before someone out of sight is given up
MOST_LOST = 32


class Moment(NamedTuple):
    """What one frame holds for every crossing alike."""

    t_s: float
    newcomers: set[float]  # the ids that the last frame did not have
    ground: JoinedMap
    untracked: Untracked
    paces: Paces
    blind: bool


class Neighbour(NamedTuple):
    """Someone near a crossing, in one frame."""

    person: Person
    place: Place
    estimate: Estimate
    nearest: Nearest


class CrossingRule:
    def __init__(self, crossing: Crossing, phase: SignalPhase) -> None:
        self.place, self.phase, self.layout = crossing, phase, Layout(crossing)
        self._setting = Setting(crossing.name, self.layout, phase)
        self._search, self._clearance = Search(Grid(crossing, self.layout)), Clearance(self.layout)
        self._shadows, self._unaccounted, self._doubles = Shadows(), Unaccounted(self._search.grid), Doubles()
        self.visits: dict[float, Visit] = {}  # by the id that the person has now
        self._dismissed: set[float] = set()  # hidden tracks whose person has come out under another id
        self._t_s = 0.0
        self._hidden_clock_s = 0.0  # the walk clock of the oldest call that those without a visit may have placed
        whereabouts.warm(self._search.grid)

    def attach(self, site: Site, model: IntentModel, empty: JoinedMap) -> None:
        """Take up all that can change while the crossing itself stays as it is."""
        self._model, self._endless_call_s = model, site.signal.endless_call_s
        self._setting.threshold, self._search.longest_s = site.intent.threshold, self._endless_call_s + ALARM_S
        self._search.grid.survey(empty)
        old, self._shadows = self._shadows, Shadows()
        if any(view.occluders or view.ignore for view in site.views.values()):
            self._shadows.survey(Grid(self.place, self.layout, LONGEST_SHADOW_M), empty, site.zones)
        self._shadows.carry_over(old)
        shapes = self.place.polygon, *self.place.kerbs, *self.place.waiting
        drawn = [*map(np.array, shapes), *self._shadows.places_m()]
        self.bounds_m = bounds_m(np.concatenate(drawn), REACH_M + STAND_OFF_M)  # from beyond which nobody calls

    def follows(self, newcomers: set[float]) -> set[float]:
        """The ids that matter here even when out of `bounds_m`."""
        return self.visits.keys() | self._dismissed | (newcomers if self.visits else set())

    def update(self, moment: Moment, neighbours: list[Neighbour]) -> list[Event]:
        t_s = self._t_s = moment.t_s
        self.phase.advance(t_s)
        given_up_s = self._given_up_s()
        if not (hidden := self._hidden()):
            clocks_s = [visit.call.walk_clock_s for visit in self.visits.values() if visit.call]
            self._hidden_clock_s = min(clocks_s, default=self.phase.walk_clock_s)
        self._shadows.count(t_s, (each.person for each in neighbours), self._calls)
        self._shadows.review(t_s, moment.ground, moment.blind, given_up_s)
        if self._dismissed and not moment.blind:
            self._dismissed &= {each.person.track for each in neighbours}
        if not (neighbours or self.visits or hidden):
            return []
        events: list[Event] = []
        newcomers = []
        for each in neighbours:
            if each.person.track in moment.newcomers and each.person.track not in self.visits:
                newcomers.append(each)  # once it is known who is missing
            else:
                events += self._follow(each, moment.paces)
        for visit in self.visits.values():
            if visit.seen_s < t_s:
                self._search.look_for(visit, t_s, moment.untracked, moment.blind)
        for each in newcomers:
            self._welcome(each.person, each.place)
            events += self._follow(each, moment.paces)
        if any(visit.traverse for visit in self.visits.values()):
            self._clearance.watch(t_s, moment.untracked)
        self._unaccounted.update(t_s, moment.untracked, moment.blind, given_up_s)
        events += self._review_unseen("fault" if moment.blind else "lost", given_up_s)
        slow = [visit.is_slow for visit in self.visits.values() if visit.call or visit.is_crossing_here]
        if any(slow) or any(caller.is_slow for caller in self._unaccounted.callers):
            self._clearance.note_slow_walker(t_s)
        self._doubles.update(t_s, self.visits.values(), self._hidden(), self.phase)
        return events

    def finish(self, t_s: float, reason: str) -> list[Event]:
        visits, self.visits = self.visits, {}
        return [event for visit in visits.values() for event in visit.end(t_s, reason)]

    def replace(self, old: "CrossingRule", t_s: float) -> list[Event]:
        """After a redrawing, calls go on, and so do those in the road who cannot be found again by sight."""
        before = [(track, was, was.call, was.traverse) for track, was in old.visits.items()]
        events, self._t_s = old.finish(t_s, "reconfigured"), t_s
        self._hidden_clock_s, self._doubles = old._hidden_clock_s, old._doubles
        self._shadows.carry_over(old._shadows)
        self._unaccounted.carry_over(old._unaccounted, t_s)
        for track, was, call, traverse in before:
            visit = self.visits[track] = Visit(self._setting, was.seen_s, was.seen)
            visit.track, visit.first_s, visit.double_of = was.track, was.first_s, was.double_of
            visit.is_where_people_wait = was.is_where_people_wait
            visit.walked_up, visit.is_slow = was.walked_up, was.is_slow
            if was.whereabouts:
                visit.whereabouts = was.whereabouts.on(self._search.grid, t_s)
            if traverse and was.seen_s < t_s:
                events += visit.hold_in_road(t_s, traverse.due_s)
            if call:
                events += visit.resume(t_s, call)
        return events

    def unseen_callers(self) -> list[Person]:
        """The last sightings of those who call without a visit."""
        in_shadows = [each.person for shadow in self._shadows.calling() for each in shadow.inside]
        return in_shadows + [caller.seen for caller in self._unaccounted.callers]

    def holds_someone_unseen(self) -> bool:
        unseen = (visit for visit in self.visits.values() if self._t_s - visit.seen_s > LOST_HOLD_S)
        return any(visit.call or visit.traverse for visit in unseen) or bool(self._hidden())

    def alarms(self) -> list[str]:
        if not self.visits:
            return []
        t_s, visits, alarms = self._t_s, self.visits.values(), []
        if any(visit.call and t_s - visit.call.since_s >= self._endless_call_s for visit in visits):
            alarms.append("endless_call")
        if any(visit.traverse and self._search.is_stranded(visit, t_s) for visit in visits):
            alarms.append("person_in_road")
        return alarms

    def state(self, trusted: bool) -> State:
        if not trusted:
            return dict(FAULT_STATE)
        hidden = self._hidden()
        if not (self.visits or hidden or self._clearance.needs_longer(self._t_s)):
            return dict(NOBODY)
        return demand(self._t_s, self.visits.values(), hidden, self._hidden_clock_s, self.phase, self._clearance)

    def _calls(self, track: float) -> bool:
        return track in self.visits and self.visits[track].call is not None

    def _hidden(self) -> list[Shadow | Caller]:
        """Whatever calls for someone out of sight who has no visit to speak for them."""
        return [*self._shadows.calling(), *self._unaccounted.callers]

    def _given_up_s(self) -> float:
        """Whoever was last seen before this time has been served, or is not there."""
        return max(self._t_s - self._search.longest_s, min(self._t_s - CYCLE_S, self.phase.walked_twice_since_s))

    def _follow(self, neighbour: Neighbour, paces: Paces) -> list[Event]:
        person, place, estimate, nearest = neighbour
        visit = self.visits.get(person.track)
        if not person.hidden:
            self._dismissed.discard(person.track)
        elif visit is None and person.track in self._dismissed:
            return []
        may_have_fallen = person.in_traffic and person.hidden
        matters = visit and (visit.call or visit.traverse or may_have_fallen)
        if not matters and _is_far(place, estimate):
            self.visits.pop(person.track, None)
            return []
        if visit is None:
            visit = self.visits[person.track] = self._take_back(person) or Visit(self._setting, self._t_s, person)
        if not person.hidden:
            self._unaccounted.taken_for(visit, person, self._t_s)
        events = visit.update(self._t_s, person, place, estimate, nearest)
        if (slow := paces.is_slow(person.track)) is not None:
            visit.is_slow = slow
        self._unaccounted.watch_edge(visit, self._t_s)
        if visit.arrived:
            visit.arrived = False
            self._model.arrived(person.track, self.place.name, int(place.kerb))
        return events

    def _welcome(self, newcomer: Person, place: Place) -> None:
        """A new track takes over the visit of whoever last went out of sight there."""
        lost = [track for track, visit in self.visits.items() if self._search.could_be(visit, newcomer, self._t_s)]
        if lost:
            track = max(lost, key=lambda each: (round(self.visits[each].seen_s), -self.visits[each].gap_m(newcomer)))
            self.visits[newcomer.track] = self.visits.pop(track)
            self._dismissed.add(track)
        elif not newcomer.has_bike and any(visit.traverse for visit in self.visits.values()):
            self._clearance.found(self._t_s, place)

    def _take_back(self, person: Person) -> Visit | None:
        """Someone who is seen again under their own id was not the newcomer who took over their visit."""
        taker = next((track for track, visit in self.visits.items() if visit.track == person.track), None)
        return None if taker is None else self.visits.pop(taker)

    def _review_unseen(self, reason: str, given_up_s: float) -> list[Event]:
        t_s, events = self._t_s, []
        unseen = [(track, visit) for track, visit in self.visits.items() if visit.seen_s < t_s]
        lost = sorted((visit for _, visit in unseen if visit.t_s < t_s), key=_worth)
        for track, visit in unseen:
            if self._search.is_fallen_rider(visit):
                events += visit.hold_in_road(t_s, t_s + LOST_HOLD_S)
            expected = t_s - visit.t_s <= LOST_HOLD_S  # the tracker has them, or may be about to find them anew
            if visit.traverse and not self._search.may_be_in_road(visit, visit.traverse, t_s):
                events += visit.leave_road_unseen(t_s, reason)
            held = visit.traverse or expected or self._search.may_be_waiting(visit, t_s, given_up_s)
            if not held or visit in lost[:-MOST_LOST]:
                events += self.visits.pop(track).end(t_s, reason)
            elif visit.call:
                events += visit.resume(t_s, visit.call)
        return events


def _is_far(place: Place, estimate: Estimate) -> bool:
    """Too far to wait or to be crossing, and not on their way."""
    beyond_waiting = place.kerb_m > BACK_M + KEEP_MARGIN_M and place.drawn_m < -KEEP_MARGIN_M
    return beyond_waiting and place.inside_m < -2 * BESIDE_M and estimate.probability < KEEP_PROBABILITY


def _worth(visit: Visit) -> tuple[bool, float]:
    return bool(visit.call or visit.traverse), visit.seen_s
