"""The connected patches of a mask."""

import math

import cv2
import numpy as np

from trackers.arrays import Array


def find_blobs(mask: Array, least_px: int) -> list[Array]:
    """The outlines of those whose bounding box has at least so many pixels."""
    outlines = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return [outline for outline in outlines if math.prod(cv2.boundingRect(outline)[2:]) >= least_px]


def bounds_ltrb(outlines: list[Array]) -> Array:
    rects = np.array([cv2.boundingRect(outline) for outline in outlines], np.int64).reshape(-1, 4)
    rects[:, 2:] += rects[:, :2]
    return rects
