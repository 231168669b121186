"""Arithmetic on boxes of left, top, right and bottom."""

import numpy as np

from trackers.arrays import Array
from trackers.jit import kernel


@kernel
def area(box: Array) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


@kernel
def shared_area(a: Array, b: Array) -> float:
    return max(min(a[2], b[2]) - max(a[0], b[0]), 0.0) * max(min(a[3], b[3]) - max(a[1], b[1]), 0.0)


@kernel
def overlap(a: Array, b: Array) -> float:
    """Intersection over union."""
    shared = shared_area(a, b)
    return shared / (area(a) + area(b) - shared) if shared > 0 else 0.0


def shares(boxes: Array, others: Array) -> Array:
    """The share of each box that each of the others covers."""
    return _shares(np.ascontiguousarray(boxes, float), np.ascontiguousarray(others, float))


@kernel
def _shares(boxes: Array, others: Array) -> Array:
    table = np.empty((len(boxes), len(others)))
    for i in range(len(boxes)):
        for j in range(len(others)):
            table[i, j] = shared_area(boxes[i], others[j]) / area(boxes[i])
    return table


def most_shared(boxes: Array, others: Array) -> Array:
    """The largest share of each box that any one of the others covers."""
    return shares(boxes, others).max(1, initial=0)


@kernel
def within_any(points: Array, boxes: Array) -> Array:
    inside = np.zeros(len(points), np.bool_)
    for i in range(len(points)):
        for box in boxes:
            inside[i] |= box[0] <= points[i, 0] <= box[2] and box[1] <= points[i, 1] <= box[3]
    return inside


def grown(boxes: Array, across: float, down: float) -> Array:
    """By margins that are shares of each box's height."""
    return boxes + (boxes[:, 3:] - boxes[:, 1:2]) * np.array([-across, -down, across, down])


@kernel
def suppress(boxes: Array, scores: Array, least_score: float, most_overlap: float) -> tuple[Array, Array]:
    """Keep the best of each group of overlapping boxes, moved to the group's mean, which jitters less."""
    order = np.argsort(-scores, kind="mergesort")[: (scores > least_score).sum()]
    kept, taken = np.zeros((len(order), 4)), np.zeros(len(order), np.bool_)
    leads = np.zeros(len(order), np.bool_)
    for i in range(len(order)):
        if taken[i]:
            continue
        leads[i], total = True, 0.0
        for j in range(i, len(order)):
            shared = 1.0 if j == i else overlap(boxes[order[i]], boxes[order[j]])
            if not taken[j] and shared > most_overlap:
                taken[j], weight = True, (scores[order[j]] * shared) ** 2
                total += weight
                for k in range(4):
                    kept[i, k] += weight * boxes[order[j], k]
        kept[i] /= total
    return kept[leads], scores[order][leads]
