"""Publishing to the broker. docs/mqtt.md is the contract."""

from edge.sinks.mqtt.publisher import Publisher, wait_until
from edge.sinks.mqtt.security import check_files
from edge.sinks.mqtt.tracks import tracks_payload

__all__ = ["Publisher", "check_files", "tracks_payload", "wait_until"]
