"""Fog, or mist on the glass: a veil of light, which squeezes the picture's range while its level stays.

Dusk scales range and level alike, so their ratio tells the two apart. It is about 1 to 2 in a street, by day or night.
"""

from typing import Any

import numpy as np

from trackers.arrays import Array
from trackers.jit import kernel

LOST_SHARE = 0.3  # of the usual range
# Whatever the usual, less than the first is mist, and more than the second is enough to see by.
LEAST_RANGE, PLENTY_OF_RANGE = 0.25, 0.45
LIFTED = 1.15  # times the limit, to end it
FIRST_S, USUAL_S = 20.0, 3 * 86400.0  # the usual is first taken quickly, and then follows no weather
SAVED_STEP = 0.2
TAIL_SHARE = 0.05  # of the samples, left out at each end: a printed clock is black and white in any fog


class MistWatch:
    def __init__(self) -> None:
        self._usual = self._saved = self._learned_s = 0.0
        self._misty = False

    def update(self, samples: Array, step_s: float, otherwise_clear: bool) -> bool:
        share = _range_over_level(samples)
        limit = min(max(LOST_SHARE * self._usual, LEAST_RANGE), PLENTY_OF_RANGE)
        self._misty = share < limit * (LIFTED if self._misty else 1)
        if otherwise_clear and not self._misty:
            self._learned_s = min(self._learned_s + step_s, USUAL_S)
            self._usual += (share - self._usual) * step_s / (self._learned_s if self._learned_s < FIRST_S else USUAL_S)
            if abs(self._usual - self._saved) > SAVED_STEP:
                self._saved = round(self._usual, 2)
        return self._misty

    def learned(self) -> dict[str, Any]:
        return {"range": self._saved, "misty": self._misty}

    def restore(self, state: Any) -> None:
        if isinstance(state, dict) and isinstance(usual := state.get("range"), float) and 0 <= usual < 256:
            self._usual = self._saved = usual
            self._learned_s, self._misty = FIRST_S if usual else 0.0, state.get("misty") is True


@kernel
def _range_over_level(samples: Array) -> float:
    counts = np.zeros(256, np.int32)
    for sample in samples.ravel():
        counts[int(sample)] += 1
    below = np.cumsum(counts) / samples.size
    darkest, brightest = np.searchsorted(below, TAIL_SHARE), np.searchsorted(below, 1 - TAIL_SHARE)
    return float((brightest - darkest) / max(samples.mean(), 1.0))
