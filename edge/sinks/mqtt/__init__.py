"""Publishing to the broker. docs/mqtt.md is the contract.

The publisher loads on first use, since it brings the rules, and subscribers use only `link`, `client` and `security`.
"""

import importlib
from typing import TYPE_CHECKING, Any

from edge.sinks.mqtt.security import check_files

if TYPE_CHECKING:
    from edge.sinks.mqtt.publisher import Publisher
    from edge.sinks.mqtt.sink import MqttSink

__all__ = ["MqttSink", "Publisher", "check_files"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    return getattr(importlib.import_module(f"{__name__}.{'publisher' if name == 'Publisher' else 'sink'}"), name)
