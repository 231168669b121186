"""The rules' CPU time as places and people grow. Run as `python benchmarks/rules.py`.

Places stand 20 m apart. People walk up to them, wait, cross and walk on, and each is replaced by a newcomer.
The tracks are made up, so that only the rules are timed.
"""

import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import yaml
from common import print_row

from edge.config import load_site
from edge.rules import Rules
from edge.trust.verdict import Verdict
from trackers.arrays import TRACK
from trackers.fusion.ground import JoinedMap

FPS, SECONDS, APART_M, COLUMNS = 10, 20, 20, 8
TIMES_S, YS_M = (0, 5, 13, 23), (-7, -0.7, -0.7, 13)  # one person's way
CASES = [(1, 0, 1), (64, 0, 64), (1, 4, 1), (64, 4, 1), (16, 64, 16), (64, 64, 64), (64, 250, 64)]


def origins_m(count):
    return APART_M * np.column_stack(np.divmod(np.arange(count), COLUMNS)) - (70, 30)


def make_site(count, kinds, folder):
    def placed(**shapes):
        return [
            {"name": f"p{index}", **{key: np.add(shape, origin).tolist() for key, shape in shapes.items()}}
            for index, origin in enumerate(origins_m(count))
        ]

    places = {
        "crossings": placed(polygon=[[0, 0], [4, 0], [4, 7], [0, 7]], kerbs=[[[0, 0], [4, 0]], [[0, 7], [4, 7]]]),
        "zones": placed(polygon=[[0, -3], [4, -3], [4, 0], [0, 0]]),
        "lines": placed(points=[[0, 3], [4, 3]]),
    }
    # From 60 m up, 45 degrees down. Only the places matter here.
    points = [
        {"pixel": [2000 + 1414 * x / (y + 120), 2000 - 1000 * y / (y + 120)], "ground": [x, y]}
        for x in (-40, 0, 40)
        for y in (-30, 30)
    ]
    site = {"site": "town", "calibration": {"image_size": [4000, 4000], "points": points}}
    (folder / "site.yaml").write_text(yaml.safe_dump(site | {kind: places[kind] for kind in kinds}))
    return load_site(folder / "site.yaml")


def tracks_at(t_s, people, busy):
    chance, tracks = np.random.default_rng(0), np.zeros(people, TRACK)
    lives, age_s = np.divmod(t_s + chance.uniform(0, TIMES_S[-1], people), TIMES_S[-1])
    y_m, next_m = (np.interp(age_s + ahead_s, TIMES_S, YS_M) for ahead_s in (0, 0.01))
    tracks["id"], tracks["age_s"], tracks["stature"] = 1 + np.arange(people) + people * lives, age_s, 1
    tracks["xy_m"] = origins_m(busy)[np.arange(people) % busy] + np.column_stack([chance.uniform(0, 4, people), y_m])
    tracks["velocity_mps"][:, 1], tracks["covariance"] = (next_m - y_m) / 0.01, 0.02 * np.eye(4)
    return tracks


def cpu_ms(site, people, busy):
    """For all that the pipeline asks of the rules in a frame."""
    rules, ground, sees = Rules(site), JoinedMap.of_empty([site.ground]), Verdict(frozenset(), defaultdict(frozenset))
    spent_s = []
    for t_s in (np.arange(SECONDS * FPS) / FPS).tolist():
        tracks, start_s = tracks_at(t_s, people, busy), time.process_time()
        _ = rules.update(t_s, tracks, ground, sees), rules.states(sees), rules.holding_unseen()
        _ = rules.intents(), rules.alarms
        spent_s.append(time.process_time() - start_s)
    return 1e3 * float(np.mean(spent_s[5 * FPS :]))


if __name__ == "__main__":
    print_row("Places", "People", "At places", "Crossings, ms", "Zones, ms", "Lines, ms")
    with tempfile.TemporaryDirectory() as scratch:
        for count, people, busy in CASES:
            sites = [make_site(count, [kind], Path(scratch)) for kind in ("crossings", "zones", "lines")]
            print_row(count, people, busy if people else 0, *(cpu_ms(site, people, busy) for site in sites))
