"""One person's dealings with one crossing: approach, wait, cross, leave.

Each step forward and back has its own threshold and delay, so that noise cannot toggle it. A hidden person's position
is only an estimate: it may place a call or put them on the crossing, but only a sighting takes either away.
"""

import math
from dataclasses import dataclass
from typing import Any

from edge.rules.events import Event
from edge.rules.geometry import Place
from edge.rules.people import Held, Person, Presence

CALL_AFTER_S = 0.2
KEEP_PROBABILITY, CANCEL_AFTER_S = 0.15, 1.5

WAIT_DEPTH_M, WAIT_ASIDE_M = 2.0, 1.25  # the waiting area: behind the kerb, and past its ends
EDGE_M = 1.0  # this near to the kerb and between its ends, standing is waiting whatever else is there
# Between two crossings, someone waits for the nearer. If the other is nearly as near, it is called too in the end.
TIE_M, RIVAL_M = 0.15, 0.75
GUTTER_M = 1.0  # someone who stands this far into the road is still waiting, or was measured badly
KEEP_MARGIN_M = 0.75  # added to the waiting area once a call is placed
STANDING_MPS, STAND_S = 0.5, 1.0
STILL_MPS = 0.3  # below this, half the time is enough
# So long in the waiting area, getting nowhere, is a call even from someone who paces or has just crossed.
LINGER_S, LINGER_MPS = 8.0, 0.3

STEP_IN_M, STEP_IN_MPS = 0.2, 0.4
STEP_OFF_M, SIDE_MARGIN_M = 0.2, 0.5
STEP_AFTER_S = 0.2
END_SHARE = 0.2  # leaving within this share of the crossing's length from an end is leaving by that end
PACE_S = 1.0  # over which a pace is averaged
PACE_MARGIN = 0.9
STOPPED_MPS = 0.2  # below this, nobody can say when a person will be across


@dataclass
class Setting:
    """What all visits to one crossing share."""

    name: str
    length_m: float = 0.0
    threshold: float = 1.0
    against_signal: bool | None = None  # whether a start now would be


class Visit(Presence):
    def __init__(self, setting: Setting, t_s: float, person: Person, place: Place) -> None:
        super().__init__(t_s, person)
        self._setting, self.place = setting, place
        self.calling = False  # outlasts the intent, until they are seen beyond the gutter
        self.called_s = t_s  # when that began
        self.waiting_since_s: float | None = None
        self.on_crossing = False
        self.clear_s = 0.0  # at the last sighting on the crossing; infinite for someone who makes no progress
        self._first_s = self.seen_s = t_s
        self.arrived = False  # set when they prove to want this kerb, until the model has been told
        self._intent_open = self._been_across = False
        self._entry_kerb: float | None = None
        self._came = person  # into the waiting area
        self._stood_s = self._started_s = self._pace_mps = 0.0
        self._heading, self._lingering, self._leaving, self._stepping = Held(), Held(), Held(), Held()

    @property
    def stepping_on(self) -> bool:
        """Counts as on the crossing already, though it is too soon for an event."""
        return self._stepping.since_s is not None

    def update(
        self, t_s: float, person: Person, place: Place, estimate: list[float], nearest_kerb_m: float
    ) -> list[Event]:
        """`estimate` is a row from the intent model; `nearest_kerb_m` takes in every crossing."""
        elapsed_s = t_s - self.t_s
        self.note(t_s, person)
        self.place = place
        events = self._step_off() if self.on_crossing else self._step_on()
        if not person.hidden:
            self.seen_s = t_s
            if self.on_crossing:
                self._time_clearance(elapsed_s)
                if abs(place.behind_m) > GUTTER_M:
                    self._leave_kerb()
                    return events

        probability, eta_s, in_linger_zone = estimate
        further_m = abs(place.behind_m) - nearest_kerb_m
        stands = self._stands(elapsed_s, in_linger_zone > 0 or further_m > TIE_M)
        stands |= self._lingers(in_linger_zone > 0 or further_m > (TIE_M if self._been_across else RIVAL_M))
        likely = probability > self._setting.threshold and not self.on_crossing
        heads = self._heading(likely, t_s, CALL_AFTER_S - elapsed_s)  # a frame speaks for the time since the last
        if stands or heads:
            self._leaving.since_s = None
            self._call(stands)
        elif self.calling and not person.hidden:
            near = self._at_kerb(KEEP_MARGIN_M, in_linger_zone > 0)
            if self._leaving(not (near or self.on_crossing or probability >= KEEP_PROBABILITY), t_s, CANCEL_AFTER_S):
                events += self.end(t_s, "turned_away")
                self.calling, self.waiting_since_s, self._intent_open = False, None, False

        if self.calling and not self._intent_open and not self.on_crossing:
            self._intent_open = True
            waits = self.waiting_since_s is not None
            reason, probability, eta_s = ("waiting", 1.0, 0.0) if waits else ("approaching", probability, eta_s)
            events.append(
                self._event("intent", reason=reason, probability=round(probability, 2), eta_s=round(eta_s, 1))
            )
        return events

    def end(self, t_s: float, reason: str) -> list[Event]:
        """The end of whatever is open."""
        self.t_s = t_s
        if self.on_crossing:
            return [self._event("crossing_finished", reason=reason, duration_s=round(t_s - self._started_s, 1))]
        return [self._event("intent_cancelled", reason=reason, waited_s=self._waited_s())] if self._intent_open else []

    def _call(self, stands: bool) -> None:
        if not self.calling:
            self.calling, self.called_s = True, self.t_s
        if stands and self.waiting_since_s is None:
            self.waiting_since_s, self.arrived = max(self.t_s - STAND_S, self._first_s), not self._been_across

    def _leave_kerb(self) -> None:
        self._been_across, self.calling, self.waiting_since_s = True, False, None
        self._lingering.since_s = None

    def _waited_s(self) -> float:
        return 0.0 if self.waiting_since_s is None else round(self.t_s - self.waiting_since_s, 1)

    def _at_kerb(self, margin_m: float, edge_only: bool) -> bool:
        depth_m, aside_m = (EDGE_M, 0.0) if edge_only else (WAIT_DEPTH_M, WAIT_ASIDE_M)
        return -GUTTER_M <= self.place.behind_m <= depth_m + margin_m and self.place.aside_m <= aside_m + margin_m

    def _stands(self, elapsed_s: float, edge_only: bool) -> bool:
        """A balance, not a timer, so that a noisy speed delays the call and never prevents it."""
        speed_mps = self.person.speed_mps
        if speed_mps >= STANDING_MPS or self._been_across or not self._at_kerb(0.0, edge_only):
            self._stood_s = max(self._stood_s - elapsed_s, 0.0)
            return False
        self._stood_s = min(self._stood_s + elapsed_s * (2 if speed_mps < STILL_MPS else 1), STAND_S)
        return self._stood_s >= STAND_S - 1e-6

    def _lingers(self, edge_only: bool) -> bool:
        since_s, person = self._lingering.since_s, self.person
        if since_s is None:
            self._came = person
        near = self._at_kerb(0.0 if since_s is None else KEEP_MARGIN_M, edge_only)
        if not self._lingering(near, self.t_s, LINGER_S) or since_s is None or person.hidden:
            return False
        moved_m = math.hypot(person.x_m - self._came.x_m, person.y_m - self._came.y_m)
        return self._at_kerb(0.0, edge_only) and moved_m < LINGER_MPS * (self.t_s - since_s)

    def _step_on(self) -> list[Event]:
        place = self.place
        walks_in = place.behind_m < -STEP_IN_M and place.inward_mps > STEP_IN_MPS
        on = place.inside_m > 0 and (walks_in or abs(place.behind_m) > GUTTER_M)
        if not self._stepping(on, self.t_s, STEP_AFTER_S):
            self.clear_s = math.inf
            return []
        self.on_crossing, self._intent_open, self._stepping = True, False, Held()
        from_kerb = self.calling or (walks_in and place.behind_m > -2 * GUTTER_M)
        self._entry_kerb, self.arrived = place.kerb if from_kerb else None, from_kerb and not self.person.hidden
        self._started_s, self._pace_mps = self.t_s, place.progress_mps
        self._time_clearance(0.0)  # for someone hidden too, whose estimate is all there is
        against_signal = self._setting.against_signal if from_kerb else None
        return [self._event("crossing_started", waited_s=self._waited_s(), against_signal=against_signal)]

    def _step_off(self) -> list[Event]:
        place = self.place
        off = place.inside_m < -(STEP_OFF_M if place.behind_m > 0 else SIDE_MARGIN_M)
        if self.person.hidden or not self._stepping(off, self.t_s, STEP_AFTER_S):
            return []
        if place.behind_m > 0 and place.kerb == self._entry_kerb:
            reason, self._been_across = "turned_back", False
        else:
            midway = END_SHARE < place.along_m / self._setting.length_m < 1 - END_SHARE
            reason = "left" if place.behind_m < 0 and midway else "crossed"
            self._leave_kerb()
        events = self.end(self.t_s, reason)
        self.on_crossing, self._stepping = False, Held()
        return events

    def _time_clearance(self, elapsed_s: float) -> None:
        """By the slower of their pace now and their pace of late, to the end that lies ahead."""
        place = self.place
        self._pace_mps += (place.progress_mps - self._pace_mps) * (1 - math.exp(-elapsed_s / PACE_S))
        onward = self._pace_mps > 0
        pace_mps = min(abs(self._pace_mps), place.progress_mps if onward else -place.progress_mps)
        remaining_m = max(self._setting.length_m - place.along_m if onward else place.along_m, 0.0)
        self.clear_s = remaining_m / (PACE_MARGIN * pace_mps) if pace_mps > STOPPED_MPS else math.inf

    def _event(self, kind: str, **fields: Any) -> Event:
        return self.person.event(kind, self.t_s, self.track, crossing=self._setting.name, **fields)
