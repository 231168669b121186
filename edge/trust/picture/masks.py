"""Finds a mask that is drawn into the picture over a waiting area, even if it was there from the first frame.

Whatever stands in a street is seen in perspective, and through the sensor's noise. A mask has no noise. An encoder
takes that from plain ground too, so a mask must also be patterned, or a rectangle with upright sides that stays put.
"""

from collections import deque

import numpy as np

from edge.trust.picture.rectangles import Box, flat_round, straight_edges
from edge.trust.picture.tiles import CONTROLS, SIDE, Tiles
from trackers.arrays import Array
from trackers.jit import kernel

HOLD_S = 1.2
FADING = 0.2  # the pace at which that time runs back, since an encoder roughens a mask at each key frame

LIVE_LEVELS, DEAD_LEVELS = 0.5, 0.12  # a tile's change between looks, with noise and without
LIVE_SHARE, DEAD_TILES = 0.9, 5  # of the controls, and of nine
PATTERN_SPAN = 20.0
DEAD_S = 4.0  # longer than an encoder skips a live patch, and less than `masked` takes to fade after a restart

FLAT_LEVELS = (2.0, 5.0)  # to find a mask that is nearly the ground's level, and one that an encoder has roughened
LEAST_TILES = 1.5  # each way, which is about a third of a person's height
LEAST_EDGES = 3  # since the ground on one side may be of the mask's own level
LOOKS = 4  # a rectangle must be where it was in one of the older half of these
STAYS_SHARE = 0.25  # of its size, by which an encoder may seem to move a side
NO_BOX = (-1, -1, -1, -1)


class MaskWatch:
    def __init__(self, tiles: Tiles) -> None:
        self.masked = False
        self._tiles, self._lasted_s = tiles, 0.0
        self._boxes = deque([NO_BOX] * LOOKS, LOOKS)  # the oldest first
        self._dead_s = np.zeros(len(tiles.places))

    def restore(self, masked: bool) -> None:
        self.masked, self._lasted_s = masked, HOLD_S * masked

    def update(self, image: Array, views: Array, step_s: float, behind_vehicles: Array) -> None:
        tiles = self._tiles
        box = _find_rectangle(image, views, tiles.on_pavement[self.masked | ~behind_vehicles[tiles.on_pavement[:, 0]]])
        stays = box != NO_BOX and any(_same_place(box, self._boxes[look]) for look in range(LOOKS // 2))
        self._boxes.append(box)
        found = _dead_pattern(views, tiles.neighbours, self._dead_s, step_s) or stays
        self._lasted_s = min(max(self._lasted_s + (step_s if found else -FADING * step_s), 0.0), HOLD_S)
        self.masked = self._lasted_s >= HOLD_S - 1e-3 or (self.masked and self._lasted_s > 0)


def _same_place(box: Box, other: Box) -> bool:
    left, top, right, bottom = box
    return max(abs(a - b) for a, b in zip(box, other)) <= STAYS_SHARE * min(right - left, bottom - top) + 2


@kernel
def _dead_pattern(views: Array, neighbours: Array, dead_s: Array, step_s: float) -> bool:
    """Whether a patch with detail stays just as it was, while noise stirs the detail all over the picture."""
    detailed = live = 0
    for view in views[:CONTROLS]:
        if view.span >= PATTERN_SPAN:
            detailed, live = detailed + 1, live + (view.change >= LIVE_LEVELS)
    noisy = live >= max(LIVE_SHARE * detailed - 1, DEAD_TILES)
    for tile, view in enumerate(views):
        if view.span < PATTERN_SPAN or view.change >= LIVE_LEVELS:
            dead_s[tile] = 0.0
        elif noisy and view.change < DEAD_LEVELS:
            dead_s[tile] += step_s
    for around in neighbours[CONTROLS:]:
        dead = 0
        for other in around:
            dead += other >= 0 and dead_s[other] >= DEAD_S
        if dead >= DEAD_TILES:
            return True
    return False


@kernel
def _find_rectangle(image: Array, views: Array, on_pavement: Array) -> Box:
    """It must hide some of the pavement itself, which a dark doorway behind it does not."""
    green = image[:, :, 1]
    for flat_levels in FLAT_LEVELS:
        left, top, right, bottom = NO_BOX
        for tile, column, row, width, height in on_pavement:
            view = views[tile]
            tried = left <= column <= right and top <= row <= bottom
            if tried or view.span > 2 * flat_levels or view.change >= LIVE_LEVELS:
                continue
            step_px = max(min(width, height) // SIDE, 2)
            left, top, right, bottom = box = flat_round(green, column, row, view.level, flat_levels, step_px)
            large = right - left >= LEAST_TILES * width and bottom - top >= LEAST_TILES * height
            if large and straight_edges(green, box, 2 * flat_levels, step_px) >= LEAST_EDGES:
                return box
    return NO_BOX
