"""A toy signal controller: it follows Kerbwatch's calls, and prints the phases that it would show.

    python examples/controller.py --broker localhost:1883 --site high-street

It also publishes each phase, so that Kerbwatch can clear a call that has been served.

Copy edge/bridge/demand.py: it is the fail-safe that every subscriber needs. The timings in `Signal` are cut short for
show, and are not those of a real road. In a copy of the repository, this needs only paho-mqtt 2.
"""

import argparse
import json
import math
import queue
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

sys.path.append(str(Path(__file__).resolve().parents[1]))  # for where Kerbwatch is not installed

from edge.bridge.demand import Demand, deliver

MIN_TRAFFIC_S, AMBER_S, WALK_S, MIN_CLEARANCE_S, MAX_CLEARANCE_S = 4.0, 1.5, 4.0, 1.5, 8.0
FIRST_WORD_S = 5.0  # how long Kerbwatch has to name its crossings
PHASE_EVERY_S = 1.0
UNKNOWN = "(unknown)"


class Signal:
    """One crossing's phases. All safety timing is here: Kerbwatch only asks."""

    def __init__(self, name: str, now_s: float, tell: Callable[[str, str], object] = lambda name, phase: None) -> None:
        self.name, self.demand, self._tell = name, Demand(), tell
        self._reason: str | None = None
        self._told_s = self._across_at_s = -math.inf
        self._enter("traffic", now_s, "traffic has green")

    def tick(self, now_s: float) -> None:
        reason = self.demand.reason(now_s)
        if reason != self._reason:
            self._reason = reason
            self._say(f"CALL ({reason})" if reason else "no call")

        # Whoever was last seen crossing gets the time that their pace needs, even if they drop out of the count.
        if not self.demand.clear(now_s) and (clear_in_s := self.demand.clear_in_s(now_s)) is not None:
            self._across_at_s = now_s + clear_in_s

        elapsed_s = now_s - self._since_s
        if self._phase == "traffic" and reason and elapsed_s >= MIN_TRAFFIC_S:
            self._enter("amber", now_s, "traffic is stopping")
        elif self._phase == "amber" and elapsed_s >= AMBER_S:
            self._enter("walk", now_s, "WALK")
        elif self._phase == "walk" and elapsed_s >= WALK_S:
            self._enter("clearance", now_s, "don't start; traffic is held until the crossing is clear")
        elif self._phase == "clearance":
            is_clear = self.demand.clear(now_s) and now_s >= self._across_at_s
            clearance_s = MIN_CLEARANCE_S if is_clear else MAX_CLEARANCE_S
            if elapsed_s >= clearance_s:
                self._enter("traffic", now_s, "traffic has green")

        if now_s - self._told_s >= PHASE_EVERY_S:  # Kerbwatch forgets a phase that is not repeated
            self._told_s = now_s
            self._tell(self.name, "traffic" if self._phase == "amber" else self._phase)

    def _enter(self, phase: str, now_s: float, text: str) -> None:
        self._phase, self._since_s, self._told_s = phase, now_s, -math.inf
        self._say(text)

    def _say(self, text: str) -> None:
        print(f"{time.strftime('%H:%M:%S')}  signal {self.name}: {text}", flush=True)


class Subscription:
    """The crossings and the status of one site. It connects, and connects again, for as long as it takes."""

    def __init__(self, args: argparse.Namespace) -> None:
        self._prefix = f"kerbwatch/{args.site}/"
        self._messages: queue.Queue[MQTTMessage] = queue.Queue()
        self._refusal = ""
        client = self._client = Client(CallbackAPIVersion.VERSION2)  # a clean session: no backlog of old states
        try:
            if args.username:
                raw = args.password_file.read_bytes() if args.password_file else b""
                client.username_pw_set(args.username, raw.decode(json.detect_encoding(raw)).strip("\r\n") or None)
            if args.tls or args.ca_file or args.cert_file:
                client.tls_set(args.ca_file, args.cert_file, args.key_file)
        except (OSError, ValueError) as error:
            print(f"cannot use the password or certificates: {getattr(error, 'strerror', 'bad file')}", file=sys.stderr)
            sys.exit(2)
        client.on_connect = self._on_connect
        client.on_message = lambda _client, _data, message: self._messages.put(message)
        client.on_socket_open = self._on_socket_open
        client.reconnect_delay_set(1, 4)
        host, port = args.broker
        client.connect_async(host, port, keepalive=5)
        client.loop_start()

    def deliver(self, demands: dict[str, Demand], timeout_s: float) -> str | None:
        """Pass on the next message. If it is for a crossing that `demands` lacks, return that one's name."""
        try:
            message = self._messages.get(timeout=timeout_s)
        except queue.Empty:
            return None
        deliver(message, {f"{self._prefix}crossing/{name}": demand for name, demand in demands.items()})
        kind, _, name = message.topic.removeprefix(self._prefix).partition("/")
        return name if kind == "crossing" and name not in demands and message.payload else None

    def tell_phase(self, name: str, phase: str) -> None:
        self._client.publish(f"{self._prefix}phase/{name}", phase)  # QoS 0 and not retained: it must never come late

    def close(self) -> None:
        self._client.disconnect()

    def _on_connect(self, client: Client, _data: Any, _flags: Any, reason: Any, _properties: Any) -> None:
        refusal = f"the broker refuses the connection ({reason})" if reason.is_failure else ""
        if not refusal:  # on every connection: paho does not restore subscriptions
            client.subscribe([(self._prefix + "crossing/+", 0), (self._prefix + "status", 0)])
        elif refusal != self._refusal:
            print(refusal, file=sys.stderr, flush=True)
        self._refusal = refusal

    def _on_socket_open(self, _client: Client, _data: Any, sock: Any) -> None:
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def control(subscription: Subscription, names: list[str], stop: threading.Event) -> None:
    started_s = time.monotonic()
    signals = {name: Signal(name, started_s, subscription.tell_phase) for name in names}
    while not stop.is_set():
        new_name = subscription.deliver({name: each.demand for name, each in signals.items()}, timeout_s=0.1)
        now_s = time.monotonic()
        if new_name and not names:
            signals.pop(UNKNOWN, None)
            signals[new_name] = Signal(new_name, now_s, subscription.tell_phase)
        if not signals and now_s - started_s > FIRST_WORD_S:
            signals[UNKNOWN] = Signal(UNKNOWN, now_s)
        for each in signals.values():
            each.tick(now_s)


def address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not host or not port.isdecimal() or not 0 < int(port) < 65536:
        raise argparse.ArgumentTypeError("expected HOST:PORT, such as localhost:1883")
    return host.strip("[]"), int(port)


def topic_level(text: str) -> str:
    if not text or set(text) & set("/+#"):
        raise argparse.ArgumentTypeError(f"expected a name from the site file, not {text!r}")
    return text


def broker_options(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, allow_abbrev=False)
    parser.add_argument("--broker", type=address, default="localhost:1883", metavar="HOST:PORT")
    parser.add_argument("--site", type=topic_level, required=True, metavar="NAME")
    parser.add_argument("--username")
    parser.add_argument("--password-file", type=Path, metavar="FILE")
    parser.add_argument("--tls", action="store_true", help="implied by --ca-file and --cert-file")
    for option in ("--ca-file", "--cert-file", "--key-file"):
        parser.add_argument(option, metavar="FILE")
    return parser


def stop_on_signal() -> threading.Event:
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    return stop


def main() -> None:
    parser = broker_options("Play the signal controller for a Kerbwatch site.")
    parser.add_argument(
        "--crossing", type=topic_level, action="append", default=[], metavar="NAME", help="default: all that are heard"
    )
    args = parser.parse_args()
    stop, subscription = stop_on_signal(), Subscription(args)
    control(subscription, args.crossing, stop)
    subscription.close()


if __name__ == "__main__":
    main()
