"""What differs from the empty street round the crossings, in a small picture with square pixels.

Boxes go in and come out in the calibration's pixels.
"""

import math
from collections.abc import Callable, Sequence

import cv2
import numpy as np
import shapely

from edge.detectors.foreground.background import Background
from edge.detectors.foreground.blobs import bounds_ltrb, find_blobs
from edge.detectors.foreground.vehicles import find_vehicles
from edge.detectors.witness.figures import ghostly, stands_out
from edge.detectors.witness.fit import fit_boxes
from trackers.arrays import Array
from trackers.ground.camera import Camera
from trackers.ground.pom import FILLED
from trackers.pictures import shrunk

PERSON_PX = 36.0  # how tall the middling person is in the small picture
MOST_PIXELS = 384 * 288
LEAST_BLOB_PX = 16
LONGEST_STEP_S = 1.0  # a gap in the video teaches the background no more than this
RELEARN_S = 2.0  # a flash, or a lorry that fills the view, is over sooner
GHOST, GHOST_S = 0.5, 0.25  # the share of an outline that is the background's, and how long it must be still
SETTLED_S = 3.0  # after which anything else that is not held becomes street
PARKED_S, STILL_SHARE = 1.5, 0.9  # sooner than that, or a bus would be learned before it is remembered
PLAIN = 0.5  # the foreground from which a box holds a thing
LEAST_FILL = 0.3  # of a box that has been fitted to someone
JOIN = np.ones((5, 3), np.uint8)  # closes the gap where a belt or a collar matches the ground


class Changes:
    """For each picture: `compare`, any questions, then `learn`."""

    def __init__(self, camera: Camera, window_ltrb: Array, places_m: Sequence[shapely.Geometry]) -> None:
        self._camera, self._window = camera, window_ltrb
        feet = camera.to_pixel(shapely.get_coordinates(places_m)).clip(window_ltrb[:2], window_ltrb[2:])
        heights_px = np.nan_to_num(camera.person_height_px(feet), nan=PERSON_PX)
        square_px = (window_ltrb[2:] - window_ltrb[:2]) * [camera.pixel_aspect, 1]
        zoom = min(PERSON_PX / np.median(heights_px), math.sqrt(MOST_PIXELS / square_px.prod()), 1.0)
        self._size = tuple(np.maximum(np.rint(square_px * zoom), 16).astype(int).tolist())
        self._scale = np.tile(self._size / (window_ltrb[2:] - window_ltrb[:2]), 2)
        self._origin = np.tile(window_ltrb[:2], 2)
        self._background: Background | None = None
        self._held = np.empty((0, 4), np.int64)
        self._last_s = self._understood_s = self._step_s = 0.0

    def forget(self) -> None:
        self._background = None

    def compare(self, image: Array, t_s: float) -> bool:
        """False while there is no background, or the picture as a whole is not the one learned."""
        small = self._shrink(image)
        self._step_s, self._last_s = min(max(t_s - self._last_s, 0.0), LONGEST_STEP_S), t_s
        if self._background is None:
            self._background, self._understood_s = Background(small), t_s
        elif self._background.subtract(small, self._step_s):
            self._understood_s = t_s
            return True
        elif t_s - self._understood_s >= RELEARN_S:
            self._background.restart(self._held)
            self._understood_s = t_s
        return False

    def foreground(self, boxes_ltrb: Array) -> Array:
        """From 0 to 1: how plainly each box holds a thing that is not part of the street. NaN outside the window."""
        background, rects = self._known(), self._rects(boxes_ltrb)
        filled, marked = stands_out(background.image, background.empty, background.mask, rects)
        whole = ((boxes_ltrb[:, 2:] - boxes_ltrb[:, :2]) * self._scale[:2]).prod(1)
        return np.where((rects[:, 2:] - rects[:, :2]).prod(1) > 0.6 * whole, filled * marked, np.nan)

    def ghostly(self, boxes_ltrb: Array) -> Array:
        """The share of the outline in each box that belongs to something that was learned, and has left."""
        background = self._known()
        return ghostly(background.image, background.empty, background.mask, self._rects(boxes_ltrb))

    def fit(self, seeds_ltrb: Array, reaches_px: Array, taken_ltrb: Array) -> tuple[Array, Array]:
        """Each seed moved on to foreground that is not taken, and the share of it which that fills."""
        seeds = np.rint((seeds_ltrb - self._origin) * self._scale).astype(np.int64)
        reaches = np.rint(reaches_px * self._scale[:2]).astype(np.int64)
        moves, fills = fit_boxes(self._known().mask, self._rects(taken_ltrb), seeds, reaches)
        return seeds_ltrb + np.tile(moves, 2) / self._scale, fills

    def blobs(self, explained_ltrb: Array) -> Array:
        """The boxes of the connected changes that are left once those in `explained_ltrb` are taken out."""
        mask = cv2.morphologyEx((self._known().mask == FILLED).astype(np.uint8), cv2.MORPH_CLOSE, JOIN)
        for left, top, right, bottom in self._rects(explained_ltrb).tolist():
            mask[top:bottom, left:right] = 0
        return _bounds(mask) / self._scale + self._origin

    def solids(self, is_large: Callable[[Array], Array]) -> Array:
        """The boxes of the changes that are large, and are solid like a vehicle and unlike a crowd."""
        background = self._known()
        outlines = find_blobs(background.mask, LEAST_BLOB_PX)
        boxes = bounds_ltrb(outlines) / self._scale + self._origin
        large = np.flatnonzero(is_large(boxes))
        if not len(large):
            return np.empty((0, 4))
        feet = np.c_[boxes[large, ::2].mean(1), boxes[large, 3]]
        scales = np.nan_to_num(self._camera.pixels_per_metre(feet)) * self._scale[0]
        hulls = find_vehicles(background.image, background.mask, [outlines[index] for index in large], scales)
        solids = bounds_ltrb(hulls) / self._scale + self._origin
        return solids[is_large(solids)]

    def park(self, boxes_ltrb: Array) -> None:
        """Those that have stopped become street, and are remembered until they pull away."""
        background, rects = self._known(), self._rects(boxes_ltrb)
        for rect in rects[background.inspect(rects, PARKED_S)[1] > STILL_SHARE] if len(rects) else ():
            background.remember(*rect)
            background.absorb(rect[None], self._held, 0.0)

    def parked_ltrb(self) -> Array:
        return self._known().parked_ltrb() / self._scale + self._origin

    def learn(self, held_ltrb: Array) -> None:
        """Outside `held_ltrb`, whatever has stopped changing becomes street."""
        background, self._held = self._known(), self._rects(held_ltrb)
        changed = _bounds(background.mask)
        ghosts = changed[ghostly(background.image, background.empty, background.mask, changed) > GHOST]
        background.absorb(ghosts, self._held, GHOST_S)
        background.absorb(changed, self._held, SETTLED_S)
        background.learn(self._held, self._step_s)

    def _known(self) -> Background:
        assert self._background
        return self._background

    def _rects(self, boxes_ltrb: Array) -> Array:
        return np.rint((boxes_ltrb - self._origin) * self._scale).clip(0, self._size * 2).astype(np.int64)

    def _shrink(self, image: Array) -> Array:
        scale = np.tile(np.divide(image.shape[1::-1], self._camera.image_size), 2)
        left, top, right, bottom = np.rint(self._window * scale).astype(int).tolist()
        return shrunk(image[top:bottom, left:right], self._size)


def _bounds(mask: Array) -> Array:
    return bounds_ltrb(find_blobs(mask, LEAST_BLOB_PX))
