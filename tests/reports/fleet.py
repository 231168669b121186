"""A unit's messages, as topics and payloads. With no more said, they are those of release 0.1.0."""

from datetime import datetime, timezone

CROSSINGS = "north", "south"
FIGURES = {"backend": "onnxruntime-cpu", "fps": 10.0, "latency_ms": 41.5, "overloaded": False, "temperature_c": 52.1}
FIGURES |= {"frames_dropped": 0, "events_waiting": 0, "events_dropped": 0, "events_expired": 0}


def iso(time_s):
    return datetime.fromtimestamp(time_s, timezone.utc).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class SimulatedUnit:
    def __init__(self, site, crossings=CROSSINGS, **health):
        self.site, self.crossings, self.health = site, crossings, health
        self.events = self._beats = 0

    def heartbeats(self, time_s, *faults, **crossing_faults):
        self._beats += 1
        stamp = {"time": iso(time_s), "seq": self._beats, "valid_for_s": 3.0}
        health = {"ok": not (faults or crossing_faults), "faults": faults, "crossing_faults": crossing_faults}
        messages = []
        for name in self.crossings:
            blind, waiting = bool(faults or name in crossing_faults), int(self._beats % 30 > 20)
            state = {"call": blind or bool(waiting), "reason": "fault" if blind else "waiting" if waiting else "none"}
            counts = {"waiting": waiting, "longest_wait_s": 0, "on_crossing": 0, "clear_in_s": 0}
            messages.append((f"crossing/{name}", state | (dict.fromkeys(counts) if blind else counts) | stamp))
        messages.append(("health", {**health, "alarms": [], **FIGURES, **self.health, **stamp}))
        return [(f"kerbwatch/{self.site}/{topic}", payload) for topic, payload in messages]

    def event(self, kind, time_s, /, **fields):
        self.events += 1
        envelope = {"schema": 1, "id": f"5f0c2d9a41be-{self.events}", "type": kind, "site": self.site}
        return f"kerbwatch/{self.site}/events/{kind}", {**envelope, "time": iso(time_s), "t": 0.0, **fields}

    def person(self, time_s, crossing="north", waited_s=12.0, against_signal=False, reason="crossed", **fields):
        """Who walks 7 m in 5 s, and has slowed by the end."""
        who = {"crossing": crossing, "track": self.events + 1, "kind": "pedestrian", "x": 1.8765, "speed_mps": 0.9}
        who |= fields
        return [
            self.event("intent", time_s, **who, y=-2.0, reason="approaching", probability=0.9, eta_s=2.0),
            self.event("crossing_started", time_s, **who, y=0.0, waited_s=waited_s, against_signal=against_signal),
            self.event("crossing_finished", time_s, **who, y=7.0, reason=reason, duration_s=5.0),
        ]
