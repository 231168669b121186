"""For how long someone who is out of sight holds a crossing, and who takes their place when they come out."""

from edge.rules.grid import Grid
from edge.rules.people import BELIEVED_AFTER_S, LOST_HOLD_S, SAME_PERSON_M, Person
from edge.rules.phase import CYCLE_S
from edge.rules.things import Untracked
from edge.rules.traverse import Traverse
from edge.rules.visit import FLICKER_S, Visit
from edge.rules.whereabouts import Whereabouts
from trackers.ground.occupancy import (
    BEHIND_OCCLUDER,
    BEHIND_PERSON,
    BEHIND_VEHICLE,
    IGNORED,
    NOT_LOOKED_AT,
    SOMETHING_THERE,
)

SOLID = BEHIND_VEHICLE | BEHIND_OCCLUDER | IGNORED

SWAP_S, SWAP_M = 1.0, 1.0  # a box that changes shape, as under an umbrella, starts a new track beside the old one
AFTER_FAULT_S = 10.0
FALLEN_AFTER_S = 1.0
STAYED_S = 3.0  # something that was found for so long is not ruled out by one look that misses it
MINGLED_S = 30.0  # by when someone who went behind a group has left with it, or become one of it
STRANDED_S = 10.0


class Search:
    """The ground round one crossing, and what it says of those who cannot be seen."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.longest_s = 0.0  # that anyone is held of whom there is no sign

    def look_for(self, visit: Visit, t_s: float, untracked: Untracked, blind: bool) -> None:
        """Narrow down where they could be."""
        if t_s - visit.seen_s < FLICKER_S:
            return
        visit.whereabouts = visit.whereabouts or Whereabouts(self.grid, visit.seen_s, visit.seen)
        # They may walk on unseen, and fall further on.
        if visit.traverse and t_s <= max(visit.traverse.due_s, visit.whereabouts.blind_s + AFTER_FAULT_S):
            for x_m, y_m in untracked.things["xy_m"][untracked.things["lying"]].tolist():
                visit.whereabouts.include(t_s, x_m, y_m)
        visit.whereabouts.update(t_s, untracked.ground_for(visit.seen_s, only_lying=visit.seen.in_traffic), blind)

    def is_fallen_rider(self, visit: Visit) -> bool:
        """Whether they were riding, and something now lies in the road where they were lost."""
        where = visit.whereabouts
        return bool(visit.seen.in_traffic and where and where.something_s(self.grid.roadway) >= FALLEN_AFTER_S)

    def is_stranded(self, visit: Visit, t_s: float) -> bool:
        """Whether someone in the road has got nowhere for long, and is not simply waiting or walking on unseen."""
        traverse, where = visit.traverse, visit.whereabouts
        if not traverse or t_s - traverse.moved_s < STRANDED_S:
            return False
        if not where or visit.seen.lying:
            return visit.call is None or bool(visit.seen.lying)
        stopped_first = visit.seen_s - traverse.moved_s > LOST_HOLD_S
        return stopped_first or t_s > traverse.due_s or self._something_at(visit)

    def could_be(self, visit: Visit, newcomer: Person, t_s: float) -> bool:
        """Whether a new track may be this person come back."""
        if visit.seen_s == t_s or self._something_at(visit):  # whoever comes to help has not taken their place
            return False
        lost_here = visit.t_s < t_s and visit.is_near(newcomer)
        in_their_place = t_s - visit.seen_s <= SWAP_S and visit.seen.gap_m(newcomer) < SWAP_M
        comes_out = visit.whereabouts is not None and visit.whereabouts.hidden_near(newcomer)
        return lost_here or in_their_place or comes_out or self._walked_on_to(visit, newcomer, t_s)

    @staticmethod
    def _walked_on_to(visit: Visit, newcomer: Person, t_s: float) -> bool:
        """Whether someone who was missed on their way across would be there by now."""
        seen, unseen_s = visit.seen, t_s - visit.seen_s
        if not visit.traverse or unseen_s < SWAP_S or t_s > visit.traverse.due_s:
            return False
        return seen.after(unseen_s).gap_m(newcomer) < SAME_PERSON_M

    def _something_at(self, visit: Visit) -> bool:
        area = self.grid.roadway if visit.traverse else self.grid.waiting
        return bool(visit.whereabouts and visit.whereabouts.any_in(area, SOMETHING_THERE))

    def may_be_in_road(self, visit: Visit, traverse: Traverse, t_s: float) -> bool:
        where, roadway, unseen_s = visit.whereabouts, self.grid.roadway, t_s - visit.seen_s
        if not where or t_s <= traverse.due_s or self._something_at(visit) or where.something_s(roadway) >= STAYED_S:
            return True
        # They have had the time to get across. That is all that anyone gets who has left the picture.
        if unseen_s > self.longest_s:
            return False
        if where.lost_at_an_end or not self._was_believed(visit):
            return where.still_covered(roadway, NOT_LOOKED_AT)
        if where.still_covered(roadway, NOT_LOOKED_AT | SOLID | (BEHIND_PERSON if unseen_s <= MINGLED_S else 0)):
            return True
        return not where.may_have_crossed and where.any_in(roadway, SOLID)

    def may_be_waiting(self, visit: Visit, t_s: float, given_up_s: float) -> bool:
        where, call = visit.whereabouts, visit.call
        if not (where and call and self._was_believed(visit)):
            return False
        if call.guessed and where.may_have_gone:  # perhaps only a passer-by
            return False
        if (call.guessed or call.borrowed) and t_s - visit.seen_s > CYCLE_S:
            return False
        if visit.seen_s < given_up_s:
            return where.something_s(self.grid.waiting) > 0
        return where.any_in(self.grid.waiting)

    @staticmethod
    def _was_believed(visit: Visit) -> bool:
        """Not someone whom only an estimate has brought here, nor a track that may have been nobody."""
        followed_s = max(visit.seen_s - visit.first_s, visit.seen.age_s)
        return not visit.seen.hidden and followed_s >= BELIEVED_AFTER_S
