"""`kerbwatch demo`."""

import contextlib
import signal
import threading
from typing import TYPE_CHECKING

import click

from edge import InputError

if TYPE_CHECKING:
    from edge.config.mqtt import MqttConfig


@click.command("demo")
@click.option("--seconds", type=float, metavar="N", help="Stop after N seconds of the street.  [default: at Ctrl-C]")
@click.option("--broker", metavar="HOST:PORT", help="Publish here.  [default: a broker of the demo's own, on loopback]")
@click.option("--web", is_flag=True, help="Also serve a live view, on loopback, and print its address.")
def command(seconds: float | None, broker: str | None, web: bool) -> None:
    """Run the whole system on a built-in street, offline.

    The street's pixels go through the real pipeline, out to a real broker, and into an example signal controller.
    """
    if seconds is not None and not 0 < seconds < 1e9:
        raise InputError(f"--seconds must be above 0 and below a billion, not {seconds:g}")
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    address = None if broker is None else _address(broker)

    from edge.config import load_camera_site
    from edge.demo import SITE_FILE
    from edge.demo.broker import embedded_broker, subscription
    from edge.demo.terminal import Terminal

    terminal = Terminal(stop)
    with contextlib.nullcontext(address) if address else embedded_broker() as mqtt:
        site = load_camera_site(SITE_FILE).model_copy(update={"mqtt": mqtt})
        with subscription(mqtt, f"kerbwatch/{site.site}/events/+", terminal.tell_event):
            terminal.say(f"Publishing kerbwatch/{site.site}/# on {mqtt.host}:{mqtt.port}. Ctrl-C stops the demo.")
            from edge.demo import show  # slow to load, so not before the broker has answered

            show.run(site, seconds, terminal, stop, web)


def _address(text: str) -> "MqttConfig":
    from edge.config.mqtt import MqttConfig

    host, _, port = text.strip().rpartition(":")
    try:
        return MqttConfig(host=host.strip("[]"), port=int(port))
    except ValueError:  # not echoed: it may be a URL with a password
        raise InputError("--broker must be HOST:PORT, such as localhost:1883, with no scheme or user") from None
