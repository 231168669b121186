"""The Online Tracking Benchmark's one-pass evaluation. Boxes are rows of left, top, width and height."""

from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np

from trackers.arrays import Array

OVERLAPS = np.linspace(0, 1, 21)
DISTANCES_PX = np.arange(51)
RANKED_DISTANCE_PX = 20


class Follower(Protocol):
    def init(self, frame: Array, box: Array, /) -> None: ...

    def update(self, frame: Array, /) -> tuple[bool, Sequence[float]]: ...


def one_pass(tracker: Follower, frames: Iterable[Array], first_box: Array) -> Array:
    """The tracker's box in every frame, with no help after the first."""
    frames = iter(frames)
    tracker.init(next(frames), first_box)
    return np.array([first_box, *(tracker.update(frame)[1] for frame in frames)], float)


def success(boxes: Array, truth: Array) -> Array:
    """The share of frames whose overlap exceeds each of `OVERLAPS`. Its mean is the area under the curve."""
    boxes, truth = _labelled(boxes, truth)
    spans = np.minimum(boxes[:, :2] + boxes[:, 2:], truth[:, :2] + truth[:, 2:]) - np.maximum(
        boxes[:, :2], truth[:, :2]
    )
    shared = spans.clip(0).prod(1)
    overlaps = shared / (boxes[:, 2:].prod(1) + truth[:, 2:].prod(1) - shared)
    return (overlaps.clip(max=1)[:, None] > OVERLAPS).mean(0)


def precision(boxes: Array, truth: Array) -> Array:
    """The share of frames whose centre is within each of `DISTANCES_PX` of the true one."""
    boxes, truth = _labelled(boxes, truth)
    errors = boxes[:, :2] - truth[:, :2] + (boxes[:, 2:] - truth[:, 2:]) / 2
    return (np.hypot(*errors.T)[:, None] <= DISTANCES_PX).mean(0)


def _labelled(boxes: Array, truth: Array) -> tuple[Array, Array]:
    """An empty or NaN box in the truth marks a frame without the object."""
    present = (truth[:, 2:] > 0).all(1)
    return boxes[present], truth[present]
