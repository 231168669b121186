"""The detector with no weights: background subtraction, explained by people standing on the ground."""

import copy
import math
from dataclasses import replace

import cv2
import numpy as np

from edge import InputError
from edge.detectors.foreground.background import Background
from edge.detectors.foreground.blobs import bounds_ltrb, find_blobs
from edge.detectors.foreground.vehicles import find_vehicles
from trackers.arrays import TRACK, Array, Detections
from trackers.ground.pom import UNSURE, OccupancyMap
from trackers.ground.scene import Scene
from trackers.ground.silhouettes import SMALLEST_PX

WORKING_PIXELS = 384 * 288
LEAST_BLOB_PX = 12  # of its bounding box
LONGEST_STEP_S = 1.0  # a gap in the video teaches the background no more than this
DARK, GLARE = 10, 245  # a picture with nothing brighter, or as bright on average, shows nothing
RELEARN_S = 2.0  # a flash, or a lorry that fills the view, is over sooner
GHOST = 0.52  # share of an outline that is sharper in the background than in the picture
PLAIN_GHOST = 0.75  # the same for someone who walked there, and may now stand before a busy shop front
WALKED_M = 1.5
GHOST_S = 0.25  # how long a ghost must be still before it is learned
PARKED_S = 3.0  # and anything else that is no person, so that people show against it
STILL_SHARE = 0.8
EXPECT_S = 1.0  # tracks unseen for longer are too vague to guide the search
UNSEEN_S = 0.5  # a track unseen for so long may be someone standing behind a bus
MARGIN = 0.12  # of a box's height: room for arms and bags
KEEP_ONLY = 0.5  # the highest score that starts no track


class ForegroundDetector:
    backend = "foreground"

    def __init__(self, scene: Scene) -> None:
        width, height = scene.camera.image_size
        shrink = min(1.0, math.sqrt(WORKING_PIXELS / (width * height)))
        self._size = round(width * shrink), round(height * shrink)
        self._scale = np.tile(np.divide(self._size, (width, height)), 2)  # calibration pixels to working pixels
        self._smallest_px = SMALLEST_PX / shrink
        self._map = OccupancyMap(scene, self._size)
        if not self._map.silhouettes.in_area.any():
            raise InputError(
                "by this calibration, people are too small or too large in the picture for the foreground detector: "
                "check that ground positions are in metres and that the area is in view"
            )
        grid = np.stack(np.meshgrid(np.arange(self._size[0] + 1), np.arange(self._size[1] + 1)), -1)
        self._pixels_per_metre = np.nan_to_num(scene.camera.scaled(self._size).pixels_per_metre(grid))
        self._background: Background | None = None
        self._held = np.empty((0, 4), np.int64)
        self._origins_m: dict[int, list[float]] = {}
        self._last_s = self._understood_s = 0.0

    def warm(self) -> None:
        """Compile the kernels now, so that no frame waits for them."""
        spare = copy.copy(self)
        spare._background = None
        image = np.full((*self._size[::-1], 3), 128, np.uint8)
        image[4:12, 4:12] = 255  # leaves a ghost to absorb
        for t_s in (0.0, 1.0):
            spare.detect(image, t_s, np.empty(0, TRACK))
            image = np.full_like(image, 128)

    def inherit(self, other: "ForegroundDetector") -> None:
        """Carry on from a detector that this one replaces, so that whoever stands still is not taken for the street."""
        if other._size == self._size:
            self._background, self._held = other._background, other._held
            self._origins_m, self._last_s, self._understood_s = other._origins_m, other._last_s, other._understood_s

    def detect(self, image: Array, t_s: float, expected: Array) -> Detections:
        small = self._shrink(image)
        dt_s, self._last_s = min(max(t_s - self._last_s, 0.0), LONGEST_STEP_S), t_s
        if small.max() < DARK or min(cv2.mean(small)[:3]) > GLARE:
            self._understood_s = t_s
        elif self._background is None:
            self._background, self._understood_s = Background(small), t_s
            return replace(Detections.not_looked(), new_background=True)
        elif self._background.subtract(small, dt_s):
            self._understood_s = t_s
            detections = self._explain(self._background, expected)
            self._background.learn(self._held, dt_s)
            return detections
        elif t_s - self._understood_s >= RELEARN_S:
            self._background.restart(self._held)
            self._understood_s = t_s
            return replace(Detections.not_looked(blind=True), new_background=True)
        return Detections.not_looked(blind=True)

    def _explain(self, background: Background, expected: Array) -> Detections:
        tracks = expected[(expected["id"] > 0) & np.isfinite(expected["box_ltrb"]).all(1)]
        tracked = tracks["box_ltrb"] * self._scale
        outlines = find_blobs(background.mask, LEAST_BLOB_PX)
        blobs = bounds_ltrb(outlines)
        scales = self._pixels_per_metre[blobs[:, 3], (blobs[:, 0] + blobs[:, 2]) // 2]
        hulls = find_vehicles(background.image, background.mask, outlines, scales)
        vehicles, mask = bounds_ltrb(hulls), background.mask.copy()
        for hull in hulls:
            cv2.fillConvexPoly(mask, hull, (UNSURE,))
        people = self._map.explain(mask, tracked[tracks["unseen_s"] < EXPECT_S])

        # A piece of a car, cut off by a pole or by the side of the picture, can have the size of a person.
        near_vehicle = _touching(blobs, self._with_margin(vehicles))
        doubtful = blobs[near_vehicle | (blobs[:, 0] == 0) | (blobs[:, 2] == self._size[0])]
        centres = np.tile(people.bodies_ltrb[:, :2] + people.bodies_ltrb[:, 2:], 2) / 2
        scores = np.where(
            _touching(centres, doubtful), np.minimum(people.probabilities, KEEP_ONLY), people.probabilities
        )

        bodies = self._with_margin(people.bodies_ltrb)
        walked = _touching(centres, tracked[self._have_walked(tracks)])
        ghost = background.inspect(bodies, GHOST_S)[0] > np.where(walked, PLAIN_GHOST, GHOST)
        sure = ~ghost & ((scores > KEEP_ONLY) | _touching(people.bodies_ltrb, tracked))
        self._held = np.vstack([bodies[sure], self._with_margin(tracked[tracks["unseen_s"] >= UNSEEN_S])])
        self._absorb(background, blobs, vehicles, bodies[ghost], bodies[sure])
        keep = people.in_area & ~ghost
        return Detections(
            people.boxes_ltrb[keep] / self._scale,
            scores[keep],
            vehicles_ltrb=np.vstack([vehicles, background.parked_ltrb()]) / self._scale,
            unexplained_ltrb=blobs[~near_vehicle] / self._scale,
            smallest_px=self._smallest_px,
        )

    def _absorb(self, background: Background, blobs: Array, vehicles: Array, ghosts: Array, seen: Array) -> None:
        """Learn ghosts, stopped vehicles and things set down, each in one go: half learned, they would look human."""
        things = self._grown(np.vstack([blobs, vehicles]))
        ghostly, still = background.inspect(things, PARKED_S)
        background.absorb(np.vstack([ghosts, things[ghostly > GHOST]]), seen, GHOST_S)
        parked = still > STILL_SHARE
        if parked.any():
            parked[: len(blobs)] &= ~_touching(blobs, self._held)  # it may be someone half hidden by a neighbour
            for vehicle in self._with_margin(vehicles[parked[len(blobs) :]]):
                pieces = things[parked & _touching(things, vehicle[None])]
                background.remember(*pieces[:, :2].min(0), *pieces[:, 2:].max(0))
            background.absorb(things[parked], self._held, 0.0)

    def _have_walked(self, tracks: Array) -> Array:
        """Which tracks are away from where they began, as no ghost is."""
        places: dict[int, list[float]] = dict(zip(tracks["id"].tolist(), tracks["xy_m"].tolist()))
        self._origins_m = {track: self._origins_m.get(track, xy) for track, xy in places.items()}
        return np.array([math.dist(self._origins_m[track], xy) > WALKED_M for track, xy in places.items()], bool)

    def _shrink(self, image: Array) -> Array:
        """Averages four samples or more for each pixel, at a cost that does not grow with the camera's resolution."""
        double = 2 * self._size[0], 2 * self._size[1]
        if image.shape[1] > double[0]:
            image = cv2.resize(image, double, interpolation=cv2.INTER_NEAREST_EXACT)
        return cv2.resize(image, self._size, interpolation=cv2.INTER_LINEAR)

    def _with_margin(self, boxes_ltrb: Array) -> Array:
        return self._grown(boxes_ltrb, MARGIN * (boxes_ltrb[:, 3:] - boxes_ltrb[:, 1:2]))

    def _grown(self, boxes_ltrb: Array, margin_px: Array | int = 2) -> Array:
        grown = boxes_ltrb + margin_px * np.array([-1, -1, 1, 1])
        return np.minimum(np.maximum(grown, 0), self._size * 2).astype(np.int64)


def _touching(rects: Array, others: Array) -> Array:
    overlaps: Array = np.all((rects[:, None, :2] < others[:, 2:]) & (others[:, :2] < rects[:, None, 2:]), axis=2)
    return np.any(overlaps, axis=1)
