"""The ground round one crossing, in cells: where to look for someone who has gone out of sight."""

import math

import cv2
import numpy as np
import shapely

from edge.config.places import BESIDE_M, Crossing
from edge.rules.geometry import END, INSIDE, ROAD, Layout
from trackers.arrays import Array
from trackers.fusion.ground import JoinedMap
from trackers.ground.occupancy import BEHIND_OCCLUDER, NEVER_SEEN

CELL_M, MOST_CELLS = 0.25, 40_000  # a larger crossing gets larger cells
MARGIN_M = 4.0  # round the roadway and the waiting areas: the length of a bus shelter
KERB_M = 0.3  # a position so near to an end may be on either side of it


class Grid:
    """Cells are numbered row by row. The outermost ones belong to nobody, so that all others have four neighbours."""

    def __init__(self, crossing: Crossing, layout: Layout, margin_m: float = MARGIN_M) -> None:
        waiting = shapely.union_all(crossing.waiting_areas)
        left, bottom, right, top = waiting.union(shapely.Polygon(crossing.polygon)).buffer(margin_m).bounds
        self.cell_m = max(CELL_M, math.sqrt((right - left) * (top - bottom) / MOST_CELLS))
        self._origin_m = np.array([left, bottom])
        self.shape = int((right - left) / self.cell_m) + 1, int((top - bottom) / self.cell_m) + 1
        self.centres_m = self._origin_m + self.cell_m * np.indices(self.shape).reshape(2, -1).T.copy()

        self.border = np.pad(np.zeros(np.subtract(self.shape, 2), bool), 1, constant_values=True).ravel()
        places = layout.locate_points(self.centres_m)
        self.past_an_end = np.minimum(places[:, ROAD], places[:, END]) < KERB_M
        self.roadway = (places[:, INSIDE] > -BESIDE_M) & ~self.past_an_end
        gutters = shapely.MultiLineString([crossing.kerbs[index] for index in crossing.undrawn_kerbs]).buffer(1.0)
        self.waiting = shapely.contains_xy(waiting.union(gutters), *self.centres_m.T)
        self.behind_post = self.hiding = np.zeros(len(self.centres_m), bool)

    def survey(self, empty: JoinedMap) -> None:
        """Find the shadows that are less than two cells wide. A post hides a body's centre line, but not the body."""
        doubts = empty.doubts(self.centres_m)
        shadow = (doubts & BEHIND_OCCLUDER > 0).reshape(self.shape)
        squares = np.pad(shadow[1:, 1:] & shadow[1:, :-1] & shadow[:-1, 1:] & shadow[:-1, :-1], 1)
        wide = squares[1:, 1:] | squares[1:, :-1] | squares[:-1, 1:] | squares[:-1, :-1]
        self.behind_post = (shadow & ~wide).ravel()
        self.hiding = (doubts & NEVER_SEEN > 0) & ~self.behind_post

    def within(self, x_m: float, y_m: float, radius_m: float) -> Array:
        """The cells round a point."""
        i, j = (x_m - self._origin_m[0]) / self.cell_m, (y_m - self._origin_m[1]) / self.cell_m
        radius = max(radius_m / self.cell_m, 1.0)
        rows = np.arange(max(math.ceil(i - radius), 1), min(math.floor(i + radius) + 1, self.shape[0] - 1))[:, None]
        columns = np.arange(max(math.ceil(j - radius), 1), min(math.floor(j + radius) + 1, self.shape[1] - 1))
        return (rows * self.shape[1] + columns)[(rows - i) ** 2 + (columns - j) ** 2 <= radius**2]

    def at(self, xy_m: Array) -> Array:
        """The cell in which each point lies, or else the nearest."""
        indices = np.rint((xy_m - self._origin_m) / self.cell_m).astype(np.int64).clip(1, np.subtract(self.shape, 2))
        return np.asarray(indices[:, 0] * self.shape[1] + indices[:, 1])

    def round(self, area: Array, radius_m: float) -> Array:
        """An area of the grid, and all that lies so near to it."""
        gaps = cv2.distanceTransform((~area).reshape(self.shape).astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        return np.asarray(gaps.ravel() <= max(radius_m / self.cell_m, 1.0))
