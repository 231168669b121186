"""`kerbwatch bridge`."""

import logging
import signal
import sys
import threading
from contextlib import closing
from pathlib import Path

import click

from edge import InputError
from edge.bridge import needing_extra
from edge.daemon import heap, logs
from edge.daemon.installed import as_service

log = logging.getLogger(__name__)


@click.command("bridge")
@click.argument("bridge_file", metavar="FILE", type=click.Path(path_type=Path))
@click.option("--release", is_flag=True, help="Clear the NTCIP calls that a stopped bridge has left, and exit.")
def command(bridge_file: Path, release: bool) -> None:
    """Carry calls to a signal controller, and its phases back.

    When it stops, it leaves every crossing called.
    """
    logs.install()
    with needing_extra():
        (_release if release else _run)(bridge_file)


def _run(bridge_file: Path) -> None:
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: stop.set())
    heap.share_one_heap()

    from edge.bridge.config import bridge_from
    from edge.bridge.loop import Bridge
    from edge.config.document import Document

    config = bridge_from(Document(bridge_file))
    if not (config.ntcip and config.ntcip.is_encrypted):
        sys.modules["cryptography"] = None  # type: ignore[assignment]  # or pysnmp would load its 8 MB for nothing
    try:
        with Bridge(config) as bridge:
            bridge.run(stop)
    except (InputError, ModuleNotFoundError):
        raise
    except Exception as error:
        log.critical("%s", error, exc_info=error)
        sys.exit(1)


def _release(bridge_file: Path) -> None:
    with as_service(bridge_file):
        from edge.bridge.config import bridge_from
        from edge.bridge.demand import Need
        from edge.bridge.ntcip import Controller
        from edge.bridge.snmp import Session
        from edge.config.document import Document

        config = bridge_from(Document(bridge_file))
        if not config.ntcip:
            raise InputError(f"{bridge_file} has no ntcip section, so there is nothing to release")
        nothing = [Need(call=False, occupied=False, longer=False, fault=False)] * len(config.crossings)
        with closing(Session(config.ntcip)) as session:
            controller = Controller(session, config.crossings)
            if not (controller.write(nothing) or controller.write(nothing)):  # one datagram may be lost
                raise click.ClickException("; ".join(alarm.detail for alarm in controller.alarms()) or "try again")
    click.echo("released")
