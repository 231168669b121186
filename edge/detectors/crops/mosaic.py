"""Packs crops into one small picture, so that the network runs once, and takes its boxes back out.

A crop is a row of left, top, right, bottom and zoom: network pixels for each calibration pixel.
"""

from typing import NamedTuple

import numpy as np

from edge.detectors.network import PADDING, PERSON, VEHICLE
from trackers.arrays import Array
from trackers.boxes import area, shared_area
from trackers.jit import kernel
from trackers.pictures import shrunk

ZOOM = 4
ZOOM_SPREAD = 1.45  # the most by which the zooms of merged crops differ
MOST_CROPS = 128  # more than any pass holds; it bounds the time spent merging
EDGE_PX = 1.5  # a box this near a crop's side is probably of someone half outside it


class Plan(NamedTuple):
    crops: Array
    places: Array  # of each crop in the mosaic: left, top, right and bottom
    height: int
    width: int


@kernel
def pixels(crop: Array) -> float:
    return (crop[2] - crop[0]) * (crop[3] - crop[1]) * crop[ZOOM] ** 2


@kernel
def clip(crops: Array, size_px: Array) -> Array:
    """To the picture, dropping slivers."""
    for crop in crops:
        for k in range(4):
            crop[k] = min(max(crop[k], 0.0), size_px[k % 2])
    return crops[np.minimum(crops[:, 2] - crops[:, 0], crops[:, 3] - crops[:, 1]) * crops[:, ZOOM] >= 12]


@kernel
def fit(crops: Array, most_pixels: float, stride_px: int) -> tuple[Array, Array, int, int, int]:
    """Merge and pack as many of the first crops as one pass holds. The last value is their number."""
    count = min(len(crops), MOST_CROPS)
    while count:
        merged = merge(crops[:count])
        places, height, width = pack(merged, stride_px)
        if height * width <= most_pixels or count == 1:
            return merged, places, height, width, count
        count = max(min(int(count * np.sqrt(most_pixels / (height * width))), count - 1), 1)
    return crops, np.empty((0, 4), np.int64), 0, 0, 0


@kernel
def covered(wanted: Array, crops: Array) -> Array:
    """Which of the wanted crops lie within one that was made, at about their zoom."""
    done = np.zeros(len(wanted), np.bool_)
    for i in range(len(wanted)):
        for crop in crops:
            done[i] |= (
                shared_area(wanted[i], crop) > 0.999 * area(wanted[i]) and crop[ZOOM] > wanted[i, ZOOM] / ZOOM_SPREAD
            )
    return done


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
def pack(crops: Array, stride_px: int) -> tuple[Array, int, int]:
    """Each crop's place (left, top, right, bottom) and the mosaic's height and width: the smallest of a few tries."""
    widths = np.maximum(np.rint((crops[:, 2] - crops[:, 0]) * crops[:, ZOOM]), 1).astype(np.int64)
    heights = np.maximum(np.rint((crops[:, 3] - crops[:, 1]) * crops[:, ZOOM]), 1).astype(np.int64)
    order, lowest = np.argsort(-widths, kind="mergesort"), _whole_strides(heights.max(), stride_px)
    best, best_height, best_width = np.empty((0, 4), np.int64), 0, 0
    for height in range(lowest, 2 * lowest + stride_px + 1, stride_px):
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
        width = _whole_strides(lefts[-1], stride_px)
        if best_height == 0 or height * width < best_height * best_width:
            best, best_height, best_width = places, height, width
    return best, best_height, best_width


@kernel
def fill(crops: Array, places: Array, height: int, width: int, size_px: Array) -> None:
    """Grow each crop into the room that packing left beside and below it. A blank there would lower the scores."""
    packed = places.copy()
    for i in range(len(crops)):
        right, bottom = width, height
        for other in packed:
            if other[0] > packed[i, 0]:
                right = min(right, other[0])
            elif other[0] == packed[i, 0] and other[1] > packed[i, 1]:
                bottom = min(bottom, other[1])
        crop, place = crops[i], places[i]
        for k, end in enumerate((right, bottom)):
            place[k + 2] = max(min(end, place[k] + int(size_px[k] * crop[ZOOM])), place[k + 2])
            length = min(max((place[k + 2] - place[k]) / crop[ZOOM], crop[k + 2] - crop[k]), size_px[k])
            crop[k] = min(max((crop[k] + crop[k + 2] - length) / 2, 0.0), size_px[k] - length)
            crop[k + 2] = crop[k] + length


@kernel
def _whole_strides(length_px: int, stride_px: int) -> int:
    return (length_px + stride_px - 1) // stride_px * stride_px


def paint(image: Array, windows: Array, places: Array, height: int, width: int) -> Array:
    """Copy windows of the image, in its own whole pixels, to their places."""
    mosaic = np.full((height, width, 3), PADDING, np.uint8)
    for (left, top, right, bottom), (x0, y0, x1, y1) in zip(windows.tolist(), places.tolist()):
        shrunk(image[top:bottom, left:right], (x1 - x0, y1 - y0), mosaic[y0:y1, x0:x1])
    return mosaic


@kernel
def unpack(found: Array, crops: Array, places: Array, width_px: float, height_px: float) -> tuple[Array, Array]:
    """A network's rows in the picture's pixels. The score of a person whom the crop cuts is returned apart.

    A vehicle that it cuts must be plainer than a whole one, since the outline of a crop is easily taken for one.
    """
    boxes, cut_scores, limits = np.zeros(found.shape), np.zeros(len(found)), (width_px, height_px)
    for n in range(len(found)):
        box = found[n]
        u, v = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
        for i in range(len(crops)):
            place, crop, cut = places[i], crops[i], False
            if not (place[0] <= u < place[2] and place[1] <= v < place[3]):
                continue
            for k in range(2):
                cut |= box[k] < place[k] + EDGE_PX and crop[k] > 0.5
                cut |= box[k + 2] > place[k + 2] - EDGE_PX and crop[k + 2] < limits[k] - 0.5
                scale = (crop[k + 2] - crop[k]) / (place[k + 2] - place[k])
                boxes[n, k] = crop[k] + (max(box[k], place[k]) - place[k]) * scale
                boxes[n, k + 2] = crop[k] + (min(box[k + 2], place[k + 2]) - place[k]) * scale
            boxes[n, PERSON:] = box[PERSON:]
            if cut:
                cut_scores[n], boxes[n, PERSON] = box[PERSON], 0.0
                boxes[n, VEHICLE] *= box[VEHICLE]
    return boxes, cut_scores
