"""Hare's Struck: a structured-output support vector machine, trained online by LaRank on a budget.

A pattern is one frame's examples. A support vector is one of them, with a coefficient: positive for the true box,
negative for the rest, and summing to zero over the pattern.
"""

import numpy as np

from trackers.arrays import Array
from trackers.jit import kernel
from trackers.single.haar import FEATURES, REACH_PX, SIDE_PX, Classifier, rings
from trackers.single.sampling import Confidence

BUDGET = 100
SLOTS = BUDGET + 2
SLACK_COST = 100.0
KERNEL_GAMMA = 0.2 / 255**2 * 4
REVISITS, OPTIMISATIONS = 4, 10
LEAST_SCORE = 0.1  # of the usual one

_EXAMPLES = np.vstack([[0, 0], rings(np.linspace(0.2, 1, 5) * REACH_PX, 16)])
_SHARED = np.maximum(1 - np.abs(_EXAMPLES) / SIDE_PX, 0).prod(1)
_LOSS = 1 - _SHARED / (2 - _SHARED)


class Struck(Classifier):
    EXAMPLES = _EXAMPLES

    def _forget(self) -> None:
        self._random, self._confidence = np.random.default_rng(0), Confidence(LEAST_SCORE)
        self._patterns: dict[int, Array] = {}
        self._pattern, self._example = np.full((2, SLOTS), -1)  # by slot; a free slot has no pattern
        self._beta, self._gram = np.zeros(SLOTS), np.zeros((SLOTS, SLOTS))
        self._vectors = np.zeros((SLOTS, FEATURES), np.float32)

    def _score(self, features: Array) -> Array:
        return gaussian(features, self._vectors) @ self._beta

    def _accepts(self, score: float) -> bool:
        return self._confidence.accepts(score) or not self._beta.any()

    def _learn(self, features: Array) -> None:
        newest = max(self._patterns, default=0) + 1
        self._patterns[newest] = features
        for visit in range(REVISITS + 1):
            if known := list(self._patterns):
                self._process(known[self._random.integers(len(known))] if visit else newest)

    def _process(self, pattern: int) -> None:
        """Admit the pattern's true box and its worst offender, then optimise that pattern and some others."""
        worst = int((_LOSS + self._score(self._patterns[pattern])).argmax())
        for example in (0, worst):
            if not ((self._pattern == pattern) & (self._example == example)).any():
                slot = self._pattern.argmin()
                self._pattern[slot], self._example[slot] = pattern, example
                self._vectors[slot] = self._patterns[pattern][example]
                self._gram[slot] = self._gram[:, slot] = gaussian(self._vectors[slot, None], self._vectors)[0]
        others = self._pattern[self._random.integers(SLOTS, size=OPTIMISATIONS)]
        optimise(np.append(pattern, others), self._pattern, self._example, self._gram, self._beta)
        self._keep_budget()

    def _keep_budget(self) -> None:
        """Fold the negative vector that matters least into its pattern's positive one."""
        beta, gram = self._beta, self._gram
        while True:
            self._pattern[np.abs(beta) < 1e-8] = -1
            beta[self._pattern < 0] = 0
            if np.count_nonzero(beta) <= BUDGET:
                break
            positive = ((self._pattern[:, None] == self._pattern) * beta).argmax(1)
            damage = beta**2 * (1 - gram[np.arange(SLOTS), positive])
            slot = np.where(beta < 0, damage, np.inf).argmin()
            beta[positive[slot]] += beta[slot]
            beta[slot] = 0
        self._patterns = {key: self._patterns[key] for key in self._pattern.tolist() if key >= 0}


def gaussian(a: Array, b: Array) -> Array:
    distances = np.einsum("ij,ij->i", a, a)[:, None] + np.einsum("ij,ij->i", b, b) - 2 * (a @ b.T)
    return np.exp(-KERNEL_GAMMA * distances)


@kernel
def optimise(visits: Array, pattern: Array, example: Array, gram: Array, beta: Array) -> None:
    """For each pattern visited, one step of sequential minimal optimisation on its steepest pair of vectors."""
    for visit in visits:
        up, down, highest, lowest = 0, 0, -np.inf, np.inf
        for i in range(len(beta)):
            if pattern[i] == visit >= 0:
                gradient = -_LOSS[example[i]]
                for j in range(len(beta)):
                    gradient -= beta[j] * gram[i, j]
                if gradient > highest and beta[i] < SLACK_COST * (example[i] == 0):
                    up, highest = i, gradient
                if gradient < lowest:
                    down, lowest = i, gradient
        if highest > lowest:
            curvature = max(gram[up, up] + gram[down, down] - 2 * gram[up, down], 1e-6)
            step = min((highest - lowest) / curvature, SLACK_COST * (example[up] == 0) - beta[up])
            beta[up] += step
            beta[down] -= step
