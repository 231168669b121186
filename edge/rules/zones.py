"""Who is in a zone."""

import numpy as np

from edge.config.places import Zone
from edge.rules.events import Event, State
from edge.rules.geometry import depths_m
from edge.rules.nearby import Crowd, bounds_m
from edge.rules.people import COLUMNS, LOST_HOLD_S, Held, Person, Presence, Roster

ENTER_AFTER_S = 0.3
LEAVE_MARGIN_M, LEAVE_AFTER_S = 0.4, 0.6


class Stay(Presence):
    def __init__(self, t_s: float, person: Person) -> None:
        super().__init__(t_s, person)
        self.entered_s: float | None = None
        self.dwelt = False
        self.changing = Held()


class ZoneRule:
    """Only a sighting takes someone in or out, so that a guess about a hidden person changes nothing."""

    def __init__(self, zone: Zone) -> None:
        self.place, self.bounds_m = zone, bounds_m(zone.polygon, LEAVE_MARGIN_M)
        self._polygon_m = np.array(zone.polygon, np.float64)
        self._stays: Roster[Stay] = Roster()
        self._entered, self._t_s = 0, 0.0
        depths_m(self._polygon_m, np.empty((0, COLUMNS)))  # compiles now, not when the first person comes

    def update(self, t_s: float, crowd: Crowd, near: list[int], lost_reason: str) -> list[Event]:
        self._t_s = t_s
        if not (near or self._stays):
            return []
        near = crowd.joined(near, self._stays)
        people = [crowd.people[index] for index in near]
        events: list[Event] = []
        for person, depth_m in zip(people, depths_m(self._polygon_m, crowd.rows[near]).tolist()):
            stay = self._stays.get(person.track)
            if stay is None and depth_m > -LEAVE_MARGIN_M:
                stay = self._stays.adopt(person, people)
            if stay is None and depth_m > 0:
                stay = self._stays[person.track] = Stay(t_s, person)
            if stay is not None:
                stay.note(t_s, person)
                events += self._follow(stay, depth_m)
        for track in [track for track, stay in self._stays.items() if t_s - stay.t_s > LOST_HOLD_S]:
            events += self._leave(self._stays.pop(track), t_s, lost_reason)
        return events

    def finish(self, t_s: float, reason: str) -> list[Event]:
        stays, self._stays = self._stays, Roster()
        return [event for stay in stays.values() for event in self._leave(stay, t_s, reason)]

    def state(self, trusted: bool) -> State:
        if not trusted:
            return {"count": None, "entered": None}
        inside = [stay for stay in self._stays.values() if stay.entered_s is not None]
        return {"count": Roster.headcount(inside, self._t_s), "entered": self._entered}

    def _follow(self, stay: Stay, depth_m: float) -> list[Event]:
        t_s, person = stay.t_s, stay.person
        if stay.entered_s is None:
            if depth_m <= 0:
                del self._stays[person.track]
            elif not person.hidden and stay.changing(True, t_s, ENTER_AFTER_S):
                stay.entered_s, stay.changing = t_s, Held()
                self._entered += 1
                return [person.event("zone_entered", t_s, stay.track, zone=self.place.name)]
        elif not person.hidden and stay.changing(depth_m < -LEAVE_MARGIN_M, t_s, LEAVE_AFTER_S):
            return self._leave(self._stays.pop(person.track), t_s, "left")
        elif not (stay.dwelt or person.hidden) and (stayed_s := t_s - stay.entered_s) >= self.place.dwell_s:
            stay.dwelt = True
            return [person.event("zone_dwell", t_s, stay.track, zone=self.place.name, duration_s=round(stayed_s, 1))]
        return []

    def _leave(self, stay: Stay, t_s: float, reason: str) -> list[Event]:
        if stay.entered_s is None:
            return []
        duration_s = round(t_s - stay.entered_s, 1)
        return [
            stay.seen.event("zone_left", t_s, stay.track, zone=self.place.name, reason=reason, duration_s=duration_s)
        ]
