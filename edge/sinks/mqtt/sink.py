"""Results to the broker, and the controller's phases back."""

from typing import Any

from edge.config import Site
from edge.rules.payloads import Phase
from edge.rules.result import Alarm, Result, Step
from edge.sinks.base import Sink
from edge.sinks.mqtt.publisher import Publisher
from edge.sinks.mqtt.tracks import tracks_payload
from edge.sinks.state import Payload, health_of


class MqttSink(Sink):
    def __init__(self, site: Site) -> None:
        self._publisher = Publisher(site)
        self._last: Result | None = None

    def write(self, result: Result) -> None:
        if result.step is Step.STOP:
            self._last = result
            return
        self._publisher.publish(result.events, result.states, _health(result))
        if result.site.mqtt.tracks and result.step in (Step.FRAME, Step.NO_FRAME):
            self._publisher.publish_tracks(tracks_payload(result.t_s, result.tracks if result.verdict.sees else None))

    @property
    def ready(self) -> bool:
        return self._publisher.online

    def phases(self) -> dict[str, Phase | None]:
        return self._publisher.phases()

    def reconfigure(self, site: Site) -> None:
        self._publisher.reconfigure(site)

    def alarms(self) -> list[Alarm]:
        return self._publisher.alarms()

    def vitals(self) -> dict[str, Any]:
        return {**self._publisher.figures(), "connected": self._publisher.online}

    def close(self, timeout_s: float) -> None:
        assert self._last, "the last result is always a stop"
        self._publisher.close(self._last.events, self._last.states, _health(self._last), timeout_s)


def _health(result: Result) -> Payload:
    """Whoever reads this knows that the broker is connected."""
    return {key: value for key, value in health_of(result).items() if key != "connected"}
