"""Who walks more slowly than a signal's clearance allows for.

A path is timed in short legs, and the pace is their median, which a pause or a jump of the box does not move.
"""

from collections import deque
from statistics import median

from edge.rules.geometry import GUTTER_M, Place
from edge.rules.people import Person
from edge.rules.waiting import KERBSIDE_M

# Clearances are timed for 1.1 to 1.2 m/s. The gap between these two keeps a noisy pace from changing the answer.
SLOW_MPS, USUAL_MPS = 1.05, 1.2
LEG_M, FEWEST_LEGS, MOST_LEGS = 0.75, 4, 9
STANDING_MPS = 0.25  # a slower leg was a stop, or the wander of a standing person's position


class Paces:
    def __init__(self) -> None:
        self._walks: dict[float, _Walk] = {}

    def update(self, t_s: float, people: list[Person], places: list[Place]) -> None:
        """`places` are relative to each person's nearest kerb."""
        known, self._walks = self._walks, {}
        for person, place in zip(people, places):
            walk = self._walks[person.track] = known.get(person.track) or _Walk()
            if -GUTTER_M < place.behind_m < KERBSIDE_M:  # everyone slows down here, or is still getting going
                walk.leg_start = None
            elif not person.hidden:
                walk.sighted(t_s, person)

    def is_slow(self, track: float) -> bool | None:
        """None until they have been seen to walk far enough."""
        return self._walks[track].slow


class _Walk:
    def __init__(self) -> None:
        self.slow: bool | None = None
        self.leg_start: tuple[float, Person] | None = None
        self._legs_mps: deque[float] = deque(maxlen=MOST_LEGS)

    def sighted(self, t_s: float, person: Person) -> None:
        start_s, start = self.leg_start = self.leg_start or (t_s, person)
        leg_m = person.gap_m(start)
        if leg_m < LEG_M or t_s == start_s:
            return
        self.leg_start = t_s, person
        if (leg_mps := leg_m / (t_s - start_s)) >= STANDING_MPS:
            self._legs_mps.append(leg_mps)
        if len(self._legs_mps) >= FEWEST_LEGS:
            self.slow = median(self._legs_mps) < (USUAL_MPS if self.slow else SLOW_MPS)
