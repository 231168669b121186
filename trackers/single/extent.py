"""Four ways to read an object's size from a square likelihood map, of which its box is the middle half."""

import abc

import cv2
import numpy as np

from trackers.arrays import Array
from trackers.single.colours import middle
from trackers.single.sampling import sample

MOST_CHANGE = 1.5  # a larger jump is a failed segmentation
CUT_SIDE = 28
CUT_SMOOTHNESS = 0.5
CUT_UNITS = 100  # capacities must be whole numbers


class Extent(abc.ABC):
    def __init__(self, likelihood: Array) -> None:
        """Few objects fill their boxes, so sizes are taken relative to what the first frame measures."""
        self._first = self._measure(likelihood)

    def change(self, likelihood: Array) -> Array:
        """The factors by which the box's width and height are off."""
        factors = (self._measure(likelihood) + 1e-6) / (self._first + 1e-6)
        return factors if (np.abs(np.log(factors)) < np.log(MOST_CHANGE)).all() else np.ones(2)

    @abc.abstractmethod
    def _measure(self, likelihood: Array) -> Array: ...


class SumReduction(Extent):
    def _measure(self, likelihood: Array) -> Array:
        mask = likelihood > 0.5
        profiles = np.array([mask.sum(0), mask.sum(1)])
        return (profiles > profiles.max(1, keepdims=True) / 3).sum(1)


class Components(Extent):
    def _measure(self, likelihood: Array) -> Array:
        """The box round the components that lie mostly in the present one."""
        mask = self._segment(likelihood).astype(np.uint8)
        count, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
        inside = np.bincount(middle(labels, len(mask) // 2, len(mask) // 2).ravel(), minlength=count)
        kept = inside > stats[:, cv2.CC_STAT_AREA] / 2
        _, _, width, height = cv2.boundingRect(mask * np.take(kept, labels.astype(int)))
        return np.array([width, height])

    def _segment(self, likelihood: Array) -> Array:
        return cv2.blur(likelihood, (3, 3)) > 0.5


class GraphCut(Components):
    def _segment(self, likelihood: Array) -> Array:
        """The labelling of least cost, where each pixel pays its log-odds and each boundary a constant."""
        from scipy.sparse import csgraph, csr_matrix

        chance = cv2.resize(likelihood, (CUT_SIDE, CUT_SIDE), interpolation=cv2.INTER_AREA).ravel().clip(0.01, 0.99)
        odds, pixels = np.log(chance / (1 - chance)), np.arange(CUT_SIDE**2)
        source, sink, grid = len(pixels), len(pixels) + 1, pixels.reshape(CUT_SIDE, -1)
        a, b = np.append(grid[:, :-1], grid[:-1]), np.append(grid[:, 1:], grid[1:])
        tails = np.concatenate([a, b, np.where(odds > 0, source, pixels)])
        heads = np.concatenate([b, a, np.where(odds > 0, pixels, sink)])
        capacities = np.append(np.full(2 * len(a), CUT_SMOOTHNESS), np.abs(odds)) * CUT_UNITS
        graph = csr_matrix((capacities.astype(np.int32), (tails, heads)), (sink + 1, sink + 1))
        spare = (graph - csgraph.maximum_flow(graph, source, sink).flow) > 0
        return np.isin(grid, csgraph.breadth_first_order(spare, source, return_predecessors=False))


class Regression(Extent):
    """Ridge regression from the map's two profiles to the size, learned on stretched copies of the first map."""

    COPIES, RIDGE, SIDE = 64, 0.05, 12

    def __init__(self, likelihood: Array) -> None:
        random, side = np.random.default_rng(0), len(likelihood)
        stretches, shifts = random.uniform(-0.3, 0.3, (self.COPIES, 2)), random.normal(0, 0.03, (self.COPIES, 2))
        copies = (
            sample(likelihood, side * (0.5 + shift), side * np.exp(-stretch), (side, side), grey=True)
            for stretch, shift in zip(stretches, shifts)
        )
        features = np.array([self._features(copy) for copy in copies])
        features -= features.mean(0)
        self._weights = np.linalg.solve(
            features.T @ features + self.RIDGE * np.eye(2 * self.SIDE), features.T @ stretches
        )
        super().__init__(likelihood)

    def _measure(self, likelihood: Array) -> Array:
        return np.exp(self._features(likelihood) @ self._weights)

    def _features(self, likelihood: Array) -> Array:
        """Standardised, so that fading colours do not read as shrinking."""
        pooled = cv2.resize(likelihood, (self.SIDE, self.SIDE), interpolation=cv2.INTER_AREA)
        profiles = np.append(pooled.mean(0), pooled.mean(1)) - pooled.mean()
        return profiles / (np.linalg.norm(profiles) + 1e-6)


METHODS: dict[str, type[Extent]] = {
    "sum": SumReduction,
    "components": Components,
    "regression": Regression,
    "graphcut": GraphCut,
}
