"""A network detector of one fixed shape, which looks at all the watched ground in every frame."""

from dataclasses import replace
from typing import Protocol

import cv2
import numpy as np
import shapely

from edge.detectors.network import COLUMNS, PADDING, SSD, Network, gather
from trackers.arrays import Array, Detections
from trackers.ground.camera import Camera
from trackers.ground.scene import Scene

MARGIN_M, TALLEST_M = 1.0, 2.2
MOST_PIXELS, MOST_ZOOM, STRIDE_PX = 1280 * 736, 2.0, 32


class FixedNetwork(Network, Protocol):
    backend: str
    size_px: tuple[int, int]  # of the pictures that it takes


class WholeFrameDetector:
    def __init__(self, scene: Scene, network: FixedNetwork, thermal: bool = False) -> None:
        """The scene's pixels are square."""
        self.backend, self._network, self._thermal = network.backend, network, thermal
        self._size_px, self._window = scene.camera.image_size, _watched_window(scene)

    def warm(self) -> None:
        gather(np.zeros((0, COLUMNS)), self._window[None])

    def detect(self, image: Array, t_s: float, expected: Array) -> Detections:
        scale, traits = np.tile(np.divide(image.shape[1::-1], self._size_px), 2), self._network.traits
        left, top, right, bottom = np.rint(self._window * scale).astype(int)
        window = np.array([left, top, right, bottom]) / scale
        crop_px = window[2:] - window[:2]
        zoom = float((self._network.size_px / crop_px).min())
        width, height = np.maximum(np.rint(crop_px * zoom), 1).astype(int).tolist()
        picture = np.full((*self._network.size_px[::-1], 3), PADDING, np.uint8)
        shown = cv2.resize(image[top:bottom, left:right], (width, height))
        picture[:height, :width] = 255 - shown if self._thermal else shown
        rows = self._network(picture)
        boxes = np.clip(rows[:, :4] / np.tile((width, height), 2), 0, 1)
        rows[:, :4] = boxes * np.tile(crop_px, 2) + np.tile(window[:2], 2)
        found = gather(rows, window[None], traits.score_power)
        return replace(found, smallest_px=traits.least_px / min(zoom, float(scale[1])))


def input_size(scene: Scene, places_m: list[shapely.Geometry]) -> tuple[int, int]:
    """For a network that can be built at any size: that at which it finds the farthest people who matter."""
    camera, window = scene.camera, _watched_window(scene)
    heights_px = camera.person_height_px(camera.to_pixel(shapely.get_coordinates(places_m)))
    farthest_px = np.nanmin(heights_px, initial=camera.image_size[1] / 10)
    crop_px = window[2:] - window[:2]
    zoom = min(SSD.close_px / farthest_px, MOST_ZOOM, np.sqrt(MOST_PIXELS / crop_px.prod()))
    width, height = (STRIDE_PX * np.ceil(crop_px * zoom / STRIDE_PX)).astype(int).tolist()
    return width, height


def _watched_window(scene: Scene) -> Array:
    return window_round(scene.camera, None if scene.area_m is None else shapely.Polygon(scene.area_m))


def window_round(camera: Camera, ground_m: shapely.Geometry | None) -> Array:
    """The part of the picture that holds, from head to foot, everyone on or next to some ground, or on any."""
    steps, whole = np.linspace(0, 1, 65), np.array([0.0, 0.0, *camera.image_size])
    xy_m = camera.to_ground(np.dstack(np.meshgrid(steps, steps)).reshape(-1, 2) * camera.image_size)
    if ground_m is not None:
        area = ground_m.buffer(MARGIN_M)
        edge_m = shapely.get_coordinates(area.segmentize(area.length / 256))
        xy_m = np.vstack([xy_m[shapely.contains_xy(area, *xy_m.T)], edge_m])
    boxes = np.clip(camera.person_boxes(xy_m, TALLEST_M), 0, np.tile(camera.image_size, 2))
    boxes = boxes[(boxes[:, 2:] > boxes[:, :2]).all(1)]
    if not len(boxes):
        return whole
    spare_px = whole[2:] / 64  # the spacing of the samples
    window = np.concatenate([boxes[:, :2].min(0) - spare_px, boxes[:, 2:].max(0) + spare_px])
    return np.clip(window, 0, np.tile(camera.image_size, 2))
