"""Those in the waiting area who may really be a caller, under another id. When that call ends, they keep it."""

import math
from collections.abc import Collection

from edge.rules.intent import Estimate
from edge.rules.phase import CYCLE_S, SignalPhase
from edge.rules.visit import Call, Visit

MEET_M = 1.0
UNKNOWN = Estimate(probability=0.0, eta_s=0.0, lingering=0.0)


class Doubles:
    """A double has met a waiter, or has come into sight while a call was held for someone out of it."""

    def __init__(self) -> None:
        self._hidden: set[object] = set()  # of the last frame
        self._waited_s = -math.inf  # when someone last had a wait of their own

    def update(self, t_s: float, visits: Collection[Visit], hidden: Collection[object], phase: SignalPhase) -> None:
        """`hidden` is whatever holds a call without a visit."""
        waiters = [visit for visit in visits if visit.waiting_since_s is not None]
        was_hidden, self._hidden = self._hidden, {*hidden, *(each.call for each in waiters if each.whereabouts)}
        if waiters:
            self._waited_s = t_s
        held = {*hidden, *(each.call for each in waiters)}
        for visit in visits:
            if visit.call or not visit.is_where_people_wait:
                visit.double_of.clear()
                continue
            if visit.found_s == t_s:
                visit.double_of |= was_hidden | self._hidden
            if visit.seen_s == t_s:
                visit.double_of |= {each.call for each in waiters if each.seen.gap_m(visit.seen) < MEET_M}
            # The time limit keeps a stream of passers-by from handing a call on for ever.
            if visit.double_of - held and t_s - self._waited_s <= 2 * CYCLE_S:
                visit.call = Call(t_s, phase.clock_for_new_call(), UNKNOWN, guessed=False, borrowed=True)
