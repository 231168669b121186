"""Who hides whom.

`fronts` is a coarse depth buffer: for each patch of the picture, the image row at which the nearest thing
that covers it stands. A place on the ground is in shadow when a person there would be covered by
something that stands lower in the picture. So shadows cost nothing until someone asks about a place.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import shapely

from trackers.arrays import Array
from trackers.ground.camera import MAX_DEPTH_M, Camera
from trackers.ground.occluders import Block
from trackers.ground.scene import Scene, inside
from trackers.jit import kernel

if TYPE_CHECKING:  # a view is built with this module
    from trackers.ground.view import View

ROWS, COLUMNS = 108, 192
NOTHING, NEAREST = -32000, 32000


def patch_centres(image_size: tuple[int, int]) -> Array:
    return np.stack(np.meshgrid((np.arange(COLUMNS) + 0.5) / COLUMNS, (np.arange(ROWS) + 0.5) / ROWS), -1) * image_size


def patches_within(outline_px: Array, image_size: tuple[int, int]) -> Array:
    return inside(outline_px, patch_centres(image_size))


def fixed_fronts(scene: Scene) -> Array:
    """The depth buffer of the static occluders."""
    fronts, size = np.full((ROWS, COLUMNS), float(NOTHING)), scene.camera.image_size
    for occluder in scene.occluders:
        if isinstance(occluder, Block):
            rows = _block_rows(scene.camera, occluder, patch_centres(size))
        else:
            rows = np.where(patches_within(occluder.outline_px, size), occluder.foot_px[1], np.nan)
        fronts = np.fmax(fronts, rows)
    return np.minimum(fronts, NEAREST).astype(np.int16)


def _block_rows(camera: Camera, block: Block, pixels: Array) -> Array:
    """The row of the ground below the point where each pixel's ray enters the block; NaN where it misses."""
    rays = np.dstack([pixels, np.ones(pixels.shape[:2])]) @ np.linalg.inv(camera.matrix[:, :3]).T
    eye = camera.position_m
    # Each ray is between the ground and the roof over one stretch of depth.
    depths = (np.array([0, block.height_m]) - eye[2]) / (rays[..., 2:] + 1e-12)
    stretch = np.sort(depths, -1).clip(0.1, MAX_DEPTH_M)
    paths = shapely.linestrings(eye[:2] + stretch[..., None] * rays[..., None, :2])
    footprint = shapely.Polygon(block.footprint_m)
    shapely.prepare(footprint)
    hits = (stretch[..., 0] < stretch[..., 1]) & shapely.intersects(footprint, paths)
    travel_m = shapely.distance(shapely.Point(eye[:2]), shapely.intersection(paths[hits], footprint))
    headings = rays[hits, :2] / np.linalg.norm(rays[hits, :2], axis=1, keepdims=True)
    rows = np.full(hits.shape, np.nan)
    rows[hits] = camera.to_pixel(eye[:2] + travel_m[:, None] * headings)[:, 1]
    return rows


@kernel
def reset_shadows(view: View, vehicles_ltrb: Array) -> None:
    """Start a frame with the solid things: the static occluders and the vehicles."""
    _copy(view.fixed_fronts, view.solid_fronts)
    for box in vehicles_ltrb:
        cast_shadow(view, view.solid_fronts, box)
    _copy(view.solid_fronts, view.fronts)


@kernel
def _copy(source: Array, target: Array) -> None:
    for row in range(ROWS):  # numba's own slice assignment is many times slower
        for column in range(COLUMNS):
            target[row, column] = source[row, column]


@kernel
def cast_shadow(view: View, fronts: Array, box_ltrb: Array) -> None:
    left, top, right, bottom = box_ltrb[0], box_ltrb[1], box_ltrb[2], box_ltrb[3]
    if not abs(left) + abs(top) + abs(right) + abs(bottom) < 1e6:  # NaN too
        return
    across, down = COLUMNS / view.width_px, ROWS / view.height_px
    front = np.int16(min(max(bottom, NOTHING), NEAREST))
    for row in range(max(round(top * down), 0), min(round(bottom * down), ROWS)):
        for column in range(max(round(left * across), 0), min(round(right * across), COLUMNS)):
            fronts[row, column] = max(fronts[row, column], front)


@kernel
def patch(view: View, u_px: float, v_px: float) -> tuple[int, int]:
    """A pixel's row and column in the buffer; the row is -1 outside the picture."""
    if not (0 <= u_px < view.width_px and 0 <= v_px < view.height_px):
        return -1, 0
    return min(int(v_px * ROWS / view.height_px), ROWS - 1), min(int(u_px * COLUMNS / view.width_px), COLUMNS - 1)


@kernel
def covered(view: View, fronts: Array, u_px: float, v_px: float, foot_v_px: float) -> bool:
    """Whether something hides this pixel of a person who stands at `foot_v_px`."""
    row, column = patch(view, u_px, v_px)
    return row >= 0 and fronts[row, column] > foot_v_px + 1


@kernel
def hidden_share(view: View, fronts: Array, u_px: float, foot_v_px: float, height_px: float) -> float:
    """How much of a person is covered, from 0 to 1, judged at the head, both shoulders and the legs."""
    share = 0.0
    for across, up in ((0.0, 0.88), (-0.1, 0.65), (0.1, 0.65), (0.0, 0.3)):
        shoulder_u_px = u_px + across * height_px / view.pixel_aspect
        share += 0.25 * covered(view, fronts, shoulder_u_px, foot_v_px - up * height_px, foot_v_px)
    return share
