"""`kerbwatch collect`."""

import signal
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from edge import InputError

if TYPE_CHECKING:
    from edge.config.mqtt import MqttConfig


@click.command("collect")
@click.argument("path", metavar="DB", type=click.Path(path_type=Path, dir_okay=False))
@click.option("--broker", metavar="HOST:PORT", help="Listen here.  [default: localhost:1883]")
@click.option(
    "--keep-days", type=click.IntRange(1, 36500), default=400, show_default=True, metavar="N", help="Then delete."
)
@click.option("--username", metavar="NAME", help="This and those below are the site file's mqtt keys.")
@click.option("--password-file", metavar="FILE")
@click.option("--tls", is_flag=True)
@click.option("--ca-file", metavar="FILE")
@click.option("--cert-file", metavar="FILE")
@click.option("--key-file", metavar="FILE")
def command(path: Path, broker: str | None, keep_days: int, **login: Any) -> None:
    """Store what any number of units publish, in the SQLite file DB.

    It keeps events, changes of state and health, and no positions.
    """
    from edge.daemon import logs
    from edge.daemon.notify import Notifier
    from edge.reports import database
    from edge.reports.collector import Collector

    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    config = _config(broker, login)
    handler = logs.install()
    with database.writing(path) as db:
        Notifier().send("READY=1")
        Collector(db, config, keep_days).run(stop)
    handler.sum_up(0)


def _config(broker: str | None, login: dict[str, Any]) -> "MqttConfig":
    from edge.config.mqtt import MqttConfig
    from edge.reports.messages import complaint
    from edge.sinks.mqtt.security import check_files

    settings = {key: value for key, value in login.items() if value}
    if broker is not None:
        host, _, port = broker.strip().rpartition(":")
        settings |= {"host": host.strip("[]"), "port": port}
    if "key_file" in settings and "cert_file" not in settings:
        raise InputError("--key-file needs --cert-file too")
    try:
        check_files(config := MqttConfig(**settings))
    except (ValueError, InputError) as error:  # the address is not echoed: it may be a URL with a password
        if (cause := complaint(error)).startswith(("host", "port")):
            raise InputError("--broker must be HOST:PORT, such as localhost:1883, with no scheme or user") from None
        raise InputError(cause.replace("mqtt.", "--").replace("_", "-")) from None
    return config
