"""From a network's raw output to rows of left, top, right, bottom, person score and vehicle score."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from edge import InputError
from edge.config.detector import DetectorConfig
from trackers.arrays import Array

STRIDES = (8, 16, 32)
LEAST_SCORE = 0.1
COCO_PERSON, COCO_VEHICLES = 0, (2, 5, 7)  # car, bus and truck
COCO_COUNTS = (80, 90)  # without and with the unused numbers
PERSON_NAMES = ("person", "pedestrian", "people")
VEHICLE_NAMES = ("car", "bus", "truck", "van", "vehicle")


def decode_yolox(raw: Array, height: int, width: int, person: int, vehicles: Sequence[int]) -> Array:
    """`raw` has a row for each cell: offsets, log sizes, objectness and class scores."""
    likely = np.flatnonzero(raw[:, 4] > LEAST_SCORE)
    raw, grid = raw[likely], cells(height, width)[likely]
    centres, halves = (raw[:, :2] + grid[:, :2]) * grid[:, 2:], np.exp(raw[:, 2:4]) * grid[:, 2:] / 2
    scores = _two_scores(raw[:, 5:], person, vehicles) * raw[:, 4:5]
    return np.hstack([centres - halves, centres + halves, scores])


def decode_yolov8(raw: Array, person: int, vehicles: Sequence[int]) -> Array:
    """`raw` has a column for each cell: centre and size in pixels, and class scores."""
    scores = _two_scores(raw[4:].T, person, vehicles)
    likely = scores.max(1) > LEAST_SCORE
    centres, halves = raw[:2].T[likely].astype(float), raw[2:4].T[likely] / 2
    return np.hstack([centres - halves, centres + halves, scores[likely]])


def decode_boxes(boxes_ltrb: Array, scores: Array, classes: Array, person: int, vehicles: Sequence[int]) -> Array:
    """For a chip that gives finished boxes, each with one class."""
    rows = np.column_stack([boxes_ltrb, scores * (classes == person), scores * np.isin(classes, vehicles)])
    return rows[rows[:, 4:].max(1) > LEAST_SCORE].astype(float)


def find_classes(settings: DetectorConfig, count: int, names: Mapping[int, str]) -> tuple[int, tuple[int, ...]]:
    """The person's class and the vehicles': as the site gives them, else by name, else by COCO's numbers."""
    person: int | None = 0 if count == 1 else None
    vehicles: tuple[int, ...] = ()
    if names:
        person = next((number for number, name in names.items() if name.lower() in PERSON_NAMES), None)
        vehicles = tuple(number for number, name in names.items() if name.lower() in VEHICLE_NAMES)
    elif count in COCO_COUNTS:
        person, vehicles = COCO_PERSON, COCO_VEHICLES
    person = person if settings.person_class is None else settings.person_class
    vehicles = vehicles if settings.vehicle_classes is None else settings.vehicle_classes
    if person is None:
        raise InputError(f"{settings.model} does not say which of its classes is a person: set detector.person_class")
    if (highest := max((person, *vehicles))) >= count:
        raise InputError(f"{settings.model} has no class {highest}: its classes are numbered 0 to {count - 1}")
    return person, vehicles


@lru_cache(128)
def cells(height: int, width: int) -> Array:
    """Column, row and stride of each of a picture's cells, in the order of the output."""
    levels = [np.indices((height // stride, width // stride)).reshape(2, -1)[::-1].T for stride in STRIDES]
    return np.vstack([np.c_[level, np.full(len(level), float(stride))] for level, stride in zip(levels, STRIDES)])


def _two_scores(classes: Array, person: int, vehicles: Sequence[int]) -> Array:
    return np.column_stack([classes[:, person], classes[:, list(vehicles)].max(1, initial=0)])
