"""The broker, and through it a daemon that is already running."""

import contextlib
import json
import secrets
import threading
import time
from collections.abc import Iterator
from typing import Any

from paho.mqtt.client import MQTTMessage

from edge.config import Site
from edge.daemon.threads import wait_until
from edge.sinks.mqtt import check_files
from edge.sinks.mqtt.client import PATIENCE_S
from edge.sinks.mqtt.link import GOODBYE_S, Link
from edge.tools.doctor.finding import Finding, Verdict

CONNECT_S = 1.5 * PATIENCE_S
ECHO_S = 5.0
HEALTH_S = 2.5  # a daemon sends it every second
LATE_HEALTH_S = 15.0  # from one that the broker has as online; any later, and its watchdog would end it


def connection(site: Site, health: dict[str, Any]) -> Iterator[Finding]:
    """Connects as the daemon does, but under another id, and with a topic and will of its own. Fills in `health`."""
    config, prefix, token = site.mqtt, f"kerbwatch/{site.site}/", secrets.token_hex(7)
    name, topic = f"{config.host}:{config.port}", prefix + "doctor"
    echoed, online = threading.Event(), threading.Event()

    def hear(message: MQTTMessage) -> None:
        if message.payload == token.encode():
            echoed.set()
        elif message.payload == b"online":
            online.set()
        elif message.topic == prefix + "health" and not message.retain:  # or its sender may be long dead
            with contextlib.suppress(ValueError, TypeError):
                health.update(json.loads(message.payload))

    check_files(config)
    link = Link(config, f"kerbwatch{token}", topic, lambda: "", hear=hear)  # an empty payload retains nothing
    try:
        wait_until(lambda: link.poll(time.monotonic()) or bool(link.trouble), CONNECT_S)
        if not link.connected:
            trouble = link.trouble or "does not answer"
            yield Finding(Verdict.FAIL, f"{name} {trouble}{_remedy(trouble)}")
            return
        link.subscribe([topic, prefix + "status", prefix + "health"])
        link.publish(topic, token, qos=1, retain=False)
        if echoed.wait(ECHO_S):
            yield Finding(Verdict.OK, f"{name} passes messages{', over TLS' * config.tls}")
            wait_until(lambda: bool(health), LATE_HEALTH_S if online.is_set() else HEALTH_S)
        else:  # MQTT 3.1.1 has no way to refuse a message
            yield Finding(Verdict.FAIL, f"{name} drops messages: let this user read and write {prefix}# there")
    finally:
        link.close("")
        link.wait_closed(2 * GOODBYE_S)


def daemon(health: dict[str, Any]) -> Iterator[Finding]:
    if not health:
        yield Finding(Verdict.NOTE, "none is heard for this site")
        return
    troubles = [
        *health.get("faults", []),
        *(f"{fault} at {crossing}" for crossing, fault in health.get("crossing_faults", {}).items()),
        *(" at ".join(filter(None, (alarm["alarm"], alarm.get("camera")))) for alarm in health.get("alarms", [])),
    ]
    if troubles:  # as JSON, since anyone on the broker could have written them
        yield Finding(Verdict.FAIL, f"running, and reports {json.dumps(troubles)}: see docs/faults.md and its log")
    else:
        yield Finding(Verdict.OK, "running, with no fault")


def _remedy(trouble: str) -> str:
    """Keyed by the wording of `Link.trouble`."""
    remedies = {
        "reached": "check mqtt.host and mqtt.port, and that a broker runs there (apt install mosquitto)",
        "refuses": "check mqtt.username and the password, and that the broker admits this user",
        "not trusted": "check mqtt.ca_file, that the certificate names mqtt.host, and this computer's clock",
        "handshake": "check that mqtt.port is the broker's TLS port, and mqtt.cert_file if it asks for one",
    }
    return next((f": {remedy}" for sign, remedy in remedies.items() if sign in trouble), "")
