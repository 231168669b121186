"""Home Assistant's discovery messages: one retained topic for each entity, all under one device."""

import hashlib
import re
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

from edge.config import Site
from edge.rules.payloads import EVENTS
from edge.sinks.envelope import to_json

EXPIRE_AFTER_S = 10
SECONDS = {"device_class": "duration", "unit_of_measurement": "s"}
COUNT, TOTAL = {"state_class": "measurement"}, {"state_class": "total_increasing"}
SENSORS: dict[str, dict[str, tuple[str, dict[str, str]]]] = {
    "crossing": {
        "reason": ("reason", {}),
        "waiting": ("waiting", COUNT),
        "longest_wait_s": ("longest wait", SECONDS),
        "on_crossing": ("on the crossing", COUNT),
        "clear_in_s": ("clear in", SECONDS),
        "needs_longer": ("needs longer", {}),
    },
    "zone": {"count": ("people", COUNT), "entered": ("entries", TOTAL)},
    "line": {"left_to_right": ("left to right", TOTAL), "right_to_left": ("right to left", TOTAL)},
}
DIAGNOSTICS = {
    "fps": ("Frame rate", {"unit_of_measurement": "fps"}),
    "latency_ms": ("Latency", {"device_class": "duration", "unit_of_measurement": "ms"}),
    "temperature_c": ("Temperature", {"device_class": "temperature", "unit_of_measurement": "°C"}),
}

Entity = tuple[str, str, dict[str, Any]]  # platform, what makes it unique, settings


def birth_topic(site: Site) -> str | None:
    return f"{site.mqtt.discovery_prefix}/status" if site.mqtt.home_assistant else None


def filters(site: Site) -> list[str]:
    """Where all of this site's entities are, past ones included."""
    return [_topic(site, "+", "+")] if site.mqtt.home_assistant else []


def entities(site: Site, prefix: str) -> dict[str, str]:
    """The messages, by topic."""
    if not site.mqtt.home_assistant:
        return {}
    node, software = _node(site), {"sw_version": version("kerbwatch")}
    shared = {
        "availability_topic": prefix + "status",
        "device": {"identifiers": [node], "name": f"Kerbwatch {site.site}", "model": "Kerbwatch", **software},
        "origin": {"name": "Kerbwatch", **software},
    }
    return {
        _topic(site, platform, _slug(key)): to_json({**settings, "unique_id": f"{node}_{_slug(key)}", **shared})
        for platform, key, settings in _entities(site, prefix)
    }


def _entities(site: Site, prefix: str) -> Iterator[Entity]:
    def entity(platform: str, topic: str, field: str, name: str, value: str = "", **settings: Any) -> Entity:
        template = "{{ " + (value or f"value_json.{field}") + " }}"  # a null renders as None, which reads as unknown
        state = {"state_topic": prefix + topic, "value_template": template, "expire_after": EXPIRE_AFTER_S}
        return platform, f"{topic}/{field}", {"name": name, **state, **settings}

    for each in site.crossings:
        called = "'ON' if value_json.call else 'OFF'"
        yield entity("binary_sensor", f"crossing/{each.name}", "call", f"{each.name} call", called)
    for kind, sensors in SENSORS.items():
        for place in getattr(site, kind + "s"):
            for field, (label, settings) in sensors.items():
                yield entity("sensor", f"{kind}/{place.name}", field, f"{place.name} {label}", **settings)
    problem = "'OFF' if value_json.ok and not value_json.alarms else 'ON'"
    yield entity(
        "binary_sensor", "health", "ok", "Problem", problem, device_class="problem", entity_category="diagnostic"
    )
    for field, (label, settings) in DIAGNOSTICS.items():
        yield entity("sensor", "health", field, label, entity_category="diagnostic", **COUNT, **settings)
    template = "{{ dict(value_json, event_type=value_json.type) | tojson }}"
    events = {"state_topic": prefix + "events/+", "event_types": list(EVENTS), "value_template": template}
    yield "event", "events", {"name": "Events", **events}


def _topic(site: Site, platform: str, object_id: str) -> str:
    return f"{site.mqtt.discovery_prefix}/{platform}/{_node(site)}/{object_id}/config"


def _node(site: Site) -> str:
    return "kerbwatch_" + _slug(site.site)


def _slug(text: str) -> str:
    """Ids allow only ASCII letters, digits, _ and -. The digest keeps apart names that differ in nothing else."""
    return re.sub(r"[^A-Za-z0-9-]+", "_", text) + "_" + hashlib.sha256(text.encode()).hexdigest()[:8]
