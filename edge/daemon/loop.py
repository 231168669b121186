"""The working loop: frames in, MQTT out."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any

from edge import InputError
from edge.config import Site
from edge.daemon.feed import Feed
from edge.daemon.health import Vitals, verdict
from edge.daemon.logs import scrub
from edge.daemon.notify import Notifier
from edge.daemon.reload import Basis, Change, log_warnings, prepare
from edge.daemon.service import Service
from edge.daemon.supervisor import Supervised
from edge.daemon.threads import in_background
from edge.detectors import Detector
from edge.pipeline import Pipeline, Result, WrongAspect
from edge.rules import STARTING
from edge.rules.events import Event
from edge.sinks.mqtt import Publisher, tracks_payload, wait_until
from edge.sources import Source
from edge.sources.frame import Frame
from trackers.arrays import Array

log = logging.getLogger(__name__)

BROKER_WAIT_S = 3.0
DELIVERY_WAIT_S = 5.0  # at the end of a recording
STOP_WAIT_S = 1.0
FIRST_LOOK_S = 2.0  # in which someone who already waits is found and called for

Observer = Callable[[Pipeline, Result], None]


class _Stopped(Exception):
    """Leaves the loop in mid-turn."""


class Loop:
    def __init__(
        self,
        site: Site,
        source: Source,
        detector: Detector,
        stop: threading.Event,
        service: Service,
        observe: Observer | None = None,
    ) -> None:
        self._stop, self._service, self._observe = stop, service, observe
        self._feed, self._basis = Feed(source), Basis.of(site)
        self._detector = Supervised(site, detector, self._while_detecting)
        self._pipeline = Pipeline(site, self._detector)
        self._rules = self._pipeline.rules
        self._notifier, self._vitals = Notifier(), Vitals(time.monotonic())
        self._change: Future[Change] | None = None
        self._refusal = ""  # why the site file on disk is not the one in force
        self._first_seen_s: float | None = None
        self._causes: dict[str, str] = {}  # of each fault in force
        self._publisher = Publisher(site)

    def run(self) -> None:
        try:
            wait_until(lambda: self._announce() or self._stop.is_set(), BROKER_WAIT_S)
            log.info("starting; the first time, compiling the kernels takes a while")
            self._notifier.allow_slow_start()
            self._pipeline.warm()
            self._service.start(self._pipeline)
            log.info("watching")
            self._notifier.send("READY=1")
            self._vitals = Vitals(time.monotonic())
            with contextlib.suppress(_Stopped):
                while not self._stop.is_set():
                    self._turn()
        finally:  # after a crash too: the last word on every crossing must be a call
            self._finish()

    def _turn(self) -> None:
        try:
            frame, faults = self._feed.read()
        except EOFError:
            self._publisher.flush(DELIVERY_WAIT_S)
            raise _Stopped from None
        self._set_phases()
        if frame is not None:
            self._step(frame, faults)
        elif faults:
            self._blind(faults)
        else:
            self._publish([])
        now_s = time.monotonic()
        self._notifier.feed_watchdog(now_s)
        self._service.tend(now_s, self._pipeline)
        if self._change or self._service.signals.reload.is_set():
            self._reload()

    def _step(self, frame: Frame, faults: frozenset[str]) -> None:
        try:
            result = self._pipeline.step(frame, faults)
        except WrongAspect as error:
            if self._first_seen_s is None:
                raise
            if "wrong_aspect" not in self._rules.faults:
                log.warning("%s", error)
            return self._blind(faults | {"wrong_aspect"})
        self._first_seen_s = frame.t_s if self._first_seen_s is None else self._first_seen_s
        self._vitals.count_frame(self._feed.age_s(frame, time.monotonic()), result.detections.overloaded)
        self._publish(result.events)
        self._publish_tracks(result.tracks if self._settled and not self._rules.faults else None)
        if self._service.recorder:
            self._service.recorder.frame(result)
        return self._observe(self._pipeline, result) if self._observe else None

    def _blind(self, faults: frozenset[str]) -> None:
        self._publish(self._pipeline.blind(self._feed.t_s, faults))
        self._publish_tracks(None)
        if self._service.recorder:
            self._service.recorder.blind(self._feed.t_s)

    def _set_phases(self) -> None:
        phases = self._publisher.phases()
        if phases != self._pipeline.phases:
            self._pipeline.set_phases(phases)
            if self._service.recorder:
                self._service.recorder.phases()

    def _while_detecting(self) -> None:
        if self._stop.is_set():
            raise _Stopped
        self._publish([])

    def _reload(self) -> None:
        if self._change is None:
            self._service.signals.reload.clear()
            self._notifier.reloading()
            site_file, basis, shape = self._service.site_file, self._basis, self._feed.shape
            assert site_file
            self._change = in_background(lambda: prepare(site_file, basis, shape), "reload")
        elif self._change.done():
            change, self._change = self._change, None
            try:
                self._connect_for(change.result())
            except Exception as error:
                self._refusal = scrub(str(error))
                trace = not isinstance(error, InputError)
                log.error("the site file was not reloaded, and the old one stays: %s", error, exc_info=trace)
            else:
                self._adopt(change.result())
            self._notifier.send("READY=1")

    def _connect_for(self, change: Change) -> None:
        """The last that can fail. If it does, nothing has changed."""
        with contextlib.ExitStack() as undo:
            if change.source:
                undo.enter_context(change.source)
            self._service.metrics.serve(change.site.metrics)
            undo.callback(self._service.metrics.serve, self._pipeline.site.metrics)
            self._publisher.reconfigure(change.site)
            undo.pop_all()

    def _adopt(self, change: Change) -> None:
        self._basis, self._refusal = change.basis, ""
        if change.detector:
            self._detector.switch_to(change.site, change.detector)
        self._publish(self._pipeline.reconfigure(change.site, self._feed.t_s))
        self._service.reconfigured(self._pipeline, self._feed.t_s)
        if change.source:
            self._feed.switch_to(change.source)
        renewed = [name for name, part in (("source", change.source), ("detector", change.detector)) if part]
        log.info("reloaded the site file%s", f", with a new {' and '.join(renewed)}" if renewed else "")
        log_warnings(change.site)

    def _finish(self) -> None:
        self._notifier.send("STOPPING=1")
        deadline_s = time.monotonic() + STOP_WAIT_S
        events = self._rules.finish(self._feed.t_s)
        writes = self._service.finish(self._pipeline, self._feed.t_s)
        self._publisher.close(events, self._rules.states(), self._health(), STOP_WAIT_S)
        self._detector.close()
        self._feed.close()
        wait(writes, max(deadline_s - time.monotonic(), 0.2))

    @property
    def _settled(self) -> bool:
        return self._first_seen_s is not None and self._feed.t_s - self._first_seen_s >= FIRST_LOOK_S

    def _announce(self) -> bool:
        self._publish([])
        return self._publisher.online

    def _publish_tracks(self, tracks: Array | None) -> None:
        if self._pipeline.site.mqtt.tracks:
            self._publisher.publish_tracks(tracks_payload(self._feed.t_s, tracks))

    def _publish(self, events: list[Event]) -> None:
        states, health = self._rules.states(self._settled), self._health()
        self._publisher.publish(events, states, health)
        if self._service.metrics.config:
            figures = {**health, **self._publisher.figures(), "connected": self._publisher.online}
            self._service.metrics.note(self._pipeline.site.site, events, states, figures)
        for event in events:
            if event["type"] in ("fault", "recovered"):
                self._log_fault(event)

    def _log_fault(self, event: Event) -> None:
        """Both ends name the cause, so that the log sums up repeats of them in pairs."""
        place = f"crossing {event['crossing']}" if "crossing" in event else "every crossing"
        if event["type"] == "fault":
            self._causes[place] = ", ".join(event["faults"])
            log.warning("fault (%s): %s is called", self._causes[place], place)
        else:
            log.info("recovered (%s): %s is watched again", self._causes.pop(place, ""), place)

    def _health(self) -> dict[str, Any]:
        rules, figures = self._rules, self._vitals.figures(time.monotonic(), self._feed.dropped)
        alarms = rules.alarms + self._service.alarms()
        if self._refusal:
            alarms.append({"alarm": "bad_site_file", "detail": self._refusal})
        faults = rules.faults or (frozenset() if self._settled else STARTING)
        return {**verdict(faults, rules.crossing_faults, alarms), "backend": self._detector.backend, **figures}
