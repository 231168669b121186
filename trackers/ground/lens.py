"""Lens distortion: between the picture that a real lens gives and that of an ideal pinhole camera."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import ArrayLike

from trackers.arrays import Array
from trackers.ground.pixels import snap_to_square, usual_pixel_aspect

FEWEST_POINTS = 8  # a plane takes four and the bend a fifth; the rest check them
WIDEST_RAY = 12.0  # the tangent of 85 degrees
SHORTEST_FOCAL = 0.25  # of the width: a pinhole picture wider than this is nearly all stretched edge
MOST_BEND = 2.0  # a fitted lens's bend is the square of the angle, in radians, at which it sees a corner
CLICK_ERROR = 0.001  # of the diagonal
MOST_BEND_ERROR = 0.1  # which moves a corner by about 2% of the diagonal


@dataclass(frozen=True, eq=False)
class Lens:
    """OpenCV's ordinary or fisheye model. Points lie along the last axis, and are NaN where the model does not hold.

    The ideal picture has the same size and shape of pixel, and a central axis. It is the widest that the real one
    fills, since a blank border would pass for ground that is watched and empty.
    """

    matrix: Array
    coefficients: Array
    fisheye: bool
    image_size: tuple[int, int]

    @classmethod
    def fit(
        cls, pixels: Array, ground_m: Array, image_size: tuple[int, int], pixel_aspect: float | None = None
    ) -> "Lens":
        """The barrel distortion under which the points best fit a plane. Raises ValueError if they cannot tell."""
        if len(pixels) < FEWEST_POINTS:
            raise ValueError(f"fitting a lens needs {FEWEST_POINTS} or more points, and there are {len(pixels)}")
        centre, diagonal_px = np.divide(image_size, 2), math.hypot(*image_size)
        aspect = pixel_aspect or usual_pixel_aspect(image_size)
        ground_m = ground_m - ground_m.mean(0)  # OpenCV works in single precision

        def lens(bend: float) -> Lens:
            focal_px = math.hypot(centre[0], centre[1] / aspect) / math.sqrt(bend)
            matrix = np.array([[focal_px, 0, centre[0]], [0, focal_px * aspect, centre[1]], [0, 0, 1]])
            return cls(matrix, np.zeros(4), True, image_size)

        def misses_px(bend: float) -> Array:
            trial = lens(bend)
            rays = cv2.fisheye.undistortPoints(pixels[None], trial.matrix, trial.coefficients)[0]
            plane = cv2.findHomography(ground_m, rays)[0]
            if plane is None:
                raise ValueError("no lens fits these points")
            return trial._project(cv2.perspectiveTransform(ground_m[None], plane)[0]) - pixels

        best, span = 0.0, MOST_BEND
        for _ in range(3):
            bends = np.linspace(max(best - span, 1e-4), min(best + span, MOST_BEND), 21)
            best, span = min(bends, key=lambda bend: np.linalg.norm(misses_px(bend))), span / 10
        # What the plane can absorb says nothing about the lens.
        slope_px = np.linalg.norm(misses_px(best + 0.01) - misses_px(best)) / 0.01
        if not slope_px * MOST_BEND_ERROR > CLICK_ERROR * diagonal_px:
            raise ValueError("the points say too little about the lens: add some near the picture's edges and corners")
        return lens(best)

    def straighten(self, pixels: ArrayLike) -> Array:
        """From the real picture to the ideal one."""
        return self._rays(np.asarray(pixels, float)) * self._focals_px + np.divide(self.image_size, 2)

    def distort(self, pixels: ArrayLike) -> Array:
        """From the ideal picture to the real one."""
        rays = (np.asarray(pixels, float) - np.divide(self.image_size, 2)) / self._focals_px
        return np.where(np.linalg.norm(rays, axis=-1, keepdims=True) <= self._reach, self._project(rays), np.nan)

    def straighten_boxes(self, boxes_ltrb: Array) -> Array:
        """By the middle of each side, which is where a person touches their box."""
        left, top, right, bottom = boxes_ltrb.T
        u, v = (left + right) / 2, (top + bottom) / 2
        sides = self.straighten(np.stack([left, v, u, top, right, v, u, bottom], -1).reshape(-1, 4, 2))
        return sides[:, range(4), [0, 1, 0, 1]]

    def remap_tables(self, frame_size: tuple[int, int]) -> tuple[Array, Array]:
        """For `cv2.remap`, in fixed point, at any resolution of the same view."""
        scale = np.diag([*np.divide(frame_size, self.image_size), 1])
        width, height = self.image_size
        ideal = np.array([[self.focal_px, 0, width / 2], [0, self._focals_px[1], height / 2], [0, 0, 1]])
        build = cv2.fisheye.initUndistortRectifyMap if self.fisheye else cv2.initUndistortRectifyMap
        return build(scale @ self.matrix, self.coefficients, np.eye(3), scale @ ideal, frame_size, cv2.CV_16SC2)

    @cached_property
    def pixel_aspect(self) -> float:
        """A pixel's width over its height."""
        return snap_to_square(self.matrix[1, 1] / self.matrix[0, 0])

    @cached_property
    def focal_px(self) -> float:
        """Of the ideal picture, along a row."""
        along = np.linspace(0, 1, 65)
        edge = np.vstack([np.column_stack([along, np.full_like(along, side)]) for side in (0, 1)])
        rays = self._rays(np.vstack([edge, edge[:, ::-1]]) * self.image_size)
        half = np.divide(self.image_size, (2, 2 * self.pixel_aspect))
        filling = (half / np.maximum(np.abs(rays), 1e-9)).min(1)
        corner = math.hypot(*half) / self._reach
        return float(np.nanmax([*filling, corner, SHORTEST_FOCAL * self.image_size[0]]))

    @cached_property
    def _focals_px(self) -> Array:
        return self.focal_px * np.array([1, self.pixel_aspect])

    @cached_property
    def _reach(self) -> float:
        """The widest ray before the model's polynomial turns back on itself."""
        radii = np.geomspace(1e-4, WIDEST_RAY, 2000)
        across = self._project(np.column_stack([radii, np.zeros_like(radii)]))[:, 0]
        return float(radii[np.append(np.diff(across) > 0, False).argmin()])

    def _project(self, rays: Array) -> Array:
        flat = np.ascontiguousarray(rays.reshape(-1, 1, 2))
        if not len(flat):
            return rays
        if self.fisheye:
            return cv2.fisheye.distortPoints(flat, self.matrix, self.coefficients).reshape(rays.shape)
        ahead, still = np.dstack([flat, np.ones((len(flat), 1))]), np.zeros(3)
        return cv2.projectPoints(ahead, still, still, self.matrix, self.coefficients)[0].reshape(rays.shape)

    def _rays(self, pixels: Array) -> Array:
        """Newton's method: OpenCV's own inverse stops some pixels short in the corners of a wide lens."""
        step = 1e-6
        rays = (pixels - self.matrix[:2, 2]) / np.diag(self.matrix)[:2]
        with np.errstate(all="ignore"):
            for _ in range(20):
                here, *nudged = self._project(np.stack([rays, rays + np.array([step, 0]), rays + np.array([0, step])]))
                miss = pixels - here
                unsettled = np.abs(miss).max(-1, keepdims=True) > 1e-3
                if not unsettled.any():
                    break
                (a, c), (b, d) = (np.moveaxis(each - here, -1, 0) / step for each in nudged)
                u, v = np.moveaxis(miss, -1, 0)
                rays = rays + np.stack([d * u - b * v, a * v - c * u], -1) / (a * d - b * c)[..., None]
            return np.where(~unsettled & (np.linalg.norm(rays, axis=-1, keepdims=True) <= self._reach), rays, np.nan)
