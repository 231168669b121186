"""The working loop: frames in, results out to every sink."""

import contextlib
import logging
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from edge import InputError
from edge.config import Site
from edge.daemon.camera import Parts
from edge.daemon.cameras import Cameras
from edge.daemon.logs import scrub
from edge.daemon.main_thread import Orders
from edge.daemon.notify import Notifier
from edge.daemon.reload import Change, bases_of, log_warnings, prepare
from edge.daemon.threads import in_background, wait_until
from edge.pipeline import Pipeline
from edge.rules.result import Result
from edge.sinks.base import Sink

log = logging.getLogger(__name__)

RELEASE = version("kerbwatch")
TURN_S = 0.25  # the longest that the loop goes without a turn
READY_WAIT_S = 3.0
STOP_WAIT_S, LEAST_WAIT_S = 1.0, 0.1  # for all the sinks, and for each
DELIVERY_WAIT_S = 6.0  # at the end of a recording, when nobody is waiting for the process to end


class Loop:
    def __init__(
        self,
        site: Site,
        parts: Mapping[str, Parts],
        sinks: Sequence[Sink],
        phases: Callable[[], Mapping[str, str | None]],
        orders: Orders,
        site_file: Path | None = None,
    ) -> None:
        """`parts` are by camera. `phases` gives the controller's present word on each crossing."""
        self._sinks, self._phases, self._orders, self._site_file = sinks, phases, orders, site_file
        self._pipeline, self._notifier = Pipeline(site), Notifier()
        self._cameras, self._bases = Cameras(self._pipeline.channels, parts), bases_of(site)
        self._change: Future[Change] | None = None
        self._refusal = ""  # why the site file on disk is not the one in force

    def run(self) -> None:
        wait_s = STOP_WAIT_S
        try:
            self._start()
            while not self._orders.stop.is_set():
                self._turn()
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
        self._cameras.start()

    def _turn(self) -> None:
        cameras, pipeline = self._cameras, self._pipeline
        frames = cameras.gather(TURN_S)
        with cameras.lock:
            pipeline.set_phases(self._phases())
            if frames:
                result = pipeline.step(*frames)
            else:
                now_s = time.monotonic()
                result = pipeline.wait(cameras.timeline.t_s(now_s), cameras.picture_age_s(now_s))
        self._write(result)
        cameras.resume(result)
        self._notifier.feed_watchdog(time.monotonic())
        if self._change or self._orders.reload.is_set():
            self._reload()

    def _write(self, result: Result) -> None:
        """With what only the daemon knows added."""
        vitals, alarms = self._cameras.vitals(time.monotonic()), list(result.alarms)
        vitals |= {"release": RELEASE, "time_zone": result.site.time_zone}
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

    def _reload(self) -> None:
        if self._change is None:
            self._orders.reload.clear()
            self._notifier.reloading()
            site_file, bases, shapes = self._site_file, self._bases, self._cameras.shapes()
            assert site_file
            self._change = in_background(lambda: prepare(site_file, bases, shapes), "reload")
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
            for parts in change.parts.values():
                if parts.source:
                    undo.enter_context(parts.source)
            for sink in reversed(self._sinks):
                sink.reconfigure(change.site)
                undo.callback(sink.reconfigure, self._pipeline.site)
            undo.pop_all()

    def _adopt(self, change: Change) -> None:
        self._bases, self._refusal = change.bases, ""
        with self._cameras.lock:
            result = self._pipeline.reconfigure(change.site)
        self._cameras.follow(self._pipeline.channels, change.parts)
        self._write(result)
        renewed = [kind for kind in Parts._fields if any(getattr(each, kind) for each in change.parts.values())]
        log.info("reloaded the site file%s", f", with a new {' and '.join(renewed)}" if renewed else "")
        log_warnings(change.site)

    def _finish(self, wait_s: float) -> None:
        self._notifier.send("STOPPING=1")
        deadline_s = time.monotonic() + wait_s
        with contextlib.ExitStack() as closing:  # one sink's failure must not keep another from closing
            closing.callback(self._cameras.close)
            for sink in reversed(self._sinks):
                closing.callback(self._close, sink, deadline_s)
            self._write(self._pipeline.finish())

    @staticmethod
    def _close(sink: Sink, deadline_s: float) -> None:
        sink.close(max(deadline_s - time.monotonic(), LEAST_WAIT_S))
