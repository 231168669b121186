"""Tells vehicles from people in a foreground mask, by their bulk and by the way their edges run."""

import cv2
import numpy as np

from trackers.arrays import Array
from trackers.ground.pom import FILLED

SLAB_M = (1.3, 0.8)  # a solid patch so wide and high fits in any car, and in no one or two people
SLIT_M = 0.25
LEAST_FILLED = 0.15  # a slab with less than this of true foreground is a shadow
UPRIGHT = 1.0  # a crowd's edges run up and down; a vehicle's run along the road
MARGIN_M = 0.3  # for wheels, mirrors and corners that the slab does not reach


def find_vehicles(image: Array, mask: Array, outlines: list[Array], pixels_per_metre: Array) -> list[Array]:
    """The convex outline of each vehicle among the mask's blobs, whose scales are `pixels_per_metre`."""
    vehicles = []
    for outline, scale in zip(outlines, pixels_per_metre):
        left, top, width, height = cv2.boundingRect(outline)
        slab = tuple(int(side_m * scale) | 1 for side_m in SLAB_M)
        if width < slab[0] or height < slab[1] or min(slab) < 3:
            continue
        solid = _solid(outline, int(SLIT_M * scale) | 1)
        core = cv2.erode(solid, np.ones(slab[::-1], np.uint8), borderType=cv2.BORDER_CONSTANT, borderValue=(0,))
        if not core.any():
            continue
        window = np.s_[top : top + height, left : left + width]
        body = cv2.dilate(core, np.ones(slab[::-1], np.uint8))
        if _is_vehicle(image[window], mask[window], body):
            margin = 2 * int(MARGIN_M * scale) + 1
            body = cv2.dilate(body, np.ones((margin, margin), np.uint8)) & solid
            pieces = cv2.findContours(body, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=(left, top))[0]
            vehicles += [cv2.convexHull(piece) for piece in pieces]
    return vehicles


def _solid(outline: Array, slit_px: int) -> Array:
    """The blob within its bounding box, with slits and holes filled: windows may match the road, and poles hide."""
    left, top, width, height = cv2.boundingRect(outline)
    blob = cv2.drawContours(np.zeros((height, width), np.uint8), [outline], 0, (1,), cv2.FILLED, offset=(-left, -top))
    closed = cv2.morphologyEx(blob, cv2.MORPH_CLOSE, np.ones((1, slit_px), np.uint8))
    outlines = cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return cv2.drawContours(closed, outlines, -1, (1,), cv2.FILLED)


def _is_vehicle(image: Array, mask: Array, body: Array) -> bool:
    filled = (mask == FILLED) & (body > 0)
    if filled.sum() < LEAST_FILLED * body.sum():
        return False
    across, down = (sum(cv2.mean(np.abs(cv2.Sobel(image, cv2.CV_16S, x, 1 - x)), body)) for x in (1, 0))
    return across <= UPRIGHT * down
