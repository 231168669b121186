"""Fits `Habits`, and scores each part of the data with values fitted on the rest. `python benchmarks/fit_intent.py`.

Only the corner has people who want to cross, so it cannot be left out whole. Its people are split in four by time.
"""

import csv
import tempfile
from pathlib import Path
from unittest import mock

import fit
import numpy as np
from common import print_row
from intent import CASES, COLUMNS, model_events, score_case, together, tracked

from edge.rules import goals

TRIALS, PARTS = 32, 4
RANGES = {"committed_m": (1.5, 4.0), "steepest_rad": (0.6, 1.3), "aim_rad": (0.03, 0.3), "turn_gain": (0, 1.5)}
SECONDS_PER_PERCENT = 0.25  # of lead, that one per cent of false calls or of people unserved is worth


def events(recordings, habits):
    with mock.patch.object(goals, "HABITS", goals.Habits(**habits)):
        return [model_events(*recording) for recording in recordings]


def split(case, fps, folder):
    """A case folder for each part's people, and the times between the parts. People pass this corner one by one."""
    people = list(csv.DictReader((case / "truth.csv").read_text().splitlines()))
    truth, parts, starts_s = np.loadtxt(case / "gt.txt", delimiter=","), [], []
    for k, own in enumerate(np.array_split(people, PARTS)):
        parts.append(folder / str(k))
        parts[k].mkdir()
        for name in ("site.yaml", "gt.txt"):
            (parts[k] / name).symlink_to(case / name)
        lines = [own[0].keys(), *(person.values() for person in own)]
        (parts[k] / "truth.csv").write_text("\n".join(map(",".join, lines)))
        starts_s.append(truth[truth[:, 1] == int(own[0]["person"]), 0].min() / fps - 1)
    return parts, [*starts_s, np.inf]


def merit(results):
    total = {key: sum(result.get(key, 0) for result in results) for key in COLUMNS}
    errors = total["false_calls"] / total["passers"] + 1 - total["served"] / total["wanting"]
    return np.mean([result["lead_s"] for result in results if "lead_s" in result]) - 100 * SECONDS_PER_PERCENT * errors


def main(folder):
    recordings, points = [tracked(case) for case in CASES], fit.trials(RANGES, TRIALS)
    parts, bounds_s = split(CASES[0], recordings[0][0].camera.fps, folder)
    results = []
    for point in points:
        corner, pavement = events(recordings, fit.values(RANGES, point))
        results.append([*(score_case(part, corner) for part in parts), score_case(CASES[1], pavement)])

    def fitted(left_out):
        merits = np.array([merit([each for k, each in enumerate(trial) if k != left_out]) for trial in results])
        return fit.values(RANGES, fit.summit(points, merits))

    print_row("Left out", *RANGES)
    corner = []
    for k in range(PARTS + 1):
        habits = fitted(k)
        print_row(f"corner, part {k + 1}" if k < PARTS else "pavement", *habits.values())
        own, pavement = events(recordings, habits)
        if k < PARTS:
            corner += [event for event in own if bounds_s[k] <= event["t"] < bounds_s[k + 1]]
    print_row("nothing", *fitted(None).values())
    print_row("Values", *COLUMNS)
    for label, run in {"left out": [corner, pavement], "defaults": events(recordings, {})}.items():
        print_row(label, *map(together(run).get, COLUMNS))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
