"""Tells a thing that stands in the street from a change of the light that falls on it.

A shadow or a headlight scales the ground's brightness, so the picture over the background is smooth within it. A body
hides the ground and has edges and colours of its own.
"""

import numpy as np

from trackers.arrays import Array
from trackers.ground.pom import EMPTY
from trackers.jit import kernel

BLACK = 12.0  # grey levels added to both pictures, so that noise in the dark is no edge
EDGE = 1.16  # the step in that ratio, between neighbours, which is an edge
TINT = 1.35  # and its spread over the colours, which is more than the sky gives a shadow
SOLID = 0.45  # the share of a box's middle that a person fills, at the least
MARKED = 0.3  # the share of a body that shows such edges or colours, at the least
FEW_PIXELS = 4


@kernel
def stands_out(image: Array, empty: Array, mask: Array, rects: Array) -> tuple[Array, Array]:
    """For each rectangle, from 0 to 1: how fully it differs from the `empty` street, and how surely by a thing."""
    filled, marked = np.zeros(len(rects)), np.zeros(len(rects))
    for k, (left, top, right, bottom) in enumerate(rects):
        side = (right - left) // 5
        inner = marks = 0
        for y in range(top, bottom):
            for x in range(left + side, right - side):
                if mask[y, x] != EMPTY:
                    filled[k] += 1
                    if _inside(mask, y, x):
                        inner += 1
                        marks += _marked(image, empty, y, x)
        filled[k] = min(filled[k] / max(SOLID * (right - left - 2 * side) * (bottom - top), 1.0), 1.0)
        marked[k] = min(marks / (MARKED * (inner + FEW_PIXELS)), 1.0)
    return filled, marked


@kernel
def ghostly(image: Array, empty: Array, mask: Array, rects: Array) -> Array:
    """For each rectangle, the share of the contrast along the mask's outline that is the background's.

    A thing that has come has its outline in the picture. A ghost, where something learned has left, has it in `empty`.
    """
    shares = np.zeros(len(rects))
    for k, (left, top, right, bottom) in enumerate(rects):
        seen = learned = 0.0
        for y in range(max(top, 2), min(bottom, mask.shape[0] - 2)):
            for x in range(max(left, 2), min(right, mask.shape[1] - 2)):
                for dy, dx in ((0, 1), (0, -1), (1, 0), (-1, 0)):
                    if mask[y, x] != EMPTY and mask[y + dy, x + dx] == EMPTY:
                        y0, x0, y1, x1 = y - dy, x - dx, y + 2 * dy, x + 2 * dx  # clear of the edge's blur
                        for c in range(3):
                            seen += abs(float(image[y0, x0, c]) - float(image[y1, x1, c]))
                            learned += abs(empty[c, y0, x0] - empty[c, y1, x1])
        shares[k] = learned / (seen + learned + 1.0)
    return shares


@kernel
def _inside(mask: Array, y: int, x: int) -> bool:
    """Whether a pixel and the next ones are clear of the outline, at which a shadow has an edge too."""
    if not (1 <= y < mask.shape[0] - 2 and 1 <= x < mask.shape[1] - 2):
        return False
    return min(mask[y - 1, x], mask[y + 2, x], mask[y, x - 1], mask[y, x + 2]) != EMPTY


@kernel
def _marked(image: Array, empty: Array, y: int, x: int) -> bool:
    here = right = below = highest = 0.0
    lowest = np.inf
    for c in range(3):
        ratio = (image[y, x, c] + BLACK) / (empty[c, y, x] + BLACK)
        here, lowest, highest = here + ratio, min(lowest, ratio), max(highest, ratio)
        right += (image[y, x + 1, c] + BLACK) / (empty[c, y, x + 1] + BLACK)
        below += (image[y + 1, x, c] + BLACK) / (empty[c, y + 1, x] + BLACK)
    coloured = highest > TINT * lowest and lowest < 0.9  # a coloured lamp darkens no colour
    return coloured or max(here, right, below) > EDGE * min(here, right, below)
