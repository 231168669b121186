"""Learns how long a camera takes to show a sign of life again."""

LEAST_WAIT_S = 2.0
MEMORY_S = 600.0


class Rhythm:
    def __init__(self, first_pause_s: float = 0.0) -> None:
        """A pause up to `first_pause_s` is believed the first time that it comes, if that is soon after the start."""
        self._beat_s = 0.0
        self._longest_pause_s = self._longest_at_s = 0.0
        self._overdue_pause_s, self._overdue_at_s = first_pause_s, 0.0

    @property
    def patience_s(self) -> float:
        return max(1.25 * self._longest_pause_s + 0.5, LEAST_WAIT_S)

    def silence_s(self, t_s: float) -> float:
        return t_s - self._beat_s + 1e-6

    def excuse(self, t_s: float) -> None:
        """No beat was due until now."""
        self._beat_s = t_s

    def beat(self, t_s: float) -> None:
        pause_s = habit_s = self.silence_s(t_s)
        if pause_s >= self.patience_s:
            # One freeze must not teach patience. Two that begin within a while of each other are the camera's habit.
            again = self._beat_s - self._overdue_at_s < MEMORY_S
            habit_s = min(pause_s, self._overdue_pause_s) if again else 0.0
            self._overdue_pause_s, self._overdue_at_s = pause_s, t_s
        self._beat_s = t_s
        self.expect(t_s, habit_s)

    def expect(self, t_s: float, pause_s: float) -> None:
        if pause_s >= 0.8 * self._longest_pause_s:
            self._longest_pause_s, self._longest_at_s = max(pause_s, self._longest_pause_s), t_s
        elif t_s - self._longest_at_s > MEMORY_S:
            self._longest_pause_s, self._longest_at_s = self._longest_pause_s / 2, t_s
