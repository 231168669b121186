"""What a person of each height would cover in the picture, standing on each cell of the ground."""

from dataclasses import dataclass

import cv2
import numpy as np
import shapely

from trackers.arrays import Array
from trackers.ground.camera import PERSON_HEIGHT_M, PERSON_WIDTH_M, Camera
from trackers.ground.occluders import Block, Occluder
from trackers.ground.scene import Scene

HEIGHTS_M = np.array([1.0, 1.18, 1.36, 1.54, 1.68, 1.82, 1.96])
CELL = 0.055  # of a person's height in the picture: finer cells could not be told apart
SMALLEST_PX = 10.0  # a person lower than this is a speck
AREA_MARGIN_M = 1.0  # someone just inside the area may be measured just outside it
HALF_DEPTH_M = 0.08  # from chest to spine, which shows when the camera looks down

# Half width in metres for an adult, then bottom and top as shares of the height.
# The first OUTER parts make up the silhouette. The others lie within those, where a body is surest to be.
PARTS = np.array(
    [
        [0.12, 0.86, 1.00],  # head
        [0.30, 0.45, 0.86],  # arms
        [0.32, 0.00, 0.45],  # stride
        [0.18, 0.45, 0.86],  # trunk
        [0.15, 0.00, 0.45],  # legs
    ]
)
OUTER = 3


@dataclass(frozen=True, eq=False)
class Silhouettes:
    """Indexed by cell and then by height, in pixels of a picture of the size they were laid out for."""

    boxes_ltrb: Array  # (C, H, 4), whole, centred on the feet
    parts_ltrb: Array  # (C, H, P, 4), integers cut to the picture
    reach_ltrb: Array  # (C, 4), round all parts at all heights
    areas_px: Array  # (C, H), of the outer parts before cutting
    behind: Array  # (C,), whether an occluder hides some of a person here
    in_area: Array  # (C,)
    occluded: Array  # (rows, columns), 1 on occluders

    @classmethod
    def lay_out(cls, scene: Scene, size: tuple[int, int]) -> "Silhouettes":
        """Cells outside the area are kept: without them, someone there would be explained by a cell inside."""
        camera = scene.camera.scaled(size)
        feet = _feet(camera)
        feet = feet[~scene.blocked(camera.to_ground(feet))]
        xy = camera.to_ground(feet)
        parts = np.stack([_parts(camera, feet, height_m) for height_m in HEIGHTS_M], 1)
        whole = np.isfinite(parts).all((1, 2, 3))
        feet, xy, parts = feet[whole], xy[whole], parts[whole].round()
        areas = (parts[:, :, :OUTER, 2:] - parts[:, :, :OUTER, :2]).prod(-1).sum(-1)
        parts = np.clip(parts, 0, np.tile(size, 2)).astype(np.int16)
        reach = np.concatenate([parts[..., :2].min((1, 2)), parts[..., 2:].max((1, 2))], 1)

        boxes = np.stack([camera.person_boxes(xy, height_m) for height_m in HEIGHTS_M], 1)
        half = camera.pixels_per_metre(feet)[:, None] * PERSON_WIDTH_M / 2 * HEIGHTS_M / PERSON_HEIGHT_M
        boxes[..., 0], boxes[..., 2] = feet[:, :1] - half, feet[:, :1] + half

        occluded, behind = np.zeros(size[::-1], np.uint8), np.zeros(len(xy), bool)
        left, top, right, bottom = reach.T
        for occluder in scene.occluders:
            cover = _cover(occluder, scene.camera, size)
            total = cv2.integral(cover)
            overlaps = total[bottom, right] - total[top, right] - total[bottom, left] + total[top, left] > 0
            behind |= overlaps & _beyond(occluder, scene.camera, xy)
            occluded |= cover
        areas = np.maximum(areas, 1).astype(np.float32)
        return cls(boxes.astype(np.float32), parts, reach, areas, behind, _near_area(scene, xy), occluded)


def _near_area(scene: Scene, xy_m: Array) -> Array:
    if scene.area_m is None:
        return np.ones(len(xy_m), bool)
    return shapely.contains_xy(shapely.Polygon(scene.area_m).buffer(AREA_MARGIN_M), xy_m[:, 0], xy_m[:, 1])


def _feet(camera: Camera) -> Array:
    """Rows of cells that widen towards the camera, and go on below the picture for those seen from the waist up."""
    width, height = camera.image_size
    rows, v = [np.empty((0, 2))], 0.0
    while v < 1.5 * height:
        across = np.column_stack([np.linspace(0, width, 9), np.full(9, v)])
        step = max(1.5, CELL * np.nan_to_num(camera.person_height_px(across)).max())
        columns = np.arange(0, width + step / 2, max(step / camera.pixel_aspect, 2.0))
        rows.append(np.column_stack([columns, np.full_like(columns, v)]))
        v += min(step, height / 20)
    feet = np.concatenate(rows)
    tall = camera.person_height_px(feet)
    return feet[(tall >= SMALLEST_PX) & (feet[:, 1] - tall / 2 < height)]


def _parts(camera: Camera, feet: Array, height_m: float) -> Array:
    """Each part is placed by the camera, so bodies lean and shorten as they do in the picture."""
    xy = camera.to_ground(feet)
    low, high = (camera.to_pixel(xy[:, None], PARTS[:, end] * height_m) for end in (1, 2))
    depth_m = _depth_m(camera, xy)[:, None]
    nearer = depth_m / np.maximum(depth_m + camera.matrix[2, 2] * PARTS[:, 1:].mean(1) * height_m, 0.1)
    half = PARTS[:, 0] * height_m / PERSON_HEIGHT_M * camera.pixels_per_metre(feet)[:, None] * nearer
    thick = HALF_DEPTH_M / np.linalg.norm(camera.to_ground(feet + np.array([0, 1])) - xy, axis=1)[:, None]
    u, v = np.moveaxis((low + high) / 2, -1, 0)
    tall = np.maximum(np.abs(low - high)[..., 1] / 2, 2 * thick * PARTS[:, 0] / PARTS[:, 0].max())
    return np.stack([u - half, v - tall, u + half, v + tall], -1)


def _depth_m(camera: Camera, xy_m: Array) -> Array:
    return xy_m @ camera.homography[2, :2] + camera.homography[2, 2]


def _cover(occluder: Occluder, camera: Camera, size: tuple[int, int]) -> Array:
    if isinstance(occluder, Block):
        low, high = (camera.to_pixel(occluder.footprint_m, z_m) for z_m in (0.0, occluder.height_m))
        walls = np.stack([low, high, np.roll(high, 1, 0), np.roll(low, 1, 0)], 1)
        faces = [high, *walls]
    else:
        faces = [np.asarray(occluder.outline_px, float)]
    cover = np.zeros(size[::-1], np.uint8)
    for face in faces:
        corners = face[np.isfinite(face).all(1)] * np.divide(size, camera.image_size) - 0.5
        if len(corners) >= 3:
            cv2.fillPoly(cover, [np.clip(corners, -1e6, 1e6).round().astype(np.int32)], (1,))
    return cover


def _beyond(occluder: Occluder, camera: Camera, xy_m: Array) -> Array:
    if not isinstance(occluder, Block):
        return _depth_m(camera, xy_m) > _depth_m(camera, camera.to_ground(occluder.foot_px))
    before = shapely.MultiPoint(np.vstack([occluder.footprint_m, camera.position_m[:2]])).convex_hull
    further = _depth_m(camera, xy_m) > _depth_m(camera, occluder.footprint_m).min()
    return further & ~shapely.contains_xy(before, xy_m[:, 0], xy_m[:, 1])
