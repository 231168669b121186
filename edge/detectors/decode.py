"""From a network's raw output to rows of a box and its scores as a person, a vehicle and a bike."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from edge import InputError
from edge.config.detector import DetectorConfig
from edge.detectors.network import COLUMNS, LEAST_SCORE
from trackers.arrays import Array
from trackers.jit import kernel

STRIDES = (8, 16, 32)
LEAST_SSD_SCORE = 0.04  # about LEAST_SCORE, once on the tracker's scale
COCO_COUNTS = (80, 90)  # without and with the unused numbers
PERSON_NAMES = ("person", "pedestrian", "people")
VEHICLE_NAMES = ("car", "bus", "truck", "van", "vehicle")
BIKE_NAMES = ("bicycle", "bike", "motorcycle", "motorbike")


class Classes(NamedTuple):
    person: int
    vehicles: Sequence[int] = ()
    bikes: Sequence[int] = ()


COCO = Classes(0, (2, 5, 7), (1, 3))  # car, bus and truck; bicycle and motorcycle


def decode_yolox(raw: Array, height: int, width: int, classes: Classes) -> Array:
    """`raw` has a row for each cell: offsets, log sizes, objectness and class scores."""
    likely = np.flatnonzero(raw[:, 4] > LEAST_SCORE)
    raw, grid = raw[likely], cells(height, width)[likely]
    centres, halves = (raw[:, :2] + grid[:, :2]) * grid[:, 2:], np.exp(raw[:, 2:4]) * grid[:, 2:] / 2
    return np.hstack([centres - halves, centres + halves, _by_kind(raw[:, 5:], classes) * raw[:, 4:5]])


def decode_yolov8(raw: Array, classes: Classes) -> Array:
    """`raw` has a column for each cell: centre and size in pixels, and class scores."""
    scores = _by_kind(raw[4:].T, classes)
    likely = scores.max(1) > LEAST_SCORE
    centres, halves = raw[:2].T[likely].astype(float), raw[2:4].T[likely] / 2
    return np.hstack([centres - halves, centres + halves, scores[likely]])


def decode_boxes(
    boxes_ltrb: Array, scores: Array, numbers: Array, person: int, vehicles: Sequence[int], bikes: Sequence[int]
) -> Array:
    """For a chip that gives finished boxes, each with the number of one class."""
    rows = np.column_stack([boxes_ltrb, *(scores * np.isin(numbers, kind) for kind in (person, vehicles, bikes))])
    return rows[rows[:, 4:].max(1) > LEAST_SCORE].astype(float)


@kernel
def decode_ssd(
    offsets: Array, logits: Array, stride_px: float, anchors_px: Array, variances: Array, columns: Array
) -> Array:
    """One level, whose channels go anchor by anchor. `columns` has each class's column in a row, or 0 for none."""
    classes, height, width = len(columns), offsets.shape[1], offsets.shape[2]
    rows, count, odds = np.empty((len(anchors_px) * height * width, COLUMNS)), 0, np.empty(classes)
    for anchor in range(len(anchors_px)):
        for v in range(height):
            for u in range(width):
                total = wanted = 0.0
                for c in range(classes):
                    odds[c] = np.exp(min(logits[anchor * classes + c, v, u], np.float32(60)))
                    total += odds[c]
                    wanted += odds[c] * (columns[c] > 0)
                if wanted < LEAST_SSD_SCORE * total:
                    continue
                row = rows[count]
                row[:] = 0.0
                for c in range(classes):
                    row[columns[c]] += odds[c] / total
                for axis, cell in enumerate((u, v)):
                    size_px = anchors_px[anchor, axis]
                    centre = (cell + 0.5) * stride_px + variances[axis] * offsets[4 * anchor + axis, v, u] * size_px
                    half = size_px * np.exp(variances[axis + 2] * offsets[4 * anchor + axis + 2, v, u]) / 2
                    row[axis], row[axis + 2] = centre - half, centre + half
                count += 1
    return rows[:count]


def find_classes(settings: DetectorConfig, count: int, names: Mapping[int, str]) -> Classes:
    """As the site gives them, else by name, else by COCO's numbers."""
    person: int | None = 0 if count == 1 else None
    vehicles: Sequence[int] = ()
    bikes: Sequence[int] = ()
    if names:
        people, vehicles, bikes = (
            tuple(number for number, name in names.items() if name.lower() in kind)
            for kind in (PERSON_NAMES, VEHICLE_NAMES, BIKE_NAMES)
        )
        person = people[0] if people else None
    elif count in COCO_COUNTS:
        person, vehicles, bikes = COCO
    person = person if settings.person_class is None else settings.person_class
    vehicles = vehicles if settings.vehicle_classes is None else settings.vehicle_classes
    if person is None:
        raise InputError(f"{settings.model} does not say which of its classes is a person: set detector.person_class")
    if (highest := max((person, *vehicles))) >= count:
        raise InputError(f"{settings.model} has no class {highest}: its classes are numbered 0 to {count - 1}")
    return Classes(person, vehicles, tuple(number for number in bikes if number != person))


@lru_cache(128)
def cells(height: int, width: int) -> Array:
    """Column, row and stride of each of a picture's cells, in the order of the output."""
    levels = [np.indices((height // stride, width // stride)).reshape(2, -1)[::-1].T for stride in STRIDES]
    return np.vstack([np.c_[level, np.full(len(level), float(stride))] for level, stride in zip(levels, STRIDES)])


def _by_kind(scores: Array, classes: Classes) -> Array:
    others = (scores[:, list(kind)].max(1, initial=0) for kind in (classes.vehicles, classes.bikes))
    return np.column_stack([scores[:, classes.person], *others])
