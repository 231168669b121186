"""Joins a network and the foreground, which fail in opposite ways, on the ground that the crossings depend on."""

import copy
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from edge.detectors import Detector
from edge.detectors.whole import window_round
from edge.detectors.witness.bulk import Bulk
from edge.detectors.witness.changes import GHOST, PLAIN, Changes
from edge.detectors.witness.missed import Missed
from edge.detectors.witness.sizes import Sizes, between
from edge.detectors.witness.things import Things
from edge.detectors.witness.weigh import figures_within, unconfirmed, weighed
from trackers.arrays import TRACK, Array, Detections
from trackers.boxes import most_shared
from trackers.ground.scene import Scene

IDLE_S = 0.5  # between comparisons, while the network looks at nothing
FIRM_SCORE = 0.25  # under this, a box explains no change, and counts only where there is one
MARGIN = 0.12  # of a box's height: room for arms and bags

# In an adult's lengths.
WALKER_WIDTHS, WALKER_HEIGHTS = (0.12, 0.9), (0.55, 1.4)  # no car is so narrow
BODY_BREADTHS, BODY_LENGTHS = (0.1, 1.2), (0.35, 1.6)  # in any posture
LEAST_VEHICLE = 1.0  # anything smaller may be a mobility scooter, whatever the network calls it


class TwoWitnesses:
    def __init__(self, scene: Scene, places_m: Sequence[shapely.Geometry], network: Detector) -> None:
        self.backend, self._network, self._size_px = network.backend, network, scene.camera.image_size
        self._changes = Changes(scene.camera, window_round(scene.camera, shapely.union_all(places_m)), places_m)
        self._sizes, self._missed, self._things = Sizes(scene.camera), Missed(scene.camera.pixel_aspect), Things()
        self._bulk, self._compared_s = Bulk(), -math.inf

    def warm(self) -> None:
        self._network.warm()
        twin, (width, height) = copy.copy(self), self._size_px
        twin._changes, twin._missed, twin._things = copy.deepcopy((self._changes, self._missed, self._things))
        twin._bulk = Bulk()
        twin._changes.forget()
        image = np.full((height, width, 3), 128, np.uint8)
        twin._changes.compare(image, 0.0)
        image[:, np.arange(width) % 16 < 4] = 255  # something to learn, in any window
        twin._changes.compare(image, 1.0)
        twin._join(1.0, Detections.nobody(), np.empty(0, TRACK))
        twin._changes.park(np.array([[0.0, 0.0, width, height]]))

    def detect(self, image: Array, t_s: float, expected: Array) -> Detections:
        found = self._network.detect(image, t_s, expected)
        if len(found.looked_ltrb) or t_s - self._compared_s >= IDLE_S:
            self._compared_s = t_s
            if self._changes.compare(image, t_s):
                found = self._join(t_s, found, expected[expected["id"] > 0])
        vehicles = self._bulk.beyond(found.vehicles_ltrb)
        return replace(found, vehicles_ltrb=vehicles, unexplained_ltrb=self._things.lasting_ltrb(t_s))

    def _join(self, t_s: float, found: Detections, people: Array) -> Detections:
        changes, sizes = self._changes, self._sizes
        vehicles = found.vehicles_ltrb[sizes.of(found.vehicles_ltrb).max(1) > LEAST_VEHICLE]
        rows = weighed(found, vehicles, changes, sizes)
        firm = rows["score"] >= FIRM_SCORE

        # Whoever was not looked for in this frame is taken to be where they are expected.
        unlooked = ~people["hidden"] & (most_shared(people["box_ltrb"], found.looked_ltrb) < 0.95)
        assumed, detected = people["box_ltrb"][unlooked], rows["box_ltrb"][firm]
        missed = self._missed.find(t_s, people[~unlooked], detected, np.vstack([assumed, vehicles]), changes)
        persons = sizes.grown(np.vstack([detected, assumed, missed]), MARGIN)
        bodies, walkers = self._unexplained(np.vstack([persons, vehicles]))

        self._things.update(t_s, bodies, people, changes)
        held = sizes.grown(np.vstack([people["box_ltrb"], self._things.boxes_ltrb]), MARGIN)
        self._bulk.update(t_s, changes, sizes)
        changes.learn(np.vstack([persons, held]))

        figures = np.vstack([missed, walkers])
        needless = (rows["foreground"] < PLAIN) | (most_shared(rows["box_ltrb"], figures) > 0.3)
        rows = np.append(rows[firm | ~needless], unconfirmed(figures))
        boxes, scores, riding, foreground = (np.ascontiguousarray(rows[name]) for name in rows.dtype.names or ())
        return replace(found, boxes_ltrb=boxes, scores=scores, riding=riding, foreground=foreground)

    def _unexplained(self, explained_ltrb: Array) -> tuple[Array, Array]:
        """The things of a body's size that are left, and those of them that are upright and no scrap of another."""
        changes, sizes = self._changes, self._sizes
        blobs = changes.blobs(explained_ltrb)
        bodies = blobs[between(np.sort(sizes.of(blobs)), BODY_BREADTHS, BODY_LENGTHS)]
        bodies = bodies[changes.foreground(bodies) >= PLAIN]
        upright = between(sizes.of(bodies), WALKER_WIDTHS, WALKER_HEIGHTS) & (changes.ghostly(bodies) < GHOST)
        apart = most_shared(sizes.grown(bodies, MARGIN), explained_ltrb) == 0
        return bodies, figures_within(bodies[upright & apart], changes, sizes)[0]
