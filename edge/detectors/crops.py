"""A network detector that sees only the crops that attention asks for."""

from collections.abc import Callable

import numpy as np

from edge.detectors import mosaic
from edge.detectors.attention import Attention
from trackers.arrays import TRACK, Array, Detections
from trackers.boxes import suppress
from trackers.ground.scene import Scene

LEAST_PERSON, LEAST_VEHICLE = 0.1, 0.4
MOST_OVERLAP = 0.5

# From a BGR picture to rows of left, top, right, bottom, person score and vehicle score.
Network = Callable[[Array], Array]


class CropDetector:
    backend = "onnxruntime-cpu"

    def __init__(self, scene: Scene, network: Network) -> None:
        self._scene, self._size_px = scene, scene.camera.image_size
        self._network = network
        self._attention = Attention(scene)

    def warm(self) -> None:
        twin = CropDetector(self._scene, lambda _: np.zeros((0, 6)))
        twin.detect(np.zeros((*self._size_px[::-1], 3), np.uint8), 0.0, np.empty(0, TRACK))

    def detect(self, image: Array, t_s: float, expected: Array) -> Detections:
        crops = self._attention.plan(image, t_s, expected)
        if not len(crops):
            return Detections.not_looked()
        scale = np.tile(np.divide(image.shape[1::-1], self._size_px), 2)
        places, height, width = mosaic.pack(crops)
        windows = np.rint(crops[:, :4] * scale).astype(int)
        crops[:, :4] = windows / scale
        found = self._network(mosaic.paint(image, windows, places, height, width))
        found = mosaic.unpack(found, crops, places, *map(float, self._size_px))
        people, scores = suppress(found, found[:, 4], LEAST_PERSON, MOST_OVERLAP)
        vehicles, _ = suppress(found, found[:, 5], LEAST_VEHICLE, MOST_OVERLAP)
        looked = crops[:, :4].copy()
        self._attention.looked(t_s, looked, people[scores > 0.3])
        return Detections(people, scores, looked, vehicles)
