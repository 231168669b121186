"""Vojir and Matas's flock of trackers: a grid of Lucas-Kanade points, less those that four predictors doubt."""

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
        self._window = Window(frame, self.centre, self.size)
        self._leads, self._states = np.zeros((len(_PLACES), 2)), np.ones(len(_PLACES), int)

    def _step(self, frame: Array) -> bool:
        window = self._window
        window.look(frame)
        middle, start = window.from_frame(self.centre), window.from_frame(self.centre + _PLACES * self.size)
        end, likeness = follow(window.before, window.now, start)
        starts, ends = _trusted(start, end, likeness, self._leads, self._states)
        # Forward-backward comes last, since it alone costs a second pass.
        starts, ends = _returning(starts, ends, follow(window.now, window.before, ends)[0])
        if len(starts):
            centre, scale = motion(starts, ends, middle)
            learn_markov(distances(end, centre + scale * (start - middle)), self._leads, self._states)
            self.centre = window.to_frame(centre)
            self._rescale(scale)
        window.keep_up(frame, self.centre, self.size)
        return len(starts) > 0


@kernel
def _trusted(start: Array, end: Array, likeness: Array, leads: Array, states: Array) -> tuple[Array, Array]:
    """The better half by correlation, less those that the neighbourhood or the Markov model doubts."""
    least, agrees = max(median(likeness), LEAST_LIKENESS), agrees_with_neighbour(start, end)
    passed = np.zeros(len(start))  # how many predictors in a row
    for p in range(len(start)):
        passed[p] = (likeness[p] >= least) * (1 + agrees[p] * (1 + (leads[p, states[p]] >= 0)))
    for needed in range(3, 0, -1):  # the later predictors may not empty the flock
        starts, ends = _chosen(start, end, passed, needed, 3.0)
        if len(starts) >= 2 * LEAST_POINTS:
            break
    return starts, ends


@kernel
def _returning(start: Array, end: Array, back: Array) -> tuple[Array, Array]:
    """Those that lead back to where they started: none, if the flock is lost."""
    errors = distances(start, back)
    typical = median(errors)
    lost = len(start) < LEAST_POINTS or typical > MOST_RETURN_PX
    return _chosen(start, end, errors, 0, -1.0 if lost else max(typical, NEIGHBOUR_PX))


@kernel
def _chosen(start: Array, end: Array, values: Array, least: float, most: float) -> tuple[Array, Array]:
    starts, ends, count = np.empty(start.shape), np.empty(end.shape), 0
    for p in range(len(values)):
        for axis in range(2):
            starts[count, axis], ends[count, axis] = start[p, axis], end[p, axis]
        count += least <= values[p] <= most
    return starts[:count], ends[:count]


@kernel
def agrees_with_neighbour(start: Array, end: Array) -> Array:
    agrees = np.zeros(len(start))
    for a in range(len(start)):
        for b, exists in ((a + 1, (a + 1) % GRID > 0), (a + GRID, a + GRID < len(start))):
            if exists:
                dx = end[a, 0] - start[a, 0] - end[b, 0] + start[b, 0]
                dy = end[a, 1] - start[a, 1] - end[b, 1] + start[b, 1]
                if dx * dx + dy * dy < NEIGHBOUR_PX**2:
                    agrees[a] = agrees[b] = 1
    return agrees


@kernel
def learn_markov(errors: Array, leads: Array, states: Array) -> None:
    """Each point is a chain of two states, outlier and inlier. A lead is moves to inlier, less moves to outlier."""
    for p in range(len(errors)):
        inlier = int(errors[p] < INLIER_PX)
        leads[p, 0], leads[p, 1] = MEMORY * leads[p, 0], MEMORY * leads[p, 1]
        leads[p, states[p]] += 2 * inlier - 1
        states[p] = inlier
