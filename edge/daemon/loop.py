"""The working loop: frames in, results out to every sink."""

import contextlib
import logging
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path

from edge import InputError
from edge.config import Site
from edge.daemon.feed import Feed
from edge.daemon.logs import scrub
from edge.daemon.main_thread import Orders
from edge.daemon.notify import Notifier
from edge.daemon.reload import Basis, Change, log_warnings, prepare
from edge.daemon.supervisor import Supervised
from edge.daemon.threads import in_background, wait_until
from edge.daemon.vitals import Vitals
from edge.detectors import Detector
from edge.pipeline import Pipeline
from edge.rules.result import Result
from edge.sinks.base import Sink
from edge.sources import Source

log = logging.getLogger(__name__)

READ_TIMEOUT_S = 0.25  # the longest that the loop goes without a turn
READY_WAIT_S = 3.0
STOP_WAIT_S, LEAST_WAIT_S = 1.0, 0.1  # for all the sinks, and for each
DELIVERY_WAIT_S = 6.0  # at the end of a recording, when nobody is waiting for the process to end


class _Stopped(Exception):
    """Leaves the loop in mid-turn."""


class Loop:
    def __init__(
        self,
        site: Site,
        source: Source,
        detector: Detector,
        sinks: Sequence[Sink],
        phases: Callable[[], Mapping[str, str | None]],
        orders: Orders,
        site_file: Path | None = None,
    ) -> None:
        """`phases` gives the controller's present word on each crossing."""
        self._sinks, self._phases, self._orders, self._site_file = sinks, phases, orders, site_file
        self._feed, self._basis = Feed(source), Basis.of(site)
        self._detector = Supervised(site, detector, self._while_detecting)
        self._pipeline = Pipeline(site, self._detector, self._feed)
        self._notifier, self._vitals = Notifier(), Vitals(time.monotonic())
        self._change: Future[Change] | None = None
        self._refusal = ""  # why the site file on disk is not the one in force

    def run(self) -> None:
        wait_s = STOP_WAIT_S
        try:
            self._start()
            while not self._orders.stop.is_set():
                self._turn()
        except _Stopped:
            pass
        except EOFError:
            wait_s = DELIVERY_WAIT_S
        finally:  # after a crash too: the last word on every crossing must be a call
            self._finish(wait_s)

    def _start(self) -> None:
        wait_until(lambda: self._announce() or self._orders.stop.is_set(), READY_WAIT_S)
        log.info("starting; the first time, compiling the kernels takes a while")
        self._notifier.allow_slow_start()
        self._pipeline.warm()
        for sink in self._sinks:
            sink.start(self._pipeline)
        self._orders.running.set()
        log.info("watching")
        self._notifier.send("READY=1")
        self._vitals = Vitals(time.monotonic())

    def _turn(self) -> None:
        frame, feed, pipeline = self._feed.read(READ_TIMEOUT_S), self._feed, self._pipeline
        pipeline.set_phases(self._phases())
        if frame:
            result = pipeline.step(frame)
            self._vitals.count_frame(feed.picture_age_s(time.monotonic()), result.detections.overloaded)
        else:
            result = pipeline.wait(feed.t_s(time.monotonic()), feed.picture_age_s(time.monotonic()))
        self._write(result)
        self._notifier.feed_watchdog(time.monotonic())
        if self._change or self._orders.reload.is_set():
            self._reload()

    def _write(self, result: Result) -> None:
        """With what only the daemon knows added."""
        vitals = {"backend": self._detector.backend, **self._vitals.figures(time.monotonic(), self._feed.dropped)}
        alarms = list(result.alarms)
        for sink in self._sinks:
            vitals |= sink.vitals()
            alarms += sink.alarms()
        if self._refusal:
            alarms.append({"alarm": "bad_site_file", "detail": self._refusal})
        result = replace(result, alarms=alarms, vitals=vitals)
        for sink in self._sinks:
            sink.write(result)

    def _announce(self) -> bool:
        self._write(self._pipeline.last_word())
        return all(sink.ready for sink in self._sinks)

    def _while_detecting(self) -> None:
        if self._orders.stop.is_set():
            raise _Stopped
        self._write(self._pipeline.last_word())

    def _reload(self) -> None:
        if self._change is None:
            self._orders.reload.clear()
            self._notifier.reloading()
            site_file, basis, shape = self._site_file, self._basis, self._feed.shape
            assert site_file
            self._change = in_background(lambda: prepare(site_file, basis, shape), "reload")
        elif self._change.done():
            change, self._change = self._change, None
            try:
                self._reconfigure_sinks(change.result())
            except Exception as error:
                self._refusal = scrub(str(error))
                trace = not isinstance(error, InputError)
                log.error("the site file was not reloaded, and the old one stays: %s", error, exc_info=trace)
            else:
                self._adopt(change.result())
            self._notifier.send("READY=1")

    def _reconfigure_sinks(self, change: Change) -> None:
        """The last that can fail. If it does, nothing has changed. The first sink matters most, so it risks least."""
        with contextlib.ExitStack() as undo:
            if change.source:
                undo.enter_context(change.source)
            for sink in reversed(self._sinks):
                sink.reconfigure(change.site)
                undo.callback(sink.reconfigure, self._pipeline.site)
            undo.pop_all()

    def _adopt(self, change: Change) -> None:
        self._basis, self._refusal = change.basis, ""
        if change.detector:
            self._detector.switch_to(change.site, change.detector)
        self._write(self._pipeline.reconfigure(change.site))
        if change.source:
            self._feed.switch_to(change.source)
        renewed = [name for name, part in (("source", change.source), ("detector", change.detector)) if part]
        log.info("reloaded the site file%s", f", with a new {' and '.join(renewed)}" if renewed else "")
        log_warnings(change.site)

    def _finish(self, wait_s: float) -> None:
        self._notifier.send("STOPPING=1")
        deadline_s = time.monotonic() + wait_s
        with contextlib.ExitStack() as closing:  # one sink's failure must not keep another from closing
            closing.callback(self._feed.close)
            closing.callback(self._detector.close)
            for sink in reversed(self._sinks):
                closing.callback(self._close, sink, deadline_s)
            self._write(self._pipeline.finish())

    @staticmethod
    def _close(sink: Sink, deadline_s: float) -> None:
        sink.close(max(deadline_s - time.monotonic(), LEAST_WAIT_S))
