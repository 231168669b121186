"""Prometheus metrics. The loop only leaves its latest word here; all else is done when they are asked for."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from edge import InputError
from edge.config import Site
from edge.config.service import MetricsConfig
from edge.rules.events import State
from edge.rules.payloads import EVENTS
from edge.rules.result import Result
from edge.sinks.base import Sink
from edge.sinks.state import VALID_FOR_S, health_of

# By payload field: the metric, its meaning, and the factor to its unit. A name that ends in _total is a counter.
HEALTH = {
    "fps": ("frames_per_second", "Frames processed a second.", 1),
    "latency_ms": ("latency_seconds", "Mean time from a frame's capture to its result.", 1e-3),
    "temperature_c": ("temperature_celsius", "The processor's temperature.", 1),
    "overloaded": ("overloaded", "Whether the unit cannot keep up.", 1),
    "frames_dropped": ("frames_dropped_total", "Live frames that a newer one replaced.", 1),
    "connected": ("broker_connected", "Whether the broker is connected.", 1),
    "events_waiting": ("events_waiting", "Events that the broker has yet to acknowledge.", 1),
    "events_dropped": ("events_dropped_total", "Events lost to a full outbox.", 1),
    "events_expired": ("events_expired_total", "Intents that grew too old to send.", 1),
}
PLACES = {
    ("crossing", "call"): ("crossing_call", "Whether the crossing is called."),
    ("crossing", "waiting"): ("crossing_waiting", "People waiting at the kerbs."),
    ("crossing", "on_crossing"): ("crossing_people", "People on the crossing."),
    ("zone", "count"): ("zone_people", "People in the zone."),
    ("zone", "entered"): ("zone_entered_total", "Entries to the zone."),
    ("line", "left_to_right"): ("line_left_to_right_total", "Passages from left to right."),
    ("line", "right_to_left"): ("line_right_to_left_total", "Passages from right to left."),
}

Sample = tuple[str, str, dict[str, str], float | None]  # name, meaning, labels, value


class Metrics(Sink):
    def __init__(self) -> None:
        self.config: MetricsConfig | None = None
        self._server: Any = None
        self._events = Counter(dict.fromkeys(EVENTS, 0))
        self._latest: tuple[float, Result] | None = None

    def serve(self, config: MetricsConfig | None) -> None:
        """Start, move or stop the server. After an `InputError`, it is where it was."""
        before = self.config
        if config == before:
            return
        if self._server:
            self._server.shutdown()
            self._server.server_close()
        self._server = self.config = None
        if config is None:
            return

        from prometheus_client import CollectorRegistry, ProcessCollector, start_http_server

        registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        registry.register(self)
        try:
            self._server, self.config = start_http_server(config.port, config.host, registry)[0], config
        except OSError as error:
            self.serve(before)
            raise InputError(f"metrics: cannot listen on {config.host} port {config.port}: {error.strerror}") from None

    def reconfigure(self, site: Site) -> None:
        self.serve(site.metrics)

    def write(self, result: Result) -> None:
        for event in result.events:
            self._events[event["type"]] += 1
        self._latest = time.monotonic(), result

    def collect(self) -> list[Any]:
        from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

        if self._latest is None:
            return []
        noted_s, result = self._latest
        families: dict[str, Any] = {}
        for name, meaning, labels, value in self._samples(time.monotonic() - noted_s, result.states, health_of(result)):
            if value is not None:  # unknown is absent, never zero
                family = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
                families.setdefault(name, family(f"kerbwatch_{name}", meaning, labels=["site", *labels]))
                families[name].add_metric([result.site.site, *labels.values()], value)
        return list(families.values())

    def _samples(self, age_s: float, states: Mapping[str, State], health: Mapping[str, Any]) -> Iterator[Sample]:
        fresh = age_s < VALID_FOR_S  # this thread outlives a hung loop, and must not speak for it
        yield "ok", "Whether the unit can be trusted.", {}, health["ok"] and fresh
        yield "loop_age_seconds", "Time since the working loop last reported.", {}, age_s
        yield "detector_info", "What runs the detector.", {"backend": health["backend"]}, 1
        for crossing, fault in [*(("", fault) for fault in health["faults"]), *health["crossing_faults"].items()]:
            yield "fault", "A fault in force.", {"fault": fault, "crossing": crossing}, 1
        for alarm in health["alarms"]:
            yield "alarm", "An alarm in force.", {key: alarm.get(key, "") for key in ("alarm", "crossing", "camera")}, 1
        for camera, own in health.get("cameras", {}).items():
            yield "camera_ok", "Whether a camera can be believed.", {"camera": camera}, not own["faults"] and fresh
            for field, (name, meaning, factor) in HEALTH.items():
                yield f"camera_{name}", meaning, {"camera": camera}, own.get(field) and own[field] * factor
        for kind, count in self._events.items():
            yield "events_total", "Events raised.", {"type": kind}, count
        for field, (name, meaning, factor) in HEALTH.items():
            yield name, meaning, {}, health.get(field) and health[field] * factor
        for topic, state in states.items() if fresh else ():
            kind, _, place = topic.partition("/")
            for field, value in state.items():
                if (kind, field) in PLACES:
                    yield *PLACES[kind, field], {kind: place}, value
