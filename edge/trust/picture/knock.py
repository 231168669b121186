"""Notices that the camera no longer shows the view that was calibrated.

The reference is a few scattered marks, each the place and direction of an edge that stays. It has no brightness or
colour, so it survives a change of light, and no picture can be made from it.
"""

from math import inf
from typing import Any

import numpy as np

from edge.trust.picture.marks import CELLS, LEAST_EDGE, REACH, SMALL_PIXELS, blend, choose, find_edges, search, shrink
from trackers.arrays import Array

SWAY = 2  # pixels of the small copy
CHECK_S, EARLY_CHECK_S = 5.0, 1.0
EARLY_CHECKS = 3  # that must agree before a first reference is trusted
FRESH_TRIES, MOST_TRIES = 2, 12  # to get those: from one picture, and then from the mean of many
BAD_CHECKS, GOOD_CHECKS = 4, 2  # in a row, to raise the fault and to end it
MEMORY_CHECKS = 2000  # about three hours, so that shadows and parked cars come and go
RESTORED_CHECKS = 120  # the least that a saved reference counts for
CHOOSE_EVERY = 24
LEAST_MARKS, QUARTER_MARKS = 4, 6  # for a reference, and for a quarter of the picture to have a vote of its own
MATCH, MARGIN, LOST = 0.3, 0.08, 0.15  # scores run from 0 by chance to 1
RIGID_SHARE = 0.7  # of what the quarters score apart, that one shift must give: less is a roll or a zoom
STALE_SHARE = 0.8  # of the saved marks: with fewer still steady, the present ones are saved


class KnockWatch:
    def __init__(self) -> None:
        self.moved = False
        self._marks = self._saved = np.empty((0, 4), np.float32)
        self._usual: Array | None = None  # the mean of the edges, in the reference's frame
        self._checks = self._streak = self._tries = 0
        self._checked_s = -inf

    @property
    def no_landmarks(self) -> bool:
        """There is no reference, and a good picture has given none in the time allowed."""
        return self._checks < EARLY_CHECKS and self._tries >= MOST_TRIES

    @staticmethod
    def warm() -> None:
        KnockWatch().update(0.0, np.zeros((36, 64, 3), np.uint8), 0.0)

    def update(self, t_s: float, image: Array, noise_levels: float) -> None:
        early = self._checks < EARLY_CHECKS
        if t_s - self._checked_s < (EARLY_CHECK_S if early else CHECK_S):
            return
        self._checked_s = t_s
        edges = find_edges(shrink(image, None if self._usual is None else self._usual.shape[:0:-1]), noise_levels)
        if self._usual is None:
            self._usual = np.zeros_like(edges)
        shift = _judge(*search(edges, self._marks))
        if early:
            self._seek_reference(self._usual, edges, shift)
            return
        self._streak = self._streak + 1 if (shift is None) != self.moved else 0
        if self._streak >= (GOOD_CHECKS if self.moved else BAD_CHECKS):
            self.moved, self._streak = not self.moved, 0
        if shift is not None and not self.moved:
            self._checks += 1
            # With the shift undone, a slow sag adds up against the first view instead of being learned.
            blend(self._usual, edges, *shift, 1 / min(self._checks + self._tries, MEMORY_CHECKS))
            if self._checks <= 2 * EARLY_CHECKS or self._checks % CHOOSE_EVERY == 0:
                self._renew_marks(self._usual)

    def _seek_reference(self, usual: Array, edges: Array, shift: tuple[int, int] | None) -> None:
        """What was first seen may have been the side of a bus. If nothing agrees after that, the few edges that stay
        are lost among those that do not, and a longer mean brings them out."""
        self._tries = min(self._tries + (shift is None), MOST_TRIES)
        self._checks = 1 if shift is None else self._checks + 1
        blend(usual, edges, *shift or (0, 0), 1 / (self._checks + max(self._tries - FRESH_TRIES, 0)))
        self._marks = self._saved = choose(usual)
        if len(self._marks) < LEAST_MARKS:
            self._checks = 1

    def _renew_marks(self, usual: Array) -> None:
        if len(marks := choose(usual)) >= LEAST_MARKS:
            self._marks = marks
        columns, rows = self._saved[:, :2].T.astype(int)
        steady = np.hypot(*usual[:, rows, columns]) > LEAST_EDGE
        if steady.sum() < STALE_SHARE * max(len(steady), len(self._marks)):
            self._saved = self._marks

    def learned(self) -> dict[str, Any] | None:
        if self._usual is None or self._checks < EARLY_CHECKS:
            return {"no_landmarks": True} if self.no_landmarks else None
        return {
            "size": list(self._usual.shape[:0:-1]),
            "marks": np.rint(self._saved * (1, 1, 100, 100)).astype(int).tolist(),
            "checks": RESTORED_CHECKS,
            "moved": self.moved,
        }

    def restore(self, state: Any) -> None:
        if state == {"no_landmarks": True}:
            self._tries = MOST_TRIES
        try:
            width, height = map(int, state["size"])
            marks, checks, moved = np.array(state["marks"], float), int(state["checks"]), state["moved"] is True
        except (TypeError, ValueError, KeyError, OverflowError):
            return
        if not (min(width, height) > 4 * REACH and width * height < 2 * SMALL_PIXELS and checks >= EARLY_CHECKS):
            return
        if marks.shape[1:] != (4,) or not LEAST_MARKS <= len(marks) <= np.prod(CELLS):
            return
        least, most = (REACH, REACH, -100, -100), (width - REACH - 1, height - REACH - 1, 100, 100)
        if not ((marks >= least) & (marks <= most)).all() or not marks[:, 2:].any(1).all():
            return
        self._marks = self._saved = (marks / (1, 1, 100, 100)).astype(np.float32)
        self._usual = np.zeros((2, height, width), np.float32)
        self._usual[:, marks[:, 1].astype(int), marks[:, 0].astype(int)] = self._marks[:, 2:].T
        self._checks, self._streak, self.moved = max(checks, RESTORED_CHECKS), 0, moved


def _judge(scores: Array, counts: Array) -> tuple[int, int] | None:
    """How far the view has swayed, or None if it has moved. The quarters vote, so that a lorry may hide some."""
    if counts.sum() < LEAST_MARKS:
        return None
    close = np.s_[REACH - SWAY : REACH + SWAY + 1]
    whole = scores[:, close, close].sum(0) / counts.sum()
    rigid = whole.max() * counts.sum() >= RIGID_SHARE * scores.max((1, 2)).sum()
    voters = [score / count for score, count in zip(scores, counts) if count >= QUARTER_MARKS]
    held = moved = 0
    for score in voters or [scores.sum(0) / counts.sum()]:  # in a plain view, all the marks vote as one
        near, best = score[close, close].max(), score.max()
        held += near >= MATCH and near >= best - MARGIN / 4
        moved += best >= MATCH and near < best - MARGIN
    if held <= moved or whole.max() < LOST or not rigid:
        return None
    down, across = divmod(int(whole.argmax()), len(whole))
    return across - SWAY, down - SWAY
