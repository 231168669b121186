"""Who passes over a line."""

from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from edge.config.places import Line
from edge.rules.events import Event, State
from edge.rules.geometry import distances_m
from edge.rules.nearby import Crowd, bounds_m
from edge.rules.people import COLUMNS, LOST_HOLD_S, SAME_PERSON_M, Held, Person, Sighting

DEAD_BAND_M, OVER_AFTER_S = 0.25, 0.2


class Passage:
    def __init__(self, first: Sighting, committed: bool) -> None:
        self.seen_s, self.seen = first
        self.found_s = self.seen_s - self.seen.age_s  # when they last came into sight
        self.committed = committed  # has been clear of the line, on one side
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
        self.place, self.bounds_m = line, bounds_m(line.points, SAME_PERSON_M)
        self._points_m = np.array(line.points, np.float64)
        self._directions = ("left_to_right", "right_to_left") if right_handed else ("right_to_left", "left_to_right")
        self._passages: dict[float, Passage] = {}
        self._counts = {"left_to_right": 0, "right_to_left": 0}
        self._recent: list[Count] = []
        self._t_s = 0.0
        distances_m(self._points_m, np.empty((0, COLUMNS)))  # compiles now, not when the first person comes

    def update(self, t_s: float, crowd: Crowd, near: list[int], before: Mapping[float, Sighting]) -> list[Event]:
        """`near` is whoever may have come within `bounds_m` since their sighting `before` this frame."""
        last_frame_s, self._t_s = self._t_s, t_s
        if not (near or self._passages):
            return []
        events, known, self._passages = [], self._passages, {}
        near = crowd.joined(near, (track for track, passage in known.items() if passage.cuts))
        for index, distance_m in zip(near, distances_m(self._points_m, crowd.rows[near]).tolist()):
            person = crowd.people[index]
            passage = known.get(person.track)
            if passage is None:  # any earlier sighting was out of bounds, and so clear of the line
                passage = Passage(before.get(person.track) or Sighting(t_s, person), person.track in before)
            self._passages[person.track] = passage
            if not person.hidden:
                if passage.seen_s < last_frame_s:
                    passage.found_s = t_s
                events += self._follow(passage, person, distance_m)
        return events

    def finish(self, t_s: float, reason: str) -> list[Event]:
        return []

    def state(self, trusted: bool) -> State:
        return dict(self._counts) if trusted else dict.fromkeys(self._counts)

    def _follow(self, passage: Passage, person: Person, distance_m: float) -> list[Event]:
        was, passage.seen, passage.seen_s = passage.seen, person, self._t_s
        if passage.committed and person.gap_m(was) >= distance_m:
            passage.cuts += self._cuts(was, person)
        passage.committed |= distance_m > DEAD_BAND_M
        if not passage.over(passage.cuts and distance_m > DEAD_BAND_M, self._t_s, OVER_AFTER_S):
            return []
        direction = self._directions[passage.cuts > 0]
        passage.cuts, passage.over = 0, Held()
        return self._count(Count(self._t_s, direction, passage))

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
