"""The bridge between Mosquitto and snmpd: from a state to its SET, and memory over a simulated day.

Run as `python benchmarks/bridge.py [--calls N] [--hours H] [--polls N]`. The day takes 15 minutes of CPU.
"""

import argparse
import random
import re
import statistics
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

from common import print_row

from tests.bridge.rig import WAITING, Process, Units, write_bridge
from tests.support import ntcip
from tests.support.broker import PATIENCE_S, running_broker

LOGINS = {
    "1": {},
    "3": {
        "community": None,
        "username": ntcip.USER,
        "auth_password": ntcip.AUTH_PASSWORD,
        "privacy_password": ntcip.PRIVACY_PASSWORD,
    },
}
# The real command, less the pauses. A simulated second is over when it has polled `--polls` times.
HURRIED = """
import sys
sys.modules["cryptography"] = None  # as the command does before it loads pysnmp

from edge.bridge import courier, health, loop
from edge.commands import main

courier.POLL_S, loop.TURN_S, health.HEARTBEAT_S = 0, 0.005, 0.005
main()
"""
# By the second of each minute: what the unit says from then on, and what the controller shows.
MINUTE = {
    0: ({}, ntcip.DONT_WALKS),
    20: (WAITING, ntcip.DONT_WALKS),
    35: ({"on_crossing": 1, "needs_longer": True}, ntcip.WALKS),
    42: ({"on_crossing": 1}, ntcip.CLEARS),
    54: ({}, ntcip.DONT_WALKS),
}


@contextmanager
def street(program, version, **output):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with running_broker(folder) as broker, ntcip.running_agent(folder) as agent, closing(Units(broker)) as units:
            crossings = [{"from": ["road/north"], "phase": 4, **output}]
            login = {"version": version, **LOGINS[version]}
            bridge = Process(write_bridge(folder, broker, agent, login, crossings=crossings), program)
            try:
                bridge.until(lambda: is_called(agent))
                units.say()
                bridge.until(lambda: not is_called(agent))
                yield bridge, broker, agent, units
            finally:
                bridge.kill()


def is_called(agent):
    return bool(agent.cabinet.objects[ntcip.CALLS + "1"])


def memory_mb(bridge, field="VmRSS"):
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{bridge.process.pid}/status").read_text())[1]) * 1024 / 1e6


def latency(version, count):
    """From just before the state is published until the agent has the SET, at random moments among the polls."""
    delays_ms, pauses = [], random.Random(0)
    with street(("-m", "edge"), version) as (bridge, _, agent, units):
        for fields in [WAITING, {}] * count:
            time.sleep(pauses.uniform(0.01, 0.05))
            agent.cabinet.written.clear()
            said_s = time.monotonic()
            units.say(**fields)
            assert agent.cabinet.written.wait(PATIENCE_S) and is_called(agent) == bool(fields), bridge.log
            if fields:
                delays_ms.append(1e3 * (agent.cabinet.writes[-1].at_s - said_s))
        p99_ms = statistics.quantiles(delays_ms, n=100)[-1]
        print_row(
            f"Version {version}, state to SET: median, p99, worst, ms",
            statistics.median(delays_ms),
            p99_ms,
            max(delays_ms),
        )
        print_row(f"Version {version}, peak resident MB", memory_mb(bridge, "VmHWM"))


def day(hours, polls_a_second):
    """A call a minute. Every third hour ends with the broker and the agent killed, and started again."""
    with street(("-c", HURRIED), "1", occupied_detector=5, longer_detector=6) as (bridge, broker, agent, units):
        for hour in range(1, hours + 1):
            polls = agent.cabinet.polls
            for second in range(3600):
                if second % 60 in MINUTE:
                    fields, signal = MINUTE[second % 60]
                    agent.cabinet.show(4, signal)
                units.say(**fields)
                polls += polls_a_second
                while agent.cabinet.polls < polls:
                    assert bridge.process.poll() is None, bridge.log
                    time.sleep(0.001)
            if hour % 3 == 0:
                broker.stop()
                agent.stop()
                time.sleep(3)
                broker.start()
                agent.start()
                bridge.until(lambda: agent.cabinet.polls and not is_called(agent))
            print_row(f"Resident MB after {hour} h", round(memory_mb(bridge), 1))
        print_row("Peak resident MB", memory_mb(bridge, "VmHWM"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=1000, help="for each version; 0 leaves the latency out")
    parser.add_argument("--hours", type=int, default=24, help="0 leaves the day out")
    parser.add_argument("--polls", type=int, default=4, help="in a simulated second; a real one has 4")
    args = parser.parse_args()
    if args.calls:
        for version in LOGINS:
            latency(version, args.calls)
    if args.hours:
        day(args.hours, args.polls)
