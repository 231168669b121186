import json
from pathlib import Path

from jsonschema import Draft202012Validator

SCHEMAS = Path(__file__).parents[2] / "docs" / "schemas"


def validated(heard):
    """Hold all that was heard to the committed schemas, which must name every field. Returns the schemas used."""
    used = set()
    for message in list(heard.messages):
        topic = message.topic.split("/", 2)[2]
        name = topic if topic.startswith("events/") else topic.partition("/")[0]
        schema = json.loads((SCHEMAS / f"{name}.schema.json").read_text())
        payload = message.text if schema["type"] == "string" else message.json
        Draft202012Validator({**schema, "additionalProperties": False}).validate(payload)
        used.add(name)
    return used
