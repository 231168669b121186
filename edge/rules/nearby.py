"""Who is near each place, so that a rule's work follows its own people and not the whole site's."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from edge.rules.people import Person, X, Y
from trackers.arrays import Array
from trackers.jit import kernel


def bounds_m(points_m: ArrayLike, margin_m: float) -> Array:
    """The least x and y, and the greatest."""
    return np.concatenate([np.min(points_m, 0) - margin_m, np.max(points_m, 0) + margin_m])


class Crowd:
    """Everyone in one frame. People are named by their index here."""

    def __init__(self, rows: Array) -> None:
        self.rows = rows
        self.people = [Person(*row) for row in rows.tolist()]
        self.index_of = {person.track: index for index, person in enumerate(self.people)}

    def near(self, bounds: Array, from_m: Array | None = None, leave_none_out: bool = False) -> list[list[int]]:
        """For each row of `bounds`, who is within it, or may have been on their way from `from_m`."""
        at_m = self.rows[:, X : Y + 1].copy()
        members, starts = _members(bounds, at_m, at_m if from_m is None else from_m, leave_none_out)
        listed = members.tolist()
        return [listed[start:end] for start, end in pairwise(starts.tolist())]

    def joined(self, near: list[int], tracks: Iterable[float]) -> list[int]:
        """Those, and whoever has one of these ids."""
        return sorted({*near, *(self.index_of[track] for track in tracks if track in self.index_of)})


def stacked(bounds: Sequence[Array]) -> Array:
    return np.array(bounds, np.float64).reshape(-1, 4)


@kernel
def _members(bounds: Array, at_m: Array, from_m: Array, leave_none_out: bool) -> tuple[Array, Array]:
    """All places' people in one list, and where each place's begin. Someone near none may go to the nearest."""
    within = np.zeros((len(bounds), len(at_m)), np.bool_)
    for i in range(len(at_m) if len(bounds) else 0):
        left, right = min(at_m[i, 0], from_m[i, 0]), max(at_m[i, 0], from_m[i, 0])
        bottom, top = min(at_m[i, 1], from_m[i, 1]), max(at_m[i, 1], from_m[i, 1])
        nearest, least_m = 0, np.inf
        for k in range(len(bounds)):
            gap_m = max(bounds[k, 0] - right, bounds[k, 1] - top, left - bounds[k, 2], bottom - bounds[k, 3])
            within[k, i] = gap_m <= 0
            if gap_m < least_m:
                nearest, least_m = k, gap_m
        within[nearest, i] |= leave_none_out
    members, starts = np.empty(within.size, np.int64), np.zeros(len(bounds) + 1, np.int64)
    count = 0
    for k in range(len(bounds)):
        for i in range(len(at_m)):
            members[count] = i
            count += within[k, i]
        starts[k + 1] = count
    return members[:count], starts
