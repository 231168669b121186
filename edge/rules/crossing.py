"""Everyone at one crossing, and what its signal should be told."""

import math

from edge.config import Site
from edge.config.places import Crossing
from edge.rules.events import Event, State
from edge.rules.geometry import Layout, Place
from edge.rules.intent import IntentModel
from edge.rules.people import LOST_HOLD_S, Person, Roster
from edge.rules.visit import KEEP_MARGIN_M, KEEP_PROBABILITY, SIDE_MARGIN_M, WAIT_DEPTH_M, Setting, Visit
from trackers.ground.occupancy import BEHIND_VEHICLE, Occupancy

FAULT_STATE: State = {
    "call": True,
    "reason": "fault",
    **dict.fromkeys(("waiting", "longest_wait_s", "on_crossing", "clear_in_s")),
}

RANGE_M = WAIT_DEPTH_M + KEEP_MARGIN_M  # further from a kerb, someone who is not heading for it is forgotten
LOST_CROSSING_HOLD_S = 30.0  # the most that someone lost on the crossing is given to get across
BEHIND_VEHICLE_HOLD_S = 300.0
CLEAR_STEP_S = 0.5
LONGEST_WALK_S = 60.0  # a walk phase that goes on for longer may be a dead controller's last word
LATE_START_S = 1.5  # it takes this long to be seen to have stepped off


class CrossingRule:
    def __init__(self, crossing: Crossing) -> None:
        self.place = crossing
        self.layout = Layout(crossing.polygon, crossing.kerbs)
        self._setting = Setting(crossing.name, self.layout.length_m)
        self._visits: Roster[Visit] = Roster()
        self._t_s = 0.0
        self._phase: str | None = None
        self._walk_began_s = self._walk_ended_s = -math.inf

    def attach(self, site: Site, model: IntentModel) -> None:
        """Take up all that can change while the crossing itself stays as it is."""
        self._model = model
        self._setting.threshold = site.intent.threshold

    def set_phase(self, phase: str | None) -> None:
        if phase == "walk" and self._phase != "walk":
            self._walk_began_s = self._t_s
        elif phase != "walk" and self._phase == "walk":
            self._walk_ended_s = self._t_s
        self._phase = phase

    def update(
        self,
        t_s: float,
        people: list[Person],
        places: list[list[float]],
        estimates: list[list[float]],
        nearest_kerb_m: list[float],
        ground: Occupancy,
        lost_reason: str,
    ) -> list[Event]:
        self._t_s, visits = t_s, self._visits
        walk = self._phase == "walk" or t_s - self._walk_ended_s <= LATE_START_S
        self._setting.against_signal = None if self._phase is None else not walk
        events: list[Event] = []
        for person, row, estimate, nearest_m in zip(people, places, estimates, nearest_kerb_m):
            visit = visits.get(person.track)
            far = row[0] < -SIDE_MARGIN_M and abs(row[2]) > RANGE_M and estimate[0] < KEEP_PROBABILITY
            if far and not (visit and (visit.calling or visit.on_crossing)):
                visits.pop(person.track, None)
                continue
            place = Place._make(row)
            if visit is None:
                visit = visits.adopt(person, people) or Visit(self._setting, t_s, person, place)
                visits[person.track] = visit
            events += visit.update(t_s, person, place, estimate, nearest_m)
            if visit.arrived:
                visit.arrived = False
                self._model.arrived(person.track, self.place.name, int(place.kerb))
        for track in [track for track, visit in visits.items() if visit.t_s < t_s and self._given_up(visit, ground)]:
            events += visits.pop(track).end(t_s, lost_reason)
        return events

    def finish(self, t_s: float, reason: str) -> list[Event]:
        visits, self._visits = self._visits, Roster()
        return [event for visit in visits.values() for event in visit.end(t_s, reason)]

    def waits(self, track: float) -> bool:
        return track in self._visits and self._visits[track].waiting_since_s is not None

    def oldest_call_s(self) -> float:
        return max([self._t_s - visit.called_s for visit in self._visits.values() if visit.calling], default=0.0)

    def state(self, trusted: bool) -> State:
        if not trusted:
            return dict(FAULT_STATE)
        t_s, call, first_s, clear_s = self._t_s, False, self._t_s, 0.0
        waiting, crossing = [], []
        for visit in self._visits.values():
            call |= visit.calling
            if visit.on_crossing or visit.stepping_on:
                crossing.append(visit)
                # The time stands still for someone hidden, who may have stopped, and runs on for someone gone.
                clear_s = max(clear_s, visit.clear_s - (t_s - visit.t_s), CLEAR_STEP_S)
            if visit.waiting_since_s is not None:
                waiting.append(visit)
                first_s = min(first_s, visit.waiting_since_s)
        call &= not (self._phase == "walk" and t_s - self._walk_began_s <= LONGEST_WALK_S)
        return {
            "call": call,
            "reason": "none" if not call else "waiting" if waiting else "intent",
            "waiting": Roster.headcount(waiting, t_s),
            "longest_wait_s": int(t_s - first_s),
            "on_crossing": Roster.headcount(crossing, t_s),
            "clear_in_s": math.ceil(clear_s / CLEAR_STEP_S) * CLEAR_STEP_S if math.isfinite(clear_s) else None,
        }

    def _given_up(self, visit: Visit, ground: Occupancy) -> bool:
        """Whether to stop holding the crossing for someone whose track has ended."""
        if self._t_s - visit.t_s <= LOST_HOLD_S:
            return False
        unseen_s = self._t_s - visit.seen_s
        if visit.on_crossing and unseen_s <= min(visit.clear_s + LOST_HOLD_S, LOST_CROSSING_HOLD_S):
            return False
        held = (visit.calling or visit.on_crossing) and unseen_s <= BEHIND_VEHICLE_HOLD_S
        if held and ground.doubts([visit.seen.x_m, visit.seen.y_m])[0] & BEHIND_VEHICLE:
            visit.t_s = self._t_s - LOST_HOLD_S / 3  # leaves them time to be found when it drives off
            return False
        return True
