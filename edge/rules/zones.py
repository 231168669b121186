"""Who is in a zone, and who passes over a line."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from edge.config.places import Line, Zone
from edge.rules.events import Event, State
from edge.rules.geometry import depths_m, distances_m
from edge.rules.people import LOST_HOLD_S, SAME_PERSON_M, Held, Person, Presence, Roster
from trackers.arrays import Array

ENTER_AFTER_S = 0.3
LEAVE_MARGIN_M, LEAVE_AFTER_S = 0.4, 0.6
DEAD_BAND_M, OVER_AFTER_S = 0.25, 0.2


class Stay(Presence):
    def __init__(self, t_s: float, person: Person) -> None:
        super().__init__(t_s, person)
        self.entered_s: float | None = None
        self.dwelt = False
        self.changing = Held()


class ZoneRule:
    """Only a sighting takes someone in or out, so that a guess about a hidden person changes nothing."""

    def __init__(self, zone: Zone) -> None:
        self.place = zone
        self._polygon_m = np.array(zone.polygon, np.float64)
        self._stays: Roster[Stay] = Roster()
        self._entered, self._t_s = 0, 0.0

    def update(self, t_s: float, rows: Array, people: list[Person], lost_reason: str) -> list[Event]:
        self._t_s = t_s
        events: list[Event] = []
        for person, depth_m in zip(people, depths_m(self._polygon_m, rows).tolist()):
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


class Passage:
    def __init__(self, t_s: float, person: Person) -> None:
        self.seen_s, self.seen = t_s, person
        self.found_s = t_s  # when they last came into sight
        self.committed = False  # has been clear of the line, on one side
        self.cuts = 0  # since then: anticlockwise about the line's first point, less clockwise
        self.over = Held()

    def took_over_from(self, other: "Passage") -> bool:
        """Whether this came into sight only once the other was out of it, and is where the other would be."""
        if not 0 < self.found_s - other.seen_s <= LOST_HOLD_S:
            return False
        return other.seen.after(self.seen_s - other.seen_s).gap_m(self.seen) < SAME_PERSON_M


class Count(NamedTuple):
    t_s: float
    direction: str
    passage: Passage


class LineRule:
    """The path from sighting to sighting must cut the line itself, and then stay beyond a dead band."""

    def __init__(self, line: Line, right_handed: bool) -> None:
        self.place = line
        self._points_m = np.array(line.points, np.float64)
        self._directions = ("left_to_right", "right_to_left") if right_handed else ("right_to_left", "left_to_right")
        self._passages: dict[float, Passage] = {}
        self._counts = {"left_to_right": 0, "right_to_left": 0}
        self._recent: list[Count] = []
        self._t_s = 0.0

    def update(self, t_s: float, rows: Array, people: list[Person], lost_reason: str) -> list[Event]:
        events = []
        known, self._passages = self._passages, {}
        before_s, self._t_s = self._t_s, t_s
        for person, distance_m in zip(people, distances_m(self._points_m, rows).tolist()):
            passage = self._passages[person.track] = known.get(person.track) or Passage(t_s, person)
            if person.hidden:
                continue
            if passage.seen_s < before_s:
                passage.found_s = t_s
            was, passage.seen, passage.seen_s = passage.seen, person, t_s
            if passage.committed and math.hypot(person.x_m - was.x_m, person.y_m - was.y_m) >= distance_m:
                passage.cuts += self._cuts(was, person)
            passage.committed |= distance_m > DEAD_BAND_M
            if passage.over(passage.cuts and distance_m > DEAD_BAND_M, t_s, OVER_AFTER_S):
                direction = self._directions[passage.cuts > 0]
                passage.cuts, passage.over = 0, Held()
                events += self._count(Count(t_s, direction, passage))
        return events

    def finish(self, t_s: float, reason: str) -> list[Event]:
        return []

    def state(self, trusted: bool) -> State:
        return dict(self._counts) if trusted else dict.fromkeys(self._counts)

    def _count(self, new: Count) -> list[Event]:
        """Unless the same passage has just been counted under another id."""
        self._recent = [each for each in self._recent if new.t_s - each.t_s <= LOST_HOLD_S]
        for each in self._recent:
            if each.direction == new.direction and new.passage.took_over_from(each.passage):
                self._recent.remove(each)
                return []
        self._recent.append(new)
        self._counts[new.direction] += 1
        person = new.passage.seen
        return [person.event("line_crossed", new.t_s, int(person.track), line=self.place.name, direction=new.direction)]

    def _cuts(self, was: Person, now: Person) -> int:
        step = (was.x_m, was.y_m), (now.x_m, now.y_m)
        return sum(
            _is_left(start, end, step[1]) - _is_left(start, end, step[0])
            for start, end in pairwise(self.place.points)
            if _is_left(*step, start) != _is_left(*step, end)
        )


def _is_left(start: tuple[float, float], end: tuple[float, float], point: tuple[float, float]) -> bool:
    return (end[0] - start[0]) * (point[1] - start[1]) > (end[1] - start[1]) * (point[0] - start[0])
