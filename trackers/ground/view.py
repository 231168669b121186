"""A scene as one record that kernels can read, and the lookups they share."""

from functools import lru_cache
from typing import Annotated

import numpy as np
import shapely

from trackers.arrays import Array
from trackers.ground.camera import MAX_DEPTH_M
from trackers.ground.occluders import Block
from trackers.ground.scene import Scene
from trackers.ground.shadows import COLUMNS, ROWS, fixed_fronts, patches_within
from trackers.ground.stature import fit_sizes
from trackers.jit import kernel
from trackers.records import dtype_of

AREA, FOOTPRINTS = 0, 1
FIELD_CELLS = 256
FIELD_MARGIN_M = 4.0  # beyond it, distances read as they do at the margin


class View:
    homography: Annotated[Array, float, (3, 3)]
    inverse: Annotated[Array, float, (3, 3)]
    width_px: float
    height_px: float
    pixel_aspect: float
    sizes: Annotated[Array, float, 2]  # see stature.py
    sizes_covariance: Annotated[Array, float, (2, 2)]
    fixed_fronts: Annotated[Array, np.int16, (ROWS, COLUMNS)]  # see shadows.py
    solid_fronts: Annotated[Array, np.int16, (ROWS, COLUMNS)]  # with the vehicles
    fronts: Annotated[Array, np.int16, (ROWS, COLUMNS)]  # and the people
    ignored: Annotated[Array, np.uint8, (ROWS, COLUMNS)]
    fields_m: Annotated[Array, np.float32, (2, FIELD_CELLS, FIELD_CELLS)]  # how far inside the area, and a footprint
    field_grids_m: Annotated[Array, float, (2, 3)]  # each field's origin and cell size


VIEW = dtype_of(View)


def build_view(scene: Scene) -> np.void:
    view: np.void = np.zeros(1, VIEW)[0]
    view["homography"], view["inverse"] = scene.camera.homography, scene.camera.inverse
    view["width_px"], view["height_px"] = scene.camera.image_size
    view["pixel_aspect"] = scene.camera.pixel_aspect
    view["sizes"], view["sizes_covariance"] = fit_sizes(scene.camera)
    view["fixed_fronts"] = view["solid_fronts"] = view["fronts"] = fixed_fronts(scene)
    for outline in scene.ignored_px:
        view["ignored"] |= patches_within(outline, scene.camera.image_size)
    footprints = [block.footprint_m for block in scene.occluders if isinstance(block, Block)]
    for field, polygons_m in ((AREA, [] if scene.area_m is None else [scene.area_m]), (FOOTPRINTS, footprints)):
        if polygons_m:
            shape = shapely.union_all([shapely.Polygon(polygon) for polygon in polygons_m])
            view["fields_m"][field], view["field_grids_m"][field] = _signed_distances(shape)
    return view


@lru_cache(4)  # a site's cameras share their area and their solids
def _signed_distances(shape: shapely.Geometry) -> tuple[Array, tuple[float, ...]]:
    low, high = np.reshape(shape.bounds, (2, 2)) + np.array([[-FIELD_MARGIN_M], [FIELD_MARGIN_M]])
    cell_m = (high - low).max() / (FIELD_CELLS - 1)
    x, y = low[:, None, None] + cell_m * np.indices((FIELD_CELLS, FIELD_CELLS))
    distances = shapely.distance(shape.boundary, shapely.points(x, y))
    return np.where(shapely.contains_xy(shape, x, y), distances, -distances), (*low, cell_m)


@kernel
def depth_inside_m(view: View, field: int, x_m: float, y_m: float) -> float:
    """How far a point is inside the AREA or the FOOTPRINTS; negative outside."""
    grids, values = view.field_grids_m, view.fields_m
    if grids[field, 2] == 0:  # the site has none
        return FIELD_MARGIN_M if field == AREA else -FIELD_MARGIN_M
    a = min(max((x_m - grids[field, 0]) / grids[field, 2], 0.0), FIELD_CELLS - 1.001)
    b = min(max((y_m - grids[field, 1]) / grids[field, 2], 0.0), FIELD_CELLS - 1.001)
    i, j = int(a), int(b)
    a, b = a - i, b - j
    near = (1 - b) * values[field, i, j] + b * values[field, i, j + 1]
    return (1 - a) * near + a * ((1 - b) * values[field, i + 1, j] + b * values[field, i + 1, j + 1])


@kernel
def project(view: View, x_m: float, y_m: float) -> tuple[float, float, float]:
    """A ground point's pixel and depth. Points behind the camera land far outside the picture."""
    h = view.homography
    depth_m = max(h[2, 0] * x_m + h[2, 1] * y_m + h[2, 2], 0.1)
    return (
        (h[0, 0] * x_m + h[0, 1] * y_m + h[0, 2]) / depth_m,
        (h[1, 0] * x_m + h[1, 1] * y_m + h[1, 2]) / depth_m,
        depth_m,
    )


@kernel
def unproject(view: View, u_px: float, v_px: float) -> tuple[float, float, float]:
    """A pixel's ground point and depth; NaN near or above the horizon."""
    h = view.inverse
    nearness = h[2, 0] * u_px + h[2, 1] * v_px + h[2, 2]
    depth_m = 1 / nearness if nearness > 1 / MAX_DEPTH_M else np.nan
    return (
        (h[0, 0] * u_px + h[0, 1] * v_px + h[0, 2]) * depth_m,
        (h[1, 0] * u_px + h[1, 1] * v_px + h[1, 2]) * depth_m,
        depth_m,
    )
