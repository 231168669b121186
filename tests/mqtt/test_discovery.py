import json
import re

from jinja2 import StrictUndefined
from jinja2.sandbox import ImmutableSandboxedEnvironment

from edge.daemon.vitals import Vitals
from edge.rules.payloads import STATES
from edge.sinks.mqtt import discovery
from edge.sinks.mqtt.crossing import will
from tests.mqtt import unit as bench
from tests.mqtt.unit import LINE, SOUTH, ZONE, numbered
from tests.support.roadside import NORTH

ON = {"home_assistant": True}


def configs(heard):
    return [message for message in heard.messages if message.topic.endswith("/config")]


def render(config, payload):
    template = ImmutableSandboxedEnvironment(undefined=StrictUndefined).from_string(config["value_template"])
    return template.render(value_json=json.loads(payload))


def test_every_entity_reads_a_real_message(broker, start, monkeypatch):
    monkeypatch.setattr(bench, "HEALTH", bench.HEALTH | Vitals(0).figures(5, 0))
    crossings = [NORTH, SOUTH, {**NORTH, "name": "s{{d 2"}]
    heard, unit = broker.subscribe(), start(mqtt=ON, crossings=crossings, zones=[ZONE], lines=[LINE])
    unit.turn(numbered(1))
    unit.until(lambda: heard.on("status") and heard.on("events/"))
    last = {message.topic: message.text for message in heard.messages}
    last["kerbwatch/road/events/+"] = heard.on("events/")[0].text
    found = configs(broker.subscribe())
    assert all(re.fullmatch(r"homeassistant/\w+/[\w-]+/[\w-]+/config", each.topic, re.ASCII) for each in found)
    entities = {each.json["name"]: each.json for each in found}
    assert len({each["unique_id"] for each in entities.values()}) == len(found) == 3 * 7 + 2 + 2 + 4 + 1
    assert {last[each["availability_topic"]] for each in entities.values()} == {"online"}
    values = {name: render(each, last[each["state_topic"]]) for name, each in entities.items()}
    assert [values[name] for name in ("süd 2 call", "stop people", "Problem")] == ["OFF", "0", "OFF"]
    assert json.loads(values["Events"])["event_type"] in entities["Events"]["event_types"]
    assert [render(entities[name], will()) for name in ("north call", "north waiting")] == ["ON", "None"]


def test_every_state_field_has_an_entity():
    for kind, state in STATES.items():
        assert discovery.SENSORS[kind].keys() == state.__annotations__.keys() - {"call"}


def test_it_is_sent_again_at_home_assistants_birth_and_a_removed_zone_goes(broker, start, site):
    heard, unit = broker.subscribe(), start(mqtt=ON, zones=[ZONE])
    unit.until(lambda: heard.on("status"))
    count = len(configs(heard))
    broker.publish("homeassistant/status", "online")
    unit.until(lambda: len(configs(heard)) == 2 * count)
    unit.reconfigure(site(mqtt=ON))
    unit.until(lambda: sum(not message.text for message in configs(heard)) >= 2)
    assert len(configs(broker.subscribe())) == count - 2
