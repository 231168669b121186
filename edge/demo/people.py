"""Who comes down the street, and how they walk. Points on the ground are complex numbers, x + iy."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from random import Random
from typing import Literal

from edge.demo.layout import BUS_STOP_X, CENTRE_Y, CROSSING_X, FAR_KERB_Y, NEAR_KERB_Y, SHELTER_X, SHELTER_Y, SHOPS_Y

Role = Literal["crosser", "passer", "loiterer"]
Kind = Literal["adult", "slow", "jogger", "child"]

SPEED_MPS = {"adult": (1.15, 1.55), "slow": (0.65, 0.9), "jogger": (2.4, 3.0), "child": (1.1, 1.3)}
PERSONAL_SPACE_M, ELBOW_M = 0.9, 0.35
RESPONSE_S = 0.35  # of velocity to a change of mind


@dataclass(frozen=True)
class Pavement:
    kerb_y: float
    inward: int  # the sign of y away from the road
    lane_y: float  # where people walk along it
    ends_x: tuple[float, float]  # just out of the camera's sight


NEAR = Pavement(NEAR_KERB_Y, -1, -2.3, (-6.2, 12.5))
FAR = Pavement(FAR_KERB_Y, 1, 10.35, (-8.5, 27.0))  # the lane runs behind the shelter


@dataclass(frozen=True)
class Stop:
    """A point of a route, and what happens there."""

    at: complex
    stay_s: float = 0.0
    kerb: bool = False  # wait for the walk phase

    @property
    def halts(self) -> bool:
        return self.kerb or self.stay_s > 0


@dataclass
class Person:
    id: int
    role: Role
    kind: Kind
    height_m: float
    speed_mps: float
    reaction_s: float
    at: complex
    route: deque[Stop] = field(repr=False)
    velocity: complex = 0j
    facing: complex = 1
    walked_m: float = 0.0
    stood_s: float = 0.0  # at the present stop
    ready_s: float = 0.0  # for how long it has been safe to step off

    @property
    def waiting(self) -> bool:
        return self.stood_s > 0 and self.route[0].kerb

    @property
    def on_crossing(self) -> bool:
        return NEAR_KERB_Y < self.at.imag < FAR_KERB_Y

    @property
    def crossing_soon(self) -> bool:
        """Has left the waiting place, and not yet reached the other side."""
        return self.on_crossing or (self.at.imag < CENTRE_Y) != (self.route[0].at.imag < CENTRE_Y)

    def step(self, dt_s: float, may_cross: bool, others: Iterable["Person"]) -> None:
        stop = self.route[0]
        offset = stop.at - self.at
        if self.stood_s or abs(offset) < (0.2 if stop.halts else 0.6):
            wish = 0j
            self._stand(dt_s, may_cross)
        else:
            speed = min(self.speed_mps, 0.25 + 1.2 * abs(offset)) if stop.halts else self.speed_mps
            wish = offset / abs(offset)
            wish = (wish + self._swerve(wish, others) * min(1.0, abs(offset) / 2)) * speed
            self.facing += (wish / speed - self.facing) * dt_s / RESPONSE_S
        self.velocity += (wish - self.velocity) * dt_s / RESPONSE_S
        at = _clear_of_walls(self.at + self.velocity * dt_s)
        if self.role == "loiterer":  # dodging the others at the bus stop must not take them into the road
            at = complex(at.real, max(at.imag, FAR_KERB_Y + 0.15))
        self.at = at
        self.walked_m += abs(self.velocity) * dt_s

    def _stand(self, dt_s: float, may_cross: bool) -> None:
        stop = self.route[0]
        self.stood_s += dt_s
        self.ready_s = self.ready_s + dt_s if may_cross else 0.0
        if stop.halts:
            towards_road = 1j if self.at.imag < CENTRE_Y else -1j
            self.facing += (towards_road - self.facing) * dt_s / RESPONSE_S
        if self.ready_s > self.reaction_s if stop.kerb else self.stood_s > stop.stay_s:
            self.route.popleft()
            self.stood_s = self.ready_s = 0.0

    def _swerve(self, heading: complex, others: Iterable["Person"]) -> complex:
        """A sideways push away from whoever is in the way. Never backwards, so nobody can be stuck."""
        push = 0.0
        for other in others:
            ahead = (other.at - self.at) / heading
            closing = ((self.velocity - other.velocity) / heading).real > 0.2
            if closing and 0 < ahead.real < 2.2 and abs(ahead.imag) < PERSONAL_SPACE_M:
                push += (1 - abs(ahead.imag) / PERSONAL_SPACE_M) * (-1 if ahead.imag > 0 else 1)
        return heading * 1j * max(-0.5, min(0.5, push))


def _clear_of_walls(at: complex) -> complex:
    x, y = at.real, min(at.imag, SHOPS_Y - ELBOW_M)
    beside_m = max(0.0, SHELTER_X[0] - x, x - SHELTER_X[1])
    if beside_m < ELBOW_M:  # tapered, so that nobody is thrown aside at a corner
        middle_y, reach_m = sum(SHELTER_Y) / 2, (SHELTER_Y[1] - SHELTER_Y[0]) / 2 + ELBOW_M - beside_m
        y = max(y, middle_y + reach_m) if y > middle_y else min(y, middle_y - reach_m)
    return complex(x, y)


def party(
    random: Random, first_id: int, role: Role, kinds: list[Kind], side: Pavement, end: int, taken: list[complex]
) -> list[Person]:
    """People who arrive together at `end` (0 or 1) of a pavement. `taken` holds the places where others will stand."""
    speed_mps = min(random.uniform(*SPEED_MPS[kind]) for kind in kinds)
    lane_shift, onward = random.uniform(-0.1, 0.25), random.randrange(2)
    stay_s, reaction_s = random.uniform(20, 90), random.uniform(0.4, 1.0)
    people = []
    for rank, kind in enumerate(kinds):
        # Two abreast, and the rest behind.
        shift = complex((1 if end else -1) * (0.45 * rank + 0.5 * (rank // 2)), lane_shift + 0.6 * (rank % 2))
        start = complex(side.ends_x[end], side.lane_y) + shift
        if role == "crosser":
            place = _free_place(random, CROSSING_X, side.kerb_y + side.inward * 0.55, taken)
            route = _across(start, place, side, onward, shift.imag)
        elif role == "loiterer":
            place = _free_place(random, BUS_STOP_X, FAR_KERB_Y + 0.85, taken)
            route = _by_the_bus_stop(start, place, stay_s, end)
        else:
            route = [Stop(complex(side.ends_x[1 - end], start.imag))]
        taken = taken + [stop.at for stop in route if stop.halts]
        height_m = random.uniform(1.15, 1.3) if kind == "child" else random.uniform(1.58, 1.88)
        heading = -1 if end else 1
        person = Person(first_id + rank, role, kind, height_m, speed_mps, reaction_s, start, deque(route))
        person.velocity, person.facing = heading * speed_mps, heading
        people.append(person)
    return people


def _free_place(random: Random, span_x: tuple[float, float], y: float, taken: list[complex]) -> complex:
    places = [
        complex(random.uniform(span_x[0] + 0.6, span_x[1] - 0.6), y + random.uniform(-0.12, 0.12)) for _ in range(8)
    ]
    return max(places, key=lambda place: min([1.0, *(abs(place - other) for other in taken)]))


def _across(start: complex, place: complex, side: Pavement, onward: int, lane_shift: float) -> list[Stop]:
    other = FAR if side is NEAR else NEAR
    lane_y, x = other.lane_y + lane_shift, place.real
    return [
        Stop(complex(x + (2.0 if start.real > x else -2.0), start.imag)),
        Stop(place, kerb=True),
        Stop(complex(x, other.kerb_y + other.inward * 1.4)),
        Stop(complex(x + (2.0 if onward else -2.0), lane_y)),
        Stop(complex(other.ends_x[onward], lane_y)),
    ]


def _by_the_bus_stop(start: complex, place: complex, stay_s: float, end: int) -> list[Stop]:
    """Round the shelter to the front of it, and on again once they tire of waiting."""
    ends_x = (BUS_STOP_X[0] - 0.6, BUS_STOP_X[1])
    way_in, way_out, outward = ends_x[end], ends_x[1 - end], 2.0 if end else -2.0
    return [
        Stop(complex(way_in + outward, start.imag)),
        Stop(complex(way_in, place.imag)),
        Stop(place, stay_s=stay_s),
        Stop(complex(way_out, place.imag)),
        Stop(complex(way_out - outward, start.imag)),
        Stop(complex(FAR.ends_x[1 - end], start.imag)),
    ]
