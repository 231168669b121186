"""Vojir and Matas's flock of trackers: a grid of Lucas-Kanade points, less those that four predictors doubt."""

import math

import numpy as np

from trackers.arrays import Array
from trackers.jit import kernel
from trackers.single.base import Tracker
from trackers.single.flow import Window, distances, follow, median, motion

GRID = 7
SPREAD = 0.7  # of the box: its rim is mostly background
NEIGHBOUR_PX = 1.0  # neighbours agree if their displacements differ by less
INLIER_PX = 1.5
MOST_RETURN_PX = 5.0
LEAST_LIKENESS = 0.3
MEMORY = 0.95  # of the Markov model, from frame to frame
LEAST_POINTS = 4

_PLACES = np.stack(np.meshgrid(*[np.linspace(-0.5, 0.5, GRID)] * 2), -1).reshape(-1, 2) * SPREAD


class Flock(Tracker):
    def _start(self, frame: Array) -> None:
        self._window, self._markov = Window(frame, self.centre, self.size), Markov(len(_PLACES))

    def _step(self, frame: Array) -> bool:
        self._window.look(frame)
        found = self._fly(self._window)
        self._window.keep_up(frame, self.centre, self.size)
        return found

    def _fly(self, window: Window) -> bool:
        start = window.from_frame(self.centre + _PLACES * self.size)
        end, likeness = follow(window.before, window.now, start)
        good = likeness >= max(median(likeness), LEAST_LIKENESS)
        if np.count_nonzero(good) < LEAST_POINTS:
            return False
        for passes in (agrees_with_neighbour(end - start), self._markov.expects_inlier()):
            if np.count_nonzero(good & passes) >= 2 * LEAST_POINTS:  # no one predictor may empty the flock
                good &= passes
        # Forward-backward comes last, since it alone costs a second pass.
        starts, ends = start[good], end[good]
        errors = distances(follow(window.now, window.before, ends)[0], starts)
        if (typical := median(errors)) > MOST_RETURN_PX:
            return False
        good = errors <= max(typical, NEIGHBOUR_PX)
        middle = window.from_frame(self.centre)
        centre, scale = motion(starts[good], ends[good], middle)
        self._markov.learn(distances(end, centre + scale * (start - middle)) < INLIER_PX)
        self.centre = window.to_frame(centre)
        self._rescale(scale)
        return True


@kernel
def agrees_with_neighbour(shifts: Array) -> Array:
    agrees = np.zeros(len(shifts), np.bool_)
    for a in range(len(shifts)):
        for b, exists in ((a + 1, (a + 1) % GRID > 0), (a + GRID, a + GRID < len(shifts))):
            if exists and math.hypot(shifts[a, 0] - shifts[b, 0], shifts[a, 1] - shifts[b, 1]) < NEIGHBOUR_PX:
                agrees[a] = agrees[b] = True
    return agrees


class Markov:
    """Each point as a chain of two states, inlier and outlier, with its own slowly forgotten transition counts."""

    def __init__(self, count: int) -> None:
        self._lead = np.zeros(2 * count)  # from each point's each state: moves to inlier, less moves to outlier
        self._outlier = np.arange(0, 2 * count, 2)
        self._state = self._outlier + 1

    def expects_inlier(self) -> Array:
        return self._lead[self._state] >= 0

    def learn(self, inliers: Array) -> None:
        self._lead *= MEMORY
        self._lead[self._state] += inliers - 0.5
        self._state = self._outlier + inliers
