"""Patches of a set size. Trackers see frames only through them, so cost follows neither frame nor object."""

import math

import cv2
import numpy as np

from trackers.arrays import Array

Shape = tuple[int, int]  # width and height

MOST_ASPECT = 4.0
ALIASING_STEP_PX = 2.0


def sample(
    frame: Array, centre: Array, extent: Array, shape: Shape, grey: bool = False, smooth: bool = True, turn: float = 0.0
) -> Array:
    """The region `extent` about `centre`, turned by `turn` radians. Beyond the frame, its edge is repeated."""
    (x, y), (step_x, step_y), (width, height) = centre.tolist(), extent.tolist(), shape
    step_x, step_y = step_x / width, step_y / height
    if smooth and step_x * step_y > ALIASING_STEP_PX**2:
        fine = sample(frame, centre, extent, (2 * width, 2 * height), grey, False, turn)
        return cv2.resize(fine, shape, interpolation=cv2.INTER_AREA)
    cos, sin, u, v = math.cos(turn), math.sin(turn), (width - 1) / 2, (height - 1) / 2
    a, b, c, d = cos * step_x, -sin * step_y, sin * step_x, cos * step_y
    to_frame = np.array([[a, b, x - 0.5 - a * u - b * v], [c, d, y - 0.5 - c * u - d * v]])
    patch = cv2.warpAffine(frame, to_frame, shape, None, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE)
    if grey == (patch.ndim == 2):
        return patch
    return cv2.cvtColor(patch, cv2.COLOR_BGR2GRAY if grey else cv2.COLOR_GRAY2BGR)


def shape_like(extent: Array, side: float, multiple: int = 1) -> Shape:
    """A shape of about `side` squared pixels, in the proportions of `extent`."""
    stretch = math.sqrt(min(max(extent[0] / extent[1], 1 / MOST_ASPECT), MOST_ASPECT))
    return multiple * round(side * stretch / multiple), multiple * round(side / stretch / multiple)


def padded(size: Array, margin: float) -> Array:
    """With the same margin across as down, since a thin object is no slower sideways."""
    return size + margin * math.sqrt(size[0] * size[1])


def peak(scores: Array) -> tuple[Array, float]:
    """The highest score, and how far it is from element `shape // 2`: last axis first, to a fraction of a step."""
    index = [int(i) for i in np.unravel_index(scores.argmax(), scores.shape)]
    top, offset = float(scores[tuple(index)]), []
    for axis, (i, length) in enumerate(zip(index, scores.shape)):
        along: list[int | slice] = [*index[:axis], slice(None), *index[axis + 1 :]]
        line = scores[tuple(along)]
        before, after = float(line[max(i - 1, 0)]), float(line[min(i + 1, length - 1)])
        bend = 2 * top - before - after
        offset.append(i - length // 2 + (after - before) / (2 * bend) if bend > 0 else 0.0)
    return np.array(offset[::-1]), top


class Confidence:
    """Judges a score against what has been usual for this object, since no one threshold suits all objects."""

    RATE = 0.05

    def __init__(self, least_share: float) -> None:
        self._least_share, self.usual, self._count = least_share, 0.0, 0

    def accepts(self, score: float) -> bool:
        if score <= self._least_share * self.usual:
            return False
        self._count += 1
        self.usual += max(self.RATE, 1 / self._count) * (score - self.usual)
        return True
