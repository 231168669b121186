"""Finds what has changed in the picture that no track explains."""

import cv2
import numpy as np

from trackers.arrays import Array
from trackers.jit import kernel

LEAST_CHANGE = 14.0  # grey levels
NOISE_MULTIPLE = 4.0
LEARN_S = 4.0
TRACK_MARGIN = 0.12  # of a box's height
JOIN = np.ones((5, 5), np.uint8)


class Motion:
    """A small background picture. Whatever the network has looked at, and found nobody in, becomes background."""

    def __init__(self, watched: Array, image_size: tuple[int, int]) -> None:
        """`watched` is a mask of the small picture: where any part of a person could appear."""
        self._watched = watched
        self._scale = np.tile(np.divide(watched.shape[::-1], image_size), 2)
        self._background: Array = np.empty((3, 0, 0), np.float32)
        self._noise = np.zeros(watched.size, np.float32)
        self._small: Array = np.zeros((*watched.shape, 3), np.uint8)

    def changes(self, image: Array, dt_s: float, tracked_ltrb: Array) -> Array:
        """Rows of left, top, right, bottom and area, in calibration pixels."""
        height, width = self._watched.shape
        # Two linear steps average 16 pixels, whatever the image's size.
        self._small = cv2.resize(cv2.resize(image, (2 * width, 2 * height)), (width, height))
        if not self._background.size:
            self._background = np.ascontiguousarray(self._small.transpose(2, 0, 1), np.float32)
        free = _without(self._watched, tracked_ltrb * self._scale)
        planes, rate = self._background.reshape(3, -1), min(dt_s / LEARN_S, 1.0)
        changed = _compare(self._small.ravel(), planes, self._noise, free.ravel(), rate).reshape(height, width)
        if not changed.any():
            return np.empty((0, 5))
        # Someone dressed like the road changes it only in scraps, none of which would be large enough alone.
        joined = cv2.morphologyEx(changed, cv2.MORPH_CLOSE, JOIN)
        return _blobs(*cv2.connectedComponents(joined, ltype=cv2.CV_16U), self._scale)

    def absorb(self, looked_ltrb: Array, people_ltrb: Array) -> None:
        free = _without(self._watched, people_ltrb * self._scale)
        _copy(self._small, self._background, free, looked_ltrb * self._scale)


@kernel
def _without(mask: Array, boxes: Array) -> Array:
    mask = mask.copy()
    for box in boxes:
        margin = TRACK_MARGIN * (box[3] - box[1])
        top, left = max(round(box[1] - margin), 0), max(round(box[0] - margin), 0)
        mask[top : max(round(box[3] + margin), 0), left : max(round(box[2] + margin), 0)] = False
    return mask


@kernel
def _compare(small: Array, background: Array, noise: Array, free: Array, rate: float) -> Array:
    """Mark the changed pixels, and let the others follow the light."""
    f, changed = np.float32, np.empty(len(free), np.uint8)  # single precision and no branch, so that it vectorises
    blues, greens, reds = background[0], background[1], background[2]
    for i in range(len(free)):
        blue, green, red = f(small[3 * i]) - blues[i], f(small[3 * i + 1]) - greens[i], f(small[3 * i + 2]) - reds[i]
        change = max(abs(blue), abs(green), abs(red))
        differs = change > f(LEAST_CHANGE) + f(NOISE_MULTIPLE) * noise[i]
        changed[i], own_rate = free[i] & differs, f(rate) * f(free[i])
        # Leaves and tape raise their own threshold. A passer-by is too brief to.
        noise[i] += f(0.25) * own_rate * (min(change, f(LEAST_CHANGE)) - noise[i])
        follow = f(0) if differs else own_rate
        blues[i], greens[i], reds[i] = blues[i] + follow * blue, greens[i] + follow * green, reds[i] + follow * red
    return changed


@kernel
def _blobs(count: int, labels: Array, scale: Array) -> Array:
    """OpenCV's own statistics take three times as long, since they measure the empty part too."""
    blobs = np.zeros((count - 1, 5))
    blobs[:, :2] = np.inf
    for i, row in enumerate(labels):
        total = 0
        for label in row:
            total += label
        for j in range(len(row) if total else 0):
            if row[j]:
                blob = blobs[row[j] - 1]
                blob[0], blob[1] = min(blob[0], j / scale[0]), min(blob[1], i / scale[1])
                blob[2], blob[3] = max(blob[2], (j + 1) / scale[0]), (i + 1) / scale[1]
                blob[4] += 1
    blobs[:, 4] /= scale[0] * scale[1]
    return blobs


@kernel
def _copy(small: Array, background: Array, free: Array, boxes: Array) -> None:
    for box in boxes:
        for i in range(round(box[1]), min(round(box[3]), free.shape[0])):
            for j in range(round(box[0]), min(round(box[2]), free.shape[1])):
                for channel in range(3 if free[i, j] else 0):
                    background[channel, i, j] = small[i, j, channel]
