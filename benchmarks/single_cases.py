"""Runs for `single.py`: the published sequences, the same from other starts, and people cut from street videos."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from common import SHARED

from edge.tools.evaluation.sequences import find_sequences
from trackers.arrays import Array

LEAST_FRAMES, MOST_FRAMES = 40, 100


@dataclass(frozen=True)
class Case:
    name: str
    paths: list[str]
    boxes: Array

    def images(self):
        return map(cv2.imread, self.paths)

    def part(self, start, step=1):
        kept = slice(start, None, step)
        return Case(f"{self.name}[{start}::{step}]", self.paths[kept][:MOST_FRAMES], self.boxes[kept][:MOST_FRAMES])


def published():
    sequences = find_sequences([SHARED / "data" / "sot"])
    return [Case(s.name, sorted(map(str, s.folder.glob("*.jpg"))), s.boxes) for s in sequences]


def other_starts():
    """Forwards from a third of the way through, and backwards from two thirds."""
    return [case.part(len(case.paths) * third // 3, step) for case in published() for third, step in ((1, 1), (2, -1))]


def people(name, zoom, scratch: Path):
    """Each person of a multi-object case, from when the whole box is in view. The frames are written to `scratch`."""
    home, paths = SHARED / "data" / "mot" / name, []
    video = cv2.VideoCapture(str(next(home.glob("video.*"))))
    while (frame := video.read()[1]) is not None:
        frame = cv2.resize(frame, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        paths.append(str(scratch / f"{name}-{zoom}-{len(paths)}.bmp"))
        cv2.imwrite(paths[-1], frame)
        bounds = frame.shape[1::-1]
    truth = np.loadtxt(home / "gt.txt", delimiter=",")
    numbers, ids, boxes = truth[:, 0].astype(int) - 1, truth[:, 1].astype(int), truth[:, 2:6] * zoom
    whole = (boxes[:, :2] >= 0).all(1) & (boxes[:, :2] + boxes[:, 2:] <= bounds).all(1) & (numbers < len(paths))
    cases = []
    for person in np.unique(ids):
        rows = np.flatnonzero(whole & (ids == person))[:MOST_FRAMES]
        rows = rows[numbers[rows] - numbers[rows[:1]] == np.arange(len(rows))]  # up to the first gap
        if len(rows) >= LEAST_FRAMES:
            cases.append(Case(f"{name}:{person}", [paths[n] for n in numbers[rows]], boxes[rows]))
    return cases
