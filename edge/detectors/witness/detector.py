"""Joins a network and the foreground, which fail in opposite ways, on the ground that the crossings depend on."""

import copy
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import shapely

from edge.detectors.network import LEAST_SCORE
from edge.detectors.whole import window_round
from edge.detectors.witness.changes import Changes
from edge.detectors.witness.things import Things
from trackers.arrays import TRACK, Array, Detections
from trackers.boxes import grown, most_shared, shares
from trackers.ground.camera import PERSON_HEIGHT_M
from trackers.ground.scene import Scene
from trackers.ground.shadows import patch_centres

if TYPE_CHECKING:
    from edge.detectors import Detector

IDLE_S = 0.5  # between comparisons, while the network looks at nothing
CONFIRMED_ODDS = 2.5  # what a box's odds gain when it plainly holds something that is not street
WEAK_SCORE = 0.25  # under this, a box explains no change, and counts only where there is one
PLAIN = 0.5  # the foreground from which a blob is a thing
MARGIN = 0.12  # of a box's height: room for arms and bags

# Sizes of blobs, in an adult's heights at that place.
WALKER_HEIGHTS, WALKER_WIDTHS = (0.55, 1.4), (0.12, 0.9)
BODY_LENGTHS, BODY_BREADTHS = (0.35, 1.6), (0.1, 1.2)  # in any posture
LEAST_VEHICLE = 1.0  # in length. Anything smaller may be a mobility scooter, whatever the network calls it.
TALLEST = 1.5  # of a doubtful box

ROW = np.dtype([("box_ltrb", float, (4,)), ("score", float), ("riding", float), ("foreground", float)])


class TwoWitnesses:
    def __init__(self, scene: Scene, places_m: Sequence[shapely.Geometry], network: "Detector") -> None:
        self.backend, self._network, self._camera = network.backend, network, scene.camera
        window = window_round(scene.camera, shapely.union_all(places_m))
        self._changes, self._things = Changes(scene.camera, window, places_m), Things()
        self._compared_s = -math.inf
        feet = patch_centres(scene.camera.image_size)
        lying_px = PERSON_HEIGHT_M * scene.camera.pixels_per_metre(feet)
        self._adults_px = np.dstack([lying_px, scene.camera.person_height_px(feet)])

    def warm(self) -> None:
        self._network.warm()
        twin, (width, height) = copy.copy(self), self._camera.image_size
        twin._changes, twin._things = copy.deepcopy(self._changes), Things()
        image = np.full((height, width, 3), 128, np.uint8)
        for t_s in (0.0, 1.0):
            if twin._changes.compare(image, t_s):
                twin._join(t_s, Detections.nobody(), np.empty(0, TRACK))
            image[:, np.arange(width) % (width // 16) < width // 64] = 255  # something to absorb, in any window

    def detect(self, image: Array, t_s: float, expected: Array) -> Detections:
        found = self._network.detect(image, t_s, expected)
        if len(found.looked_ltrb) or t_s - self._compared_s >= IDLE_S:
            self._compared_s = t_s
            if self._changes.compare(image, t_s):
                found = self._join(t_s, found, expected[expected["id"] > 0])
        return replace(found, unexplained_ltrb=self._things.lasting_ltrb(t_s))

    def _join(self, t_s: float, found: Detections, people: Array) -> Detections:
        vehicles = found.vehicles_ltrb[self._sizes(found.vehicles_ltrb).max(1) > LEAST_VEHICLE]
        rows = self._weighed(found, vehicles)
        firm = rows["score"] >= WEAK_SCORE

        # Someone who was not looked for in this frame is taken to be where they are expected.
        unlooked = ~people["hidden"] & (most_shared(people["box_ltrb"], found.looked_ltrb) < 0.95)
        persons = self._roomy(np.vstack([rows["box_ltrb"][firm], people["box_ltrb"][unlooked]]))
        blobs = self._changes.blobs(np.vstack([persons, vehicles]))
        bodies = blobs[_between(np.sort(self._sizes(blobs)), BODY_BREADTHS, BODY_LENGTHS)]
        bodies = bodies[self._changes.foreground(bodies) >= PLAIN]
        walkers = self._walkers(bodies, persons, vehicles)

        self._things.update(t_s, bodies, people, self._changes)
        held = self._roomy(np.vstack([people["box_ltrb"], self._things.boxes_ltrb]))
        self._changes.learn(np.vstack([persons, held]))

        empty, doubled = rows["foreground"] < PLAIN, most_shared(rows["box_ltrb"], walkers) > 0.3
        proposed = np.array([(box, LEAST_SCORE, np.nan, 1.0) for box in walkers], ROW)
        rows = np.append(rows[firm | ~(empty | doubled)], proposed)
        boxes, scores, riding, foreground = (np.ascontiguousarray(rows[name]) for name in ROW.names or ())
        return replace(found, boxes_ltrb=boxes, scores=scores, riding=riding, foreground=foreground)

    def _weighed(self, found: Detections, vehicles: Array) -> Array:
        """The network's boxes, each the likelier the more plainly it holds a change that nothing else explains."""
        rows, boxes = np.empty(len(found.scores), ROW), found.boxes_ltrb
        rows["box_ltrb"], rows["riding"] = boxes, np.nan if found.riding is None else found.riding
        rows["foreground"] = np.where(most_shared(boxes, vehicles) > 0.8, 0.0, self._changes.foreground(boxes))
        claimed = (shares(boxes, boxes) * (found.scores[:, None] < found.scores)).sum(1)  # by likelier people
        odds = 1 + (CONFIRMED_ODDS - 1) * np.nan_to_num(rows["foreground"]) * np.maximum(1 - 2 * claimed, 0)
        rows["score"] = odds * found.scores / (1 + (odds - 1) * found.scores)
        # Seen from above, people are foreshortened by more than a rough calibration can be trusted to say.
        tallest_px = TALLEST * (self._adult_px(boxes) * [self._camera.pixel_aspect, 1]).max(1)
        return rows[~((boxes[:, 3] - boxes[:, 1] > tallest_px) & (found.scores < 0.5))]

    def _walkers(self, bodies: Array, persons: Array, vehicles: Array) -> Array:
        """Those of the shape of someone upright that are no scrap of anything else."""
        widths, heights = self._sizes(bodies).T
        upright = _between(np.c_[widths, heights], WALKER_WIDTHS, WALKER_HEIGHTS) & (widths < heights)
        apart = most_shared(grown(bodies, 0.1, 0.1), np.vstack([vehicles, persons])) == 0
        return bodies[upright & apart]

    def _sizes(self, boxes_ltrb: Array) -> Array:
        """Each box's width and height, in an adult's heights. NaN above the horizon."""
        return (boxes_ltrb[:, 2:] - boxes_ltrb[:, :2]) / self._adult_px(boxes_ltrb)

    def _adult_px(self, boxes_ltrb: Array) -> Array:
        """At each box's foot, an adult's length when lying across the picture and when standing."""
        rows, columns, _ = self._adults_px.shape
        across = (boxes_ltrb[:, 0] + boxes_ltrb[:, 2]) / 2 * columns / self._camera.image_size[0]
        down = boxes_ltrb[:, 3] * rows / self._camera.image_size[1]
        return self._adults_px[down.astype(int).clip(0, rows - 1), across.astype(int).clip(0, columns - 1)]

    def _roomy(self, boxes_ltrb: Array) -> Array:
        return grown(boxes_ltrb, MARGIN / self._camera.pixel_aspect, MARGIN)


def _between(pairs: Array, first: tuple[float, float], second: tuple[float, float]) -> Array:
    lows, highs = np.transpose([first, second])
    return ((pairs > lows) & (pairs < highs)).all(1)
