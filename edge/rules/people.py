"""People as the rules see them, and the book-keeping that every rule shares."""

import math
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from edge.rules.events import Event, new_event
from trackers.arrays import Array
from trackers.jit import kernel

HEADING_MPS = 0.3  # below this, a heading is noise
LOST_HOLD_S = 3.0  # long enough for the same person to come back under a new id
SAME_PERSON_M, NEWCOMER_S = 1.5, 1.0  # so near to someone lost, so new a track is taken to be them


class Person(NamedTuple):
    """One row of `confirmed`."""

    track: float
    x_m: float
    y_m: float
    vx_mps: float
    vy_mps: float
    speed_mps: float
    hidden: float  # 1 when the position is only an estimate
    unseen_s: float
    age_s: float
    position_m2: float  # variance, along one axis
    velocity_m2ps2: float  # variance, across the heading

    def event(self, kind: str, t_s: float, track: int, **fields: Any) -> Event:
        heading = round(math.degrees(math.atan2(self.vy_mps, self.vx_mps))) % 360
        return new_event(
            kind,
            t_s,
            track=track,
            x=round(self.x_m, 2),
            y=round(self.y_m, 2),
            speed_mps=round(self.speed_mps, 2),
            heading_deg=heading if self.speed_mps >= HEADING_MPS else None,
            **fields,
        )


ID, X, Y, VX, VY, SPEED, HIDDEN, UNSEEN, AGE, POSITION_VARIANCE, VELOCITY_VARIANCE = range(len(Person._fields))


@kernel
def confirmed(tracks: Array) -> Array:
    """A row, with the columns of `Person`, for each track that counts as a person."""
    rows, count = np.empty((len(tracks), VELOCITY_VARIANCE + 1)), 0
    for track in tracks:
        (x, y), (vx, vy), c = track["xy_m"], track["velocity_mps"], track["covariance"]
        if track["id"] == 0 or not math.isfinite(x + y + vx + vy + c[0, 0] + c[1, 1] + c[2, 2] + c[3, 3]):
            continue
        row, speed = rows[count], math.hypot(vx, vy)
        across, along = (-vy / speed, vx / speed) if speed > 0 else (1.0, 0.0)
        row[ID], row[X], row[Y], row[VX], row[VY], row[SPEED] = track["id"], x, y, vx, vy, speed
        row[HIDDEN], row[UNSEEN], row[AGE] = track["hidden"], track["unseen_s"], track["age_s"]
        row[POSITION_VARIANCE] = (c[0, 0] + c[1, 1]) / 2
        row[VELOCITY_VARIANCE] = c[2, 2] * across**2 + 2 * c[2, 3] * across * along + c[3, 3] * along**2
        count += 1
    return rows[:count]


class Held:
    """How long a condition has been true without a break."""

    __slots__ = ("since_s",)

    def __init__(self) -> None:
        self.since_s: float | None = None

    def __call__(self, condition: object, t_s: float, duration_s: float) -> bool:
        if not condition:
            self.since_s = None
            return False
        if self.since_s is None:
            self.since_s = t_s
        return t_s - self.since_s >= duration_s - 1e-6


class Presence:
    """One person at one place. Their events keep the first id, so that every end matches its start."""

    def __init__(self, t_s: float, person: Person) -> None:
        self.track = int(person.track)
        self.t_s, self.person = t_s, person  # of the last update
        self.seen = person  # at the last sighting

    def note(self, t_s: float, person: Person) -> None:
        self.t_s, self.person = t_s, person
        if not person.hidden:
            self.seen = person


P = TypeVar("P", bound=Presence)


class Roster(dict[float, P], Generic[P]):
    """Who is at a place, by track id. It follows a person through a change of id."""

    def adopt(self, person: Person, present: list[Person]) -> P | None:
        """Hand a newcomer what belonged to the nearest person who has just been lost there."""
        if person.age_s > NEWCOMER_S or not self:
            return None
        nearest, nearest_m = None, SAME_PERSON_M
        for track in self.keys() - {other.track for other in present}:
            for was in (self[track].seen, self[track].person):
                if (gap_m := math.hypot(was.x_m - person.x_m, was.y_m - person.y_m)) < nearest_m:
                    nearest, nearest_m = track, gap_m
        if nearest is None:
            return None
        self[person.track] = self.pop(nearest)
        return self[person.track]

    @staticmethod
    def headcount(members: list[P], t_s: float) -> int:
        """The lost keep a count above zero but do not add to it: they may be here again under a new id."""
        return sum(member.t_s == t_s for member in members) or min(len(members), 1)
