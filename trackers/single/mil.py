"""Babenko's multiple instance learning: boosting that asks only that one of the boxes near the object be right."""

import math

import numpy as np

from trackers.arrays import Array
from trackers.jit import kernel
from trackers.single.haar import REACH_PX, Classifier, Gaussians, disc, rings

CHOSEN = 50
RATE = 0.15
MOST_LOG_ODDS = 4.0  # no one feature may decide

_BAG, _BACKGROUND = disc(2), rings(np.linspace(5, REACH_PX, 6), 11)


class Mil(Classifier):
    EXAMPLES = np.vstack([_BAG, _BACKGROUND])

    def _forget(self) -> None:
        self._weak = Gaussians(RATE)

    def _score(self, features: Array) -> Array:
        return self._weak.log_odds(features, self._chosen).clip(-MOST_LOG_ODDS, MOST_LOG_ODDS).sum(1)

    def _accepts(self, score: float) -> bool:
        return score > 0

    def _learn(self, features: Array) -> None:
        self._weak.learn(features[: len(_BAG)], features[len(_BAG) :])
        odds = np.exp(self._weak.log_odds(features).clip(-MOST_LOG_ODDS, MOST_LOG_ODDS), dtype=float)
        self._chosen = select(odds, len(_BAG), CHOSEN)


@kernel
def select(odds: Array, bag: int, count: int) -> Array:
    """Greedily, the features that most raise the likelihood. The first `bag` rows are the object's.

    In odds, adding a feature is a product and noisy-or is a + b + ab, so the inner loop needs no exponential.
    """
    examples, features = odds.shape
    chosen, strong, taken = np.zeros(count, np.int64), np.ones(examples), np.zeros(features, np.int64)
    for c in range(count):
        either = np.zeros((2, features))
        for n in range(examples):
            group, so_far = either[int(n >= bag)], strong[n]
            for f in range(features):
                group[f] += so_far * odds[n, f] * (1 + group[f])
        least = np.inf
        for f in range(features):
            loss = math.log1p(1 / either[0, f]) + math.log1p(min(either[1, f], 1e300)) / (examples - bag)
            if loss < least and not taken[f]:
                chosen[c], least = f, loss
        taken[chosen[c]] = 1
        for n in range(examples):
            strong[n] *= odds[n, chosen[c]]
    return chosen
