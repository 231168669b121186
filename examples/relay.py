"""Turns one crossing's call into a contact, for a controller that takes a push button's input.

    python examples/relay.py --broker localhost:1883 --site high-street --crossing north --call-pin 17

The relay is energised only while there is a fresh "no call". Wire the controller's input through COM and NC (normally
closed): then a call, a fault, silence, a loose coil wire and a power cut all close the contact. docs/bridge.md has the
wiring, and `kerbwatch bridge` does the same as a service. In a copy of the repository, this needs only gpiozero and
paho-mqtt 2.
"""

import argparse
import contextlib
import sys
import threading
import time

from controller import Demand, Subscription, broker_options, stop_on_signal, topic_level

from edge import InputError
from edge.bridge.contacts import Contacts

TURN_S = 0.1


def drive(args: argparse.Namespace, stop: threading.Event) -> None:
    demand, said = Demand(), ""
    with Contacts(args.active_low) as contacts, contextlib.closing(Subscription(args)) as subscription:
        while not stop.is_set():
            subscription.deliver({args.crossing: demand}, TURN_S)
            now_s = time.monotonic()
            need, reason = demand.need(now_s), demand.reason(now_s)
            contacts.drive(args.call_pin, released=need.call)
            if args.occupied_pin is not None:
                contacts.drive(args.occupied_pin, released=need.occupied)
            if args.pulse_pin is not None:
                contacts.pulse(args.pulse_pin, now_s)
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
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
