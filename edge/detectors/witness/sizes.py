"""Measures boxes against an adult who is at the same place."""

import numpy as np

from trackers.arrays import Array
from trackers.boxes import grown
from trackers.ground.camera import PERSON_HEIGHT_M, Camera
from trackers.ground.shadows import COLUMNS, ROWS, patch_centres


class Sizes:
    def __init__(self, camera: Camera) -> None:
        self.pixel_aspect, self._size_px = camera.pixel_aspect, camera.image_size
        feet = patch_centres(camera.image_size)
        self._adults_px = np.dstack([PERSON_HEIGHT_M * camera.pixels_per_metre(feet), camera.person_height_px(feet)])

    def adult_px(self, boxes_ltrb: Array) -> Array:
        """At each box's foot, an adult's length when lying across the picture and when standing. NaN in the sky."""
        columns = ((boxes_ltrb[:, 0] + boxes_ltrb[:, 2]) / 2 * COLUMNS / self._size_px[0]).astype(int)
        rows = (boxes_ltrb[:, 3] * ROWS / self._size_px[1]).astype(int)
        return self._adults_px[rows.clip(0, ROWS - 1), columns.clip(0, COLUMNS - 1)]

    def of(self, boxes_ltrb: Array) -> Array:
        """Each box's width and height, in those lengths."""
        return (boxes_ltrb[:, 2:] - boxes_ltrb[:, :2]) / self.adult_px(boxes_ltrb)

    def grown(self, boxes_ltrb: Array, margin: float) -> Array:
        """On all sides, by a share of each box's height."""
        return grown(boxes_ltrb, margin / self.pixel_aspect, margin)


def between(pairs: Array, first: tuple[float, float], second: tuple[float, float]) -> Array:
    """Whether both of each pair lie within their limits."""
    lows, highs = np.transpose([first, second])
    return np.all((pairs > lows) & (pairs < highs), axis=1)
