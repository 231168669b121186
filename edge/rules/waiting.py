"""Whether one person is waiting to cross. Neither the intent model nor its learning has a say."""

from edge.config.places import BESIDE_M, WAIT_ASIDE_M, WAIT_DEPTH_M
from edge.rules.geometry import GUTTER_M, Layout, Place
from edge.rules.people import BELIEVED_AFTER_S, Held, Person
from edge.rules.traverse import END_SHARE, STEP_IN_M

KERBSIDE_M = 2.0  # most people wait this near to the kerb
BACK_M = WAIT_DEPTH_M + 0.25  # with the error of a position
PARKED_M = 3.0  # people wait this far out in the road, to see past parked cars, and further on a wide one
EDGE_M = 1.0  # this near to the kerb and between its ends, standing is waiting whatever else is there
KEEP_MARGIN_M = 0.75  # added to the waiting area once a call is placed
TIE_M = 0.15  # between two crossings, someone probably waits for the nearer. The other is called a little later.

STANDING_MPS, STILL_MPS = 0.5, 0.3  # below the second, half the time is enough
STAND_S = 1.0
HEAD_START_S = 0.5  # of that, for a brisk walk up to the kerb: a tracked speed falls this much later than the true one
BRISK_MPS = 0.8
ROAD_STAND_S = 3.0
PAUSE_STAND_S = 6.0  # after walking up to the back of the area, after crossing, or nearer to another crossing
BROWSE_STAND_S = 18.0  # at the back, for those who came along the pavement, as to a shop window
COURSE_S, TOWARDS = 1.0, 0.3  # the share of their speed, over that time, with which someone walks up to a kerb
LINGER_S, LINGER_MPS = 8.0, 0.3  # so long at the kerb, getting nowhere, is waiting even for someone who paces


class Waiting:
    def __init__(self, layout: Layout, person: Person) -> None:
        self.furthest_m = max(PARKED_M, END_SHARE * layout.length_m)  # into the road, that people wait
        self.has_crossed = False  # has left a kerb behind, and has not turned back to it
        self._needed_s: float | None = None
        self._undrawn_kerbs, self._has_rival = layout.undrawn_kerbs, False
        self._stood_s = self._furthest_out_m = 0.0
        self._towards = 1.0  # whoever is found standing may have walked up
        self._is_brisk = False  # so a low speed is a stop, and not their way of walking
        self._lingering, self._came = Held(), person

    def update(
        self, t_s: float, elapsed_s: float, person: Person, place: Place, in_linger_zone: bool, rival_m: float
    ) -> bool:
        """`rival_m` is how much nearer they are to another crossing's kerb."""
        if not person.hidden:
            self._furthest_out_m = max(self._furthest_out_m, place.road_m) if place.road_m > 0 else 0.0
            self._is_brisk |= person.speed_mps >= BRISK_MPS and person.age_s >= BELIEVED_AFTER_S
            if person.speed_mps >= STANDING_MPS:
                self._towards += (place.inward_mps / person.speed_mps - self._towards) * min(elapsed_s / COURSE_S, 1.0)
        # Whoever drew an area has said which crossing people wait for there.
        self._has_rival = rival_m > TIE_M and place.drawn_m <= 0
        stands = self._stands(elapsed_s, person, place, in_linger_zone)
        return self._lingers(t_s, person, place, in_linger_zone) or stands

    @property
    def must_stand_s(self) -> float | None:
        """For how long they must stand still where they are, to call. None where that is no use."""
        return None if self._needed_s is None else self._needed_s / 2

    def circumstance(self, place: Place) -> str:
        """What makes it that long."""
        if self._needed_s == STAND_S:
            return "at the kerb"
        if place.road_m > GUTTER_M:
            return "in the road"
        if self.has_crossed:
            return "after crossing"
        return "when another crossing is nearer" if self._has_rival else "so far back from the kerb"

    def is_near(self, place: Place, in_linger_zone: bool) -> bool:
        """Whether someone who has called is still where people wait."""
        return self._within(place, BACK_M, KEEP_MARGIN_M, in_linger_zone)

    def left_kerb(self) -> None:
        self.has_crossed, self._stood_s, self._lingering.since_s = True, 0.0, None

    def _within(self, place: Place, depth_m: float, margin_m: float, edge_only: bool) -> bool:
        if place.kerb not in self._undrawn_kerbs:
            if place.drawn_m < -margin_m:
                return False
            if not edge_only:
                return True
        depth_m, aside_m = (EDGE_M, 0.0) if edge_only else (depth_m, WAIT_ASIDE_M)
        return place.road_m <= GUTTER_M and place.behind_m <= depth_m + margin_m and place.aside_m <= aside_m + margin_m

    def _stands(self, elapsed_s: float, person: Person, place: Place, edge_only: bool) -> bool:
        """A balance, not a timer, so that a noisy speed delays the call and never prevents it."""
        needed_s = self._needed_s = self._stand_s(place, edge_only) if person.speed_mps < STANDING_MPS else None
        if needed_s is None or (person.hidden and needed_s > STAND_S):
            self._stood_s = max(self._stood_s - elapsed_s, HEAD_START_S if self._walks_up(person, place) else 0.0)
            return False
        if person.speed_mps < STILL_MPS:
            self._stood_s = min(self._stood_s + 2 * elapsed_s, needed_s)
        elif needed_s < PAUSE_STAND_S:  # a slow walk through the back of the area is no stay
            self._stood_s = min(self._stood_s + elapsed_s, needed_s)
        return self._stood_s >= needed_s - 1e-6

    def _walks_up(self, person: Person, place: Place) -> bool:
        walks = self._is_brisk and person.speed_mps >= STANDING_MPS
        return walks and self._towards > TOWARDS and place.road_m <= 0

    def _stand_s(self, place: Place, edge_only: bool) -> float | None:
        """For how long someone must stand here. None where people do not wait."""
        if self._within(place, KERBSIDE_M, 0.0, edge_only):
            in_doubt = self._has_rival and not self._within(place, EDGE_M, 0.0, edge_only=True)
            return PAUSE_STAND_S if self.has_crossed or in_doubt else STAND_S
        if self._within(place, BACK_M, 0.0, edge_only):
            came_for_it = not self._has_rival and self._towards > TOWARDS
            return PAUSE_STAND_S if came_for_it else BROWSE_STAND_S
        if edge_only or place.kerb not in self._undrawn_kerbs or not 0 < place.road_m <= self.furthest_m:
            return None
        in_line = place.aside_m <= WAIT_ASIDE_M
        if in_line and self._furthest_out_m <= PARKED_M and not self._has_rival:
            return ROAD_STAND_S
        # They may have come over by another crossing, or stand round the corner from its kerb.
        return PAUSE_STAND_S if in_line or (place.road_m > STEP_IN_M and place.inside_m > -BESIDE_M) else None

    def _lingers(self, t_s: float, person: Person, place: Place, edge_only: bool) -> bool:
        since_s = self._lingering.since_s
        if since_s is None:
            self._came = person
        near = self._within(place, BACK_M, 0.0 if since_s is None else KEEP_MARGIN_M, edge_only)
        if not self._lingering(near, t_s, LINGER_S) or since_s is None or person.hidden:
            return False
        depth_m = BACK_M if t_s - since_s >= BROWSE_STAND_S else KERBSIDE_M
        return self._within(place, depth_m, 0.0, edge_only) and person.gap_m(self._came) < LINGER_MPS * (t_s - since_s)
