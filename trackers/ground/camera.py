"""A pinhole camera over flat ground, recovered from points whose pixel and ground position are known."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import ArrayLike

from trackers.arrays import Array
from trackers.ground.pixels import pixel_aspect_costs, snap_to_square

PERSON_HEIGHT_M = 1.7
PERSON_WIDTH_M = 0.6  # of the box round someone walking
MAX_DEPTH_M = 150.0  # the horizon guard: nearer to the horizon than this, one pixel spans metres

# What real cameras are like, which helps to tell the shape of their pixels. Spreads are logarithms, and radians.
USUAL_HEIGHT_M, HEIGHT_SPREAD, ZOOM_SPREAD, ROLL_SPREAD = 6.0, 0.6, 0.6, 0.1
STRETCH_SPREAD = 0.05  # of one ground axis against the other, from rough marks and an axis that is off centre


@dataclass(frozen=True, eq=False)
class Camera:
    """`matrix` takes (x, y, z, 1), z up, to (u, v, 1) times the depth in metres. Points lie along the last axis."""

    matrix: Array
    image_size: tuple[int, int]
    pixel_aspect: float = 1.0  # a pixel's width over its height

    @classmethod
    def fit(
        cls, pixels: ArrayLike, ground_m: ArrayLike, image_size: tuple[int, int], pixel_aspect: float | None = None
    ) -> "Camera":
        """Fit to four or more points, with the likeliest shape of pixel unless it is given.

        Raises ValueError where no camera could see the points so.
        """
        ground = np.asarray(ground_m, float)
        origin = ground.mean(0)  # OpenCV works in single precision, which survey coordinates would exhaust
        inverse = cv2.findHomography(np.asarray(pixels, float), ground - origin)[0]  # least error in metres
        if inverse is None or not np.isfinite(inverse).all() or np.linalg.cond(inverse) > 1e10:
            raise ValueError("the points lie on one line")
        plane = np.linalg.inv(inverse)
        plane = plane / plane[2, 2] @ np.array([[1, 0, -origin[0]], [0, 1, -origin[1]], [0, 0, 1]])
        if (ground @ plane[2, :2] + plane[2, 2] <= 0).any():
            raise ValueError("the points are in a different order in the picture and on the ground")
        costs = {pixel_aspect: 0.0} if pixel_aspect else pixel_aspect_costs(image_size)
        cameras = dict(_complete(plane, image_size, aspect) for aspect in costs)
        return min(cameras, key=lambda camera: cameras[camera] + costs[camera.pixel_aspect])

    def scaled(self, image_size: tuple[int, int]) -> "Camera":
        """The same view at another resolution, which may be of another shape."""
        across, down = np.divide(image_size, self.image_size)
        pixel_aspect = snap_to_square(self.pixel_aspect * down / across)
        return Camera(np.diag([across, down, 1]) @ self.matrix, image_size, pixel_aspect)

    @cached_property
    def homography(self) -> Array:
        """Ground to pixels."""
        return np.ascontiguousarray(self.matrix[:, [0, 1, 3]])

    @cached_property
    def inverse(self) -> Array:
        """Pixels to (x, y, 1) over the depth in metres."""
        return np.linalg.inv(self.homography)

    @cached_property
    def position_m(self) -> Array:
        """Where the camera is: x, y and height."""
        return -np.linalg.solve(self.matrix[:, :3], self.matrix[:, 3])

    @property
    def right_handed(self) -> bool:
        """Whether the ground's axes are, seen from above. A picture's own are left-handed."""
        return bool(np.linalg.det(self.homography) < 0)

    def to_pixel(self, xy_m: ArrayLike, z_m: ArrayLike = 0.0) -> Array:
        """NaN for points behind the camera."""
        above = np.multiply.outer(np.asarray(z_m), self.matrix[:, 2])
        return _divide(np.asarray(xy_m) @ self.matrix[:, :2].T + self.matrix[:, 3] + above, 1e-6)

    def to_ground(self, pixels: ArrayLike) -> Array:
        """NaN for pixels near or above the horizon."""
        return _divide(self._rays(pixels), 1 / MAX_DEPTH_M)

    def ground_covariance(self, pixels: ArrayLike, sigma_px: ArrayLike) -> Array:
        """The 2 by 2 covariance, in square metres, of pixels with independent errors across and down."""
        slope = self.inverse[:2, :2] - self.to_ground(pixels)[..., None] * self.inverse[2, :2]
        spread = slope / self._rays(pixels)[..., 2, None, None] * np.asarray(sigma_px)[..., None, :]
        return spread @ spread.swapaxes(-1, -2)

    def pixels_per_metre(self, feet_px: ArrayLike) -> Array:
        """Of the ground, along an image row. Down a column, the same length spans `pixel_aspect` times as many."""
        return np.trace(self.ground_covariance(feet_px, (1.0, 0.0)), axis1=-2, axis2=-1) ** -0.5

    def person_height_px(self, feet_px: ArrayLike, height_m: float = PERSON_HEIGHT_M) -> Array:
        """The box height of someone standing at each pixel."""
        upright = np.asarray(feet_px)[..., 1] - self.to_pixel(self.to_ground(feet_px), height_m)[..., 1]
        # Seen from straight above, a person is still as large as their shoulders.
        return np.maximum(upright, PERSON_WIDTH_M * self.pixels_per_metre(feet_px) * self.pixel_aspect)

    def person_boxes(self, xy_m: ArrayLike, height_m: float = PERSON_HEIGHT_M) -> Array:
        """The box of someone standing at each ground position."""
        feet = self.to_pixel(xy_m)
        u, v, half = feet[..., 0], feet[..., 1], PERSON_WIDTH_M / 2 * self.pixels_per_metre(feet)
        return np.stack([u - half, v - self.person_height_px(feet, height_m), u + half, v], -1)

    def _rays(self, pixels: ArrayLike) -> Array:
        return np.asarray(pixels) @ self.inverse[:, :2].T + self.inverse[:, 2]


def _divide(points: Array, least: float) -> Array:
    return points[..., :2] / np.where(points[..., 2:] > least, points[..., 2:], np.nan)


def _complete(plane: Array, image_size: tuple[int, int], pixel_aspect: float) -> tuple[Camera, float]:
    """The camera with this homography, such pixels and a central axis; and how unlikely it is, as negative log odds."""
    width, height = image_size
    square = np.array([[pixel_aspect, 0, -pixel_aspect * width / 2], [0, 1, -height / 2], [0, 0, 1]]) @ plane
    # The right focal length makes the ground's axes perpendicular and equally long. A weak
    # preference for an ordinary lens settles views that say little about it.
    zooms = np.geomspace(0.25, 8, 700)  # focal lengths, in picture widths
    focals = width * pixel_aspect * zooms
    axes = square[:, :2] / np.stack([focals, focals, np.ones_like(focals)], 1)[..., None]
    lengths = np.linalg.svd(axes, compute_uv=False)
    stretches = np.log(lengths[:, 0] / lengths[:, 1])
    best = np.argmin(stretches**2 + 1e-4 * np.log(zooms) ** 2)
    lens = np.array([[focals[best] / pixel_aspect, 0, width / 2], [0, focals[best], height / 2], [0, 0, 1]])
    plane = plane / np.sqrt(lengths[best].prod())
    pose = np.linalg.solve(lens, plane)
    normal = np.cross(pose[:, 0], pose[:, 1])
    up = -np.sign(normal @ pose[:, 2]) * normal  # towards the camera, whichever the ground's handedness
    camera = Camera(np.column_stack([plane[:, :2], lens @ up, plane[:, 2]]), image_size, pixel_aspect)

    lens_cost = np.min(_surprise(stretches / STRETCH_SPREAD) + _surprise(np.log(zooms) / ZOOM_SPREAD))
    mount = np.array([np.log(abs(up @ pose[:, 2]) / USUAL_HEIGHT_M) / HEIGHT_SPREAD, up[0] / ROLL_SPREAD])
    return camera, float(lens_cost + _surprise(mount).sum())


def _surprise(deviations: Array) -> Array:
    """Student's t with three degrees of freedom, so that no one oddity decides."""
    return 2 * np.log1p(deviations**2 / 3)
