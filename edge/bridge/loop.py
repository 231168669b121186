"""The bridge's working loop."""

import logging
import threading
import time
from collections import defaultdict
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING

from edge.bridge.config import PINS, SECRETS, BridgeConfig, Source
from edge.bridge.demand import Need
from edge.bridge.health import Alarm, Voice
from edge.bridge.subscriber import Subscriber
from edge.daemon.notify import Notifier
from edge.sinks.mqtt import check_files

if TYPE_CHECKING:
    from edge.bridge.contacts import Contacts
    from edge.bridge.courier import Courier

log = logging.getLogger(__name__)

TURN_S = 0.1
FIRST_WORD_S = 5.0  # silence is a call from the start, but an alarm only after this


class Bridge(ExitStack):
    """However it is left, the coils are released and the controller is left with a call."""

    def __init__(self, config: BridgeConfig) -> None:
        super().__init__()
        self._config, self._news = config, threading.Event()
        self._courier: Courier | None = None
        self._contacts: Contacts | None = None

    def run(self, stop: threading.Event) -> None:
        self._open()
        notifier, started_s = Notifier(), time.monotonic()
        self.turn(started_s, starting=True)  # which claims the pins
        notifier.send("READY=1")
        log.info("bridging %s", ", ".join(map(str, self._config.sources)))
        while not stop.is_set():
            self._news.wait(TURN_S)
            self._news.clear()
            now_s = time.monotonic()
            self.turn(now_s, starting=now_s - started_s < FIRST_WORD_S)
            notifier.feed_watchdog(now_s)

    def turn(self, now_s: float, starting: bool) -> None:
        subscriber = self._subscriber
        subscriber.keep_up(now_s)
        alarms = [] if starting else subscriber.alarms(now_s)
        if self._courier:  # which writes the calls by itself
            self._courier.check(now_s)
            alarms += self._courier.controller.alarms()
        if self._contacts is not None:
            self._drive(self._contacts, subscriber.needs(now_s), alarms, now_s)
        calls = [str(source) for source in self._config.sources if subscriber.need_of(source, now_s).call]
        self._voice.say(self._phases(now_s), calls, alarms, now_s)

    def _open(self) -> None:
        """The controller comes before all that can be refused, so that a bridge that cannot start still calls."""
        config = self._config
        self._subscriber = self.enter_context(closing(Subscriber(config, self._wake)))
        self._voice = Voice(self._subscriber.link, config.prefix)
        if config.ntcip:
            from edge.bridge.courier import Courier

            for key in SECRETS:
                config.ntcip.secret(key)
            self._courier = self.enter_context(closing(Courier(config.ntcip, config.crossings, self._subscriber.needs)))
        if any(config.pins()):
            from edge.bridge.contacts import Contacts

            self._contacts = self.enter_context(Contacts(config.active_low))
        check_files(config.mqtt)

    def _wake(self) -> None:
        if self._courier:
            self._courier.wake()
        self._news.set()

    def _drive(self, contacts: "Contacts", needs: list[Need], alarms: list[Alarm], now_s: float) -> None:
        config = self._config
        for output, need in zip(config.crossings, needs):
            for key, pin in output.given(*PINS).items():
                contacts.drive(pin, released=getattr(need, PINS[key]))
        if config.fault_pin is not None:
            contacts.drive(config.fault_pin, released=bool(alarms) or any(need.fault for need in needs))
        if config.pulse_pin is not None:
            contacts.pulse(config.pulse_pin, now_s)

    def _phases(self, now_s: float) -> dict[Source, str | None]:
        """A walk clears a crossing's call, so it counts only when every signal that serves that crossing shows it."""
        signals: dict[Source, set[str | None]] = defaultdict(set)
        for output in self._config.crossings:
            if self._courier and output.phase:
                signal = self._courier.controller.signal(output.phase, now_s)
            elif self._contacts is not None and output.walk_pin is not None:
                signal = self._contacts.signal(output.walk_pin, now_s)
            else:
                signal = None
            for source in output.sources:
                signals[source].add(signal)
        return {source: shown.pop() if len(shown) == 1 else None for source, shown in signals.items()}
