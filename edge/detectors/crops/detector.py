"""A network detector that sees only the crops that attention asks for. Its scene's pixels are square."""

import copy
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from edge.detectors.crops import mosaic, requests
from edge.detectors.crops.attention import Attention
from edge.detectors.crops.carry import Carrier
from edge.detectors.crops.parked import HINT
from edge.detectors.network import MOST_OVERLAP, PERSON, VEHICLE, Network, gather
from trackers.arrays import TRACK, Array, Detections
from trackers.boxes import suppress
from trackers.ground.scene import Scene

NOT_LOOKED = Detections.not_looked()
LEAST_CUT = 0.2
OVERSIZED = (1.3, 2.2)  # width and height, over the height at which the network finds people best


class CropDetector:
    backend = "onnxruntime-cpu"

    def __init__(
        self,
        scene: Scene,
        network: Network,
        between_looks: str = "patch",
        places_m: Sequence[shapely.Geometry] = (),
        thermal: bool = False,
        quick: Network | None = None,
    ) -> None:
        """`places_m` holds the ground on which each crossing's state depends: it is looked at first, and closely.

        `quick` is a cheaper network that finds only people, to follow those who are far from any crossing.
        """
        self._size_px, self._thermal = scene.camera.image_size, thermal
        self._network, self._quick, self._traits = network, quick or network, network.traits
        self._attention = Attention(scene, places_m, network.traits)
        self._carrier = None if between_looks == "none" else Carrier(between_looks)

    def warm(self) -> None:
        if self._carrier:
            self._carrier.warm()
        requests.round_vehicles(np.empty((0, 4)))
        twin = copy.copy(self)
        twin._attention = copy.deepcopy(self._attention)
        twin._network = twin._quick = _Glimpse(self._network)
        for t_s, level in enumerate((0, 255)):
            twin.detect(np.full((*self._size_px[::-1], 3), level, np.uint8), float(t_s), np.empty(0, TRACK))

    def detect(self, image: Array, t_s: float, expected: Array) -> Detections:
        image, attention = np.ascontiguousarray(image), self._attention
        (height, width), (own_width, own_height) = image.shape[:2], self._size_px
        scale = np.array([width / own_width, height / own_height] * 2)  # to the image's own pixels
        found = NOT_LOOKED
        if plans := attention.plan(image, t_s, expected):
            rows, cut_scores = map(np.concatenate, zip(*(self._look(image, scale, plan) for plan in plans)))
            crops = np.concatenate([plan.crops for plan in plans])
            near = requests.near_crossing(rows, attention.chart)
            rows[:, PERSON] **= np.where(near, self._traits.score_power, self._traits.far_score_power)
            found = gather(rows, crops[:, :4].copy())
            attention.looked(t_s, crops, found, suppress(rows, cut_scores, LEAST_CUT, MOST_OVERLAP)[0], expected)
            if not attention.routine:
                attention.vehicles.update(t_s, crops, *suppress(rows, rows[:, VEHICLE].copy(), HINT, MOST_OVERLAP))
        followed = found.followed
        if self._carrier and len(expected):
            followed = self._carrier.carry(image, scale, expected, found.boxes_ltrb, found.scores)
        return replace(
            found,
            followed=followed,
            vehicles_ltrb=attention.vehicles.boxes_ltrb,
            overloaded=attention.behind,
            watching=True,
            smallest_px=self._traits.least_px / min(float(scale[1]), 1.0),
        )

    def _look(self, image: Array, scale: Array, plan: mosaic.Plan) -> tuple[Array, Array]:
        scaled = plan.crops[:, :4] * scale
        windows = np.hstack([np.floor(scaled[:, :2] + 1e-6), np.ceil(scaled[:, 2:] - 1e-6)]).astype(int)
        plan.crops[:, :4] = windows / scale
        picture = mosaic.paint(image, windows, plan.places, plan.height, plan.width)
        network = self._quick if self._attention.routine else self._network
        found = network(255 - picture if self._thermal else picture)
        # Crops show people at a known size. A far larger box needs a good score, which a wrong calibration still gets.
        oversized = ((found[:, 2:4] - found[:, :2]) / self._traits.close_px > OVERSIZED).any(1)
        found[oversized & (found[:, PERSON] < 0.5), PERSON] = 0.0
        return mosaic.unpack(found, plan.crops, plan.places, *map(float, self._size_px))


class _Glimpse:
    """Stands in for a network while the kernels are loaded: it sees someone in every picture, at no cost."""

    def __init__(self, network: Network) -> None:
        self.traits = network.traits

    def __call__(self, picture: Array) -> Array:
        return np.array([[4, 4, 8, 14, 0.9, 0.0, 0.0]])
