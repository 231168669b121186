"""What the calibration says about where in the picture people can be, and how large."""

from collections.abc import Sequence

import numpy as np
import shapely

from edge.detectors.crops.requests import MOST_ZOOM
from trackers.arrays import Array
from trackers.ground.scene import Scene

SMALLEST = 1 / 30  # of the picture's height: away from the crossings, nobody smaller is searched for
MOTION_PERSON_PX = 14  # a distant person's height in the motion picture
MOTION_WIDTHS_PX = (96, 192)
TALL = 1.2  # a tall person over an average one
TALL_M = 2.0
PERSON_ROOM = np.array([-0.3, -TALL, 0.3, 0.12])  # round the feet, in heights
HEAD_ROOM = np.array([-0.2, -0.1, 0.2, 0.1])  # round the head, which is not above the feet where people lean
BAND_SPREAD = 1.8  # the range of sizes that one pass finds well


class Survey:
    def __init__(self, scene: Scene, places_m: Sequence[shapely.Geometry], smallest_px: float) -> None:
        """In `places_m`, people count down to `smallest_px`."""
        self._scene, self._smallest_px = scene, smallest_px
        self._places_m = shapely.union_all(places_m)
        self.width_px, self.height_px = scene.camera.image_size
        heights = self._standing_heights(self._feet(96))
        far_px = np.nanpercentile(heights, 10) if np.isfinite(heights).any() else self.height_px
        self._grid = self._feet(int(np.clip(self.width_px * MOTION_PERSON_PX / far_px, *MOTION_WIDTHS_PX)))
        self._heights_px = self._standing_heights(self._grid)
        self.cell_px = self.height_px / len(self._grid)
        # For any pixel at all, so that a blob of only a head has a size too.
        self.sizes_px = np.fmax(scene.camera.person_height_px(self._grid), smallest_px)

    def watched(self) -> Array:
        """A mask of the motion picture: every pixel that a person in the area could cover."""
        rows = np.arange(len(self._grid))[:, None]
        heads = np.nan_to_num(rows - TALL * self._heights_px / self.cell_px, nan=np.inf)
        return np.ascontiguousarray(np.minimum.accumulate(heads[::-1])[::-1] <= rows)

    def feet_within(self, places_m: Sequence[shapely.Geometry]) -> Array:
        """For each place that is in view, the box round the feet of anyone in it."""
        feet = [self._grid[self._cells(place)] for place in places_m]
        return np.reshape([[*own.min(0), *own.max(0)] for own in feet if len(own)], (-1, 4)).astype(float)

    def cells_within(self, places_m: Sequence[shapely.Geometry]) -> Array:
        return self._touching(self._grid, shapely.union_all(places_m))

    def tiles(self, least_px: float, most_pixels: float, place_m: shapely.Geometry | None = None) -> Array:
        """Crops that hold a whole person, at least `least_px` tall, anywhere in the area or in one place."""
        tiles: list[Array] = []
        left_over = np.isfinite(self._heights_px) if place_m is None else self._cells(place_m)
        most_zoom = 1.0 if place_m is None else MOST_ZOOM  # enlarging the whole distance would cost more than all else
        while left_over.any():
            smallest_px = self._heights_px[left_over].min()
            band = left_over & (self._heights_px <= BAND_SPREAD * smallest_px)
            left_over &= ~band
            tiles += _split(self._rooms(band), min(least_px / smallest_px, most_zoom), most_pixels)
        return np.reshape(tiles, (-1, 5))

    def _rooms(self, cells: Array) -> Array:
        """For each cell, a box that holds whoever stands anywhere in it."""
        camera, feet, heights = self._scene.camera, self._grid[cells], self._heights_px[cells, None]
        bodies = np.tile(feet, 2) + heights * PERSON_ROOM
        heads = np.tile(camera.to_pixel(camera.to_ground(feet), TALL_M), 2) + heights * HEAD_ROOM
        boxes = np.hstack([np.fmin(bodies, heads)[:, :2], np.fmax(bodies, heads)[:, 2:]])
        return (boxes + self.cell_px * np.array([-1, -1, 1, 1])).clip(0, [self.width_px, self.height_px] * 2)

    def _cells(self, place_m: shapely.Geometry) -> Array:
        return np.isfinite(self._heights_px) & self._touching(self._grid, place_m)

    def _touching(self, feet: Array, place_m: shapely.Geometry) -> Array:
        """Which cells of a grid reach a place. Far off, a whole waiting area can lie between two rows' middles."""
        steps_px = np.linspace(-0.5, 0.5, 5)[:, None] * [0, self.height_px / len(feet)]
        ground_m = self._scene.camera.to_ground(feet[..., None, :] + steps_px)
        shapely.prepare(place_m)
        return np.any(shapely.contains_xy(place_m, ground_m[..., 0], ground_m[..., 1]), axis=-1)

    def _feet(self, columns: int) -> Array:
        rows = round(columns * self.height_px / self.width_px)
        across, down = (np.arange(columns) + 0.5) / columns, (np.arange(rows) + 0.5) / rows
        return np.stack(np.meshgrid(across * self.width_px, down * self.height_px), -1)

    def _standing_heights(self, feet: Array) -> Array:
        """NaN where nobody is searched for."""
        heights = self._scene.camera.person_height_px(feet)
        large = heights >= max(SMALLEST * self.height_px, self._smallest_px / 2)
        needed = (heights >= self._smallest_px / 2) & self._touching(feet, self._places_m)
        return np.where(self._scene.in_area(self._scene.camera.to_ground(feet)) & large | needed, heights, np.nan)


def _split(boxes: Array, zoom: float, most_pixels: float) -> list[Array]:
    """One crop round all the boxes or, where that is too large, crops round each half of them."""
    low, high = boxes[:, :2].min(0), boxes[:, 2:].max(0)
    axis = np.ptp(boxes[:, :2], axis=0).argmax()
    first = boxes[:, axis] < (boxes[:, axis].min() + boxes[:, axis].max()) / 2
    if (high - low).prod() * zoom**2 <= most_pixels or not first.any():
        return [np.array([*low, *high, zoom])]
    return _split(boxes[first], zoom, most_pixels) + _split(boxes[~first], zoom, most_pixels)
