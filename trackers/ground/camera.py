"""A pinhole camera over flat ground, recovered from points whose pixel and ground position are known."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import ArrayLike

from trackers.arrays import Array

PERSON_HEIGHT_M = 1.7
PERSON_WIDTH_M = 0.6  # of the box round someone walking
MAX_DEPTH_M = 150.0  # the horizon guard: nearer to the horizon than this, one pixel spans metres


@dataclass(frozen=True, eq=False)
class Camera:
    """`matrix` takes (x, y, z, 1), z up, to (u, v, 1) times the depth in metres. Points lie along the last axis."""

    matrix: Array
    image_size: tuple[int, int]

    @classmethod
    def fit(cls, pixels: ArrayLike, ground_m: ArrayLike, image_size: tuple[int, int]) -> "Camera":
        """Fit to four or more points. Raises ValueError where no camera could see them so."""
        ground = np.asarray(ground_m, float)
        origin = ground.mean(0)  # OpenCV works in single precision, which survey coordinates would exhaust
        inverse = cv2.findHomography(np.asarray(pixels, float), ground - origin)[0]  # least error in metres
        if inverse is None or not np.isfinite(inverse).all() or np.linalg.cond(inverse) > 1e10:
            raise ValueError("the points lie on one line")
        plane = np.linalg.inv(inverse)
        plane = plane / plane[2, 2] @ np.array([[1, 0, -origin[0]], [0, 1, -origin[1]], [0, 0, 1]])
        if (ground @ plane[2, :2] + plane[2, 2] <= 0).any():
            raise ValueError("the points are in a different order in the picture and on the ground")
        return cls(_add_vertical(plane, image_size), image_size)

    def scaled(self, image_size: tuple[int, int]) -> "Camera":
        """The same view at another resolution."""
        return Camera(np.diag([*np.divide(image_size, self.image_size), 1]) @ self.matrix, image_size)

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
        """Of the ground, along an image row."""
        return np.trace(self.ground_covariance(feet_px, (1.0, 0.0)), axis1=-2, axis2=-1) ** -0.5

    def person_height_px(self, feet_px: ArrayLike, height_m: float = PERSON_HEIGHT_M) -> Array:
        """The box height of someone standing at each pixel."""
        upright = np.asarray(feet_px)[..., 1] - self.to_pixel(self.to_ground(feet_px), height_m)[..., 1]
        # Seen from straight above, a person is still as large as their shoulders.
        return np.maximum(upright, PERSON_WIDTH_M * self.pixels_per_metre(feet_px))

    def person_boxes(self, xy_m: ArrayLike, height_m: float = PERSON_HEIGHT_M) -> Array:
        """The box of someone standing at each ground position."""
        feet = self.to_pixel(xy_m)
        u, v, half = feet[..., 0], feet[..., 1], PERSON_WIDTH_M / 2 * self.pixels_per_metre(feet)
        return np.stack([u - half, v - self.person_height_px(feet, height_m), u + half, v], -1)

    def _rays(self, pixels: ArrayLike) -> Array:
        return np.asarray(pixels) @ self.inverse[:, :2].T + self.inverse[:, 2]


def _divide(points: Array, least: float) -> Array:
    return points[..., :2] / np.where(points[..., 2:] > least, points[..., 2:], np.nan)


def _add_vertical(plane: Array, image_size: tuple[int, int]) -> Array:
    """Complete a homography to a camera, taking pixels as square and the optical axis as central."""
    width, height = image_size
    centred = np.array([[1, 0, -width / 2], [0, 1, -height / 2], [0, 0, 1]]) @ plane
    # The right focal length makes the ground's axes perpendicular and equally long. A weak
    # preference for an ordinary lens settles views that say little about it.
    focals = width * np.geomspace(0.25, 8, 700)
    axes = centred[:, :2] / np.stack([focals, focals, np.ones_like(focals)], 1)[..., None]
    lengths = np.linalg.svd(axes, compute_uv=False)
    best = np.argmin(np.log(lengths[:, 0] / lengths[:, 1]) ** 2 + 1e-4 * np.log(focals / width) ** 2)
    lens = np.array([[focals[best], 0, width / 2], [0, focals[best], height / 2], [0, 0, 1]])
    plane = plane / np.sqrt(lengths[best].prod())
    pose = np.linalg.solve(lens, plane)
    normal = np.cross(pose[:, 0], pose[:, 1])
    up = -np.sign(normal @ pose[:, 2]) * normal  # towards the camera, whichever the ground's handedness
    return np.column_stack([plane[:, :2], lens @ up, plane[:, 2]])
