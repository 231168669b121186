"""Real cases made harder: cut by the bottom edge, and with people close behind. `python benchmarks/crowds.py`."""

from dataclasses import dataclass, replace

import numpy as np
from common import MOT, print_row

from edge.config import load_site
from edge.sources.mot import read_detections, read_rows
from trackers.arrays import Detections
from trackers.ground.scene import Scene
from trackers.metrics import mot
from trackers.multi.tracker import Tracker

CROPS = {"mot17-02": 0.55, "mot17-04": 0.5, "pets-s2l1": 0.45}  # each through the thick of its crowd
HEAD = 0.15  # of a person's height: with less in the picture, there is neither a label nor a detection
RAGGED_PX = 3.0
LAG_S, BEHIND = 0.2, (0.08, -0.06)  # a companion's delay, and their offset across and down in box heights
SUPPRESSED = 0.7  # the overlap at which a detector keeps one box of two


def _as_rows(boxes_ltrb):
    return np.c_[np.zeros((len(boxes_ltrb), 2)), boxes_ltrb[:, :2], boxes_ltrb[:, 2:] - boxes_ltrb[:, :2]]


@dataclass(frozen=True)
class Case:
    scene: Scene
    fps: float
    frames: list[Detections]
    truth: np.ndarray

    @classmethod
    def load(cls, folder):
        site, truth = load_site(folder / "site.yaml"), read_rows(folder / "gt.txt")
        found = read_detections(folder / "det.txt")
        frames = [found.get(n, Detections.nobody()) for n in range(1, int(truth[:, 0].max()) + 1)]
        return cls(site.ground, site.camera.fps, frames, truth)

    def cropped(self, share):
        """With only the top of the picture left, and boxes and labels that end at its new edge."""
        width_px, height_px = self.scene.camera.image_size
        edge_px = round(share * height_px)
        frames = []
        for found in self.frames:
            boxes = found.boxes_ltrb
            shown = edge_px - boxes[:, 1] > HEAD * (boxes[:, 3] - boxes[:, 1])
            frames.append(Detections(boxes[shown].clip(0, [width_px, edge_px] * 2), found.scores[shown]))
        truth = self.truth[edge_px - self.truth[:, 3] > HEAD * self.truth[:, 5]]
        corners = np.c_[truth[:, 2:4], truth[:, 2:4] + truth[:, 4:6]].clip(0, [width_px, edge_px] * 2)
        truth[:, 2:6] = np.c_[corners[:, :2], corners[:, 2:] - corners[:, :2]]
        camera = replace(self.scene.camera, image_size=(width_px, edge_px))
        return Case(replace(self.scene, camera=camera), self.fps, frames, truth)

    def ragged(self):
        """With boxes that end near the bottom edge and not on it, as a network's own do."""
        chance, edge_px, frames = np.random.default_rng(0), self.scene.camera.image_size[1], []
        for found in self.frames:
            boxes, cut = found.boxes_ltrb.copy(), found.boxes_ltrb[:, 3] >= edge_px
            boxes[cut, 3] += chance.normal(0, RAGGED_PX, cut.sum())
            frames.append(Detections(boxes, found.scores))
        return replace(self, frames=frames)

    def accompanied(self):
        """With a companion close behind each person, drawn from that person's own boxes of a moment before."""
        lag, frames = max(round(LAG_S * self.fps), 1), []
        for own, earlier in zip(self.frames, [Detections.nobody()] * lag + self.frames):
            boxes, scores = self._behind(earlier.boxes_ltrb), earlier.scores
            kept = mot.box_overlap(_as_rows(boxes), _as_rows(own.boxes_ltrb)).max(1, initial=0) < SUPPRESSED
            frames.append(Detections(np.r_[own.boxes_ltrb, boxes[kept]], np.r_[own.scores, scores[kept]]))
        others = self.truth[self.truth[:, 0] + lag <= len(frames)]
        others[:, :2] += lag, self.truth[:, 1].max()
        others[:, 2:6] = _as_rows(self._behind(np.c_[others[:, 2:4], others[:, 2:4] + others[:, 4:6]]))[:, 2:]
        return replace(self, frames=frames, truth=np.r_[self.truth, others])

    def _behind(self, boxes):
        return boxes + np.tile(BEHIND, 2) * (boxes[:, 3:] - boxes[:, 1:2])

    def track(self, tuning=None):
        """The rows that `replay --tracks` would write."""
        tracker, reports = Tracker(self.scene, tuning), []
        for n, found in enumerate(self.frames):
            tracker.predict(n / self.fps)
            reports.append(tracker.update(found))
        tracks = np.frombuffer(b"".join(each.tobytes() for each in reports), reports[0].dtype)
        numbers, boxes = np.repeat(np.arange(len(reports)) + 1, list(map(len, reports))), tracks["box_ltrb"]
        rows = np.c_[
            numbers, tracks["id"], boxes[:, :2], boxes[:, 2:] - boxes[:, :2], tracks["located"], tracks["xy_m"]
        ]
        return rows[tracks["located"]]

    def compare(self, tuning=None):
        return mot.compare(self.truth, self.track(tuning), mot.box_overlap)


if __name__ == "__main__":
    cases = {name: Case.load(MOT / name) for name in CROPS}
    harder = {f"{name}, cropped": cases[name].cropped(share) for name, share in CROPS.items()}
    harder["mot17-04, cropped, ragged"] = harder["mot17-04, cropped"].ragged()
    harder |= {f"{name}, accompanied": cases[name].accompanied() for name in ("mot17-04", "pets-s2l1")}
    print_row("Case", "HOTA")
    for name, case in harder.items():
        print_row(name, mot.hota(case.compare()))
