"""A unit's clock against the collector's. One with no battery and no time server can be wrong by years."""

import math

TOLERANCE_S = 30.0  # a slow link cannot delay a heartbeat by this much
BASELINE_S, STEADY_S = 0.8, 0.3


class Clock:
    def __init__(self, error_s: float) -> None:
        self.error_s = error_s  # how far it is ahead
        self._noted_s, self._ahead_s = -math.inf, 0.0

    def compare(self, unit_s: float, now_s: float) -> None:
        """A wrong clock is wrong by the same from one heartbeat to the next. A backlog that is let go is not."""
        ahead_s = unit_s - now_s
        if abs(ahead_s) <= TOLERANCE_S:
            self.error_s = 0.0
        elif abs(now_s - self._noted_s) < BASELINE_S:
            return
        elif abs(ahead_s - self._ahead_s) < STEADY_S and abs(ahead_s - self.error_s) > TOLERANCE_S:
            self.error_s = ahead_s
        self._noted_s, self._ahead_s = now_s, ahead_s
