"""Carries people between the network's looks, with a single-object tracker for each."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from edge.detectors.crops import patches
from trackers import single
from trackers.arrays import Array
from trackers.boxes import overlap
from trackers.jit import kernel

LEAST_SCORE, LEAST_OVERLAP = 0.4, 0.5


class Follower(Protocol):
    def find(self, image: Array, expected_ltrb: Array) -> Sequence[float] | None: ...


class _Patch:
    def __init__(self, image: Array, box_ltrb: Array, pixel_aspect: float) -> None:
        self._patch, self._pixel_aspect = patches.cut(image, box_ltrb, 0, pixel_aspect), pixel_aspect

    def find(self, image: Array, expected_ltrb: Array) -> Sequence[float] | None:
        found, across, down = patches.find(image, self._patch, expected_ltrb, self._pixel_aspect)
        left, top, right, bottom = expected_ltrb.tolist()
        return (left + across, top + down, right + across, bottom + down) if found else None


class _Single:
    def __init__(self, name: str, image: Array, box_ltrb: Array) -> None:
        self._tracker = single.create(name)
        self._tracker.init(image, [*box_ltrb[:2], *(box_ltrb[2:] - box_ltrb[:2])])

    def find(self, image: Array, expected_ltrb: Array) -> Sequence[float] | None:
        found, (left, top, width, height) = self._tracker.update(image)
        return (left, top, left + width, top + height) if found else None


class Carrier:
    def __init__(self, name: str) -> None:
        """`name` is "patch", or one of `trackers.single.NAMES`."""
        self._name = name
        self._followers: dict[int, Follower] = {}
        self._shape: tuple[int, ...] = ()

    def warm(self) -> None:
        image, box = np.zeros((64, 64, 3), np.uint8), np.array([[20.0, 10.0, 40.0, 50.0]])
        _matches(box, box, np.ones(1))
        self._start(image, box[0], 1.0).find(image, box[0])

    def carry(self, image: Array, scale: Array, expected: Array, people_ltrb: Array, scores: Array) -> Array:
        """Start afresh on those just detected, and follow the others. Returns rows of their id and box.

        `scale` takes a box from square pixels to the image's.
        """
        before = self._followers if image.shape == self._shape else {}
        self._followers, self._shape, rows = {}, image.shape, []
        boxes = expected["box_ltrb"] * scale
        matches = _matches(boxes, people_ltrb * scale, scores).tolist()
        for track, hidden, box, match in zip(expected["id"].tolist(), expected["hidden"].tolist(), boxes, matches):
            if track and match >= 0:
                self._followers[track] = self._start(image, people_ltrb[match] * scale, float(scale[1] / scale[0]))
            elif track in before and not hidden:
                self._followers[track] = before[track]
                if found := before[track].find(image, box):
                    rows.append((track, *found))
        followed = np.array(rows).reshape(-1, 5)
        followed[:, 1:] /= scale
        return followed

    def _start(self, image: Array, box_ltrb: Array, pixel_aspect: float) -> Follower:
        return _Patch(image, box_ltrb, pixel_aspect) if self._name == "patch" else _Single(self._name, image, box_ltrb)


@kernel
def _matches(expected_ltrb: Array, people_ltrb: Array, scores: Array) -> Array:
    """For each expected box, the confident detection that overlaps it more than it does any other; or -1."""
    matches, best = np.full(len(expected_ltrb), -1), np.full(len(expected_ltrb), LEAST_OVERLAP)
    for d in range(len(scores) if len(matches) else 0):
        overlaps = np.array([overlap(box, people_ltrb[d]) for box in expected_ltrb])
        i = overlaps.argmax()
        if scores[d] > LEAST_SCORE and overlaps[i] > best[i]:
            matches[i], best[i] = d, overlaps[i]
    return matches
