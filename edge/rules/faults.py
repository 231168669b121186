"""Turns a set of faults, frame by frame, into one event at each end."""

from edge.rules.events import Event, new_event


class FaultLog:
    def __init__(self, **scope: str) -> None:
        """`scope` goes into both events."""
        self.faults: frozenset[str] = frozenset()
        self._scope, self._since_s = scope, 0.0

    def note(self, t_s: float, faults: frozenset[str]) -> list[Event]:
        before, self.faults = self.faults, faults
        if faults and not before:
            self._since_s = t_s
            return [new_event("fault", t_s, faults=sorted(faults), **self._scope)]
        if before and not faults:
            return [new_event("recovered", t_s, duration_s=round(t_s - self._since_s, 1), **self._scope)]
        return []
