"""Turns one crossing's call into a contact, for a controller that takes a push button's input.

    python examples/relay.py --broker localhost:1883 --site high-street --crossing north --call-pin 17

The relay is energised only while there is a fresh "no call". Wire the controller's input through COM and NC (normally
closed): then a call, a fault, silence, a loose coil wire and a power cut all close the contact. docs/mqtt.md has the
wiring. Needs gpiozero, paho-mqtt 2, and controller.py in the same folder.
"""

import argparse
import contextlib
import sys
import threading
import time

from controller import Demand, Subscription, broker_options, stop_on_signal, topic_level
from gpiozero import GPIOZeroError, OutputDevice

TURN_S = 0.1


def drive(args: argparse.Namespace, stop: threading.Event) -> None:
    demand, said = Demand(), ""
    with contextlib.ExitStack() as stack:

        def output(pin: int | None) -> OutputDevice | None:
            if pin is None:
                return None
            device = stack.enter_context(OutputDevice(pin, active_high=not args.active_low, initial_value=False))
            stack.callback(device.off)  # however this ends
            return device

        no_call, clear, pulse = output(args.call_pin), output(args.occupied_pin), output(args.pulse_pin)
        assert no_call is not None
        subscription = stack.enter_context(contextlib.closing(Subscription(args)))
        while not stop.is_set():
            subscription.deliver({args.crossing: demand}, TURN_S)
            now_s = time.monotonic()
            reason = demand.reason(now_s)
            no_call.value = reason is None
            if clear is not None:
                clear.value = demand.clear(now_s)
            if pulse is not None:  # from this loop and no other thread, so that the pulses stop if it hangs
                pulse.toggle()
            if (news := f"CALL ({reason})" if reason else "no call") != said:
                said = news
                print(f"{time.strftime('%H:%M:%S')}  relay {args.crossing}: {news}", flush=True)


def options() -> argparse.ArgumentParser:
    parser = broker_options("Drive relays from one Kerbwatch crossing. Pins have Broadcom (GPIO) numbers.")
    parser.add_argument("--crossing", type=topic_level, required=True, metavar="NAME")
    parser.add_argument("--call-pin", type=int, required=True, metavar="N", help="released for a call")
    parser.add_argument("--occupied-pin", type=int, metavar="N", help="released unless the crossing is seen empty")
    parser.add_argument("--pulse-pin", type=int, metavar="N", help="toggles while this runs, for a watchdog relay")
    parser.add_argument("--active-low", action="store_true", help="for a board whose relays pull in on a low pin")
    return parser


def main() -> None:
    try:
        drive(options().parse_args(), stop_on_signal())
    except GPIOZeroError as error:
        print(f"cannot use the pins: {error}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
