"""`kerbwatch schema`."""

import json
from pathlib import Path

import click

from edge import InputError


@click.command("schema")
@click.argument("folder", type=click.Path(path_type=Path))
def command(folder: Path) -> None:
    """Write the JSON Schema of every MQTT payload into FOLDER."""
    from edge.sinks.mqtt.schemas import schemas

    try:
        for name, schema in schemas().items():
            path = folder / f"{name}.schema.json"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(schema, indent=2) + "\n")
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None
