"""Finds the edges that stay, in a small copy of the picture, and finds them again. Distances are in its pixels."""

import cv2
import numpy as np

from trackers.arrays import Array
from trackers.jit import kernel

SMALL_PIXELS = 192 * 144
CELLS = (16, 12)
REACH = 10  # of the search
LEAST_EDGE = 0.4  # of a mark's steadiness and strength, from 0 to 1
PLAIN_SHARE = 0.25  # of the cells, that have an edge
MOST_PARALLEL = 0.94  # 1 if all the marks run one way
FAINT_LEVELS = 2.0  # an edge is measured against the picture's mean, or this, or the noise


def shrink(image: Array, size: tuple[int, ...] | None) -> Array:
    """Linear resizing reads four pixels for each that it writes, so the cost does not grow with the resolution."""
    if size is None:
        scale = np.sqrt(SMALL_PIXELS / (image.shape[0] * image.shape[1]))
        size = tuple(max(round(side * scale), 4 * REACH + 1) for side in image.shape[1::-1])
    return cv2.GaussianBlur(cv2.cvtColor(cv2.resize(image, size), cv2.COLOR_BGR2GRAY), (5, 5), 0)


@kernel
def find_edges(grey: Array, noise_levels: float) -> Array:
    """The cosine and sine of twice each edge's angle, so that dark on light equals light on dark. Faint edges fade."""
    height, width = grey.shape
    edges, total = np.zeros((2, height, width), np.float32), np.float32(0)
    for v in range(1, height - 1):
        above, left, right, below = grey[v - 1, 1:], grey[v], grey[v, 2:], grey[v + 1, 1:]
        across, down = edges[0, v, 1:], edges[1, v, 1:]
        for u in range(width - 2):
            across[u], down[u] = np.float32(right[u]) - np.float32(left[u]), np.float32(below[u]) - np.float32(above[u])
            total += abs(across[u]) + abs(down[u])
    faint = np.float32(max(total / (height * width), FAINT_LEVELS, 1.5 * noise_levels) ** 2)
    first, second = edges[0].ravel(), edges[1].ravel()
    for i in range(height * width):
        x, y = first[i], second[i]
        weight = np.float32(1) / (x * x + y * y + faint)
        first[i], second[i] = (x * x - y * y) * weight, np.float32(2) * x * y * weight
    return edges


@kernel
def search(edges: Array, marks: Array) -> tuple[Array, Array]:
    """For each quarter of the picture, its marks' summed agreement at every shift, and how many they are."""
    side = 2 * REACH + 1
    scores, counts = np.zeros((4, side, side), np.float32), np.zeros(4, np.int64)
    for column, row, cosine, sine in marks:
        left, top, length = int(column) - REACH, int(row) - REACH, np.hypot(cosine, sine) + np.float32(1e-6)
        quarter = 2 * (2 * row >= edges.shape[1]) + (2 * column >= edges.shape[2])
        counts[quarter] += 1
        for v in range(side):
            score, cosines, sines = scores[quarter, v], edges[0, top + v, left:], edges[1, top + v, left:]
            for u in range(side):
                score[u] += (cosine * cosines[u] + sine * sines[u]) / length
    return scores, counts


@kernel
def blend(usual: Array, edges: Array, across: int, down: int, weight: float) -> None:
    for plane in range(2):
        for v in range(REACH, usual.shape[1] - REACH):
            old, new = usual[plane, v, REACH:-REACH], edges[plane, v + down, REACH + across :]
            for u in range(len(old)):
                old[u] += np.float32(weight) * (new[u] - old[u])


def choose(usual: Array) -> Array:
    """The steadiest edge in each cell: its column and row, and the edge as `find_edges` gives it.

    In a plain view each cell may give two, one nearer upright and one nearer level. No marks at all are better than
    ones that all run one way, since the view could slide along them.
    """
    pairs = _steadiest(usual)
    strengths = np.hypot(pairs[..., 2], pairs[..., 3])
    kept = strengths > LEAST_EDGE
    if kept.any(1).sum() > PLAIN_SHARE * len(pairs):
        kept &= strengths.argmax(1)[:, None] == (0, 1)
    marks = pairs[kept]
    parallel = np.hypot(*(marks[:, 2:] / strengths[kept][:, None]).sum(0)) > MOST_PARALLEL * len(marks)
    return marks[:0] if parallel else marks


@kernel
def _steadiest(usual: Array) -> Array:
    height, width = usual.shape[1] - 2 * REACH, usual.shape[2] - 2 * REACH
    pairs, strengths = np.zeros((CELLS[0] * CELLS[1], 2, 4), np.float32), np.zeros((CELLS[0] * CELLS[1], 2))
    columns = np.arange(width) * CELLS[0] // width
    for v in range(REACH, REACH + height):
        first = (v - REACH) * CELLS[1] // height * CELLS[0]
        for u in range(REACH, REACH + width):
            cell, cosine, sine = first + columns[u - REACH], usual[0, v, u], usual[1, v, u]
            upright = int(cosine > 0)
            if cosine**2 + sine**2 > strengths[cell, upright]:
                strengths[cell, upright], mark = cosine**2 + sine**2, pairs[cell, upright]
                mark[0], mark[1], mark[2], mark[3] = u, v, cosine, sine
    return pairs
