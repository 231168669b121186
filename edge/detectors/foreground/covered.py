"""A stretch of road over which a stopped vehicle has been learned. No timer ends it: only the road's return does."""

from dataclasses import dataclass

import cv2
import numpy as np

from trackers.arrays import Array
from trackers.ground.pom import FILLED

PULLING_AWAY = 0.6  # of a stopped vehicle's width: it changes at both ends at once, as no passer-by makes it
CHECK_EVERY_S = 5.0
SAME_DETAIL = 0.5  # correlation. A vehicle's detail has nothing to do with the road's.


@dataclass(eq=False)
class Covered:
    window: tuple[slice, slice]
    mean: Array  # the background as it was, in three planes
    body: Array  # which pixels the vehicle filled
    unchecked_s: float = 0.0

    def pulls_away(self, mask: Array) -> bool:
        changed = np.flatnonzero((mask[self.window] == FILLED).sum(0) > 2)
        return len(changed) > 0 and bool(changed[-1] - changed[0] > PULLING_AWAY * self.mean.shape[2])

    def shows_road(self, image: Array, dt_s: float) -> bool:
        """Whether the road's own markings show there, in whatever light: it was only sun, or has left unnoticed."""
        self.unchecked_s += dt_s
        if self.unchecked_s < CHECK_EVERY_S:
            return False
        self.unchecked_s = 0.0
        inner = cv2.erode(self.body.astype(np.uint8), np.ones((5, 5), np.uint8)) > 0  # clear of its outline
        then, now = (_detail(grey)[inner].ravel() for grey in (self.mean.mean(0), image[self.window].mean(2)))
        return bool(then @ now > SAME_DETAIL * np.linalg.norm(then) * np.linalg.norm(now))


def _detail(grey: Array) -> Array:
    """Gradients of the logarithm, which a change of light leaves as they are."""
    level = np.log(grey + 8, dtype=np.float32)
    return np.dstack([cv2.Sobel(level, -1, 1, 0), cv2.Sobel(level, -1, 0, 1)])
