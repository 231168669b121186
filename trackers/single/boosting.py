"""Grabner's online AdaBoost: a chain of selectors, each taking the feature that best mends the errors before it."""

import numpy as np

from trackers.arrays import Array
from trackers.jit import kernel
from trackers.single.haar import FEATURES, SEARCH_PX, Classifier, Gaussians, disc, rings

SELECTORS = 50
RATE = 0.03
MEMORY = 0.99  # of the selectors' errors, from frame to frame

_OBJECT, _BACKGROUND = disc(1), rings(np.array([0.4, 0.7, 1]) * SEARCH_PX, 8)
# The classes take turns, since the selectors learn one example at a time.
_ORDER = np.ravel([(n % len(_OBJECT), len(_OBJECT) + n) for n in range(len(_BACKGROUND))])


class Boosting(Classifier):
    EXAMPLES = np.vstack([_OBJECT, _BACKGROUND])

    def _forget(self) -> None:
        self._weak, self._say = Gaussians(RATE), np.zeros(SELECTORS)
        self._wrong, self._seen = np.full((SELECTORS, FEATURES), 0.5), np.ones(SELECTORS)

    def _score(self, features: Array) -> Array:
        return np.sign(self._weak.log_odds(features, self._chosen)) @ self._say

    def _accepts(self, score: float) -> bool:
        return score > 0

    def _learn(self, features: Array) -> None:
        self._weak.learn(features[: len(_OBJECT)], features[len(_OBJECT) :])
        mistakes = (self._weak.log_odds(features)[_ORDER] > 0) != (len(_OBJECT) > _ORDER)[:, None]
        self._wrong *= MEMORY
        self._seen *= MEMORY
        self._chosen = np.empty(SELECTORS, int)
        select(mistakes, np.ones(len(mistakes)), self._wrong, self._seen, self._chosen, self._say)


@kernel
def select(mistakes: Array, importance: Array, wrong: Array, seen: Array, chosen: Array, say: Array) -> None:
    """Pass the examples down the chain. One that a selector gets wrong matters more to the next."""
    for s in range(len(chosen)):
        for n in range(len(mistakes)):
            weight = importance[n]
            seen[s] += weight
            for f in range(mistakes.shape[1]):
                wrong[s, f] += weight * mistakes[n, f]
        least = np.inf
        for f in range(mistakes.shape[1]):
            if wrong[s, f] < least:
                taken = False
                for earlier in range(s):
                    taken |= chosen[earlier] == f
                if not taken:
                    chosen[s], least = f, wrong[s, f]
        error = min(max(least / seen[s], 1e-3), 0.5)
        say[s] = np.log((1 - error) / error) / 2
        for n in range(len(mistakes)):
            importance[n] /= 2 * (error if mistakes[n, chosen[s]] else 1 - error)
