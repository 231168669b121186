"""What the controller says it is showing, and for how long that may keep a call silent."""

import math

CYCLE_S = 150.0  # a long signal cycle: for which a call is kept for someone who may not be there
LONGEST_WALK_S = 60.0  # a walk phase that goes on for longer may be a dead controller's last word
SHORTEST_PHASE_S = 3.0  # a shorter break in a walk is a lapse in the reports, since no clearance is so short
LATE_START_S = 1.5  # it takes this long to be seen to have stepped off


class SignalPhase:
    """A call is silent while it is being served. Each caller is silenced for one plausible walk in all, at most.

    `walk_clock_s` runs only during a walk. A call notes its reading, so no sequence of phases can turn it back.
    """

    def __init__(self) -> None:
        self.walk_clock_s = 0.0
        self._phase: str | None = None
        self._t_s = 0.0
        self._this_walk_s = 0.0
        self._walk_ended_s = -math.inf
        self._last_whole_walk_s = self.walked_twice_since_s = -math.inf  # when the last two whole walks began
        self._unserved_clock_s, self._unserved_until_s = 0.0, -math.inf

    def set(self, phase: str | None) -> None:
        if self._phase == "walk" and phase != "walk":
            self._walk_ended_s = self._t_s
        elif self._phase != "walk" and self._t_s - self._walk_ended_s >= SHORTEST_PHASE_S:
            self._this_walk_s = 0.0
        self._phase = phase

    def advance(self, t_s: float) -> None:
        if self._phase == "walk":
            self.walk_clock_s += t_s - self._t_s
            self._this_walk_s += t_s - self._t_s
        elif self._phase and t_s - self._walk_ended_s >= SHORTEST_PHASE_S:
            began_s = self._walk_ended_s - self._this_walk_s
            if SHORTEST_PHASE_S <= self._this_walk_s <= LONGEST_WALK_S and began_s > self._last_whole_walk_s:
                self.walked_twice_since_s, self._last_whole_walk_s = self._last_whole_walk_s, began_s
        self._t_s = t_s

    @property
    def against_signal(self) -> bool | None:
        """Whether a start that is seen now would be."""
        if self._phase is None:
            return None
        return self._phase != "walk" and self._t_s - self._walk_ended_s > LATE_START_S

    def clock_for_new_call(self) -> float:
        return self._unserved_clock_s if self._t_s <= self._unserved_until_s else self.walk_clock_s

    def interrupted(self, called_clock_s: float) -> None:
        """A caller was lost without being seen to go. Whoever calls next may be them, and goes on from here."""
        self._unserved_clock_s = min(called_clock_s, self.clock_for_new_call())
        self._unserved_until_s = self._t_s + LONGEST_WALK_S

    def serves(self, called_clock_s: float) -> bool:
        silenced_s = max(self.walk_clock_s - called_clock_s, self._this_walk_s)
        return self._phase == "walk" and silenced_s <= LONGEST_WALK_S
