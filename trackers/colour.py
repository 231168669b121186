"""The distractor-aware colour model: which colours belong to an object rather than to what is around it."""

import numpy as np

from trackers.arrays import Array
from trackers.jit import kernel

LEVELS = 6
BINS = LEVELS**3
# Finer in the dark, where most clothes are.
_LEVEL = np.minimum((np.arange(256) / 256) ** 0.7 * LEVELS, LEVELS - 1).astype(np.uint8)


@kernel
def add_colours(image: Array, left: float, top: float, right: float, bottom: float, side: int, counts: Array) -> None:
    """Count the colours on a lattice of `side` by `side` points, so that the cost is the same for any size."""
    for row in range(side):
        v = top + (row + 0.5) * (bottom - top) / side
        for column in range(side):
            u = left + (column + 0.5) * (right - left) / side
            if 0 <= v < image.shape[0] and 0 <= u < image.shape[1]:
                i, j = int(v), int(u)
                counts[
                    (_LEVEL[image[i, j, 0]] * LEVELS + _LEVEL[image[i, j, 1]]) * LEVELS + _LEVEL[image[i, j, 2]]
                ] += 1


@kernel
def object_probability(on_object: float, elsewhere: float) -> float:
    """That a pixel of some colour is the object's, from that colour's counts, with Laplace smoothing."""
    return (on_object + 1) / (on_object + elsewhere + 2)
