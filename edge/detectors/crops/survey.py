"""What the calibration says about where in the picture people can be, and how large."""

from collections.abc import Sequence

import numpy as np
import shapely

from edge.detectors.crops.requests import MOST_ZOOM
from trackers.arrays import Array
from trackers.ground.scene import Scene

SMALLEST_PX = 1 / 30  # of the picture's height: the network finds nobody smaller
MOTION_PERSON_PX = 14  # a distant person's height in the motion picture
MOTION_WIDTHS_PX = (96, 192)
TALL = 1.2  # a tall person over an average one
PERSON_ROOM = np.array([-0.3, -TALL, 0.3, 0.12])  # round the feet, in heights
BAND_SPREAD = 2.2  # the range of sizes that one pass finds well


class Survey:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self.width_px, self.height_px = scene.camera.image_size
        heights = self._standing_heights(self._feet(96))
        far_px = np.nanpercentile(heights, 10) if np.isfinite(heights).any() else self.height_px
        self._grid = self._feet(int(np.clip(self.width_px * MOTION_PERSON_PX / far_px, *MOTION_WIDTHS_PX)))
        self._heights_px = self._standing_heights(self._grid)
        self.cell_px = self.height_px / len(self._grid)
        # For any pixel at all, so that a blob of only a head has a size too.
        self.sizes_px = np.fmax(scene.camera.person_height_px(self._grid), SMALLEST_PX * self.height_px)

    def watched(self) -> Array:
        """A mask of the motion picture: every pixel that a person in the area could cover."""
        rows = np.arange(len(self._grid))[:, None]
        heads = np.nan_to_num(rows - TALL * self._heights_px / self.cell_px, nan=np.inf)
        return np.ascontiguousarray(np.minimum.accumulate(heads[::-1])[::-1] <= rows)

    def feet_near(self, lines_m: Sequence[Array], reach_m: float) -> Array:
        """For each line that is in view, the box round the feet of anyone near it."""
        feet = [self._grid[self._near(line, reach_m)] for line in lines_m]
        return np.reshape([[*own.min(0), *own.max(0)] for own in feet if len(own)], (-1, 4)).astype(float)

    def tiles(self, least_px: float, most_pixels: float, line_m: Array | None = None, reach_m: float = 0.0) -> Array:
        """Crops that hold a whole person, at least `least_px` tall, anywhere in the area or near a line."""
        tiles: list[Array] = []
        left_over = np.isfinite(self._heights_px) if line_m is None else self._near(line_m, reach_m)
        most_zoom = 1.0 if line_m is None else MOST_ZOOM  # enlarging the whole distance would cost more than all else
        while left_over.any():
            smallest_px = self._heights_px[left_over].min()
            band = left_over & (self._heights_px <= BAND_SPREAD * smallest_px)
            left_over &= ~band
            feet, heights = self._grid[band], self._heights_px[band, None]
            boxes = np.tile(feet, 2) + heights * PERSON_ROOM + self.cell_px * np.array([-1, -1, 1, 1])
            tiles += _split(
                boxes.clip(0, [self.width_px, self.height_px] * 2), min(least_px / smallest_px, most_zoom), most_pixels
            )
        return np.reshape(tiles, (-1, 5))

    def _near(self, line_m: Array, reach_m: float) -> Array:
        ground_m = self._scene.camera.to_ground(self._grid)
        strip = shapely.LineString(line_m).buffer(reach_m)
        return np.isfinite(self._heights_px) & shapely.contains_xy(strip, ground_m[..., 0], ground_m[..., 1])

    def _feet(self, columns: int) -> Array:
        rows = round(columns * self.height_px / self.width_px)
        across, down = (np.arange(columns) + 0.5) / columns, (np.arange(rows) + 0.5) / rows
        return np.stack(np.meshgrid(across * self.width_px, down * self.height_px), -1)

    def _standing_heights(self, feet: Array) -> Array:
        """NaN where nobody is tracked."""
        heights = self._scene.camera.person_height_px(feet)
        tracked = self._scene.in_area(self._scene.camera.to_ground(feet)) & (heights >= SMALLEST_PX * self.height_px)
        return np.where(tracked, heights, np.nan)


def _split(boxes: Array, zoom: float, most_pixels: float) -> list[Array]:
    """One crop round all the boxes or, where that is too large, crops round each half of them."""
    low, high = boxes[:, :2].min(0), boxes[:, 2:].max(0)
    axis = np.ptp(boxes[:, :2], axis=0).argmax()
    first = boxes[:, axis] < (boxes[:, axis].min() + boxes[:, axis].max()) / 2
    if (high - low).prod() * zoom**2 <= most_pixels or not first.any():
        return [np.array([*low, *high, zoom])]
    return _split(boxes[first], zoom, most_pixels) + _split(boxes[~first], zoom, most_pixels)
