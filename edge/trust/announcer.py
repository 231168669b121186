"""The events that mark a change in the verdict."""

from edge.rules.events import Event, new_event
from edge.trust.verdict import UNANNOUNCED, Faults, Verdict, names


class Announcer:
    """One event at each end of a run of faults, for the unit and for each crossing."""

    def __init__(self) -> None:
        self._since_s: dict[str | None, float] = {}  # by crossing; None is the unit

    def events(self, t_s: float, verdict: Verdict) -> list[Event]:
        scopes: dict[str | None, Faults] = {None: verdict.unit}
        scopes.update(verdict.crossings.items())
        events = []
        for name in [name for name in self._since_s if not scopes.get(name)]:
            duration_s = round(t_s - self._since_s.pop(name), 1)
            events.append(new_event("recovered", t_s, duration_s=duration_s, **_scope(name)))
        for name, faults in scopes.items():
            overshadowed = name is not None and None in self._since_s  # one cause gets one event
            if name not in self._since_s and faults - UNANNOUNCED and not overshadowed:
                self._since_s[name] = t_s
                events.append(new_event("fault", t_s, faults=names(faults - UNANNOUNCED), **_scope(name)))
        return events


def _scope(crossing: str | None) -> dict[str, str]:
    return {} if crossing is None else {"crossing": crossing}
