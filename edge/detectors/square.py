"""Lets a detector that knows only square pixels work on a picture whose pixels are not."""

from dataclasses import replace

import numpy as np

from edge.detectors import Detector
from trackers.arrays import Array, Detections
from trackers.ground.scene import Scene


def squared(scene: Scene) -> Scene:
    """The camera and the area, in a picture of the same height with true proportions."""
    width, height = scene.camera.image_size
    return Scene(scene.camera.scaled((round(width * scene.camera.pixel_aspect), height)), scene.area_m)


class SquarePixels:
    """Only boxes are converted. The detector resamples each crop once, from the image as it came."""

    def __init__(self, scene: Scene, detector: Detector) -> None:
        """`detector` was made for `squared(scene)`."""
        self.backend, self._detector = detector.backend, detector
        self._stretch = np.tile(np.divide(squared(scene).camera.image_size, scene.camera.image_size), 2)

    def warm(self) -> None:
        self._detector.warm()

    def detect(self, image: Array, t_s: float, expected: Array) -> Detections:
        expected = expected.copy()
        expected["box_ltrb"] *= self._stretch
        found = self._detector.detect(image, t_s, expected)
        return replace(
            found,
            boxes_ltrb=found.boxes_ltrb / self._stretch,
            looked_ltrb=found.looked_ltrb / self._stretch,
            vehicles_ltrb=found.vehicles_ltrb / self._stretch,
            followed=found.followed / [1, *self._stretch],
        )
