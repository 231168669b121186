"""Kalal's tracking-learning-detection: the flock follows, a detector finds again, and each corrects the other."""

import numpy as np

from trackers.arrays import Array
from trackers.boxes import overlap, suppress
from trackers.jit import kernel
from trackers.single.ferns import SURE_OBJECT, Detector
from trackers.single.flock import Flock

NEAR, SAME, FAR = 0.6, 0.5, 0.2  # overlaps with the object
NEAREST_WINDOWS = 10
FIRST_BACKGROUND_PATCHES = 100
LEAST_DETECTION, LEAST_TRACKED = 0.6, 0.45  # similarities


class Tld(Flock):
    def _start(self, frame: Array) -> None:
        super()._start(frame)
        self._detector = detector = Detector(frame, self._box())
        self._following = self._trusted = True
        far = np.flatnonzero(self._overlaps() < FAR)
        self._learn(far[:0])
        detector.teach_ferns(far, False)
        chosen = np.random.default_rng(0).permutation(far)[:FIRST_BACKGROUND_PATCHES]
        detector.teach_neighbours(detector.boxes[chosen], False)

    def _step(self, frame: Array) -> bool:
        detector = self._detector
        detector.look(frame)
        candidates = detector.scan()
        boxes = detector.boxes[candidates]
        detections, scores = suppress(boxes, detector.similarity(boxes).astype(float), LEAST_DETECTION, SAME)
        tracked = self._following and super()._step(frame)
        similarity = detector.similarity(self._box()[None])[0] if tracked else 0.0
        self._following = similarity > LEAST_TRACKED
        # The P-expert: a path stays trusted from a sure sighting until it is broken.
        self._trusted = self._following and (self._trusted or similarity > SURE_OBJECT)
        if len(scores) and scores[0] > similarity:
            best = detections[0]
            if self._following and overlap(best, self._box()) > SAME:
                best = (best + self._box()) / 2
            else:
                self._trusted = False
            self.centre, self._following, self._gone = (best[:2] + best[2:]) / 2, True, False
            self._rescale((best[2:] - best[:2]) / self.size)
            super()._start(frame)
        if self._trusted and not self._gone:
            self._learn(candidates)
        return self._following

    def _learn(self, candidates: Array) -> None:
        detector, overlaps = self._detector, self._overlaps()
        near = np.flatnonzero(overlaps > min(NEAR, 0.9 * overlaps.max()))
        detector.teach_ferns(near[np.argsort(-overlaps[near], kind="stable")[:NEAREST_WINDOWS]], True)
        detector.teach_neighbours(self._box()[None], True)
        # The N-expert: the object is in one place only, so whatever was detected elsewhere is background.
        elsewhere = candidates[overlaps[candidates] < FAR]
        detector.teach_ferns(elsewhere, False)
        detector.teach_neighbours(detector.boxes[elsewhere], False)

    def _box(self) -> Array:
        return np.concatenate([self.centre - self.size / 2, self.centre + self.size / 2])

    def _overlaps(self) -> Array:
        return _overlaps(self._detector.boxes, self._box())


@kernel
def _overlaps(boxes: Array, box: Array) -> Array:
    shares = np.empty(len(boxes))
    for n in range(len(boxes)):
        shares[n] = overlap(boxes[n], box)
    return shares
