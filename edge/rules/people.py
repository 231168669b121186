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
BELIEVED_AFTER_S = 1.0  # a shorter track may have been nobody
COASTED_M = 2.0  # so far from the last detection, a position is an estimate, though no look has missed them
RIDING = 0.5  # of the detector's evidence, from which they have a bike with them
SEATED = 0.8  # of an adult's height. Wheels under someone shorter are a wheelchair's, a scooter's or a child's.
JOGGING_MPS = 2.5


class Person(NamedTuple):
    """One row of `confirmed`, and what `Traffic` makes of them."""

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
    riding: float  # 0 to 1: how consistently the detector has seen a bicycle or motorcycle with them
    stature: float  # their box's height, over that of an adult who stood there
    lying: float  # 1 by the shape of their last detection
    in_traffic: bool = False  # they ride in the road, and are no concern of a crossing
    may_be_traffic: bool = False  # the next few frames will tell

    @property
    def has_bike(self) -> bool:
        return self.riding >= RIDING and self.stature >= SEATED

    @property
    def kind(self) -> str:
        return "rider" if self.in_traffic or (self.has_bike and self.speed_mps >= JOGGING_MPS) else "pedestrian"

    def gap_m(self, other: "Person") -> float:
        return math.hypot(self.x_m - other.x_m, self.y_m - other.y_m)

    def after(self, seconds: float) -> "Person":
        """Where they would be if they went on as they are."""
        return self._replace(x_m=self.x_m + seconds * self.vx_mps, y_m=self.y_m + seconds * self.vy_mps)

    def event(self, name: str, t_s: float, track: int, **fields: Any) -> Event:
        heading = round(math.degrees(math.atan2(self.vy_mps, self.vx_mps))) % 360
        return new_event(
            name,
            t_s,
            track=track,
            kind=self.kind,
            x=round(self.x_m, 2),
            y=round(self.y_m, 2),
            speed_mps=round(self.speed_mps, 2),
            heading_deg=heading if self.speed_mps >= HEADING_MPS else None,
            **fields,
        )


class Sighting(NamedTuple):
    t_s: float
    person: Person


COLUMNS = len(Person._fields) - len(Person._field_defaults)
ID, X, Y, VX, VY, SPEED, HIDDEN, UNSEEN, AGE, POSITION_VARIANCE, VELOCITY_VARIANCE, BIKE, STATURE, LYING = range(
    COLUMNS
)


@kernel
def confirmed(tracks: Array) -> Array:
    """A row, with the columns of `Person`, for each track that counts as a person."""
    rows, count = np.empty((len(tracks), COLUMNS)), 0
    for track in tracks:
        (x, y), (vx, vy), c = track["xy_m"], track["velocity_mps"], track["covariance"]
        if track["id"] == 0 or not math.isfinite(x + y + vx + vy + c[0, 0] + c[1, 1] + c[2, 2] + c[3, 3]):
            continue
        row, speed = rows[count], math.hypot(vx, vy)
        across, along = (-vy / speed, vx / speed) if speed > 0 else (1.0, 0.0)
        row[ID], row[X], row[Y], row[VX], row[VY], row[SPEED] = track["id"], x, y, vx, vy, speed
        row[HIDDEN], row[UNSEEN], row[AGE] = track["hidden"], track["unseen_s"], track["age_s"]
        if speed * track["unseen_s"] > COASTED_M:
            row[HIDDEN] = 1.0
        row[POSITION_VARIANCE] = (c[0, 0] + c[1, 1]) / 2
        row[VELOCITY_VARIANCE] = c[2, 2] * across**2 + 2 * c[2, 3] * across * along + c[3, 3] * along**2
        row[BIKE], row[STATURE], row[LYING] = track["riding"], track["stature"], track["lying"]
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
        self.t_s, self.person = t_s, person  # when the tracker last had them
        self.seen_s, self.seen = t_s, person  # the last sighting

    def note(self, t_s: float, person: Person) -> None:
        self.t_s, self.person = t_s, person
        if not person.hidden:
            self.seen_s, self.seen = t_s, person

    def is_near(self, newcomer: Person) -> bool:
        return self.gap_m(newcomer) < SAME_PERSON_M

    def gap_m(self, newcomer: Person) -> float:
        return min(self.seen.gap_m(newcomer), self.person.gap_m(newcomer))


P = TypeVar("P", bound=Presence)


class Roster(dict[float, P], Generic[P]):
    """Who is at a place, by track id. It follows a person through a change of id."""

    def adopt(self, person: Person, present: list[Person]) -> P | None:
        """Hand a newcomer what belonged to the nearest person who has just been lost there."""
        if person.age_s > NEWCOMER_S or not self:
            return None
        lost = [track for track in self.keys() - {other.track for other in present} if self[track].is_near(person)]
        if not lost:
            return None
        self[person.track] = self.pop(min(lost, key=lambda track: self[track].gap_m(person)))
        return self[person.track]

    @staticmethod
    def headcount(members: list[P], t_s: float) -> int:
        """The lost keep a count above zero but do not add to it: they may be here again under a new id."""
        return sum(member.t_s == t_s for member in members) or min(len(members), 1)
