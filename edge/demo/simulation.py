"""The life of the street, with no pictures: the same seed and the same walk phases give the same hours."""

import math
from dataclasses import dataclass, replace
from random import Random

from edge.demo.layout import CROSSING_X, STOP_LINE_X
from edge.demo.people import FAR, NEAR, Kind, Pavement, Person, Role, party

TICK_S = 0.05
PARTY_GAP_S, CAR_GAP_S = 9.0, 11.0  # means
CAR_LENGTH_M, CAR_SPEED_MPS, BRAKING_MPS2, ROAD_END_M = 4.2, 8.0, 3.0, 26.0
BUTTON_DELAY_S, WALK_S, TRAFFIC_S = 5.0, 6.0, 15.0  # of the street's own signal

PARTIES: list[tuple[list[Kind], float]] = [
    (["adult"], 10),
    (["slow"], 2),
    (["jogger"], 1.5),
    (["adult", "adult"], 2.5),
    (["adult", "child"], 1),
    (["adult", "adult", "adult"], 1),
]
# The first half minute shows one of everything, whatever the seed.
OPENING: list[tuple[float, Role, list[Kind], Pavement, int]] = [
    (0.5, "crosser", ["adult"], NEAR, 0),
    (0.5, "passer", ["adult"], FAR, 0),
    (1.0, "loiterer", ["adult"], FAR, 1),
    (3.0, "crosser", ["adult", "child"], FAR, 0),
    (8.0, "passer", ["jogger"], NEAR, 1),
    (17.0, "passer", ["adult", "adult"], NEAR, 0),
    (22.0, "crosser", ["slow"], NEAR, 1),
]


@dataclass
class Car:
    id: int
    heading: int  # the sign of its travel along x
    along_m: float  # x times heading, of its centre
    speed_mps: float = CAR_SPEED_MPS

    @property
    def at(self) -> complex:
        return complex(self.along_m * self.heading, 5.1 if self.heading > 0 else 1.9)

    @property
    def to_line_m(self) -> float:
        return STOP_LINE_X[self.heading < 0] * self.heading - self.along_m - CAR_LENGTH_M / 2

    @property
    def can_stop(self) -> bool:
        return self.to_line_m >= self.speed_mps**2 / (4 * BRAKING_MPS2)

    @property
    def is_past(self) -> bool:
        return self.along_m - CAR_LENGTH_M / 2 > CROSSING_X[self.heading > 0] * self.heading

    def step(self, dt_s: float, room_m: float) -> None:
        safe_mps = math.sqrt(2 * BRAKING_MPS2 * max(0.0, room_m))
        self.speed_mps = min(CAR_SPEED_MPS, self.speed_mps + 2.0 * dt_s, safe_mps)
        self.along_m += self.speed_mps * dt_s


@dataclass(frozen=True)
class Truth:
    """The street at one moment. It includes people and cars just out of the camera's sight."""

    t_s: float
    people: list[Person]
    cars: list[Car]
    walk: bool
    traffic_held: bool


class Simulation:
    def __init__(self, seed: int = 0) -> None:
        self._random = Random(seed)
        self._ticks = self._people_made = self._cars_made = 0
        self._people: list[Person] = []
        self._cars: list[Car] = []
        self._opening = list(OPENING)
        self._next_party_s, self._next_car_s = OPENING[-1][0] + PARTY_GAP_S, 2.0
        self._walk_began_s = -math.inf
        self._walk = self._held = False

    def advance(self, t_s: float, walk: bool | None = None) -> Truth:
        """The truth at `t_s`, to the nearest tick. Time runs forwards only.

        `walk` is the phase that an outside controller shows. With None, the street runs a push-button signal itself.
        """
        while self._ticks < round(t_s / TICK_S):
            self._ticks += 1
            self._tick(self._ticks * TICK_S, walk)
        people = [replace(person, route=person.route.copy()) for person in self._people]
        return Truth(t_s, people, [replace(car) for car in self._cars], self._walk, self._held)

    def _tick(self, t_s: float, walk: bool | None) -> None:
        self._admit_people(t_s)
        self._admit_car(t_s)
        self._walk = self._own_signal(t_s) if walk is None else walk
        self._held = self._walk or any(person.crossing_soon for person in self._people)
        self._drive()
        may_cross = self._walk and all(car.can_stop or car.is_past for car in self._cars)
        for person in self._people:
            person.step(TICK_S, may_cross, self._people)
        self._people = [person for person in self._people if person.route]

    def _own_signal(self, t_s: float) -> bool:
        pressed = any(person.waiting and person.stood_s > BUTTON_DELAY_S for person in self._people)
        if pressed and t_s > self._walk_began_s + WALK_S + TRAFFIC_S:
            self._walk_began_s = t_s
        return t_s < self._walk_began_s + WALK_S

    def _drive(self) -> None:
        tail_m = {1: math.inf, -1: math.inf}
        for car in self._cars:  # oldest first, so each follows one that has already moved
            room_m = tail_m[car.heading] - car.along_m - CAR_LENGTH_M - 1.5
            car.step(TICK_S, min(room_m, car.to_line_m - 0.4) if self._held and car.can_stop else room_m)
            tail_m[car.heading] = car.along_m
        self._cars = [car for car in self._cars if car.along_m < ROAD_END_M]

    def _admit_people(self, t_s: float) -> None:
        random = self._random
        if self._opening and t_s >= self._opening[0][0]:
            _, role, kinds, side, end = self._opening.pop(0)
        elif t_s >= self._next_party_s:
            self._next_party_s = t_s + 2.0 + random.expovariate(1 / (PARTY_GAP_S - 2.0))
            kinds = random.choices([kinds for kinds, _ in PARTIES], [weight for _, weight in PARTIES])[0]
            roles: list[Role] = ["crosser", "passer", "loiterer"]
            role = random.choices(roles, [4, 5, 0 if "jogger" in kinds else 1])[0]
            side, end = FAR if role == "loiterer" else random.choice([NEAR, FAR]), random.randrange(2)
        else:
            return
        taken = [stop.at for person in self._people for stop in person.route if stop.halts]
        self._people += party(random, self._people_made + 1, role, kinds, side, end, taken)
        self._people_made += len(kinds)

    def _admit_car(self, t_s: float) -> None:
        if t_s < self._next_car_s:
            return
        self._next_car_s = t_s + 2.0 + self._random.expovariate(1 / (CAR_GAP_S - 2.0))
        heading = self._random.choice([1, -1])
        if all(car.heading != heading or car.along_m > 3 * CAR_LENGTH_M - ROAD_END_M for car in self._cars):
            self._cars_made += 1
            self._cars.append(Car(self._cars_made, heading, -ROAD_END_M))
