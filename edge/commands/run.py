"""`kerbwatch run`."""

import logging
import os
from pathlib import Path

import click

from edge import InputError
from edge.daemon import heap, logs
from edge.daemon.main_thread import Orders
from edge.daemon.notify import Notifier

log = logging.getLogger(__name__)


@click.command("run")
@click.argument("site_file", metavar="SITE", type=click.Path(path_type=Path))
def command(site_file: Path) -> None:
    """Watch the camera and publish to the broker.

    SIGHUP reads the site file again. A recording plays at its own pace, and then the command exits.
    """
    handler, orders = logs.install(), Orders()

    def chores() -> None:
        handler.sum_up(logs.REPEAT_WINDOW_S)
        heap.give_back()

    heap.share_one_heap()
    job = orders.run(lambda: _serve(site_file, orders), chores)
    handler.sum_up(0)
    error = job.exception() if job.done() else None
    if isinstance(error, InputError):
        raise error
    if error and not isinstance(error, SystemExit):
        log.critical("%s", error, exc_info=error)
    if error or orders.stop.is_set():
        os._exit(1 if error else 0)  # exit hooks would wait for a stuck driver, or pull LLVM from under a compiler


def _serve(site_file: Path, orders: Orders) -> None:
    from edge.config import load_site

    Notifier().allow_slow_start()
    site = load_site(site_file)
    logs.scrub.learn(site)

    from edge.daemon.serve import serve

    serve(site_file, site, orders)
