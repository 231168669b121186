"""Lead against false calls on the crossing cases.

usage: python benchmarks/intent.py [--plot docs/images/intent.png]

The table is `replay --detections` at the defaults. For the plot, which needs matplotlib, people are tracked once and
only the rules are run again.
"""

import argparse
import json
import runpy
import tempfile
from pathlib import Path

import numpy as np
import shapely
import yaml
from common import SHARED, print_row, replay

from edge.config import load_site
from edge.config.intent import IntentConfig
from edge.rules import Rules
from edge.sources.mot import read_detections
from edge.trust.verdict import Verdict
from trackers.arrays import Detections
from trackers.fusion.ground import JoinedMap
from trackers.multi.tracker import Tracker

CASES = [SHARED / "data" / "crossing" / name for name in ("corner", "pavement")]
THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99)
ZONE_DEPTH_M, DWELLS_S = 2.0, (0.0, 0.5, 1.0, 1.5, 2.0)
COLUMNS = ("served", "wanting", "lead_s", "wrong_calls", "repeats", "false_calls", "passers", "phantoms")

score_case = runpy.run_path(str(SHARED / "score" / "intent.py"))["score"]


def together(events_by_case, cases=CASES):
    corner, pavement = (score_case(case, events) for case, events in zip(cases, events_by_case))
    return corner | {key: corner[key] + count for key, count in pavement.items()}


def replayed(case, every, learn, folder):
    """The command's own events, from every n-th frame."""
    site = yaml.safe_load((case / "site.yaml").read_text())
    site["camera"]["fps"] /= every
    (folder / "site.yaml").write_text(yaml.safe_dump(site | {"intent": {"learn": learn}}))
    rows = np.loadtxt(case / "det.txt", delimiter=",")
    rows = rows[(rows[:, 0] - 1) % every == 0]
    rows[:, 0] = (rows[:, 0] - 1) // every + 1
    np.savetxt(folder / "det.txt", rows, "%g", ",")
    replay(folder / "site.yaml", folder, "--detections", folder / "det.txt", "--events", folder / "events.jsonl")
    return [json.loads(line) for line in (folder / "events.jsonl").read_text().splitlines()]


def tracked(case):
    site, boxes, nobody = load_site(case / "site.yaml"), read_detections(case / "det.txt"), Detections.nobody()
    tracker, frames = Tracker(site.ground), []
    for number in range(1, max(boxes) + 1):
        t_s = (number - 1) / site.camera.fps
        tracker.predict(t_s)
        frames.append((t_s, tracker.update(boxes.get(number, nobody))))
    return site, frames


def model_events(site, frames, **settings):
    rules = Rules(site.model_copy(update={"intent": IntentConfig(**settings)}))
    ground, sees = JoinedMap.of_empty([site.ground]), Verdict(frozenset(), {})
    return [event for t_s, tracks in frames for event in rules.update(t_s, tracks, ground, sees)]


def zone_events(site, frames, dwell_s):
    """Today's detectors: a call for whoever has been in a strip behind the kerb for long enough. It never cancels."""
    times_s = np.repeat([t_s for t_s, _ in frames], [len(tracks) for _, tracks in frames])
    tracks = np.concatenate([tracks for _, tracks in frames])
    events = []
    for crossing in site.crossings:
        strip = shapely.MultiLineString(crossing.kerbs).buffer(ZONE_DEPTH_M) - shapely.Polygon(crossing.polygon)
        inside, since_s, called = shapely.contains_xy(strip, *tracks["xy_m"].T), {}, {0}
        for t_s, track, (x, y), within in zip(times_s, tracks["id"], tracks["xy_m"], inside):
            if not within:
                since_s.pop(track, None)
            elif t_s - since_s.setdefault(track, t_s) >= dwell_s - 1e-6 and track not in called:
                called.add(track)
                events.append({"type": "intent", "t": t_s, "track": track, "crossing": crossing.name, "x": x, "y": y})
    return sorted(events, key=lambda event: event["t"])


def plot(path):
    from matplotlib.figure import Figure

    recordings = [tracked(case) for case in CASES]
    curves = {
        "with learning (intent.threshold)": (THRESHOLDS, lambda *run: model_events(*run[:2], threshold=run[2])),
        "geometry alone": (THRESHOLDS, lambda *run: model_events(*run[:2], threshold=run[2], learn=False)),
        "2 m zone (dwell, s)": (DWELLS_S, zone_events),
    }
    figure = Figure((7.5, 4.5), layout="constrained")
    axes = figure.subplots()
    print_row("rule", "setting", *COLUMNS)
    for (label, (settings, rule)), shift in zip(curves.items(), [(-20, 3), (4, -11), (4, -11)]):
        points = []
        for setting in settings:
            result = together([rule(*recording, setting) for recording in recordings])
            print_row(label, setting, *(result[column] for column in COLUMNS))
            points.append((100 * result["false_calls"] / result["passers"], result["lead_s"]))
        (line,) = axes.plot(*zip(*points), "o-", markersize=4, label=label)
        for point, setting in dict(zip(points, settings)).items():
            style = {"textcoords": "offset points", "fontsize": 7, "color": line.get_color()}
            axes.annotate(f"{setting:g}", point, shift, **style)
    axes.set_xscale("symlog", linthresh=2)
    ticks = [0, 0.5, 1, 2, 5, 10, 20, 50]
    axes.set_xticks(ticks, list(map(str, ticks)))
    axes.set(xlabel="False calls, % of passers-by", ylabel="Median lead, s", xlim=(-0.3, 80))
    axes.grid(alpha=0.3)
    axes.legend(loc="lower left")
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--plot", type=Path)
    if path := parser.parse_args().plot:
        plot(path)
    else:
        print_row("fps", "learning", *COLUMNS)
        with tempfile.TemporaryDirectory() as folder:
            for every, learn in [(1, True), (2, True), (1, False), (2, False)]:
                result = together([replayed(case, every, learn, Path(folder)) for case in CASES])
                print_row(10 // every, learn, *(result[column] for column in COLUMNS))
