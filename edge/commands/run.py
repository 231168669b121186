"""`kerbwatch run`."""

import logging
import os
import signal
import threading
from pathlib import Path

import click

from edge.errors import InputError


@click.command("run")
@click.argument("site_file", metavar="SITE", type=click.Path(path_type=Path))
def command(site_file: Path) -> None:
    """Watch the camera and publish to the broker.

    A recording plays at its own pace, and then the command exits.
    """
    from edge.config import load_site

    site = load_site(site_file)
    if site.camera.source is None:
        raise InputError(f"{site_file}: camera.source is missing, and `run` needs a camera, video or folder to watch")

    from edge import daemon
    from edge.config.warnings import site_warnings
    from edge.detectors import create_detector
    from edge.sources import CameraStuck, open_source

    logging.basicConfig(format="kerbwatch: %(message)s")
    logging.getLogger("edge").setLevel(logging.INFO)
    for path, warning in site_warnings(site):
        logging.warning("%s: %s", ".".join(map(str, path)), warning)
    detector = create_detector(site)
    logging.getLogger(__name__).info("detector: %s", detector.backend)
    try:
        with open_source(site.camera.source, site.camera.fps, site) as source:
            daemon.run(site, source, detector, _stop_on_signal())
    except CameraStuck as error:
        logging.error("%s", error)
        os._exit(1)  # the camera library's exit hooks would wait for the same driver


def _stop_on_signal() -> threading.Event:
    stop = threading.Event()

    def handle(number: int, _frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)  # a second one ends even a hung loop, or the first start's compilation
        stop.set()

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, handle)
    return stop
