"""What `check` and `doctor` say of a bridge file. Nothing here writes to a controller or touches a pin."""

import secrets
import time
from collections.abc import Callable, Iterator

from paho.mqtt.client import MQTTMessage

from edge import InputError
from edge.bridge import needing_extra
from edge.bridge.config import DETECTORS, PINS, BridgeConfig
from edge.bridge.demand import Demand, deliver
from edge.daemon.threads import wait_until
from edge.sinks.mqtt import check_files
from edge.sinks.mqtt.client import PATIENCE_S
from edge.sinks.mqtt.link import GOODBYE_S, Link

OK, NOTE, FAIL = "ok", "note", "FAIL"
LISTEN_S = 4.0  # a unit sends each crossing every second

Findings = Iterator[tuple[str, str]]  # a verdict, and a text that holds no secret


def summary(config: BridgeConfig) -> Iterator[tuple[str, str]]:
    yield "broker", f"{config.mqtt.host}:{config.mqtt.port}"
    yield "status", f"{config.prefix}status"
    if config.ntcip:
        yield "controller", f"{config.ntcip.host}:{config.ntcip.port}, SNMP version {config.ntcip.version}"
    for output in config.crossings:
        ends = [f"{key} {number}" for key, number in output.given("phase", *DETECTORS, *PINS, "walk_pin").items()]
        yield "crossing", f"{', '.join(map(str, output.sources))} to {', '.join(ends)}"
    yield "pins", ", ".join(f"{at[0]} {pin}" for at, pin in config.pins() if len(at) == 1)


def examine(config: BridgeConfig) -> Iterator[tuple[str, str, str]]:
    """Each part's name and findings. One part's failure does not keep the rest from being tried."""
    checks: dict[str, Callable[[BridgeConfig], Findings]] = {"broker": _broker, "ntcip": _controller, "pins": _pins}
    for part, check in checks.items():
        try:
            with needing_extra():
                for verdict, text in check(config):
                    yield part, verdict, text
        except InputError as error:
            yield part, FAIL, str(error)


def _broker(config: BridgeConfig) -> Findings:
    name, topic, token = f"{config.mqtt.host}:{config.mqtt.port}", config.prefix + "doctor", secrets.token_hex(7)
    demands, echoes = {source.topic("crossing"): Demand() for source in config.sources}, set()

    def hear(message: MQTTMessage) -> None:
        echoes.add(message.payload == token.encode())
        deliver(message, demands)

    check_files(config.mqtt)
    link = Link(config.mqtt, f"kerbwatch{token}", topic, lambda: "", hear=hear)  # an empty payload retains nothing
    try:
        wait_until(lambda: link.poll(time.monotonic()) or bool(link.trouble), 1.5 * PATIENCE_S)
        if not link.connected:
            yield FAIL, f"{name} {link.trouble or 'does not answer'}: check the mqtt section"
            return
        link.subscribe([topic, *demands])
        link.publish(topic, token, qos=1, retain=False)
        wait_until(lambda: True in echoes and all(each.state(time.monotonic()) for each in demands.values()), LISTEN_S)
        if True in echoes:
            yield OK, f"{name} passes messages"
        else:
            yield FAIL, f"{name} drops messages: let this user read and write {config.prefix}# there"
        for source, demand in zip(config.sources, demands.values()):
            if not demand.state(now_s := time.monotonic()):
                yield FAIL, f"{source} is not heard, so it would always be called: check the names, and that unit"
            elif demand.need(now_s).fault:
                yield FAIL, f"{source} reports a fault, which is a call: run doctor on that unit"
            else:
                yield OK, f"{source} is heard"
    finally:
        link.close("")
        link.wait_closed(2 * GOODBYE_S)


def _controller(config: BridgeConfig) -> Findings:
    if config.ntcip:
        from edge.bridge.probe import controller

        yield from controller(config.ntcip, config.crossings)


def _pins(config: BridgeConfig) -> Findings:
    if any(config.pins()):
        from edge.bridge.contacts import pin_library

        yield OK, f"gpiozero uses {pin_library()}"
        if config.pulse_pin is None:
            yield NOTE, "with no pulse_pin and watchdog relay, a frozen computer can leave a coil energised"
