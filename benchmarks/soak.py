"""Soaks the real daemon and Mosquitto, with faults injected. Exits 1 on a leak or a lost event.

python benchmarks/soak.py day [HOURS]       simulated time, on detections
python benchmarks/soak.py video [MINUTES]   real time, on looped video
"""

import itertools
import math
import signal
import sys
import tempfile
import threading
import time
import urllib.request
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil

sys.path.insert(0, str(Path(__file__).parents[1]))

from benchmarks.common import SHARED, print_row
from tests.daemon import rig
from tests.support.broker import Cable, free_port, running_broker

DAY_FPS = 5
PEOPLE_AN_HOUR = (
    5,
    3,
    2,
    2,
    5,
    20,
    80,
    250,
    400,
    200,
    120,
    150,
    250,
    200,
    120,
    200,
    300,
    400,
    250,
    150,
    80,
    50,
    30,
    10,
)
MAX_GROWTH_MB = 5.0  # from the second quarter to the last
PICTURE_FAULTS = ("no_frames", "frozen", "covered", "dark", "dazzled", "blurred", "low_frame_rate", "wrong_aspect")


class Soak:
    def __init__(self, unit, heard, cable):
        self.unit, self.heard, self.cable = unit, heard, cable
        self.samples, self.injected = [], Counter()
        self._process = psutil.Process(unit.process.pid)

    def metrics(self):
        with urllib.request.urlopen(f"http://127.0.0.1:{self.unit.settings['metrics']['port']}/metrics") as reply:
            lines = [line.rsplit(" ", 1) for line in reply.read().decode().splitlines() if line[0] != "#"]
        totals = Counter()
        for name, value in lines:
            totals[name.partition("{")[0].removeprefix("kerbwatch_")] += float(value)
            totals["intents"] += float(value) if 'type="intent"' in name else 0
        return totals

    def settle(self):
        """Until it sees well and has nothing left to send."""

        def settled():
            time.sleep(0.2)
            now = self.metrics()
            return now["ok"] and now["broker_connected"] and not now["events_waiting"]

        self.unit.until(settled)

    def sample(self):
        """The least of a few, which leaves out a write or a request that is just under way."""
        looks = []
        for _ in range(5):
            time.sleep(0.05)
            looks.append((self._process.memory_info().rss / 1e6, self._process.num_threads(), self._process.num_fds()))
        self.samples.append(np.min(looks, 0))

    def reload(self, turn):
        """A zone comes and goes, an occluder with it (which needs a new detector), and every third file is bad."""
        if turn % 3 == 2:
            self.unit.site_file.write_text("zonez: 1")
            self.unit.process.send_signal(signal.SIGHUP)
            self.injected["bad reload"] += 1
            return
        zones = [{"name": "here", "polygon": [[-3, -3], [3, -3], [3, 0], [-3, 0]]}] * (turn % 3)
        ignore = [{"outline": [[0, 0], [9, 0], [9, 9]]}] * (turn % 3)
        self.unit.write(zones=zones, ignore=ignore)
        self.unit.process.send_signal(signal.SIGHUP)
        self.injected["reload"] += 1

    def report(self, what):
        intents = self.metrics()["intents"]
        self.unit.stop()
        self.heard.catch_up()
        events = {event["id"]: event for event in self.heard.payloads("events/")}
        health, kinds = self.heard.payloads("health")[-1], Counter(event["type"] for event in events.values())
        raised = max(int(name.rpartition("-")[2]) for name in events)  # ids count every event that was raised
        # An intent that arrived as the link failed has no receipt, so it can be both delivered and expired.
        expired = min(health["events_expired"], max(intents - kinds["intent"], 0))
        lost = int(raised - len(events) - expired)
        quarters = [np.median(part, 0) for part in np.array_split(np.array(self.samples), 4)]
        print(f"{what}; injected: {dict(self.injected)}")
        print_row("Quarter", "Memory, MB", "Threads", "File handles")
        for number, (memory_mb, threads, handles) in enumerate(quarters, 1):
            print_row(number, f"{memory_mb:.1f}", int(threads), int(handles))
        print(f"events: {raised} raised, {len(events)} delivered, {expired:.0f} expired, {lost} lost")
        print(dict(kinds))
        recorded = sum(path.stat().st_size for path in (self.unit.state / "recordings").iterdir())
        print(f"recording: {recorded / 1e6:.2f} MB; log: {len(self.unit.log.splitlines())} lines")
        growth = quarters[3] - quarters[1]
        return not lost and growth[0] < MAX_GROWTH_MB and (growth[1:] <= 0).all()


def video(soak, minutes):
    unit, end_s = soak.unit, time.monotonic() + 60 * minutes
    faults = [*PICTURE_FAULTS, "camera_moved", "hangs", "raises", "broker", "clock", "reload", "reload", "reload"]
    reloads = itertools.count()
    for fault in itertools.cycle(faults):
        time.sleep(min(15, max(end_s - time.monotonic(), 0)))
        soak.settle()
        soak.sample()
        if time.monotonic() >= end_s:
            return
        if fault == "reload":
            soak.reload(next(reloads))
            continue
        soak.injected[fault] += 1
        if fault == "clock":
            unit.order(f"clock {(-1) ** soak.injected[fault] * 3e7}")
        elif fault == "broker":
            soak.cable.cut = True
            time.sleep(30)
            soak.cable.cut = False
        else:
            part = "detector" if fault in ("hangs", "raises") else "picture"
            unit.order(f"{part} {fault}")
            unit.until(lambda: time.sleep(0.2) or not soak.metrics()["ok"], 40)
            time.sleep(8)
            unit.order(f"{part} well")
            unit.order("release")


def day(soak, hours):
    """The unit races up to each time that it is given, and then goes on at the real pace."""
    unit, reloads = soak.unit, itertools.count()
    unit.order("constant edge.daemon.main_thread.TURN_S 0.2")  # the main thread's chores keep real time

    def race(to_s):
        unit.order(f"race {to_s}")

    for hour in range(round(hours)):
        for start_s, fault in ((600, "no_frames"), (1200, "low_frame_rate"), (1800, "blind")):
            race(3600 * hour + start_s)
            unit.order(f"picture {fault}")
            race(3600 * hour + start_s + 60)
            unit.order("picture well")
            soak.injected[fault] += 1
        if hour % 3 == 2:
            soak.cable.cut = True
            race(3600 * hour + 2700)
            soak.cable.cut = False
            soak.injected["broker"] += 1
            soak.settle()
        if hour % 6 == 0:
            unit.order(f"clock {(-1) ** (hour // 6) * 3e7}")
            soak.injected["clock"] += 1
        soak.reload(next(reloads))
        time.sleep(1)
        race(3600 * (hour + 1))
        soak.settle()
        time.sleep(0.3)
        soak.sample()
        print(f"hour {hour + 1}: {soak.samples[-1]}", file=sys.stderr)


class SimulatedDay(rig.Hardware):
    """A camera that brings its own detections, and winds the monotonic clock on in place of waiting."""

    def __init__(self):
        super().__init__("")
        self._skipped_s, self._goal_s, self._arrived, self._state = 0.0, 0.0, threading.Event(), "well"

    def race(self, to_s):
        self._arrived.clear()
        self._goal_s = float(to_s)
        self._arrived.wait()

    def picture(self, name):
        self._state = name

    def _install(self):
        from edge.daemon import feed
        from edge.sinks.mqtt import client, publisher
        from edge.sources import Source
        from edge.sources.frame import Frame

        hardware, real = self, time.monotonic

        class Street(Source):
            live, fps = True, DAY_FPS

            def __init__(self, _source, _fps, site):
                self._people, self._number, self._start_s = People(site.ground.camera), 0, None

            def read(self, timeout_s):
                self._start_s = self._start_s or time.monotonic()
                self._number += DAY_FPS if hardware._state == "low_frame_rate" else 1
                t_s = self._number / DAY_FPS
                wait_s = max(self._start_s + t_s - time.monotonic(), 0)
                if t_s < hardware._goal_s:
                    hardware._skipped_s += wait_s
                else:
                    if hardware._goal_s:
                        hardware._goal_s = 0.0
                        hardware._arrived.set()
                    time.sleep(wait_s)
                if hardware._state == "no_frames":
                    return None
                return Frame(self._number, t_s, None, self._people.seen(t_s, hardware._state == "blind"))

        time.monotonic = lambda: real() + self._skipped_s
        feed.open_source = Street
        # The broker answers in real time.
        publisher.UNACKNOWLEDGED_S, client.time = math.inf, SimpleNamespace(monotonic=real)


class People:
    """On the demo street's ground: half wait and cross, and half pass by. The detector misses a tenth."""

    def __init__(self, camera):
        self._camera, self._chance, self._paths, self._next_s = camera, np.random.default_rng(0), [], 0.0

    def seen(self, t_s, blind):
        from trackers.arrays import Detections

        chance = self._chance
        if t_s >= self._next_s:
            self._next_s = t_s + chance.exponential(3600 / PEOPLE_AN_HOUR[int(t_s // 3600) % 24])
            self._paths.append(self._path(t_s))
        self._paths = [path for path in self._paths if t_s < path[0][-1]]
        if blind or not self._paths:
            return Detections.not_looked(blind=True) if blind else Detections.nobody()
        places = np.array([[np.interp(t_s, times, axis) for axis in axes] for times, *axes in self._paths])
        boxes = self._camera.person_boxes(places[chance.random(len(places)) > 0.1].reshape(-1, 2))
        boxes += chance.normal(0, 0.015, boxes.shape) * (boxes[:, 3:] - boxes[:, 1:2])
        return Detections(boxes, np.full(len(boxes), 0.85))

    def _path(self, t_s):
        x, lane, wait_s = self._chance.uniform((0.5, -3.0, 0), (3.5, -1.5, 15))
        crosses = self._chance.random() < 0.5
        stops = [(-3, lane), (x, -0.5), (x, -0.5), (x, 8), (x - 4, 9)] if crosses else [(-3, lane), (6, lane)]
        legs_s = [math.dist(*leg) / 1.35 or wait_s for leg in itertools.pairwise(stops)]
        return t_s + np.cumsum([0, *legs_s]), *np.transpose(stops)


def main(kind, length=None):
    length = float(length or {"day": 24, "video": 30}[kind])
    if kind == "day":
        settings, clip, module = {**rig.street_settings(), "camera": {"fps": DAY_FPS}}, "", "benchmarks.soak"
    else:
        settings, clip, module = *rig.footage(SHARED / "data"), "tests.daemon.rig"
    settings |= {"metrics": {"port": free_port()}, "recording": {"max_mb": 2}}
    with tempfile.TemporaryDirectory() as name, running_broker(folder := Path(name)) as broker:
        heard, cable = broker.subscribe(), Cable(broker)
        with rig.Unit(folder, settings, cable.port, clip, module=module).start() as unit:
            try:
                unit.until(lambda: "watching" in unit.log)
                soak = Soak(unit, heard, cable)
                soak.settle()
                (day if kind == "day" else video)(soak, length)
                return soak.report(f"{length:g} simulated hours" if kind == "day" else f"{length:g} minutes of video")
            finally:
                cable.close()
                print(unit.log, file=sys.stderr)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--unit"]:
        rig.run_unit(SimulatedDay(), sys.argv[2])
    elif sys.argv[1:2] in (["day"], ["video"]):
        sys.exit(not main(*sys.argv[1:]))
    else:
        sys.exit(__doc__)
