"""The envelope that events travel in."""

import json
from collections.abc import Mapping
from datetime import datetime, timezone
from typing import Any

from edge.rules.events import Event

SCHEMA = 1


class Stamper:
    """Adds what the rules cannot know: an id, the site and the time of day."""

    def __init__(self, site_name: str, run_id: str) -> None:
        self._site_name, self._run_id = site_name, run_id
        self._count = 0

    def stamp(self, event: Event, wall_time_s: float) -> Event:
        self._count += 1
        return {
            "schema": SCHEMA,
            "id": f"{self._run_id}-{self._count}",
            "type": event["type"],
            "site": self._site_name,
            "time": iso_time(wall_time_s),
            **event,
        }


def iso_time(wall_time_s: float) -> str:
    return datetime.fromtimestamp(wall_time_s, timezone.utc).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def to_json(payload: Mapping[str, Any]) -> str:
    """One line of strict JSON."""
    return json.dumps(payload, allow_nan=False, separators=(",", ":"))
