"""Messages into the database. Nothing here commits, or reads a clock."""

import re
import sqlite3

from edge.reports import tally
from edge.reports.clock import Clock
from edge.reports.database import WATCHING, WHOLE_UNIT
from edge.reports.messages import MAX_BYTES, CrossingState, Event, Health, Heartbeat, checked_name
from edge.reports.timeline import UNEXPLAINED, Timeline

MAX_SITES, MAX_CROSSINGS = 10_000, 100
NUMBERED_ID = re.compile(r"([0-9a-f]{12})-([0-9]{1,12})")  # the run, and the event's number in it
LINK_ALARMS = "not_connected", "slow_broker"  # each makes its crossing read as a fault


class Ledger:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._units: dict[str, Unit] = {}

    def hear(self, topic: str, payload: bytes, retained: bool, now_s: float) -> None:
        """A `ValueError` means that the message cannot be used."""
        if len(payload) > MAX_BYTES:
            raise ValueError(f"it is over {MAX_BYTES} bytes")
        match topic.split("/")[1:] if payload else []:  # an empty one clears a topic
            case [site, "events", _]:
                event = Event.model_validate_json(payload)
                self.unit(site).event(event, now_s)
            case [site, "crossing", crossing]:
                state = CrossingState.model_validate_json(payload)
                self.unit(site).crossing(crossing, state, retained, now_s)
            case [site, "health"]:
                health = Health.model_validate_json(payload)
                self.unit(site).health(health, retained, now_s)
            case [site, "status"]:
                if payload not in (b"online", b"offline"):
                    raise ValueError("it is neither online nor offline")
                self.unit(site).status(payload.decode(), now_s)

    def unit(self, site: str) -> "Unit":
        if site not in self._units:
            site = checked_name(site)
            if len(self._units) >= MAX_SITES:
                raise ValueError(f"there are {MAX_SITES} sites already, which is the limit")
            self._units.setdefault(site, Unit(self._db, site))
        return self._units[site]

    def save(self, now_s: float) -> None:
        """Heartbeats that change nothing are only written now."""
        for unit in self._units.values():
            unit.save(now_s)


class Unit:
    def __init__(self, db: sqlite3.Connection, site: str) -> None:
        self._db, self._site = db, site
        query = "SELECT status, health, heard_s, clock_error_s, last_id FROM units WHERE site = ?"
        known: tuple = db.execute(query, [site]).fetchone() or (None, None, None, 0.0, "")
        status, health, self._heard_s, error_s, self._last_id = known
        self._states: dict[str, str | None] = {"status": status, "health": health}  # as last stored, by topic
        self._health: Health | None = None
        self._clock, self._tally = Clock(error_s), tally.Tally()
        self._timelines = {WHOLE_UNIT: Timeline(db, site, WHOLE_UNIT)}
        self._saved = True

    def event(self, event: Event, now_s: float) -> None:
        if event.crossing:
            self._timeline(event.crossing)  # which bounds their number
        time_s = event.time.timestamp() - self._clock.error_s
        row = [now_s, self._site, event.id, time_s, event.type, event.stored("id", "type", "site")]
        if not self._db.execute("INSERT OR IGNORE INTO events VALUES (?, ?, ?, ?, ?, ?)", row).rowcount:
            return
        if (lost := _lost_between(self._last_id, event.id)) > 0:
            tally.add(self._db, self._site, WHOLE_UNIT, time_s, {"events_lost": lost}, now_s)
        if event.crossing and (sums := self._tally.sums(event)):
            tally.add(self._db, self._site, event.crossing, time_s, sums, now_s)
        if lost >= 0:
            self._last_id = event.id
        self._write(now_s)  # with the event, or after a crash its number would seem to have been lost

    def crossing(self, name: str, state: CrossingState, retained: bool, now_s: float) -> None:
        name = name if name and name in self._timelines else checked_name(name)
        timeline = self._timeline(name)
        if not retained:  # or it is of unknown age
            time_s = self._beat(timeline, state, self._cause(name) if state.reason == "fault" else WATCHING, now_s)
            is_will = state.seq == 0  # which bears the time of its connection
            self._change(f"crossing/{name}", state.stored(), now_s if is_will else time_s, now_s)

    def health(self, health: Health, retained: bool, now_s: float) -> None:
        self._health, time_s = health, now_s
        if not retained:
            self._clock.compare(health.time.timestamp(), now_s)
            time_s = self._beat(self._timelines[WHOLE_UNIT], health, next(iter(health.faults), WATCHING), now_s)
        for crossing, timeline in self._timelines.items():
            timeline.explain(self._cause(crossing))
        self._change("health", health.stored(), time_s, now_s)

    def status(self, status: str, now_s: float) -> None:
        if self._change("status", status, now_s, now_s):
            self._write(now_s)

    def save(self, now_s: float) -> None:
        for timeline in self._timelines.values():
            timeline.save(now_s)
        if not self._saved:
            self._write(now_s)

    def _beat(self, timeline: Timeline, state: Heartbeat, fault: str, now_s: float) -> float:
        time_s = state.time.timestamp() - self._clock.error_s
        self._heard_s, self._saved = now_s, False
        timeline.beat(time_s, fault, state.valid_for_s, now_s)
        return time_s

    def _cause(self, crossing: str) -> str:
        if not (health := self._health):
            return UNEXPLAINED
        of_link = [each.alarm for each in health.alarms if each.crossing == crossing and each.alarm in LINK_ALARMS]
        return next(filter(None, [*health.faults, health.crossing_faults.get(crossing), *of_link]), UNEXPLAINED)

    def _timeline(self, crossing: str) -> Timeline:
        if crossing not in self._timelines:
            if len(self._timelines) > MAX_CROSSINGS:
                raise ValueError(f"the site has {MAX_CROSSINGS} crossings already, which is the limit")
            self._timelines[crossing] = Timeline(self._db, self._site, crossing)
        return self._timelines[crossing]

    def _change(self, topic: str, state: str, time_s: float, now_s: float) -> bool:
        if self._states.get(topic) == state:
            return False
        self._states[topic], self._saved = state, False
        self._db.execute("INSERT INTO changes VALUES (?, ?, ?, ?, ?)", [now_s, self._site, topic, time_s, state])
        return True

    def _write(self, now_s: float) -> None:
        status, health = self._states["status"], self._states["health"]
        row = [now_s, self._site, status, health, self._heard_s, self._clock.error_s, self._last_id]
        self._db.execute("REPLACE INTO units VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        self._saved = True


def _lost_between(last_id: str, next_id: str) -> int:
    """A unit numbers its events and sends them in order. Negative for one that is out of order."""
    last, this = NUMBERED_ID.fullmatch(last_id), NUMBERED_ID.fullmatch(next_id)
    if not (last and this):
        return 0
    return int(this[2]) - (int(last[2]) if last[1] == this[1] else 0) - 1
