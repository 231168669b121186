"""A toy signal controller: it follows Kerbwatch's calls, and prints the phases that it would show.

    python examples/controller.py --broker localhost:1883 --site high-street

Copy `Demand`: it is the fail-safe that every subscriber needs. The timings in `Signal` are cut short for show, and
are not those of a real road. Needs only paho-mqtt 2.
"""

import argparse
import json
import math
import queue
import signal
import threading
import time
from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

MIN_TRAFFIC_S, AMBER_S, WALK_S, MIN_CLEARANCE_S, MAX_CLEARANCE_S = 4.0, 1.5, 4.0, 1.5, 8.0
MAX_VALID_FOR_S = 10.0
FIRST_WORD_S = 5.0  # how long Kerbwatch has to name its crossings
UNKNOWN = "(unknown)"


class Demand:
    """What is known of one crossing. Anything but a fresh, well-formed "no call" is a call."""

    def __init__(self) -> None:
        self._state: dict[str, Any] = {}
        self._valid_until_s = -math.inf

    def hear(self, payload: bytes, retained: bool, now_s: float) -> None:
        self.distrust()
        if retained:  # of unknown age; a living Kerbwatch speaks again within a second
            return
        try:
            self._state = json.loads(payload)
            self._valid_until_s = now_s + min(float(self._state["valid_for_s"]), MAX_VALID_FOR_S)
        except (ValueError, TypeError, KeyError):
            pass

    def distrust(self) -> None:
        self._valid_until_s = -math.inf

    def reason(self, now_s: float) -> str | None:
        """Why the crossing is called; None if it is not."""
        if not now_s < self._valid_until_s:
            return "no word from Kerbwatch"
        return None if self._state.get("call") is False else str(self._state.get("reason"))

    def clear(self, now_s: float) -> bool:
        """Whether the crossing is known to be empty. A null count is not zero."""
        return now_s < self._valid_until_s and self._state.get("on_crossing") == 0


class Signal:
    """One crossing's phases. All safety timing is here: Kerbwatch only asks."""

    def __init__(self, name: str, now_s: float) -> None:
        self.name, self.demand = name, Demand()
        self._reason: str | None = None
        self._enter("traffic", now_s, "traffic has green")

    def tick(self, now_s: float) -> None:
        reason = self.demand.reason(now_s)
        if reason != self._reason:
            self._reason = reason
            self._say(f"CALL ({reason})" if reason else "no call")

        elapsed_s = now_s - self._since_s
        if self._phase == "traffic" and reason and elapsed_s >= MIN_TRAFFIC_S:
            self._enter("amber", now_s, "traffic is stopping")
        elif self._phase == "amber" and elapsed_s >= AMBER_S:
            self._enter("walk", now_s, "WALK")
        elif self._phase == "walk" and elapsed_s >= WALK_S:
            self._enter("clearance", now_s, "don't start; traffic is held until the crossing is clear")
        elif self._phase == "clearance":
            clearance_s = MIN_CLEARANCE_S if self.demand.clear(now_s) else MAX_CLEARANCE_S
            if elapsed_s >= clearance_s:
                self._enter("traffic", now_s, "traffic has green")

    def _enter(self, phase: str, now_s: float, text: str) -> None:
        self._phase, self._since_s = phase, now_s
        self._say(text)

    def _say(self, text: str) -> None:
        print(f"{time.strftime('%H:%M:%S')}  signal {self.name}: {text}", flush=True)


def control(messages: "queue.Queue[MQTTMessage]", names: list[str], stop: threading.Event) -> None:
    started_s = time.monotonic()
    signals = {name: Signal(name, started_s) for name in names}
    while not stop.is_set():
        try:
            message = messages.get(timeout=0.1)
        except queue.Empty:
            message = None
        now_s = time.monotonic()
        if message is not None:
            _, _, kind, *rest = message.topic.split("/")
            if kind == "crossing":
                if not names and message.payload and rest[0] not in signals:
                    signals.pop(UNKNOWN, None)
                    signals[rest[0]] = Signal(rest[0], now_s)
                if rest[0] in signals:
                    signals[rest[0]].demand.hear(bytes(message.payload), message.retain, now_s)
            elif message.payload != b"online":
                for each in signals.values():
                    each.demand.distrust()
        if not signals and now_s - started_s > FIRST_WORD_S:
            signals[UNKNOWN] = Signal(UNKNOWN, now_s)
        for each in signals.values():
            each.tick(now_s)


def address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not host or not port.isdecimal() or not 0 < int(port) < 65536:
        raise argparse.ArgumentTypeError(f"expected HOST:PORT, such as localhost:1883, not {text!r}")
    return host.strip("[]"), int(port)


def topic_level(text: str) -> str:
    if not text or set(text) & set("/+#"):
        raise argparse.ArgumentTypeError(f"expected a name from the site file, not {text!r}")
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description="Play the signal controller for a Kerbwatch site.")
    parser.add_argument("--broker", type=address, default="localhost:1883", metavar="HOST:PORT")
    parser.add_argument("--site", type=topic_level, required=True, metavar="NAME")
    parser.add_argument(
        "--crossing", type=topic_level, action="append", default=[], metavar="NAME", help="default: all that are heard"
    )
    args = parser.parse_args()

    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())

    topics = [(f"kerbwatch/{args.site}/crossing/+", 1), (f"kerbwatch/{args.site}/status", 1)]
    messages: queue.Queue[MQTTMessage] = queue.Queue()
    client = Client(CallbackAPIVersion.VERSION2)

    def subscribe(*_: Any) -> None:
        client.subscribe(topics)

    client.on_connect = subscribe  # on every connection: paho does not restore subscriptions
    client.on_message = lambda _client, _data, message: messages.put(message)
    client.reconnect_delay_set(1, 4)
    host, port = args.broker
    client.connect_async(host, port, keepalive=5)
    client.loop_start()
    control(messages, args.crossing, stop)
    client.disconnect()


if __name__ == "__main__":
    main()
