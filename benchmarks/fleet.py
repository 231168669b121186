"""What a fleet costs the collector, and how long its report takes.

usage: python benchmarks/fleet.py [collect] [report] [--seconds 30] [--keep FOLDER]

collect: 500 simulated units, each with two crossings and a connection of its own, through one Mosquitto.
report: a month of 50 such sites, to CSV and HTML. Its database holds the sums and spans that the collector would have
made, without the raw events, which a report does not read.
"""

import argparse
import itertools
import json
import random
import resource
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from paho.mqtt.client import CallbackAPIVersion, Client

sys.path.insert(0, str(Path(__file__).parents[1]))
from edge.reports import database
from edge.reports.ledger import Ledger
from edge.reports.timeline import put_span
from tests.reports.fleet import CROSSINGS, SimulatedUnit
from tests.support.broker import running_broker, wait_until

UNITS, PEOPLE_AN_HOUR = 500, 240  # at each site
SITES, DAYS, MARCH_S = 50, 31, 1_803_859_200  # the month has a change of the clocks
KERBWATCH = [sys.executable, "-m", "edge"]


def collect(folder, seconds):
    path, chance = folder / "live.db", random.Random(0)
    with running_broker(folder) as broker:
        command = [*KERBWATCH, "collect", path, "--broker", f"127.0.0.1:{broker.port}"]
        with subprocess.Popen(command, stderr=subprocess.PIPE) as collector:
            collector.stderr.readline()  # it has subscribed
            clients = {SimulatedUnit(f"site-{n}"): Client(CallbackAPIVersion.VERSION2) for n in range(UNITS)}
            for client in clients.values():
                client.connect("127.0.0.1", broker.port, 600)
            processes, messages = [psutil.Process(each.pid) for each in (collector, broker.process)], 0
            before_s, began_s = [sum(each.cpu_times()[:2]) for each in processes], time.monotonic()
            for turn, (unit, client) in enumerate(list(clients.items()) * seconds):
                time.sleep(max(began_s + turn / UNITS - time.monotonic(), 0))
                batch = unit.heartbeats(time.time())
                if chance.random() < PEOPLE_AN_HOUR / 3600:
                    batch += unit.person(time.time(), chance.choice(CROSSINGS))
                for topic, payload in batch:
                    client.publish(topic, json.dumps(payload), qos=int("/events/" in topic))
                    client.loop_read()
                messages += len(batch)
            wall_s = time.monotonic() - began_s
            cores = [(sum(each.cpu_times()[:2]) - spent_s) / wall_s for each, spent_s in zip(processes, before_s)]
            sent, db = sum(unit.events for unit in clients), sqlite3.connect(path)
            wait_until(lambda: db.execute("SELECT count(*) FROM events").fetchone()[0] == sent)
            memory_mb = processes[0].memory_info().rss / 1e6
            collector.terminate()
    print(f"{UNITS} units, {messages / wall_s:.0f} messages a second, all {sent} events stored")
    print(f"collector {cores[0]:.2f} of a core and {memory_mb:.0f} MB; Mosquitto {cores[1]:.2f} of a core")


def write_month(path):
    chance, end_s = np.random.default_rng(0), MARCH_S + DAYS * database.DAY_S
    starts_s = np.arange(MARCH_S, end_s, database.QUARTER_S)
    hour = starts_s % database.DAY_S / 3600
    rate = (
        1 + 20 * np.exp(-(((hour - 14) / 5) ** 2)) + 30 * np.exp(-((hour - 8) ** 2)) + 25 * np.exp(-((hour - 17) ** 2))
    )
    pools = chance.integers(0, 2, 5000), chance.gamma(2, 8, 5000).round(1), chance.normal(1.35, 0.2, 5000).round(2)
    pools = [[f"{value:g} " for value in pool] for pool in pools]
    with database.writing(path) as db, db:
        put_span(db, database.COLLECTOR, "", "", MARCH_S, end_s, end_s)
        for number in range(SITES):
            unit = SimulatedUnit(f"site-{number:02}", release="0.2.0", time_zone="Europe/London")
            ledger = Ledger(db)
            for topic, payload in unit.heartbeats(end_s):
                ledger.hear(topic, json.dumps(payload).encode(), False, end_s)
            ledger.save(end_s)
            turns_s = [MARCH_S, *np.sort(chance.uniform(MARCH_S, end_s, 5 * DAYS)).tolist(), end_s]
            for from_s, until_s in itertools.pairwise(turns_s):
                back_s = min(from_s + chance.exponential(60), until_s)
                for crossing in ("", *CROSSINGS):
                    put_span(
                        db, unit.site, crossing, str(chance.choice(["dazzled", "no_frames"])), from_s, back_s, end_s
                    )
                    put_span(db, unit.site, crossing, "", back_s, until_s, end_s)
            for crossing in CROSSINGS:
                for start_s, n, at in zip(
                    starts_s.tolist(), chance.poisson(rate).tolist(), chance.integers(0, 4800, len(rate))
                ):
                    counts = n, n - n // 20, n // 20, n + n // 8, n // 8, n, n, n // 6, 0
                    row = [
                        end_s,
                        unit.site,
                        crossing,
                        start_s,
                        *counts,
                        *("".join(pool[at : at + n]) for pool in pools),
                    ]
                    db.execute(f"INSERT INTO quarters VALUES ({','.join('?' * len(row))})", row)
        return db.execute("SELECT sum(crossed) FROM quarters").fetchone()[0]


def report(folder):
    crossed = write_month(folder / "month.db")
    command = [*KERBWATCH, "report", "month.db", "--csv", "month.csv", "--html", "month.html"]
    before, began_s = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    wall_s, after = time.monotonic() - began_s, resource.getrusage(resource.RUSAGE_CHILDREN)
    rows, cpu_s = (folder / "month.csv").read_text().count("\n") - 1, sum(after[:2]) - sum(before[:2])
    print(f"{SITES} sites, {crossed:,} people, {rows:,} rows: {wall_s:.1f} s, and {cpu_s:.1f} s of CPU")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["collect", "report"])
    parser.add_argument("--seconds", type=int, default=30)
    parser.add_argument("--keep", type=Path, help="copy the databases and the report here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if "collect" in options.parts:
            collect(Path(scratch), options.seconds)
        if "report" in options.parts:
            report(Path(scratch))
        if options.keep:
            shutil.copytree(scratch, options.keep, dirs_exist_ok=True)
