"""Vojir and Matas's flock of trackers: a grid of Lucas-Kanade points, less those that four predictors expect to fail."""

import numpy as np

from trackers.arrays import Array
from trackers.single.base import Tracker
from trackers.single.flow import Window, follow, median, motion

GRID = 8
NEIGHBOUR_PX = 1.0  # neighbours agree if their displacements differ by less
INLIER_PX = 1.5
MOST_RETURN_PX = 3.0
LEAST_LIKENESS = 0.5
MEMORY = 0.95  # of the Markov model, from frame to frame
LEAST_POINTS = 4

_POINTS = np.arange(GRID * GRID)
_PLACES = (np.stack([_POINTS % GRID, _POINTS // GRID], 1) + 0.5) / GRID - 0.5
_PAIRS = np.nonzero(np.abs(_PLACES[:, None] - _PLACES).sum(2) == 1 / GRID)


class Flock(Tracker):
    def _start(self, frame: Array) -> None:
        self._window, self._markov = Window(frame, self.centre, self.size), Markov(len(_POINTS))

    def _step(self, frame: Array) -> bool:
        found = self._fly(frame)
        self._window = Window(frame, self.centre, self.size)
        return found

    def _fly(self, frame: Array) -> bool:
        window, after = self._window, self._window.look(frame)
        middle, start = window.from_frame(self.centre), window.from_frame(self.centre + _PLACES * self.size)
        end, likeness = follow(window.before, after, start)
        good = np.flatnonzero(likeness >= max(median(likeness), LEAST_LIKENESS))
        if len(good) < LEAST_POINTS:
            return False
        for passes in (agrees_with_neighbour(end - start), self._markov.expects_inlier()):
            if np.count_nonzero(passes[good]) >= 2 * LEAST_POINTS:  # no one predictor may empty the flock
                good = good[passes[good]]
        # Forward-backward comes last, since it alone costs a second pass.
        errors = np.hypot(*(follow(after, window.before, end[good])[0] - start[good]).T)
        typical = median(errors)
        if typical > MOST_RETURN_PX:
            return False
        good = good[errors <= max(typical, NEIGHBOUR_PX)]
        centre, scale = motion(start[good], end[good], middle)
        self._markov.learn(np.hypot(*(end - centre - scale * (start - middle)).T) < INLIER_PX)
        self.centre = window.to_frame(centre)
        self._rescale(scale)
        return True


def agrees_with_neighbour(shifts: Array) -> Array:
    close = np.hypot(*(shifts.take(_PAIRS[0], 0) - shifts.take(_PAIRS[1], 0)).T) < NEIGHBOUR_PX
    return np.bincount(_PAIRS[0], close) > 0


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
