"""Resizing pictures, at a fraction of the cost of averaging over areas."""

import cv2

from trackers.arrays import Array


def shrunk(image: Array, size_px: tuple[int, int], into: Array | None = None) -> Array:
    """To a width and height. It enlarges too."""
    width, height = size_px
    if len(image) > 2 * height:  # linear sampling alone would skip pixels, and keep their noise
        image = cv2.resize(image, (2 * width, 2 * height))
    return cv2.resize(image, (width, height), into)
