"""The working loop, and what keeps it going unattended. The clocks are read here, and nowhere in the pipeline."""

import logging
import os
import threading
from pathlib import Path

from edge.config import Site
from edge.daemon.feed import open_site_source
from edge.daemon.loop import Loop, Observer
from edge.daemon.main_thread import Orders
from edge.daemon.reload import log_warnings
from edge.daemon.service import Service
from edge.daemon.supervisor import DetectorStuck
from edge.detectors import Detector, create_detector
from edge.sinks.mqtt import check_files
from edge.sources import CameraStuck, Source

__all__ = ["run", "serve"]

log = logging.getLogger(__name__)


def run(
    site: Site, source: Source, detector: Detector, stop: threading.Event | None = None, observe: Observer | None = None
) -> None:
    """Watch until `stop` is set or a recording ends, touching no disk. The caller opens and closes `source`.

    `observe` is called after each frame, between steps of the pipeline, so it must be quick.
    """
    Loop(site, source, detector, stop or threading.Event(), Service(), observe).run()


def serve(site_file: Path, site: Site, signals: Orders) -> None:
    """`run` as an installed unit. Nothing is logged until all that can be bad input has been tried."""
    check_files(site.mqtt)
    try:
        with open_site_source(site) as source:
            # Trying a video on a commissioned unit must not overwrite what its camera has taught it.
            service = Service(site_file, source.live or "STATE_DIRECTORY" in os.environ, signals)
            service.metrics.serve(site.metrics)
            Loop(site, source, _detector(site), signals.stop, service).run()
    except (CameraStuck, DetectorStuck) as error:
        log.critical("%s", error)
        raise SystemExit(1) from None


def _detector(site: Site) -> Detector:
    detector = create_detector(site)
    log_warnings(site)
    log.info("detector: %s", detector.backend)
    return detector
