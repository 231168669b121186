"""Puts the working loop together with its sinks."""

import logging
import os
import threading
from collections.abc import Sequence
from pathlib import Path

from edge.config import Site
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

log = logging.getLogger(__name__)


def run(site: Site, source: Source, detector: Detector, stop: threading.Event, sinks: Sequence[Sink] = ()) -> None:
    """Watch until `stop` is set or a recording ends, touching no disk. The caller opens and closes `source`."""
    orders, mqtt = Orders(), MqttSink(site)
    orders.stop = stop
    Loop(site, source, detector, [mqtt, FaultJournal(), *sinks], mqtt.phases, orders).run()


def serve(site_file: Path, site: Site, orders: Orders) -> None:
    """`run` as an installed unit. Nothing is logged until all that can be bad input has been tried."""
    check_files(site.mqtt)
    try:
        with open_site_source(site) as source:
            metrics = Metrics()
            metrics.serve(site.metrics)
            detector, mqtt = _detector(site), MqttSink(site)
            # Trying a video on a commissioned unit must not overwrite what its camera has taught it.
            memory = [Memory(learned_file(site))] if source.live or "STATE_DIRECTORY" in os.environ else []
            # The broker hears first. A recording starts with what the memory has restored.
            sinks = [mqtt, metrics, FaultJournal(), *memory, RecordingSink()]
            Loop(site, source, detector, sinks, mqtt.phases, orders, site_file).run()
    except (CameraStuck, DetectorStuck) as error:
        log.critical("%s", error)
        raise SystemExit(1) from None


def _detector(site: Site) -> Detector:
    detector = create_detector(site)
    log_warnings(site)
    log.info("detector: %s", detector.backend)
    return detector
