"""Tracks in; events and each crossing's state out."""

from edge.config import Site
from edge.events import Event, new_event
from edge.rules.crossing import FAULT_STATE, CrossingRule, State
from edge.rules.geometry import Layout
from trackers.arrays import Array

STARTING, STOPPED = frozenset({"starting"}), frozenset({"stopped"})


class Rules:
    def __init__(self, site: Site) -> None:
        self._crossings = [CrossingRule(each.name, Layout(each.polygon, each.kerbs)) for each in site.crossings]
        self.faults = STARTING  # why the unit cannot be trusted; empty when it can
        self._t_s = 0.0
        self._fault_since_s: float | None = None

    def update(
        self, t_s: float, tracks: Array, faults: frozenset[str], vehicles_ltrb: Array | None = None
    ) -> list[Event]:
        """People are followed through a fault too, so that the state is right the moment it clears."""
        # A frame can be captured just before the moment at which it was given up for missing.
        t_s = self._t_s = max(float(t_s), self._t_s)
        events = self._note_faults(t_s, faults)
        for crossing in self._crossings:
            events += crossing.update(t_s, tracks, "fault" if faults else "lost")
        return events

    def states(self) -> dict[str, State]:
        """What is true now, by topic."""
        return {f"crossing/{each.name}": dict(FAULT_STATE) if self.faults else each.state() for each in self._crossings}

    def finish(self, t_s: float) -> list[Event]:
        """End all that is open. From here on, nobody is watching, so every crossing reads as a fault."""
        self.faults = STOPPED
        return [event for crossing in self._crossings for event in crossing.finish(max(t_s, self._t_s))]

    def _note_faults(self, t_s: float, faults: frozenset[str]) -> list[Event]:
        self.faults = faults
        if faults and self._fault_since_s is None:
            self._fault_since_s = t_s
            return [new_event("fault", t_s, faults=sorted(faults))]
        if not faults and self._fault_since_s is not None:
            duration_s, self._fault_since_s = t_s - self._fault_since_s, None
            return [new_event("recovered", t_s, duration_s=round(duration_s, 1))]
        return []
