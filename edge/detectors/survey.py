"""What the calibration says about where in the picture people can be, and how large."""

import numpy as np

from trackers.arrays import Array
from trackers.ground.scene import Scene

SMALLEST_PX = 1 / 30  # of the picture's height: the network finds nobody smaller
MOTION_PERSON_PX = 14  # a distant person's height in the motion picture
MOTION_WIDTHS_PX = (96, 320)
TALL = 1.2  # a tall person over an average one
BAND_SPREAD = 2.2  # the range of sizes that one pass finds well
TILE_PX = 448  # the width of a tile, as the network sees it


class Survey:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self.width_px, self.height_px = scene.camera.image_size
        heights = self._standing_heights(self._feet(96))
        far_px = np.nanpercentile(heights, 10) if np.isfinite(heights).any() else self.height_px
        self._grid = self._feet(int(np.clip(self.width_px * MOTION_PERSON_PX / far_px, *MOTION_WIDTHS_PX)))
        self._heights_px = self._standing_heights(self._grid)
        self._cell_px = self.height_px / len(self._grid)
        # For any pixel at all, so that a blob of only a head has a size too.
        self.sizes_px = np.fmax(scene.camera.person_height_px(self._grid), SMALLEST_PX * self.height_px)

    def watched(self) -> Array:
        """A mask of the motion picture: every pixel that a person in the area could cover."""
        rows = np.arange(len(self._grid))[:, None]
        heads = np.nan_to_num(rows - TALL * self._heights_px / self._cell_px, nan=np.inf)
        return np.ascontiguousarray(np.minimum.accumulate(heads[::-1])[::-1] <= rows)

    def tiles(self, least_px: float) -> Array:
        """Crops that between them hold a whole person anywhere in the area, at least `least_px` tall."""
        tiles: list[list[float]] = []
        left_over = np.isfinite(self._heights_px)
        while left_over.any():
            smallest_px = self._heights_px[left_over].min()
            band = left_over & (self._heights_px <= BAND_SPREAD * smallest_px)
            left_over &= ~band
            zoom, feet, heights = least_px / smallest_px, self._grid[band], self._heights_px[band]
            margins = 0.3 * heights + self._cell_px
            boxes = np.column_stack(
                [
                    feet[:, 0] - margins,
                    feet[:, 1] - TALL * heights - self._cell_px,
                    feet[:, 0] + margins,
                    feet[:, 1] + margins / 2,
                ]
            )
            span_px = np.ptp(feet[:, 0]) + 1
            columns = ((feet[:, 0] - feet[:, 0].min()) / span_px * np.ceil(span_px * zoom / TILE_PX)).astype(int)
            for column in np.unique(columns):
                own = boxes[columns == column]
                tiles.append([*own[:, :2].min(0), *own[:, 2:].max(0), zoom])
        return np.clip(np.reshape(tiles, (-1, 5)), 0, [self.width_px, self.height_px] * 2 + [np.inf])

    def _feet(self, columns: int) -> Array:
        rows = round(columns * self.height_px / self.width_px)
        across, down = (np.arange(columns) + 0.5) / columns, (np.arange(rows) + 0.5) / rows
        return np.stack(np.meshgrid(across * self.width_px, down * self.height_px), -1)

    def _standing_heights(self, feet: Array) -> Array:
        """NaN where nobody is tracked."""
        heights = self._scene.camera.person_height_px(feet)
        tracked = self._scene.in_area(self._scene.camera.to_ground(feet)) & (heights >= SMALLEST_PX * self.height_px)
        return np.where(tracked, heights, np.nan)
