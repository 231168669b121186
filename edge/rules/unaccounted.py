"""Callers who may still be hidden, although someone has come into sight and been taken for them.

Whoever takes over a hidden caller's id or visit may be a stranger. So the search for the caller goes on, and holds the
call, until their hiding places are seen empty or a cycle has passed. No count ends it: one can be short unawares.
"""

from dataclasses import dataclass

import numpy as np

from edge.rules.grid import Grid
from edge.rules.people import Person
from edge.rules.phase import CYCLE_S
from edge.rules.shadows import STEP_S
from edge.rules.things import Untracked
from edge.rules.visit import Visit
from edge.rules.waiting import STILL_MPS
from edge.rules.whereabouts import Whereabouts
from trackers.ground.occupancy import BEHIND_VEHICLE, NEVER_SEEN, NOT_LOOKED_AT

SAME_SPOT_M = 0.5  # no two people stand closer
MISSED_S = 1.5
STANDS_S = 2.0  # longer than anyone takes to walk over a spot
MOST_UNACCOUNTED = 8


@dataclass(eq=False)
class Caller:
    whereabouts: Whereabouts
    seen_s: float
    seen: Person  # the last sighting that was surely of them
    taken_s: float
    stands_there: Visit | None  # whoever was taken for them, for as long as they stand just where the caller stood
    is_slow: bool


class Unaccounted:
    def __init__(self, grid: Grid) -> None:
        self.callers: list[Caller] = []
        self._grid = grid

    def taken_for(self, visit: Visit, person: Person, t_s: float) -> None:
        """A sighting is about to be put down to this visit."""
        call, where, unseen_s = visit.call, visit.whereabouts, t_s - visit.seen_s
        if not (call and where) or call.guessed:
            return
        if unseen_s < MISSED_S and visit.seen.after(unseen_s).gap_m(person) < SAME_SPOT_M:
            return
        # A waiter may also be in the open and not yet found. Anyone else has to prove their wish afresh there.
        cover = NEVER_SEEN | BEHIND_VEHICLE | NOT_LOOKED_AT if call.waiting_since_s is None else None
        if where.any_in(self._grid.waiting, cover):
            stood = visit.seen.speed_mps < STILL_MPS
            self._add(Caller(where, visit.seen_s, visit.seen, t_s, visit if stood else None, visit.is_slow))

    def watch_edge(self, visit: Visit, t_s: float) -> None:
        """A waiter who steps into hiding as a stranger steps out is never missed, so the search begins before."""
        seen = visit.seen
        if visit.waiting_since_s is None or visit.traverse or visit.seen_s < t_s or seen.speed_mps < STILL_MPS:
            return
        ahead = self._grid.at(np.array([(step.x_m, step.y_m) for step in map(seen.after, (STEP_S / 2, STEP_S))]))
        searched = any(t_s - each.taken_s < STANDS_S and each.seen.track == seen.track for each in self.callers)
        if (self._grid.hiding[ahead] & self._grid.waiting[ahead]).any() and not searched:
            self._add(Caller(Whereabouts(self._grid, t_s, seen), t_s, seen, t_s, None, visit.is_slow))

    def update(self, t_s: float, untracked: Untracked, blind: bool, given_up_s: float) -> None:
        for caller in self.callers:
            caller.whereabouts.update(t_s, untracked.ground_for(caller.seen_s, only_lying=False), blind)
        self.callers = [each for each in self.callers if each.seen_s >= given_up_s and self._may_be_hidden(each, t_s)]

    def carry_over(self, old: "Unaccounted", t_s: float) -> None:
        self.callers = old.callers
        for caller in self.callers:
            caller.whereabouts = caller.whereabouts.on(self._grid, t_s)

    def _add(self, caller: Caller) -> None:
        self.callers = [*self.callers, caller][-MOST_UNACCOUNTED:]

    def _may_be_hidden(self, caller: Caller, t_s: float) -> bool:
        if caller.stands_there and caller.stands_there.seen.gap_m(caller.seen) >= SAME_SPOT_M:
            caller.stands_there = None
        if caller.stands_there and caller.stands_there.seen_s - caller.taken_s >= STANDS_S:
            return False
        return t_s - caller.taken_s <= CYCLE_S and caller.whereabouts.any_in(self._grid.waiting)
