"""The detector with no weights: background subtraction, explained by people standing on the ground."""

import copy
import math

import cv2
import numpy as np

from edge.detectors.background import Background
from edge.detectors.vehicles import find_vehicles
from trackers.arrays import TRACK, Array, Detections
from trackers.ground.pom import UNSURE, OccupancyMap
from trackers.ground.scene import Scene

WORKING_PIXELS = 384 * 288
LEAST_BLOB_PX = 12  # of its bounding box
LONGEST_STEP_S = 1.0  # a gap in the video teaches the background no more than this
DARK = 10  # a picture with nothing brighter shows nothing
RELEARN_S = 2.0  # a flash, or a lorry that fills the view, is over sooner
GHOST_S = 0.25  # how long a ghost must be still before it is learned
PARKED_S = 5.0  # and anything else that is no person, so that people show against it
STILL_SHARE = 0.8
EXPECT_S = 1.0  # tracks unseen for longer are too vague to guide the search
HOLD_MARGIN = 0.12  # of a person's height
KEEP_ONLY = 0.5  # the highest score that starts no track


class ForegroundDetector:
    def __init__(self, scene: Scene) -> None:
        width, height = scene.camera.image_size
        shrink = min(1.0, math.sqrt(WORKING_PIXELS / (width * height)))
        self._size = round(width * shrink), round(height * shrink)
        self._scale = np.tile(np.divide(self._size, (width, height)), 2)  # calibration pixels to working pixels
        self._map = OccupancyMap(scene, self._size)
        grid = np.stack(np.meshgrid(np.arange(self._size[0] + 1), np.arange(self._size[1] + 1)), -1)
        self._pixels_per_metre = np.nan_to_num(scene.camera.scaled(self._size).pixels_per_metre(grid))
        self._background: Background | None = None
        self._held = self._rects(np.empty((0, 4)))
        self._last_s = self._understood_s = 0.0

    def warm(self) -> None:
        """Compile the kernels now, so that no frame waits for them."""
        spare = copy.copy(self)
        spare._background = None
        for t_s in (0.0, 1.0):
            spare.detect(np.full((*self._size[::-1], 3), 128, np.uint8), t_s, np.empty(0, TRACK))

    def detect(self, image: Array, t_s: float, expected: Array) -> Detections:
        small = self._shrink(image)
        dt_s, self._last_s = min(max(t_s - self._last_s, 0.0), LONGEST_STEP_S), t_s
        if small.max() < DARK:
            self._understood_s = t_s
        elif self._background is None:
            self._background, self._understood_s = Background(small), t_s
        elif self._background.subtract(small, dt_s):
            self._understood_s = t_s
            detections = self._explain(self._background, expected)
            self._background.learn(self._held, dt_s)
            return detections
        elif t_s - self._understood_s >= RELEARN_S:
            self._background.restart(self._held)
            self._understood_s = t_s
        return Detections.not_looked()

    def _explain(self, background: Background, expected: Array) -> Detections:
        tracks = expected[(expected["id"] > 0) & (expected["unseen_s"] < EXPECT_S)]
        tracked = tracks["box_ltrb"][np.isfinite(tracks["box_ltrb"]).all(1)] * self._scale
        outlines, blobs = _blobs(background.mask)
        scales = self._pixels_per_metre[blobs[:, 3], (blobs[:, 0] + blobs[:, 2]) // 2]
        vehicles = find_vehicles(background.image, background.mask, outlines, scales, tracked)
        mask = background.mask.copy()
        for vehicle in vehicles:
            cv2.fillConvexPoly(mask, vehicle, (UNSURE,))
        people = self._map.explain(mask, tracked)

        rects = self._rects(people.boxes_ltrb)
        ghost, _ = background.inspect(rects, GHOST_S)
        self._held = rects[~ghost]
        blob_ghost, still = background.inspect(blobs, PARKED_S)
        background.absorb(self._grown(np.vstack([rects[ghost], blobs[blob_ghost]])), self._held, GHOST_S)
        parked = (still > STILL_SHARE) & ~_touching(blobs, self._held)
        background.absorb(self._grown(blobs[parked]), self._held, 0.0)

        boxes = people.boxes_ltrb
        # At the side of the picture, the nose of a car looks like a person.
        cut = (boxes[:, 0] <= 0) | (boxes[:, 2] >= self._size[0])
        scores = np.where(cut, np.minimum(people.probabilities, KEEP_ONLY), people.probabilities)
        keep = people.in_area & ~ghost
        return Detections(boxes[keep] / self._scale, scores[keep], vehicles_ltrb=_bounds(vehicles) / self._scale)

    def _shrink(self, image: Array) -> Array:
        """Averages four samples or more for each pixel, at a cost that does not grow with the camera's resolution."""
        double = 2 * self._size[0], 2 * self._size[1]
        if image.shape[1] > double[0]:
            image = cv2.resize(image, double, interpolation=cv2.INTER_NEAREST_EXACT)
        return cv2.resize(image, self._size, interpolation=cv2.INTER_LINEAR)

    def _rects(self, people_ltrb: Array) -> Array:
        """With room for arms and bags."""
        margin = HOLD_MARGIN * (people_ltrb[:, 3:] - people_ltrb[:, 1:2])
        return self._grown(people_ltrb, margin)

    def _grown(self, boxes_ltrb: Array, margin_px: Array | int = 2) -> Array:
        grown = boxes_ltrb + margin_px * np.array([-1, -1, 1, 1])
        return np.clip(grown, 0, self._size * 2).astype(np.int64)


def _blobs(mask: Array) -> tuple[list[Array], Array]:
    outlines = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    large = [outline for outline in outlines if math.prod(cv2.boundingRect(outline)[2:]) >= LEAST_BLOB_PX]
    return large, _bounds(large)


def _bounds(outlines: list[Array]) -> Array:
    rects = np.array([cv2.boundingRect(outline) for outline in outlines], np.int64).reshape(-1, 4)
    rects[:, 2:] += rects[:, :2]
    return rects


def _touching(rects: Array, others: Array) -> Array:
    return ((rects[:, None, :2] < others[:, 2:]) & (others[:, :2] < rects[:, None, 2:])).all(2).any(1)
