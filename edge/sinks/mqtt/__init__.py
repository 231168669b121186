"""Publishing to the broker. docs/mqtt.md is the contract."""

from edge.sinks.mqtt.publisher import Publisher
from edge.sinks.mqtt.security import check_files
from edge.sinks.mqtt.sink import MqttSink

__all__ = ["MqttSink", "Publisher", "check_files"]
