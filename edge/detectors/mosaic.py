"""Packs crops into one small picture, so that the network runs once, and takes its boxes back out.

A crop is a row of left, top, right, bottom and zoom: network pixels for each calibration pixel.
"""

import cv2
import numpy as np

from trackers.arrays import Array
from trackers.jit import kernel

ZOOM = 4
STRIDE_PX = 32
PADDING = 114  # the grey that YOLOX was trained with
ZOOM_SPREAD = 1.45  # the most by which the zooms of merged crops differ
EDGE_PX = 1.5  # a box this near a crop's side is probably of someone half outside it


@kernel
def pixels(crop: Array) -> float:
    return (crop[2] - crop[0]) * (crop[3] - crop[1]) * crop[ZOOM] ** 2


@kernel
def merge(crops: Array) -> Array:
    """Join crops wherever one costs less than two. Earlier crops stay earlier."""
    crops, kept, union = crops.copy(), np.ones(len(crops), np.bool_), np.empty(5)
    least, most = crops[:, ZOOM].copy(), crops[:, ZOOM].copy()
    changed = True
    while changed:
        changed = False
        for i in range(len(crops)):
            for j in range(i + 1, len(crops) if kept[i] else 0):
                low, high = min(least[i], least[j]), max(most[i], most[j])
                if not kept[j] or high > ZOOM_SPREAD * low:
                    continue
                for k in range(2):
                    union[k], union[k + 2] = min(crops[i, k], crops[j, k]), max(crops[i, k + 2], crops[j, k + 2])
                union[ZOOM] = np.sqrt(low * high)
                if pixels(union) <= pixels(crops[i]) + pixels(crops[j]):
                    crops[i], least[i], most[i], kept[j], changed = union, low, high, False, True
    return crops[kept]


@kernel
def pack(crops: Array) -> tuple[Array, int, int]:
    """Each crop's place (left, top, right, bottom) and the mosaic's height and width: the smallest of a few tries."""
    widths = np.maximum(np.rint((crops[:, 2] - crops[:, 0]) * crops[:, ZOOM]), 1).astype(np.int64)
    heights = np.maximum(np.rint((crops[:, 3] - crops[:, 1]) * crops[:, ZOOM]), 1).astype(np.int64)
    order, lowest = np.argsort(-widths, kind="mergesort"), _whole_strides(heights.max())
    best, best_height, best_width = np.empty((0, 4), np.int64), 0, 0
    for height in range(lowest, 2 * lowest + 1, STRIDE_PX):
        places, lefts, filled = np.empty((len(crops), 4), np.int64), [0], [0]
        for i in order:
            column = 0
            while filled[column] + heights[i] > height:
                column += 1
            if column == len(lefts) - 1:  # the widest crops come first, so each sets its column's width
                lefts.append(lefts[column] + widths[i])
                filled.append(0)
            places[i, 0], places[i, 1] = lefts[column], filled[column]
            places[i, 2], places[i, 3] = lefts[column] + widths[i], filled[column] + heights[i]
            filled[column] += heights[i]
        width = _whole_strides(lefts[-1])
        if best_height == 0 or height * width < best_height * best_width:
            best, best_height, best_width = places, height, width
    return best, best_height, best_width


@kernel
def _whole_strides(length_px: int) -> int:
    return (length_px + STRIDE_PX - 1) // STRIDE_PX * STRIDE_PX


def paint(image: Array, windows: Array, places: Array, height: int, width: int) -> Array:
    """Copy windows of the image, in its own whole pixels, to their places."""
    mosaic = np.full((height, width, 3), PADDING, np.uint8)
    for (left, top, right, bottom), (x0, y0, x1, y1) in zip(windows.tolist(), places.tolist()):
        patch = image[top:bottom, left:right]
        if len(patch) > 2 * (y1 - y0):  # linear sampling alone would skip pixels, and keep their noise
            patch = cv2.resize(patch, (2 * (x1 - x0), 2 * (y1 - y0)))
        cv2.resize(patch, (x1 - x0, y1 - y0), mosaic[y0:y1, x0:x1])
    return mosaic


@kernel
def unpack(found: Array, crops: Array, places: Array, width_px: float, height_px: float) -> Array:
    """Move boxes from the mosaic to the picture. People cut by a crop's own side lose their score."""
    rows, count, limits = found.copy(), 0, (width_px, height_px)
    for box in found:
        u, v = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
        for i in range(len(crops)):
            place, crop = places[i], crops[i]
            if not (place[0] <= u < place[2] and place[1] <= v < place[3]):
                continue
            rows[count] = box
            for k in range(2):
                cut = box[k] < place[k] + EDGE_PX and crop[k] > 0.5
                if cut or (box[k + 2] > place[k + 2] - EDGE_PX and crop[k + 2] < limits[k] - 0.5):
                    rows[count, 4] = 0.0
                scale = (crop[k + 2] - crop[k]) / (place[k + 2] - place[k])
                rows[count, k] = crop[k] + (max(box[k], place[k]) - place[k]) * scale
                rows[count, k + 2] = crop[k] + (min(box[k + 2], place[k + 2]) - place[k]) * scale
            count += 1
    return rows[:count]
