"""Carries calls to a signal controller, and its phases back. Start at `loop.Bridge.turn`; docs/bridge.md is the manual.

It knows the daemon only through MQTT, and loads no vision library.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from edge import InputError


@contextmanager
def needing_extra() -> Iterator[None]:
    """pysnmp and gpiozero load only where the file asks for them."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(f"the bridge needs {error.name}: pip install 'kerbwatch[bridge]'") from None
