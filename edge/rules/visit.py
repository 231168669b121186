"""One person's dealings with one crossing: approach, wait, cross, leave.

Each step forward and back has its own threshold and delay, so that noise cannot toggle it. A hidden person's position
is only an estimate: it may place a call or put them on the crossing, but only a sighting takes either away.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

from edge.rules.events import Event
from edge.rules.geometry import GUTTER_M, Layout, Place
from edge.rules.intent import Estimate
from edge.rules.people import BELIEVED_AFTER_S, Held, Person, Presence
from edge.rules.phase import SignalPhase
from edge.rules.traverse import Traverse, is_off, is_on, walks_in
from edge.rules.waiting import STAND_S, STANDING_MPS, Waiting
from edge.rules.whereabouts import Whereabouts

CALL_AFTER_S = 0.1
KEEP_PROBABILITY, CANCEL_AFTER_S = 0.15, 1.5
STEP_AFTER_S = 0.2
GLIMPSE_S = 0.15  # too short to show a speed, so no ground for an estimate: a fast rider leaves a trail of these
GUESS_S = 3.0
FLICKER_S = 0.4  # a detector misses people for so long all the time


@dataclass
class Setting:
    """What all visits to one crossing share."""

    name: str
    layout: Layout
    phase: SignalPhase
    threshold: float = 1.0


class Nearest(NamedTuple):
    """A person's place at the nearest of all the site's crossings, by each measure."""

    by_kerb: Place
    by_outline: Place
    goes_over: bool  # they are on or beside one of them, and go its way


@dataclass(eq=False)
class Call:
    """It outlasts the intent, until they are seen to walk on beyond the gutter."""

    since_s: float
    walk_clock_s: float  # see `SignalPhase`
    estimate: Estimate  # when it was placed
    guessed: bool  # placed on an estimate of where they are, and they have not been seen since
    waiting_since_s: float | None = None
    borrowed: bool = False  # from a waiter who may really be them. It has no event until they show a wish of their own.


class Visit(Presence):
    def __init__(self, setting: Setting, t_s: float, person: Person) -> None:
        super().__init__(t_s, person)
        self.call: Call | None = None
        self.traverse: Traverse | None = None
        self.whereabouts: Whereabouts | None = None  # while they are out of sight
        self.arrived = False  # set when they prove to want this kerb, until the model has been told
        self.first_s = self.found_s = t_s  # when they first, and last, came into sight
        self.double_of: set[object] = set()  # the calls that may really be theirs
        self.is_where_people_wait = False  # as of the last sighting
        self.walked_up = False  # they were seen on their way, so the start of any wait is known
        self.is_slow = False  # by the pace last measured, under any of their ids
        self._kerb: int | None = None  # at which they were last seen
        self._setting, self.waiting = setting, Waiting(setting.layout, person)
        self._intent_open = False
        self._road_seen_empty = False  # since their last sighting, so no estimate can put them there
        self._heading, self._leaving, self._stepping = Held(), Held(), Held()

    @property
    def on_crossing(self) -> bool:
        """Someone who steps on counts at once, though it is too soon for an event."""
        return self.traverse is not None or self._stepping.since_s is not None

    @property
    def is_crossing_here(self) -> bool:
        """Not merely beside these bars, on their way over another crossing."""
        return self.traverse is not None and self.traverse.announced

    @property
    def waiting_since_s(self) -> float | None:
        return self.call.waiting_since_s if self.call else None

    def adds_to_count(self, t_s: float) -> bool:
        """Not if they are lost, or hidden for longer than they were seen in the road: they may be a double."""
        seen_on_s = self.seen_s - self.traverse.started_s if self.traverse else 0.0
        return self.t_s == t_s and t_s - self.seen_s <= max(seen_on_s, 0.0) + FLICKER_S

    def update(self, t_s: float, person: Person, place: Place, estimate: Estimate, nearest: Nearest) -> list[Event]:
        elapsed_s = t_s - self.t_s
        if self.whereabouts and not person.hidden:
            self.found_s = t_s
        self.note(t_s, person)
        if not person.hidden:
            self.whereabouts, self._road_seen_empty = None, False
        if person.in_traffic:
            self._stepping.since_s = None
            return [] if person.hidden else self._rides_off()
        if person.hidden and self.seen.age_s < GLIMPSE_S and not (self.call or self.traverse):
            self._stepping(self.on_crossing and t_s - self.seen_s <= FLICKER_S, t_s, 0.0)
            return []
        if not person.hidden:
            self._note_arrival(place)
        traverse = self.traverse
        events = self._cross(traverse, elapsed_s, place, nearest) if traverse else self._step_on(place, nearest)
        return events + self._follow_call(elapsed_s, place, estimate, nearest)

    def end(self, t_s: float, reason: str) -> list[Event]:
        """End all that is open, for someone who can no longer be followed."""
        if self.call:
            self._setting.phase.interrupted(self.call.walk_clock_s)
        return self._end_traverse(t_s, reason) + self._end_call(t_s, reason)

    def leave_road_unseen(self, t_s: float, reason: str) -> list[Event]:
        """They are not in the road. If they were lost as they stepped off the kerb, they may still be waiting."""
        self._road_seen_empty = True
        return self._end_traverse(t_s, reason)

    def hold_in_road(self, t_s: float, due_s: float) -> list[Event]:
        """Count someone out of sight as a pedestrian who has stopped where they were last seen."""
        place = Place._make(self._setting.layout.locate_points([[self.seen.x_m, self.seen.y_m]]).tolist()[0])
        self.seen = self.seen._replace(in_traffic=False, vx_mps=0.0, vy_mps=0.0, speed_mps=0.0)
        self.traverse = Traverse(t_s, self.seen, place, self._setting.layout.length_m, None)
        self.traverse.announced, self.traverse.due_s = True, due_s
        fields = {"crossing": self._setting.name, "from_kerb": None, "waited_s": None, "against_signal": None}
        return [self.seen.event("crossing_started", t_s, self.track, **fields)]

    def resume(self, t_s: float, call: Call) -> list[Event]:
        """Take up a call of someone out of sight, and say so unless that has been said."""
        self.call = call
        return self._announce_intent(t_s, call, call.estimate)

    def _note_arrival(self, place: Place) -> None:
        if self.waiting_since_s is None:
            self.walked_up |= self.person.speed_mps >= STANDING_MPS and self.person.age_s >= BELIEVED_AFTER_S
        if place.road_m < 2 * GUTTER_M:
            self._kerb = int(place.kerb)

    def _step_on(self, place: Place, nearest: Nearest) -> list[Event]:
        person = self.person
        on = is_on(person, place, nearest.by_kerb) and self._could_be_here()
        if not self._stepping(on, self.t_s, STEP_AFTER_S) or person.may_be_traffic:
            return []
        at_kerb = place.road_m < 2 * GUTTER_M
        entry_kerb = int(place.kerb) if at_kerb and walks_in(place) else self._kerb if self.call else None
        self.traverse = Traverse(self.t_s, person, place, self._setting.layout.length_m, entry_kerb)
        self.traverse.wait_seen = self.walked_up and at_kerb and entry_kerb is not None
        self._stepping = Held()
        return self._announce_start(self.traverse, place, nearest)

    def _could_be_here(self) -> bool:
        """An estimate is believed for a few steps in plain view, and for as long as something hides the place."""
        if self._road_seen_empty:
            return False
        return not self.whereabouts or self.t_s - self.seen_s <= GUESS_S or self.whereabouts.hidden_near(self.person)

    def _announce_start(self, traverse: Traverse, place: Place, nearest: Nearest) -> list[Event]:
        """Someone who is nearer to another crossing's bars, or goes its way, counts here but crosses only there."""
        elsewhere = nearest.goes_over and not place.goes_over
        if traverse.announced or elsewhere or place.inside_m < min(nearest.by_outline.inside_m, 0.0):
            return []
        from_kerb = traverse.entry_kerb is not None
        traverse.announced, self._intent_open, self.arrived = True, False, from_kerb and not self.person.hidden
        fields = {
            "from_kerb": traverse.entry_kerb,
            "waited_s": self._waited_s(self.t_s) if traverse.wait_seen else None,
            "against_signal": self._setting.phase.against_signal if from_kerb else None,
        }
        return [self._event("crossing_started", self.t_s, **fields)]

    def _cross(self, traverse: Traverse, elapsed_s: float, place: Place, nearest: Nearest) -> list[Event]:
        if self.person.hidden:
            return []
        if self._stepping(is_off(place, nearest.by_kerb), self.t_s, STEP_AFTER_S):
            outcome = traverse.outcome(place)
            if outcome == "turned_back":
                self.waiting.has_crossed = False
            elif traverse.announced:
                self._leave_kerb()
            return self._end_traverse(self.t_s, outcome)
        traverse.sighted(self.t_s, elapsed_s, self.person, place)
        events = self._announce_start(traverse, place, nearest)
        walks_on = place.road_m > (GUTTER_M if self.person.speed_mps >= STANDING_MPS else self.waiting.furthest_m)
        if traverse.announced and walks_on and place.drawn_m < 0:
            self._leave_kerb()
        return events

    def _follow_call(self, elapsed_s: float, place: Place, estimate: Estimate, nearest: Nearest) -> list[Event]:
        t_s, person, in_linger_zone = self.t_s, self.person, estimate.lingering > 0
        rival_m = place.kerb_m - nearest.by_kerb.kerb_m
        waits = self.waiting.update(t_s, elapsed_s, person, place, in_linger_zone, rival_m)
        likely = estimate.probability > self._setting.threshold and not (self.traverse or person.may_be_traffic)
        heads = self._heading(likely, t_s, CALL_AFTER_S - elapsed_s)  # a frame speaks for the time since the last
        if not person.hidden:
            self.is_where_people_wait = self.waiting.is_near(place, in_linger_zone) and not self.waiting.has_crossed
        if waits or heads:
            self.call = self.call or Call(t_s, self._setting.phase.clock_for_new_call(), estimate, guessed=True)
            self.call.borrowed = False
            if waits and self.call.waiting_since_s is None:
                self.call.waiting_since_s = max(t_s - STAND_S, self.first_s)
                self.arrived = not self.waiting.has_crossed
        if not self.call:
            return []
        self.call.guessed &= bool(person.hidden)
        wants = waits or heads or estimate.probability >= KEEP_PROBABILITY
        stays = wants or self.traverse or self.waiting.is_near(place, in_linger_zone)
        if (wants or not person.hidden) and self._leaving(not stays, t_s, CANCEL_AFTER_S):
            return self._end_call(t_s, "turned_away")
        return self._announce_intent(t_s, self.call, estimate)

    def _announce_intent(self, t_s: float, call: Call, estimate: Estimate) -> list[Event]:
        if self._intent_open or call.borrowed or self.is_crossing_here:
            return []
        self._intent_open = True
        if call.waiting_since_s is not None:
            return [self._event("intent", t_s, reason="waiting", probability=1.0, eta_s=0.0)]
        probability, eta_s = round(estimate.probability, 2), round(estimate.eta_s, 1)
        return [self._event("intent", t_s, reason="approaching", probability=probability, eta_s=eta_s)]

    def _rides_off(self) -> list[Event]:
        return self._end_traverse(self.t_s, "left") + self._end_call(self.t_s, "turned_away")

    def _leave_kerb(self) -> None:
        self.call = None
        self.waiting.left_kerb()

    def _end_traverse(self, t_s: float, reason: str) -> list[Event]:
        traverse, self.traverse, self._stepping.since_s = self.traverse, None, None
        if not (traverse and traverse.announced):
            return []
        fields = {"from_kerb": traverse.entry_kerb, "reason": reason, "duration_s": round(t_s - traverse.started_s, 1)}
        return [self._event("crossing_finished", t_s, **fields)]

    def _end_call(self, t_s: float, reason: str) -> list[Event]:
        events = [self._event("intent_cancelled", t_s, reason=reason, waited_s=self._waited_s(t_s))] * self._intent_open
        self.call, self._intent_open, self._leaving.since_s = None, False, None
        return events

    def _waited_s(self, t_s: float) -> float | None:
        if self.waiting_since_s is None:
            return 0.0
        return round(t_s - self.waiting_since_s, 1) if self.walked_up else None

    def _event(self, name: str, t_s: float, **fields: Any) -> Event:
        return self.person.event(name, t_s, self.track, crossing=self._setting.name, **fields)
