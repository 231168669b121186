"""A network detector that sees only the crops that attention asks for."""

import copy
from collections.abc import Callable, Sequence

import numpy as np

from edge.detectors.crops import mosaic
from edge.detectors.crops.attention import Attention
from edge.detectors.crops.carry import Carrier
from trackers.arrays import TRACK, Array, Detections
from trackers.boxes import suppress
from trackers.ground.scene import Scene

LEAST_PERSON, LEAST_CUT, LEAST_VEHICLE = 0.1, 0.4, 0.4
MOST_OVERLAP = 0.5
SCORE_POWER = 1.15  # a close look flatters whatever it is pointed at

# From a BGR picture to rows of left, top, right, bottom, person score and vehicle score.
Network = Callable[[Array], Array]


class CropDetector:
    backend = "onnxruntime-cpu"

    def __init__(
        self,
        scene: Scene,
        network: Network,
        between_looks: str = "patch",
        crossings_m: Sequence[Array] = (),
        kerbs_m: Sequence[Array] = (),
    ) -> None:
        """Crossings and kerbs are looked at first, and kerbs more often."""
        self._size_px = scene.camera.image_size
        self._network = network
        self._attention = Attention(scene, crossings_m, kerbs_m)
        self._carrier = None if between_looks == "none" else Carrier(between_looks)

    def warm(self) -> None:
        if self._carrier:
            self._carrier.warm()
        twin, glimpse = copy.copy(self), np.array([[4, 4, 8, 14, 0.9, 0]])
        twin._attention, twin._network = copy.deepcopy(self._attention), lambda _: glimpse
        for t_s, level in enumerate((0, 255)):
            twin.detect(np.full((*self._size_px[::-1], 3), level, np.uint8), float(t_s), np.empty(0, TRACK))

    def detect(self, image: Array, t_s: float, expected: Array) -> Detections:
        image, attention = np.ascontiguousarray(image), self._attention
        people, scores, looked, followed = np.empty((0, 4)), np.empty(0), np.empty((0, 4)), np.empty((0, 5))
        if plan := attention.plan(image, t_s, expected):
            people, scores = self._look(image, t_s, expected, plan)
            looked = plan.crops[:, :4].copy()
        if self._carrier and len(expected):
            followed = self._carrier.carry(image, image.shape[1] / self._size_px[0], expected, people, scores)
        vehicles = attention.vehicles.boxes_ltrb
        return Detections(people, scores**SCORE_POWER, looked, vehicles, overloaded=attention.behind, followed=followed)

    def _look(self, image: Array, t_s: float, expected: Array, plan: mosaic.Plan) -> tuple[Array, Array]:
        crops, scale = plan.crops, np.tile(np.divide(image.shape[1::-1], self._size_px), 2)
        windows = np.rint(crops[:, :4] * scale).astype(int)
        crops[:, :4] = windows / scale
        found = self._network(mosaic.paint(image, windows, plan.places, plan.height, plan.width))
        boxes, (whole, vehicle, cut) = mosaic.unpack(found, crops, plan.places, *map(float, self._size_px))
        people, scores = suppress(boxes, whole, LEAST_PERSON, MOST_OVERLAP)
        self._attention.vehicles.update(t_s, crops, suppress(boxes, vehicle, LEAST_VEHICLE, MOST_OVERLAP)[0])
        self._attention.looked(t_s, crops, people, scores, suppress(boxes, cut, LEAST_CUT, MOST_OVERLAP)[0], expected)
        return people, scores
