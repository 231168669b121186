"""Who rides in the road, and so is no concern of a crossing. In doubt, a person is a pedestrian.

Each change of mind takes a stretch of path that speaks for it, so that neither a noisy speed nor a bike that is hidden
in a queue can toggle it.
"""

import math

from edge.config.places import WAIT_ASIDE_M
from edge.rules.geometry import Place
from edge.rules.people import JOGGING_MPS, RIDING, SAME_PERSON_M, SEATED, Person

SPRINTING_MPS = 5.5
WALKING_MPS, BRISK_MPS = 0.5, 2.0  # a pavement scooter does 1.8
ALONG = 1.2  # how much faster along the road than across it someone moves who follows it
KERBSIDE_M = 1.5  # further out is a traffic lane
PAVEMENT_M = 0.3  # behind the kerb's line, beyond the error of a position
NEAR_M = 4.0  # of the crossing; further off, the kerb's line says little about where the pavement is
QUEUE_M = 2.5
RENAMED_S, RENAMED_M = 3.0, 0.75  # so new a track with a bike, so near to a rider, is that rider
NO_BIKE = 0.1
STATURE_S = 5.0  # over which a height is averaged
SETTLED_S = 1.0  # before this age, a track's velocity is not to be relied on
LONGEST_RED_S = 180.0  # whoever stays put in the road for longer is not waiting for the lights

# The stretches of path. Standing counts as one metre a second.
TO_RIDE_M, PEDESTRIAN_TO_RIDE_M, TO_WALK_M = 0.75, 4.0, 1.5
ROLLED_M = 3.0  # along the road with a bike, however slowly and near the kerb: they have come up to the stop line
LONGEST_STEP_S = 0.5  # that one sighting speaks for


class Traffic:
    def __init__(self) -> None:
        self._journeys: dict[float, _Journey] = {}
        self._riders: list[Person] = []
        self._bikes_detected = False  # only then does it mean anything that someone shows none

    def update(self, t_s: float, people: list[Person], places: list[Place]) -> list[Person]:
        """`places` are relative to each person's nearest crossing. Returns the people, with the riders marked."""
        known, self._journeys, marked = self._journeys, {}, []
        for person, place in zip(people, places):
            journey = known.get(person.track) or _Journey(t_s, person, _replaces_pedestrian(person, people, known))
            self._journeys[person.track] = journey
            self._bikes_detected |= person.riding >= RIDING
            if not person.hidden:
                journey.update(t_s, person, place, self._riders, self._bikes_detected)
            in_traffic = journey.in_traffic or bool(person.hidden and journey.last_seen_riding)
            if in_traffic or journey.may_be_traffic:
                person = person._replace(in_traffic=in_traffic, may_be_traffic=journey.may_be_traffic)
            marked.append(person)
        self._riders = [person for person in marked if person.in_traffic]
        return marked


class _Journey:
    def __init__(self, t_s: float, person: Person, on_foot: bool) -> None:
        self.on_foot = on_foot  # they have been on the pavement, or have made their way across as pedestrians do
        self.in_traffic = self.may_be_traffic = False
        self.last_seen_riding = False  # not for certain, but an estimate must not put them on the crossing
        self.seen = person
        self._t_s = self._moved_s = t_s
        self._stature, self._most_riding = person.stature, 0.0
        self._ridden_m = self._rolled_m = self._walked_m = 0.0
        self._rolled_briskly = False

    def update(self, t_s: float, person: Person, place: Place, riders: list[Person], bikes_detected: bool) -> None:
        step_s, self._t_s, self.seen = min(t_s - self._t_s, LONGEST_STEP_S), t_s, person
        step_m = max(person.speed_mps, 1.0) * step_s
        self._stature += (person.stature - self._stature) * step_s / min(person.age_s + LONGEST_STEP_S, STATURE_S)
        self._most_riding = max(self._most_riding, person.riding)
        if person.speed_mps >= WALKING_MPS or not self.in_traffic:
            self._moved_s = t_s

        in_road, follows = _in_road(place) or (_round_corner(place) and person.has_bike), _follows_road(place)
        rolls = (in_road or _round_corner(place)) and follows and person.speed_mps > WALKING_MPS and not self.on_foot
        self._rolled_m = min(_stretch_m(self._rolled_m, rolls, step_m), 2 * ROLLED_M)
        brisk = person.speed_mps >= BRISK_MPS and person.age_s >= SETTLED_S
        self._rolled_briskly = self._rolled_m > 0 and (self._rolled_briskly or (rolls and brisk))
        # Few on foot keep to a traffic lane or go so fast, so then half the usual evidence of a bike will do.
        unlike_walker = place.road_m >= KERBSIDE_M or self._rolled_briskly
        has_bike = person.has_bike or (unlike_walker and person.riding >= RIDING / 2 and self._stature >= SEATED)
        came_along_road = rolls and has_bike and self._rolled_m >= ROLLED_M
        rides = came_along_road or self._rides(person, place, riders) or self._queues(person, place, riders)
        rides = rides and in_road and not person.lying
        walks = not rides and self._walks(person, place, bikes_detected)
        self._ridden_m = _stretch_m(self._ridden_m, rides, step_m)
        self._walked_m = _stretch_m(self._walked_m, walks, step_m)
        if self._ridden_m >= (PEDESTRIAN_TO_RIDE_M if self.on_foot else TO_RIDE_M):
            self.in_traffic, self.on_foot, self._ridden_m, self._walked_m = True, False, 0.0, 0.0
        elif self._walked_m >= TO_WALK_M or t_s - self._moved_s > LONGEST_RED_S:
            self.in_traffic, self.on_foot, self._ridden_m, self._walked_m = False, True, 0.0, 0.0

        unsettled = follows and person.age_s < SETTLED_S and person.speed_mps > 2 * WALKING_MPS
        self.may_be_traffic = (rides or unsettled) and not (self.in_traffic or self.on_foot)
        in_lane = in_road and (self._most_riding >= RIDING or person.speed_mps > 2 * WALKING_MPS)
        like_traffic = follows and (in_lane or person.speed_mps >= JOGGING_MPS)
        self.last_seen_riding = self.may_be_traffic or (like_traffic and not self.on_foot)

    def _rides(self, person: Person, place: Place, riders: list[Person]) -> bool:
        """Whether this sighting, in the road, is of someone in traffic."""
        speed_mps, on_bars = person.speed_mps, place.inside_m > 0
        if self._stature < SEATED and speed_mps < SPRINTING_MPS:  # a mobility scooter does 3.6 m/s on the road
            return False
        if _follows_road(place) and speed_mps >= (BRISK_MPS if person.has_bike else JOGGING_MPS):
            return True
        if self.on_foot:
            return False
        if not on_bars and speed_mps >= (JOGGING_MPS if person.has_bike else SPRINTING_MPS):  # turning, or going by
            return True
        if not person.has_bike or _heads_across(person, place):
            return False
        gap_m = min((rider.gap_m(person) for rider in riders if rider.track != person.track), default=math.inf)
        if person.age_s < RENAMED_S and gap_m < RENAMED_M:
            return True
        from_kerb_m = max(place.road_m, place.ends_m) if _round_corner(place) else place.road_m
        # They creep or wait in a lane. Alone on the bars, that may be someone who has stopped half-way over.
        return from_kerb_m >= KERBSIDE_M and (not on_bars or gap_m < QUEUE_M)

    def _queues(self, person: Person, place: Place, riders: list[Person]) -> bool:
        """Whether they are hemmed in by riders, in a lane short of the bars. A queue hides most of their own bike."""
        if self.on_foot or self._stature < SEATED or self._most_riding < RIDING / 2 or _heads_across(person, place):
            return False
        beside = sum(rider.gap_m(person) < QUEUE_M for rider in riders if rider.track != person.track)
        return beside >= 2 and place.inside_m < 0 and place.road_m >= KERBSIDE_M

    def _walks(self, person: Person, place: Place, bikes_detected: bool) -> bool:
        """Whether it is of someone who uses the pavement or the crossing, or has come off their bike."""
        slow = person.speed_mps < JOGGING_MPS
        if person.lying and slow:
            return True
        if not _in_road(place):
            if _round_corner(place):
                return False
            return slow and place.inside_m > -NEAR_M and min(place.road_m, place.end_m) < -PAVEMENT_M
        if _heads_across(person, place):
            # A new track's heading is noise, most of all at the picture's edge, and so far off it can wait.
            too_soon = person.age_s < SETTLED_S and place.inside_m < -NEAR_M
            return (slow and not too_soon) or place.inside_m > 0
        if not self.in_traffic:
            return False
        on_own_feet = bikes_detected and person.riding < NO_BIKE and person.speed_mps < BRISK_MPS
        # A queue can hide the bike of someone who stands in it. Someone who never showed one was a runner.
        return on_own_feet and (person.speed_mps > WALKING_MPS or self._most_riding < 2 * NO_BIKE)


def _replaces_pedestrian(newcomer: Person, people: list[Person], known: dict[float, _Journey]) -> bool:
    seen = {person.track for person in people if not person.hidden}
    missing = [journey for track, journey in known.items() if journey.on_foot and track not in seen]
    return any(journey.seen.gap_m(newcomer) < SAME_PERSON_M for journey in missing)


def _stretch_m(so_far_m: float, goes_on: bool, step_m: float) -> float:
    return so_far_m + step_m if goes_on else max(so_far_m - step_m, 0.0)


def _in_road(place: Place) -> bool:
    return place.road_m > 0 and place.end_m > 0


def _round_corner(place: Place) -> bool:
    """A kerb that is drawn on a corner runs on into the road. Behind that line may be road or pavement."""
    return place.aside_m > WAIT_ASIDE_M and place.ends_m > 0


def _follows_road(place: Place) -> bool:
    return place.sideways_mps > ALONG * abs(place.progress_mps)


def _heads_across(person: Person, place: Place) -> bool:
    return person.speed_mps > WALKING_MPS / 2 and abs(place.progress_mps) > place.sideways_mps
