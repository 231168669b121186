"""A publisher, and a working loop that a test turns by hand."""

from edge.rules.events import new_event
from edge.sinks.mqtt import Publisher
from tests.support.broker import PATIENCE_S, wait_until
from tests.support.roadside import NORTH

SOUTH = {**NORTH, "name": "süd 2"}
ZONE = {"name": "stop", "polygon": [[5, -3], [8, -3], [8, -1]]}
LINE = {"name": "gate", "points": [[-1, 0], [-1, -3]]}
IDLE = {"call": False, "reason": "none", "waiting": 0, "longest_wait_s": 0, "on_crossing": 0, "clear_in_s": 0}
IDLE |= {"needs_longer": False}
HEALTH = {"ok": True, "faults": [], "crossing_faults": {}, "alarms": [], "backend": "foreground"}


class Unit:
    def __init__(self, site):
        self.publisher = Publisher(site)
        self._idle(site)

    def reconfigure(self, site):
        self.publisher.reconfigure(site)
        self._idle(site)

    def turn(self, events=()):
        self.publisher.publish(events, self.states, HEALTH)

    def until(self, condition):
        return wait_until(condition, self.turn)

    def online(self):
        self.until(lambda: self.publisher.online)
        return self

    def close(self, events=(), timeout_s=PATIENCE_S):
        self.publisher.close(events, self.states, HEALTH | {"ok": False, "faults": ["stopped"]}, timeout_s)

    def _idle(self, site):
        self.states = {f"crossing/{each.name}": dict(IDLE) for each in site.crossings}
        self.states |= {f"zone/{each.name}": {"count": 0, "entered": 0} for each in site.zones}
        self.states |= {f"line/{each.name}": {"left_to_right": 0, "right_to_left": 0} for each in site.lines}


def numbered(count, kind="crossing_started"):
    return [new_event(kind, t_s) for t_s in range(count)]
