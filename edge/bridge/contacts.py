"""Relays on GPIO pins. A coil is energised only for good news, so that whatever releases it places a call."""

import math
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from gpiozero import Device, GPIOZeroError, InputDevice, OutputDevice, PinFactoryFallback

from edge import InputError

MIN_PULSE_S = 0.05
STEADY_S = 1.0  # a lamp that is lit for less may be flashing, which means "do not start"


class Contacts(ExitStack):
    """Leaving it releases every coil. Pins have Broadcom numbers."""

    def __init__(self, active_low: bool) -> None:
        super().__init__()
        self._active_low = active_low
        self._coils: dict[int, OutputDevice] = {}
        self._lamps: dict[int, InputDevice] = {}
        self._lit_since_s: dict[int, float] = {}
        self._pulsed_s = -math.inf

    def drive(self, pin: int, released: bool) -> None:
        self._coil(pin).value = not released

    def pulse(self, pin: int, now_s: float) -> None:
        """Call this from the loop that drives the coils, so that the pulses stop if it hangs."""
        if now_s - self._pulsed_s >= MIN_PULSE_S:
            self._pulsed_s = now_s
            self._coil(pin).toggle()

    def signal(self, pin: int, now_s: float) -> str | None:
        """From a contact that closes to ground while the walk lamp is lit, so that a broken wire is no walk."""
        if pin not in self._lamps:
            with _using_pins():
                self._lamps[pin] = self.enter_context(InputDevice(pin, pull_up=True))
        if not self._lamps[pin].is_active:
            self._lit_since_s.pop(pin, None)
            return "traffic"
        return "walk" if now_s - self._lit_since_s.setdefault(pin, now_s) >= STEADY_S else None

    def _coil(self, pin: int) -> OutputDevice:
        if pin not in self._coils:
            with _using_pins():
                coil = self.enter_context(OutputDevice(pin, active_high=not self._active_low, initial_value=False))
            self.callback(coil.off)
            self._coils[pin] = coil
        return self._coils[pin]


def pin_library() -> str:
    """The name of the library that gpiozero would use. No pin is touched."""
    with _using_pins():
        Device.ensure_pin_factory()
    return type(Device.pin_factory).__name__


@contextmanager
def _using_pins() -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", PinFactoryFallback)
            yield
    except GPIOZeroError as error:
        raise InputError(f"cannot use the pins ({error}): they need a Pi, and a user in the group gpio") from None
    except Exception as error:  # each pin library has errors of its own, as for a pin that is in use
        raise InputError(f"cannot use the pins: {error}") from None
