"""What the bridge says: each crossing's phase, and its own status and alarms."""

import json
import logging
import math
from collections.abc import Mapping, Sequence
from datetime import datetime, timezone
from typing import NamedTuple

from edge.bridge.config import Source
from edge.sinks.mqtt.link import Link

log = logging.getLogger(__name__)

HEARTBEAT_S, VALID_FOR_S = 1.0, 3.0


class Alarm(NamedTuple):
    alarm: str
    detail: str


class Voice:
    """Each thing is said when it changes, and again every second."""

    def __init__(self, link: Link, prefix: str) -> None:
        self._link, self._prefix = link, prefix
        self._phases: Mapping[Source, str | None] = {}
        self._alarms: Sequence[Alarm] = []
        self._calls: Sequence[str] = []
        self._beat_s, self._seq = -math.inf, 0

    def say(
        self, phases: Mapping[Source, str | None], calls: Sequence[str], alarms: Sequence[Alarm], now_s: float
    ) -> None:
        beat = now_s - self._beat_s >= HEARTBEAT_S
        for source, phase in phases.items():
            # An unknown phase is said once, so that the daemon drops the last one now and not in 3 s.
            if phase != self._phases.get(source) or (beat and phase):
                self._link.publish(source.topic("phase"), phase or "unknown", qos=0, retain=False)
        if beat or (calls, alarms) != (self._calls, self._alarms):
            self._link.publish(self._prefix + "health", self._health(calls, alarms), qos=0, retain=True)
        for alarm in alarms:
            if alarm not in self._alarms:
                log.warning("alarm %s: %s", *alarm)
        for alarm in self._alarms:
            if alarm not in alarms:
                log.info("no longer %s: %s", *alarm)
        self._phases, self._calls, self._alarms = phases, calls, alarms
        if beat:
            self._beat_s = now_s

    def _health(self, calls: Sequence[str], alarms: Sequence[Alarm]) -> str:
        self._seq += 1
        health = {
            "ok": not alarms,
            "alarms": [alarm._asdict() for alarm in alarms],
            "calls": calls,
            "time": datetime.now(timezone.utc).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            "seq": self._seq,
            "valid_for_s": VALID_FOR_S,
        }
        return json.dumps(health, separators=(",", ":"))
