"""What is known of each place on the ground: occupied, seen to be free, or hidden. Hidden is never free."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from trackers.arrays import Array
from trackers.boxes import shared_area
from trackers.ground.camera import MAX_DEPTH_M
from trackers.ground.scene import Scene
from trackers.ground.shadows import hidden_share, patch, patch_centres
from trackers.ground.stature import adult_height_px
from trackers.ground.view import AREA, FOOTPRINTS, depth_inside_m, project
from trackers.jit import kernel

HIDDEN, FREE, OCCUPIED = 0, 1, 2
CELL_M = 0.25
MAX_CELLS = 250_000  # a larger site gets larger cells
RANGE_M = 50.0  # from the camera, where the site has no area
BODY_RADIUS_M = 0.3


@dataclass(frozen=True)
class GroundMap:
    """`cells[i, j]` is centred on `origin_m + cell_m * (i, j)`."""

    origin_m: Array
    cell_m: float
    cells: Array

    def at(self, xy_m: Array) -> Array:
        """The values of the nearest cells."""
        index = (
            np.rint((np.asarray(xy_m) - self.origin_m) / self.cell_m)
            .astype(int)
            .clip(0, np.array(self.cells.shape) - 1)
        )
        return self.cells[index[..., 0], index[..., 1]]


def blank_map(scene: Scene) -> GroundMap:
    """All hidden, over the area or else the visible ground."""
    points = scene.area_m
    if points is None:
        eye = scene.camera.position_m[:2]
        points = scene.camera.to_ground(patch_centres(scene.camera.image_size)).reshape(-1, 2)
        points = points.clip(eye - RANGE_M, eye + RANGE_M)
    low, size = np.nanmin(points, 0), np.nanmax(points, 0) - np.nanmin(points, 0)
    cell_m = max(CELL_M, float(np.sqrt(size.prod() / MAX_CELLS)))
    return GroundMap(low, cell_m, np.full((size / cell_m).astype(int) + 1, HIDDEN, np.uint8))


@kernel
def fill_occupancy(
    view: Any, looked_ltrb: Array, people_m: Array, origin_m: Array, cell_m: float, cells: Array
) -> None:
    """A cell is free only if a person who stood there would have been in plain view, and the detector looked."""
    body = np.empty(4)
    for i in range(cells.shape[0]):
        for j in range(cells.shape[1]):
            x_m, y_m = origin_m[0] + i * cell_m, origin_m[1] + j * cell_m
            u, v, depth_m = project(view, x_m, y_m)
            height = adult_height_px(view, v, depth_m)
            if not 0.1 < depth_m < MAX_DEPTH_M or min(patch(view, u, v)[0], patch(view, u, v - 0.5 * height)[0]) < 0:
                continue
            if depth_inside_m(view, AREA, x_m, y_m) < 0 or depth_inside_m(view, FOOTPRINTS, x_m, y_m) > 0:
                continue
            if hidden_share(view, view.fronts, u, v, height) < 0.5:
                body[0], body[1], body[2], body[3] = u - 0.1 * height, v - height, u + 0.1 * height, v
                for region in looked_ltrb:
                    if shared_area(body, region) > 0.19 * height**2:
                        cells[i, j] = FREE
    reach = max(BODY_RADIUS_M / cell_m, 0.75)
    for x_m, y_m in people_m:
        a, b = (x_m - origin_m[0]) / cell_m, (y_m - origin_m[1]) / cell_m
        for i in range(max(int(a - reach), 0), min(int(a + reach) + 1, cells.shape[0])):
            for j in range(max(int(b - reach), 0), min(int(b + reach) + 1, cells.shape[1])):
                if np.hypot(i - a, j - b) <= reach:
                    cells[i, j] = OCCUPIED
