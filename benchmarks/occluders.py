"""What the geodesics add: ids lost or swapped behind boards laid over real paths. `python benchmarks/occluders.py`."""

from dataclasses import replace

import numpy as np
from common import MOT, print_row

from edge.config import load_site
from edge.sources.mot import read_detections, read_rows
from trackers.arrays import Detections
from trackers.ground.occluders import Outline
from trackers.metrics.mot import box_overlap
from trackers.multi.state import Tuning
from trackers.multi.tracker import Tracker

CASES = {MOT / "pets-s2l1": 60, MOT.parent / "crossing" / "pavement": 16}  # layouts, for about equally many gaps
SEED = 1
WIDTHS_M, HEIGHT_M, GAP_S = (2, 4), 3.0, 2.0
WIDENING_MPS = (0.6, 1.2, 2.4)


class GateTracker(Tracker):
    """A hidden person comes back as the nearest candidate within a gate round their prediction, which widens."""

    def __init__(self, scene, widening_mps):
        super().__init__(scene, Tuning(geodesics=False))
        self._widening_mps = widening_mps

    def _return_gains(self, live, rows, colours):
        hidden, candidates, gains = super()._return_gains(live, rows, colours)
        if gains.size:
            places = self._states["mean"][:, :2]
            distances_m = np.linalg.norm(places[hidden, None] - places[candidates], axis=-1)
            gates_m = 1 + self._widening_mps * self._states["unseen_s"][hidden, None]
            gains = np.where(gains > -999, 10 * (1 - distances_m / gates_m), gains)
        return hidden, candidates, gains


def board(camera, xy_m, width_m):
    """Left, top, right and bottom of a board that faces the camera, a metre in front of a place."""
    towards = camera.position_m[:2] - xy_m
    xy_m = xy_m + towards / np.linalg.norm(towards)
    foot = camera.to_pixel(xy_m)
    half = width_m / 2 * camera.pixels_per_metre(foot)
    return np.array([foot[0] - half, camera.to_pixel(xy_m, HEIGHT_M)[1], foot[0] + half, foot[1]])


def hides(board_ltrb, boxes):
    covered = (np.minimum(boxes[:, 2:], board_ltrb[2:]) - np.maximum(boxes[:, :2], board_ltrb[:2])).clip(0).prod(1)
    return (covered >= 0.5 * (boxes[:, 2:] - boxes[:, :2]).prod(1)) & (boxes[:, 3] < board_ltrb[3])


def gaps(truth, hidden, fps):
    """For each long spell behind the board, the true rows just before and just after it, latest first."""
    for person in np.unique(truth[:, 1]):
        own = truth[:, 1] == person
        rows, hidden_frames = truth[own & ~hidden], truth[own & hidden, 0]
        for i in np.flatnonzero(np.diff(rows[:, 0]) > 1):
            if np.count_nonzero((hidden_frames > rows[i, 0]) & (hidden_frames < rows[i + 1, 0])) >= GAP_S * fps:
                yield rows[: i + 1][::-1][: int(fps) + 1], rows[i + 1 :][: int(1.5 * fps)][::-1]


def identity(outputs, rows):
    for row in rows:
        tracks = outputs[int(row[0]) - 1]
        tracks = tracks[tracks["located"]]
        boxes = tracks["box_ltrb"]
        overlaps = box_overlap(row[None], np.c_[boxes[:, :2], boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])[0]
        if overlaps.max(initial=0) >= 0.5:
            return tracks["id"][overlaps.argmax()]
    return None


def count(case, layouts, makers):
    """For each tracker, the gaps after which the id differs; last, all gaps of which every tracker saw both ends."""
    site, rng = load_site(case / "site.yaml"), np.random.default_rng(SEED)
    truth, found, fps = read_rows(case / "gt.txt"), read_detections(case / "det.txt"), site.camera.fps
    true_boxes, camera, lost = np.c_[truth[:, 2:4], truth[:, 2:4] + truth[:, 4:6]], site.ground.camera, []
    for _ in range(layouts):
        left, _, right, bottom = true_boxes[rng.integers(len(truth))]
        ltrb = board(camera, camera.to_ground([(left + right) / 2, bottom]), rng.uniform(*WIDTHS_M))
        outline = Outline(ltrb[[[0, 1], [2, 1], [2, 3], [0, 3]],], ltrb[2:])
        scene = replace(site.ground, occluders=(*site.ground.occluders, outline))
        frames = [found.get(n, Detections.nobody()) for n in range(1, int(truth[:, 0].max()) + 1)]
        frames = [
            Detections(d.boxes_ltrb[seen], d.scores[seen]) for d in frames for seen in [~hides(ltrb, d.boxes_ltrb)]
        ]
        runs = [
            [(tracker.predict(n / fps), tracker.update(detections))[1] for n, detections in enumerate(frames)]
            for tracker in (make(scene) for make in makers)
        ]
        for before, after in gaps(truth, hides(ltrb, true_boxes), fps):
            ids = [(identity(run, before), identity(run, after)) for run in runs]
            if all(None not in pair for pair in ids):
                lost.append([first != second for first, second in ids])
    return np.array([*np.sum(lost, 0), len(lost)])


def main():
    makers = [Tracker, lambda scene: Tracker(scene, Tuning(geodesics=False))]
    makers += [lambda scene, mps=mps: GateTracker(scene, mps) for mps in WIDENING_MPS]
    print_row("Case", "Geodesics", "Filter alone", *(f"Gate, {mps} m/s" for mps in WIDENING_MPS), "Gaps")
    counts = {case.name: count(case, layouts, makers) for case, layouts in CASES.items()}
    for name, row in {**counts, "both": sum(counts.values())}.items():
        print_row(name, *row)


if __name__ == "__main__":
    main()
