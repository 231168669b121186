"""Notices that the camera no longer shows the view that was calibrated.

The reference is a few scattered marks, each the place and direction of an edge that stays. It has no brightness or
colour, so it survives a change of light, and no picture can be made from it.
"""

from math import inf
from typing import Any

import cv2
import numpy as np

from trackers.arrays import Array
from trackers.jit import kernel

SMALL_PIXELS = 192 * 144  # in the copy that is searched; distances below are in its pixels
CELLS = (16, 12)  # each gives at most one mark
REACH = 10  # of the search
SWAY = 2
CHECK_S, EARLY_CHECK_S = 5.0, 1.0
EARLY_CHECKS = 3  # that must agree before a first reference is trusted
BAD_CHECKS, GOOD_CHECKS = 4, 2  # in a row, to raise the fault and to end it
MEMORY_CHECKS = 2000  # about three hours, so that shadows and parked cars come and go
CHOOSE_EVERY = 24
LEAST_EDGE = 0.4  # of a mark's steadiness and strength, from 0 to 1
LEAST_MARKS = 6  # in a quarter of the picture
MATCH, MARGIN, LOST = 0.3, 0.08, 0.15  # scores run from 0 by chance to 1
RIGID_SHARE = 0.7  # of what the quarters score apart, that one shift must give: less is a roll or a zoom


class KnockWatch:
    def __init__(self) -> None:
        self.moved = False
        self._marks = np.empty((0, 4), np.float32)  # column, row, and the edge as in `_edges`
        self._usual: Array | None = None  # the mean of the edges, in the reference's frame
        self._checks = self._streak = 0
        self._checked_s = -inf

    @staticmethod
    def warm() -> None:
        spare = KnockWatch()
        for t_s in (0.0, CHECK_S):
            spare.update(t_s, np.zeros((36, 64, 3), np.uint8))

    def update(self, t_s: float, image: Array) -> None:
        early = self._checks < EARLY_CHECKS
        if t_s - self._checked_s < (EARLY_CHECK_S if early else CHECK_S):
            return
        self._checked_s = t_s
        edges = _edges(_small(image, None if self._usual is None else self._usual.shape[:0:-1]))
        shift = None if self._usual is None else _judge(*_search(edges, self._marks))
        if shift is None and early:  # what was first seen may have been the side of a bus
            self._usual, self._checks, shift = np.zeros_like(edges), 0, (0, 0)
        self._streak = self._streak + 1 if (shift is None) != self.moved else 0
        if self._streak >= (GOOD_CHECKS if self.moved else BAD_CHECKS):
            self.moved, self._streak = not self.moved, 0
        if shift is not None and self._usual is not None and not self.moved:
            self._checks += 1
            # With the shift undone, a slow sag adds up against the first view instead of being learned.
            _blend(self._usual, edges, *shift, 1 / min(self._checks, MEMORY_CHECKS))
            if self._checks <= 2 * EARLY_CHECKS or self._checks % CHOOSE_EVERY == 0:
                self._marks = _choose(self._usual)

    def learned(self) -> dict[str, Any] | None:
        if self._usual is None or self._checks < EARLY_CHECKS:
            return None
        return {
            "size": list(self._usual.shape[:0:-1]),
            "marks": np.rint(self._marks * (1, 1, 100, 100)).astype(int).tolist(),
            "checks": min(self._checks, MEMORY_CHECKS),
            "moved": self.moved,
        }

    def restore(self, state: Any) -> None:
        try:
            width, height = map(int, state["size"])
            marks, checks, moved = np.array(state["marks"], float), int(state["checks"]), state["moved"] is True
        except (TypeError, ValueError, KeyError, OverflowError):
            return
        if not (min(width, height) > 4 * REACH and width * height < 2 * SMALL_PIXELS and checks >= EARLY_CHECKS):
            return
        if marks.shape[1:] != (4,) or not 2 * LEAST_MARKS <= len(marks) <= np.prod(CELLS):
            return
        if not (
            (marks >= (REACH, REACH, -100, -100)) & (marks <= (width - REACH - 1, height - REACH - 1, 100, 100))
        ).all():
            return
        self._marks = (marks / (1, 1, 100, 100)).astype(np.float32)
        self._usual = np.zeros((2, height, width), np.float32)
        self._usual[:, marks[:, 1].astype(int), marks[:, 0].astype(int)] = self._marks[:, 2:].T
        self._checks, self._streak, self.moved = checks, 0, moved


def _small(image: Array, size: tuple[int, ...] | None) -> Array:
    """Linear resizing reads four pixels for each that it writes, so the cost does not grow with the resolution."""
    if size is None:
        scale = np.sqrt(SMALL_PIXELS / (image.shape[0] * image.shape[1]))
        size = tuple(max(round(side * scale), 4 * REACH + 1) for side in image.shape[1::-1])
    return cv2.GaussianBlur(cv2.cvtColor(cv2.resize(image, size), cv2.COLOR_BGR2GRAY), (5, 5), 0)


def _judge(scores: Array, counts: Array) -> tuple[int, int] | None:
    """How far the view has swayed, or None if it has moved. The quarters vote, so that a lorry may hide some."""
    close = np.s_[REACH - SWAY : REACH + SWAY + 1]
    whole = scores[:, close, close].sum(0) / max(counts.sum(), 1)
    rigid = whole.max() * counts.sum() >= RIGID_SHARE * scores.max((1, 2)).sum()
    held = moved = 0
    for score, count in zip(scores, counts):
        if count >= LEAST_MARKS:
            near, best = score[close, close].max() / count, score.max() / count
            held += near >= MATCH and near >= best - MARGIN / 4
            moved += best >= MATCH and near < best - MARGIN
    if held <= moved or whole.max() < LOST or not rigid:
        return None
    down, across = divmod(int(whole.argmax()), len(whole))
    return across - SWAY, down - SWAY


@kernel
def _edges(grey: Array) -> Array:
    """The cosine and sine of twice each edge's angle, so that dark on light equals light on dark. Faint edges fade."""
    height, width = grey.shape
    edges, total = np.zeros((2, height, width), np.float32), np.float32(0)
    for v in range(1, height - 1):
        above, left, right, below = grey[v - 1, 1:], grey[v], grey[v, 2:], grey[v + 1, 1:]
        across, down = edges[0, v, 1:], edges[1, v, 1:]
        for u in range(width - 2):
            across[u], down[u] = np.float32(right[u]) - np.float32(left[u]), np.float32(below[u]) - np.float32(above[u])
            total += abs(across[u]) + abs(down[u])
    faint = np.float32(max(total / (height * width), 1.0) ** 2)
    first, second = edges[0].ravel(), edges[1].ravel()
    for i in range(height * width):
        x, y = first[i], second[i]
        weight = np.float32(1) / (x * x + y * y + faint)
        first[i], second[i] = (x * x - y * y) * weight, np.float32(2) * x * y * weight
    return edges


@kernel
def _search(edges: Array, marks: Array) -> tuple[Array, Array]:
    """For each quarter of the picture, its marks' summed agreement at every shift, and how many they are."""
    side = 2 * REACH + 1
    scores, counts = np.zeros((4, side, side), np.float32), np.zeros(4, np.int64)
    for column, row, cosine, sine in marks:
        left, top, length = int(column) - REACH, int(row) - REACH, np.hypot(cosine, sine) + np.float32(1e-6)
        quarter = 2 * (2 * row >= edges.shape[1]) + (2 * column >= edges.shape[2])
        counts[quarter] += 1
        for v in range(side):
            score, cosines, sines = scores[quarter, v], edges[0, top + v, left:], edges[1, top + v, left:]
            for u in range(side):
                score[u] += (cosine * cosines[u] + sine * sines[u]) / length
    return scores, counts


@kernel
def _blend(usual: Array, edges: Array, across: int, down: int, weight: float) -> None:
    for plane in range(2):
        for v in range(REACH, usual.shape[1] - REACH):
            old, new = usual[plane, v, REACH:-REACH], edges[plane, v + down, REACH + across :]
            for u in range(len(old)):
                old[u] += np.float32(weight) * (new[u] - old[u])


@kernel
def _choose(usual: Array) -> Array:
    """The steadiest edge in each cell."""
    height, width = usual.shape[1] - 2 * REACH, usual.shape[2] - 2 * REACH
    marks, strengths = np.empty((CELLS[0] * CELLS[1], 4), np.float32), np.zeros(CELLS[0] * CELLS[1])
    columns = np.arange(width) * CELLS[0] // width
    for v in range(REACH, REACH + height):
        first = (v - REACH) * CELLS[1] // height * CELLS[0]
        for u in range(REACH, REACH + width):
            cell, cosine, sine = first + columns[u - REACH], usual[0, v, u], usual[1, v, u]
            if cosine**2 + sine**2 > strengths[cell]:
                strengths[cell] = cosine**2 + sine**2
                marks[cell, 0], marks[cell, 1], marks[cell, 2], marks[cell, 3] = u, v, cosine, sine
    return marks[strengths > LEAST_EDGE**2]
