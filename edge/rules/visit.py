"""One person's dealings with one crossing: approach, wait, cross, leave.

Each step forward and back has its own threshold and delay, so that noise cannot toggle it. A hidden person's position
is only an estimate: it may place a call or put them on the crossing, but only a sighting takes either away.
"""

from typing import Any

from edge.events import Event, new_event
from edge.rules.geometry import Place

CALL_PROBABILITY, CALL_AFTER_S = 0.6, 0.2
KEEP_PROBABILITY, CANCEL_AFTER_S = 0.15, 1.5

WAIT_DEPTH_M, WAIT_ASIDE_M = 2.0, 1.25  # the waiting area: behind the kerb, and past its ends
GUTTER_M = 1.0  # someone who stands this far into the road is still waiting, or was measured badly
KEEP_MARGIN_M = 0.75  # added to the waiting area once a call is placed
STANDING_MPS, STAND_S = 0.5, 1.0
LINGER_S = 8.0  # this long in the waiting area is a call, even from someone who paces or has just crossed

STEP_IN_M, STEP_IN_MPS = 0.3, 0.4
SIDE_MARGIN_M = 0.5
STEP_AFTER_S = 0.25
END_SHARE = 0.2  # leaving within this share of the crossing's length from an end is leaving by that end

RANGE_M = 4.0  # further than this from the crossing, someone who is not heading for it is forgotten


class Held:
    """How long a condition has been true without a break."""

    def __init__(self) -> None:
        self._since_s: float | None = None

    @property
    def running(self) -> bool:
        return self._since_s is not None

    def __call__(self, condition: bool, t_s: float, duration_s: float) -> bool:
        if not condition:
            self._since_s = None
            return False
        if self._since_s is None:
            self._since_s = t_s
        return t_s - self._since_s >= duration_s - 1e-6


class Visit:
    def __init__(self, crossing: str, track: int, t_s: float, place: Place) -> None:
        self._crossing, self._track = crossing, track
        self.t_s, self.place = t_s, place  # of the last update
        self.calling = False  # outlasts the intent, until they are seen beyond the gutter
        self.waiting = False
        self.on_crossing = False
        self._intent_open = False
        self._been_across = False
        self._entry_kerb: float | None = None
        self._stood_s = 0.0
        self._heading, self._lingering, self._leaving, self._stepping = Held(), Held(), Held(), Held()

    @property
    def active(self) -> bool:
        return self.calling or self.on_crossing

    def update(self, t_s: float, place: Place, probability: float, eta_s: float, hidden: bool) -> list[Event]:
        elapsed_s = t_s - self.t_s
        self.t_s, self.place = t_s, place
        events = self._step_off(hidden) if self.on_crossing else self._step_on()
        if self.on_crossing and not hidden and abs(place.behind_m) > GUTTER_M:
            self._been_across, self.calling, self.waiting = True, False, False
            self._lingering(False, t_s, LINGER_S)
            return events

        stands = self._stands(elapsed_s)
        heads = self._heading(probability >= CALL_PROBABILITY and not self.on_crossing, t_s, CALL_AFTER_S)
        stays = hidden or self.on_crossing or probability >= KEEP_PROBABILITY or self._at_kerb(KEEP_MARGIN_M)
        leaves = self._leaving(not stays, t_s, CANCEL_AFTER_S)
        if stands or heads:
            self.calling = True
            self.waiting |= stands
        elif leaves:
            self.calling = self.waiting = False

        if self.calling and not self._intent_open and not self.on_crossing:
            self._intent_open = True
            reason, probability, eta_s = ("waiting", 1.0, 0.0) if self.waiting else ("approaching", probability, eta_s)
            events.append(
                self._event("intent", reason=reason, probability=round(probability, 2), eta_s=round(eta_s, 1))
            )
        elif self._intent_open and not self.calling:
            self._intent_open = False
            events.append(self._event("intent_cancelled", reason="turned_away"))
        return events

    def end(self, t_s: float, reason: str) -> list[Event]:
        """The end of whatever is open, for a person who can no longer be followed."""
        self.t_s = t_s
        if self.on_crossing:
            return [self._event("crossing_finished", reason=reason)]
        return [self._event("intent_cancelled", reason=reason)] if self._intent_open else []

    def _at_kerb(self, margin_m: float = 0.0) -> bool:
        place = self.place
        return -GUTTER_M <= place.behind_m <= WAIT_DEPTH_M + margin_m and place.aside_m <= WAIT_ASIDE_M + margin_m

    def _stands(self, elapsed_s: float) -> bool:
        at_kerb = self._at_kerb()
        # A balance, not a timer, so that a noisy speed delays the call and never prevents it.
        still = at_kerb and self.place.speed_mps < STANDING_MPS and not self._been_across
        self._stood_s = min(max(self._stood_s + (elapsed_s if still else -elapsed_s), 0.0), STAND_S)
        near = at_kerb or (self._lingering.running and self._at_kerb(KEEP_MARGIN_M))
        return self._lingering(near, self.t_s, LINGER_S) or (still and self._stood_s >= STAND_S - 1e-6)

    def _step_on(self) -> list[Event]:
        place = self.place
        walks_in = place.behind_m < -STEP_IN_M and place.inward_mps > STEP_IN_MPS
        on = place.inside_m > 0 and (walks_in or abs(place.behind_m) > GUTTER_M)
        if not self._stepping(on, self.t_s, STEP_AFTER_S):
            return []
        self.on_crossing, self._intent_open, self._stepping = True, False, Held()
        self._entry_kerb = place.kerb if walks_in or self.calling else None
        return [self._event("crossing_started")]

    def _step_off(self, hidden: bool) -> list[Event]:
        place = self.place
        off = place.inside_m < (0.0 if place.behind_m > 0 else -SIDE_MARGIN_M)
        if not self._stepping(off and not hidden, self.t_s, STEP_AFTER_S):
            return []
        if place.behind_m > 0 and place.kerb == self._entry_kerb:
            reason, self._been_across = "turned_back", False
        else:
            reason = "left" if place.behind_m < 0 and END_SHARE < place.across < 1 - END_SHARE else "crossed"
            self._been_across, self.calling, self.waiting = True, False, False
        self.on_crossing, self._stepping = False, Held()
        return [self._event("crossing_finished", reason=reason)]

    def _event(self, kind: str, **fields: Any) -> Event:
        x, y = round(self.place.x_m, 2), round(self.place.y_m, 2)
        return new_event(kind, self.t_s, crossing=self._crossing, track=self._track, x=x, y=y, **fields)
