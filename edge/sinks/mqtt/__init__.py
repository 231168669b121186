"""Publishing to the broker. docs/mqtt.md is the contract."""

from edge.sinks.mqtt.publisher import Publisher

__all__ = ["Publisher"]
