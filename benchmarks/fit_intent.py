"""Fits `Habits`, and scores each part of the data with values fitted on the rest. `python benchmarks/fit_intent.py`.

The fit takes the values with the fewest errors, false calls and people unserved, among those that give the lead.
Only the corner has people who want to cross, so it cannot be left out whole: its people are split in four.
"""

import csv
import itertools
import tempfile
from dataclasses import astuple
from pathlib import Path
from unittest import mock

import numpy as np
from common import print_row
from intent import CASES, COLUMNS, model_events, score_case, together, tracked
from restage import restage

from edge.rules import goals

FILMINGS, PARTS = 5, 4
GRID = {"committed_s": (1.9, 2.0, 2.1, 2.2, 2.3), "steepest_rad": (0.8, 1.0, 1.2), "aim_rad": (0.1, 0.2)}
LEAD_S = 2.5 + 0.15  # what is promised, and the standard error of a median of so few people
PAVEMENT = PARTS  # the last part


class Filming:
    """Both cases, as they are given or restaged, and their events under any habits."""

    def __init__(self, seed, folder):
        self.cases = [restage(case, seed, folder / case.name) for case in CASES] if seed else CASES
        self._recordings, self._events = [tracked(case) for case in self.cases], {}
        corner, fps = self.cases[0], self._recordings[0][0].camera.fps
        people = list(csv.DictReader((corner / "truth.csv").read_text().splitlines()))
        ids, truth = (
            np.array([int(person["person"]) for person in people]),
            np.loadtxt(corner / "gt.txt", delimiter=","),
        )
        self._starts_s = [truth[truth[:, 1] == each, 0].min() / fps - 1 for each in ids]  # they come one by one
        self._parts = (ids - 1) * PARTS // len(ids)
        self._rests = [folder / f"without-{part}" for part in range(PARTS)]
        for part, rest in enumerate(self._rests):
            rest.mkdir(parents=True)
            for name in ("site.yaml", "gt.txt"):
                (rest / name).symlink_to(corner / name)
            lines = [people[0].keys(), *(each.values() for each in itertools.compress(people, self._parts != part))]
            (rest / "truth.csv").write_text("\n".join(map(",".join, lines)))

    def events(self, habits):
        if habits not in self._events:
            with mock.patch.object(goals, "HABITS", habits):
                self._events[habits] = [model_events(*recording) for recording in self._recordings]
        return self._events[habits]

    def score_without(self, part, habits):
        if part == PAVEMENT:
            return score_case(self.cases[0], self.events(habits)[0])
        return together(self.events(habits), self.cases if part is None else [self._rests[part], self.cases[1]])

    def score(self, habits_by_part):
        corner = [
            event
            for part in range(PARTS)
            for event in self.events(habits_by_part[part])[0]
            if self._parts[np.searchsorted(self._starts_s, event["t"]) - 1] == part
        ]
        corner.sort(key=lambda event: event["t"])
        return together([corner, self.events(habits_by_part[PAVEMENT])[1]], self.cases)


def pooled(results):
    """Sums, and the mean of the median leads."""
    total = {column: sum(result[column] for result in results) for column in COLUMNS}
    return total | {"lead_s": total["lead_s"] / len(results)}


def fitted(filmings, left_out):
    def rank(habits):
        total = pooled([filming.score_without(left_out, habits) for filming in filmings])
        errors = total["false_calls"] / total["passers"] + 1 - total["served"] / total["wanting"]
        return max(round(LEAD_S - total["lead_s"], 3), 0), errors, -total["lead_s"]

    return min(itertools.starmap(goals.Habits, itertools.product(*GRID.values())), key=rank)


def main(folder):
    filmings = [Filming(seed, folder / str(seed)) for seed in range(FILMINGS)]
    names = [*(f"corner, part {part + 1}" for part in range(PARTS)), "pavement"]
    left_out = [fitted(filmings, part) for part in range(len(names))]
    print_row("Left out", *GRID)
    for name, habits in [*zip(names, left_out), ("nothing", fitted(filmings, None))]:
        print_row(name, *astuple(habits))
    print_row("Values", "Filmings", *COLUMNS)
    for label, habits_by_part in {"left out": left_out, "defaults": [goals.HABITS] * len(names)}.items():
        results = [filming.score(habits_by_part) for filming in filmings]
        print_row(label, "as given", *map(results[0].get, COLUMNS))
        print_row(label, f"all {FILMINGS}", *map(pooled(results).get, COLUMNS))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
