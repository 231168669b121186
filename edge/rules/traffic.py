"""Who rides in the road, and so is no concern of a crossing. In doubt, a person is a pedestrian.

Each change of mind takes a stretch of path that speaks for it, so that neither a noisy speed nor a bike that is hidden
in a queue can toggle it.
"""

from edge.config.places import WAIT_ASIDE_M
from edge.rules.geometry import Place
from edge.rules.people import JOGGING_MPS, SEATED, Person

SPRINTING_MPS = 5.5
WALKING_MPS, BRISK_MPS = 0.5, 2.0  # a pavement scooter does 1.8
ALONG = 1.2  # how much faster along the road than across it someone moves who follows it
KERBSIDE_M = 1.5  # further out is a traffic lane
PAVEMENT_M = 0.3  # behind the kerb's line, beyond the error of a position
NEAR_M = 4.0  # of the crossing; further off, the kerb's line says little about where the pavement is
QUEUE_M = 2.5
NO_BIKE = 0.1
SETTLED_S = 1.0  # before this age, a track's velocity is not to be relied on
LONGEST_RED_S = 180.0  # whoever stays put in the road for longer is not waiting for the lights

# The stretches of path. Standing counts as one metre a second.
TO_RIDE_M, PEDESTRIAN_TO_RIDE_M, TO_WALK_M = 0.75, 4.0, 1.5
LONGEST_STEP_S = 0.5  # that one sighting speaks for


class Traffic:
    def __init__(self) -> None:
        self._journeys: dict[float, _Journey] = {}
        self._riders: list[Person] = []

    def update(self, t_s: float, people: list[Person], places: list[Place]) -> list[Person]:
        """`places` are relative to each person's nearest crossing. Returns the people, with the riders marked."""
        known, self._journeys, marked = self._journeys, {}, []
        for person, place in zip(people, places):
            journey = self._journeys[person.track] = known.get(person.track) or _Journey(t_s)
            if not person.hidden:
                journey.update(t_s, person, place, self._riders)
            in_traffic = journey.in_traffic or bool(person.hidden and journey.last_seen_riding)
            if in_traffic or journey.may_be_traffic:
                person = person._replace(in_traffic=in_traffic, may_be_traffic=journey.may_be_traffic)
            marked.append(person)
        self._riders = [person for person in marked if person.in_traffic]
        return marked


class _Journey:
    def __init__(self, t_s: float) -> None:
        self.in_traffic = self.may_be_traffic = False
        self.last_seen_riding = False  # too slowly to be sure, but an estimate must not put them on the crossing
        self._on_foot = False  # they have been at the kerb, or have made their way across as pedestrians do
        self._had_bike = False
        self._t_s = self._moved_s = t_s
        self._ridden_m = self._walked_m = 0.0

    def update(self, t_s: float, person: Person, place: Place, riders: list[Person]) -> None:
        step_m = max(person.speed_mps, 1.0) * min(t_s - self._t_s, LONGEST_STEP_S)
        self._t_s = t_s
        self._had_bike |= person.has_bike
        if person.speed_mps >= WALKING_MPS or not self.in_traffic:
            self._moved_s = t_s
        in_road = _in_road(place) or _rounds_corner(person, place)
        rides = in_road and self._rides(person, place, riders)
        walks = not rides and self._walks(person, place)
        self._ridden_m = self._ridden_m + step_m if rides else max(self._ridden_m - step_m, 0.0)
        self._walked_m = self._walked_m + step_m if walks else max(self._walked_m - step_m, 0.0)

        if self._ridden_m >= (PEDESTRIAN_TO_RIDE_M if self._on_foot else TO_RIDE_M):
            self.in_traffic, self._on_foot, self._ridden_m, self._walked_m = True, False, 0.0, 0.0
        elif self._walked_m >= TO_WALK_M or t_s - self._moved_s > LONGEST_RED_S:
            self.in_traffic, self._on_foot, self._ridden_m, self._walked_m = False, True, 0.0, 0.0
        self.last_seen_riding = in_road and self._had_bike and _follows_road(place) and not self._on_foot
        unsettled = person.age_s < SETTLED_S and _follows_road(place) and person.speed_mps > 2 * WALKING_MPS
        self.may_be_traffic = not (self.in_traffic or self._on_foot) and (rides or unsettled)

    def _rides(self, person: Person, place: Place, riders: list[Person]) -> bool:
        """Whether this sighting, in the road, is of someone in traffic."""
        speed_mps, on_bars = person.speed_mps, place.inside_m > 0
        if _follows_road(place) and speed_mps >= (BRISK_MPS if person.has_bike else JOGGING_MPS):
            return True
        if self._on_foot:
            return False
        if not on_bars and speed_mps >= (JOGGING_MPS if person.has_bike else SPRINTING_MPS):  # turning, or going by
            return True
        from_kerb_m = max(place.road_m, place.ends_m) if _rounds_corner(person, place) else place.road_m
        if not person.has_bike or from_kerb_m < KERBSIDE_M or _heads_across(person, place):
            return False
        # They creep or wait in a lane. Alone on the bars, that may be someone who has stopped half-way over.
        return not on_bars or any(rider.track != person.track and rider.gap_m(person) < QUEUE_M for rider in riders)

    def _walks(self, person: Person, place: Place) -> bool:
        """Whether it is of someone who uses the pavement or the crossing, or has come off their bike."""
        slow = person.speed_mps < JOGGING_MPS
        if not _in_road(place):
            if _rounds_corner(person, place):
                return False
            return slow and place.inside_m > -NEAR_M and min(place.road_m, place.end_m) < -PAVEMENT_M
        if _heads_across(person, place):
            return slow or place.inside_m > 0
        if not self.in_traffic:
            return False
        fallen = person.breadth > 1 and person.stature < SEATED
        return fallen or (self._had_bike and person.riding < NO_BIKE and WALKING_MPS < person.speed_mps < BRISK_MPS)


def _in_road(place: Place) -> bool:
    return place.road_m > 0 and place.end_m > 0


def _rounds_corner(person: Person, place: Place) -> bool:
    """A kerb that is drawn on a corner runs on into the road. Behind that line, a bike may be on either."""
    return person.has_bike and place.aside_m > WAIT_ASIDE_M and place.ends_m > 0


def _follows_road(place: Place) -> bool:
    return place.sideways_mps > ALONG * abs(place.progress_mps)


def _heads_across(person: Person, place: Place) -> bool:
    return person.speed_mps > WALKING_MPS / 2 and abs(place.progress_mps) > place.sideways_mps
