"""A network detector of one fixed shape, which looks at all the watched ground in every frame."""

from typing import Protocol

import cv2
import numpy as np
import shapely

from edge.detectors.decode import LEAST_SCORE
from trackers.arrays import Array, Detections
from trackers.boxes import suppress
from trackers.ground.scene import Scene

LEAST_VEHICLE = 0.4
MOST_OVERLAP = 0.5
PADDING = 114  # the grey that these networks are trained with
MARGIN_M, TALLEST_M = 1.0, 2.2


class FixedNetwork(Protocol):
    backend: str
    size_px: tuple[int, int]

    def __call__(self, picture: Array) -> Array:
        """From a BGR picture of `size_px` to rows of left, top, right, bottom, person score and vehicle score."""


class WholeFrameDetector:
    def __init__(self, scene: Scene, network: FixedNetwork) -> None:
        self.backend, self._network = network.backend, network
        self._size_px, self._window = scene.camera.image_size, _watched_window(scene)

    def warm(self) -> None:
        gather(np.zeros((0, 6)), self._window[None])

    def detect(self, image: Array, t_s: float, expected: Array) -> Detections:
        scale = np.tile(np.divide(image.shape[1::-1], self._size_px), 2)
        left, top, right, bottom = window = np.rint(self._window * scale).astype(int)
        crop_px = window[2:] - window[:2]
        width, height = np.maximum(np.rint(crop_px * (self._network.size_px / crop_px).min()), 1).astype(int).tolist()
        picture = np.full((*self._network.size_px[::-1], 3), PADDING, np.uint8)
        picture[:height, :width] = cv2.resize(image[top:bottom, left:right], (width, height))
        found = self._network(picture)
        boxes = np.clip(found[:, :4] / np.tile((width, height), 2), 0, 1)
        found[:, :4] = (boxes * np.tile(crop_px, 2) + np.tile(window[:2], 2)) / scale
        return gather(found, (window / scale)[None])


def gather(found: Array, looked_ltrb: Array) -> Detections:
    """One box for each person and vehicle, from a network's rows."""
    found = found[(found[:, 2:4] > found[:, :2]).all(1)]
    people, scores = suppress(found, found[:, 4].copy(), LEAST_SCORE, MOST_OVERLAP)
    vehicles, _ = suppress(found, found[:, 5].copy(), LEAST_VEHICLE, MOST_OVERLAP)
    return Detections(people, scores, looked_ltrb, vehicles)


def _watched_window(scene: Scene) -> Array:
    """The part of the picture that holds, from head to foot, everyone in or next to the area."""
    camera, steps = scene.camera, np.linspace(0, 1, 65)
    whole = np.array([0.0, 0.0, *camera.image_size])
    xy_m = camera.to_ground(np.dstack(np.meshgrid(steps, steps)).reshape(-1, 2) * camera.image_size)
    if scene.area_m is not None:
        area = shapely.Polygon(scene.area_m).buffer(MARGIN_M)
        edge_m = shapely.get_coordinates(area.segmentize(area.length / 256))
        xy_m = np.vstack([xy_m[shapely.contains_xy(area, *xy_m.T)], edge_m])
    boxes = np.clip(camera.person_boxes(xy_m, TALLEST_M), 0, np.tile(camera.image_size, 2))
    boxes = boxes[(boxes[:, 2:] > boxes[:, :2]).all(1)]
    if not len(boxes):
        return whole
    spare_px = whole[2:] / 64  # the spacing of the samples
    window = np.concatenate([boxes[:, :2].min(0) - spare_px, boxes[:, 2:].max(0) + spare_px])
    return np.clip(window, 0, np.tile(camera.image_size, 2))
