"""Fits `Tuning`, and scores each case with values fitted on the others. `python benchmarks/fit_tracker.py`."""

import fit
import numpy as np
from common import MOT, best_peer, print_row
from crowds import Case
from tracking import CASES

from edge.config import load_site
from edge.sources.mot import read_detections
from trackers.arrays import Detections
from trackers.fusion.ground import Sight
from trackers.fusion.people import Fusion
from trackers.ground.scene import inside
from trackers.metrics import mot
from trackers.multi.state import Tuning
from trackers.multi.tracker import Tracker

TRIALS = 128
RANGES = {
    "acceleration": (0.01, 0.5),
    "wobble": (0.001, 0.1),
    "centre_noise": (0.25, 1.5),
    "height_noise": (0.5, 3.0),
    "weak_noise": (0, 4),
    "noise_floor": (0, 0.04),
    "clutter": (-2, 2),
    "hidden_cost": (0, 2),
    "return_gain": (0, 6),
}


class Junction:
    """Several cameras on one crowd. Its labels are on the ground."""

    def __init__(self, folder):
        self._site, self._truth = load_site(folder / "site.yaml"), np.loadtxt(folder / "gt.txt", delimiter=",")
        self._found = [read_detections(folder / f"det-{name}.txt") for name in self._site.views]

    def compare(self, tuning=None):
        views, fusion, rows = list(self._site.views.values()), Fusion(), []
        trackers, step_s = [Tracker(view.ground, tuning) for view in views], 1 / views[0].camera.fps
        for n in range(int(self._truth[:, 0].max())):
            for tracker, found in zip(trackers, self._found):
                tracker.predict(n * step_s)
                tracker.update(found.get(n + 1, Detections.nobody()))
            sights = [Sight(k, n * step_s, step_s, tracker.occupancy(), True) for k, tracker in enumerate(trackers)]
            people = fusion.update(n * step_s, sights)
            for k, tracker in enumerate(trackers):
                tracker.guide(fusion.advice(k, n * step_s))
            people = people[people["located"]]
            rows.append(np.c_[np.full(len(people), n + 1), people["id"], np.ones((len(people), 5)), people["xy_m"]])
        rows = np.vstack(rows)
        return mot.compare(self._truth, rows[inside(np.array(self._site.area), rows[:, 7:9])], mot.ground_nearness)


def main():
    cases = {name: Case.load(MOT / name) for name in CASES}
    cases |= {"square": Junction(MOT.parent / "junction" / "square")}
    points = fit.trials(RANGES, TRIALS)
    tunings = [Tuning(**fit.values(RANGES, point)) for point in points]
    scores = np.array([[mot.hota(case.compare(tuning)) for case in cases.values()] for tuning in tunings])

    print_row("Left out", "HOTA", "Peer", "Switches", "Peer", "HOTA at the defaults", *RANGES)
    for k, name in enumerate(CASES):
        fitted = fit.values(RANGES, fit.summit(points, np.delete(scores, k, 1).mean(1)))
        compared, peer = cases[name].compare(Tuning(**fitted)), best_peer(name, on_video=False)
        figures = mot.hota(compared), peer["hota"], mot.clear(compared)["switches"], peer["switches"]
        print_row(name, *figures, mot.hota(cases[name].compare()), *fitted.values())
    print("\nFitted on all:", fit.values(RANGES, fit.summit(points, scores.mean(1))))


if __name__ == "__main__":
    main()
