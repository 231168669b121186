"""The working loop: frames in, MQTT out. The clocks are read here, and nowhere in the pipeline."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Any

from edge.config import Site
from edge.detectors import Detector
from edge.events import Event
from edge.health import FrameWatch, Vitals, verdict
from edge.notify import Notifier
from edge.pipeline import Pipeline, Result
from edge.sinks.mqtt import Publisher, tracks_payload, wait_until
from edge.sources import Source, paced
from trackers.arrays import Array

log = logging.getLogger(__name__)

READ_TIMEOUT_S = 0.25  # the longest that the loop goes without a turn
BROKER_WAIT_S = 3.0
DELIVERY_WAIT_S = 5.0  # at the end of a recording
STOP_WAIT_S = 1.0


Observer = Callable[[Pipeline, Result], None]


def run(
    site: Site, source: Source, detector: Detector, stop: threading.Event | None = None, observe: Observer | None = None
) -> None:
    """Watch until `stop` is set or a recording ends. The caller opens and closes `source`.

    `observe` is called after each frame, between steps of the pipeline, so it must be quick.
    """
    _Daemon(site, source, detector, observe).run(stop or threading.Event())


class _Daemon:
    def __init__(self, site: Site, source: Source, detector: Detector, observe: Observer | None) -> None:
        self._site, self._source, self._observe = site, source, observe
        self._pipeline = Pipeline(site, detector)
        self._rules = self._pipeline.rules
        self._notifier = Notifier()
        self._vitals = Vitals(time.monotonic())
        self._t_s = 0.0
        self._publisher = Publisher(site)

    def run(self, stop: threading.Event) -> None:
        try:
            wait_until(lambda: self._announce() or stop.is_set(), BROKER_WAIT_S)
            log.info("starting; the first time, compiling the kernels takes a while")
            self._pipeline.warm()
            log.info("watching")
            self._notifier.send("READY=1")
            self._watch(stop)
        finally:  # after a crash too: the last word on every crossing must be a call
            self._notifier.send("STOPPING=1")
            events = self._rules.finish(self._t_s)
            self._publisher.close(events, self._rules.states(), self._health(), STOP_WAIT_S)

    def _watch(self, stop: threading.Event) -> None:
        source = self._source if self._source.live else paced(self._source)
        self._vitals = Vitals(time.monotonic())
        watch = FrameWatch(time.monotonic(), source.fps)
        origin_s: float | None = None  # the clock's reading at t = 0; only a live source's time passes without frames
        while not stop.is_set():
            try:
                frame = source.read(READ_TIMEOUT_S)
            except EOFError:
                self._publisher.flush(DELIVERY_WAIT_S)
                return
            now_s = time.monotonic()
            for crossing, phase in self._publisher.phases().items():
                self._rules.set_phase(crossing, phase)
            if frame is not None:
                self._t_s, origin_s = frame.t_s, now_s - frame.t_s if source.live else None
                result = self._pipeline.step(frame, watch.arrived(now_s, frame.t_s))
                self._vitals.count_frame(time.monotonic() - now_s)
                self._publish(result.events)
                self._publish_tracks(None if self._rules.faults else result.tracks)
                if self._observe:
                    self._observe(self._pipeline, result)
            elif faults := watch.missed(now_s):
                self._t_s = self._t_s if origin_s is None else now_s - origin_s
                self._publish(self._pipeline.blind(self._t_s, faults))
                self._publish_tracks(None)
            else:
                self._publish([])
            self._notifier.feed_watchdog(now_s)

    def _announce(self) -> bool:
        self._publish([])
        return self._publisher.online

    def _publish_tracks(self, tracks: Array | None) -> None:
        if self._site.mqtt.tracks:
            self._publisher.publish_tracks(tracks_payload(self._t_s, tracks))

    def _publish(self, events: list[Event]) -> None:
        self._publisher.publish(events, self._rules.states(), self._health())
        for event in events:
            if event["type"] == "fault":
                called = f"crossing {event['crossing']}" if "crossing" in event else "every crossing"
                log.warning("fault (%s): %s is called", ", ".join(event["faults"]), called)
            elif event["type"] == "recovered":
                log.info("%s has recovered", f"crossing {event['crossing']}" if "crossing" in event else "the unit")

    def _health(self) -> dict[str, Any]:
        rules, figures = self._rules, self._vitals.figures(time.monotonic(), self._source.dropped)
        return verdict(rules.faults, rules.crossing_faults, rules.alarms) | figures
