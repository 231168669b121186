"""Puts the working loop together with its sinks."""

import contextlib
import logging
import os
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from edge.config import CameraSite, Site
from edge.config.site import blaming
from edge.daemon.camera import Parts
from edge.daemon.feed import open_site_source
from edge.daemon.loop import Loop
from edge.daemon.main_thread import Orders
from edge.daemon.memory import Memory, learned_file
from edge.daemon.reload import log_warnings
from edge.daemon.supervisor import DetectorStuck
from edge.detectors import Detector, create_detector
from edge.sinks.base import Sink
from edge.sinks.journal import FaultJournal
from edge.sinks.metrics import Metrics
from edge.sinks.mqtt import MqttSink, check_files
from edge.sinks.recording import RecordingSink
from edge.sources import CameraStuck, Source

T = TypeVar("T")
log = logging.getLogger(__name__)


def run(
    site: CameraSite, source: Source, detector: Detector, stop: threading.Event, sinks: Sequence[Sink] = ()
) -> None:
    """Watch until `stop` is set or a recording ends, touching no disk."""
    orders, mqtt = Orders(), MqttSink(site)
    orders.stop = stop
    Loop(
        site, dict.fromkeys(site.views, Parts(source, detector)), [mqtt, FaultJournal(), *sinks], mqtt.phases, orders
    ).run()


def serve(site_file: Path, site: Site, orders: Orders) -> None:
    """`run` as an installed unit. Nothing is logged until all that can be bad input has been tried."""
    check_files(site.mqtt)
    try:
        with contextlib.ExitStack() as opened:
            sources = _for_each_camera(site, lambda view: opened.enter_context(open_site_source(view)))
            metrics = Metrics()
            metrics.serve(site.metrics)
            detectors, mqtt = _for_each_camera(site, create_detector), MqttSink(site)
            opened.pop_all()  # each camera's thread closes its own
        log_warnings(site)
        log.info("detector: %s", ", ".join(dict.fromkeys(detector.backend for detector in detectors.values())))
        # Trying a video on a commissioned unit must not overwrite what its camera has taught it.
        live = any(source.live for source in sources.values())
        memory = [Memory(learned_file(site))] if live or "STATE_DIRECTORY" in os.environ else []
        # The broker hears first. A recording starts with what the memory has restored.
        sinks = [mqtt, metrics, FaultJournal(), *memory, RecordingSink()]
        parts = {name: Parts(sources[name], detectors[name]) for name in site.views}
        Loop(site, parts, sinks, mqtt.phases, orders, site_file).run()
    except (CameraStuck, DetectorStuck) as error:
        log.critical("%s", error)
        raise SystemExit(1) from None


def _for_each_camera(site: Site, make: Callable[[CameraSite], T]) -> dict[str, T]:
    made = {}
    for name, view in site.views.items():
        with blaming(name):
            made[name] = make(view)
    return made
