"""Shapes given in metres, painted in the camera's perspective."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from trackers.arrays import Array
from trackers.ground.camera import Camera

Colour = tuple[float, ...]  # blue, green, red

SUN = np.array([-0.42, -0.28, 0.86])  # towards it
SHIFT = 4  # OpenCV takes positions in sixteenths of a pixel


def rgb(code: int) -> Colour:
    return code & 255, code >> 8 & 255, code >> 16


def shade(colour: Colour, light: float) -> Colour:
    return tuple(min(255.0, value * light) for value in colour)


def ring(x: tuple[float, float], y: tuple[float, float], z: float, bevel_m: float = 0.0) -> Array:
    """The corners of a level rectangle, anticlockwise from above."""
    (x0, x1), (y0, y1), b = sorted(x), sorted(y), bevel_m
    corners = [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]
    if b:
        corners = [(x0, y0 + b), (x0 + b, y0), (x1 - b, y0), (x1, y0 + b)]
        corners += [(x1, y1 - b), (x1 - b, y1), (x0 + b, y1), (x0, y1 - b)]
    return np.array([(*corner, z) for corner in corners])


def on_ground(points_m: Array) -> Array:
    """Where the sun casts each point."""
    return points_m - points_m[..., 2:] * SUN / SUN[2]


class Painter:
    """Paints on `image`, which shows the camera's whole view at any resolution. Later shapes cover earlier ones."""

    def __init__(self, image: Array, camera: Camera) -> None:
        self.image, self.eye_m = image, camera.position_m
        self._matrix = camera.scaled((image.shape[1], image.shape[0])).matrix
        self._focal_px = float(np.linalg.norm(np.cross(self._matrix[0, :3], self._matrix[2, :3])))

    def hull(self, points_m: ArrayLike, colour: Colour) -> None:
        outline = cv2.convexHull(self._project(points_m)[0])
        cv2.fillConvexPoly(self.image, outline, _opaque(colour), cv2.LINE_AA, SHIFT)

    def rod(self, points_m: ArrayLike, width_m: float, colour: Colour) -> None:
        pixels, px_per_m = self._project(points_m)
        width_px = max(1, round(width_m * px_per_m - 1))  # smoothing adds a pixel
        cv2.polylines(self.image, [pixels], False, _opaque(colour), width_px, cv2.LINE_AA, SHIFT)

    def ball(self, centre_m: ArrayLike, radius_m: float, colour: Colour) -> None:
        pixels, px_per_m = self._project(centre_m)
        radius = round(max(0.3, radius_m * px_per_m - 0.5) * 2**SHIFT)
        cv2.circle(self.image, pixels[0].tolist(), radius, _opaque(colour), -1, cv2.LINE_AA, SHIFT)

    def solid(self, bottom: Array, top: Array, colour: Colour, lid: Colour | None = None) -> None:
        """The sunlit convex solid between two rings."""
        following = np.roll(np.arange(len(top)), -1)
        faces = np.stack([bottom, bottom[following], top[following], top], 1)
        normals = np.cross(faces[:, 1] - faces[:, 0], faces[:, 3] - faces[:, 0])
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        for face, normal in zip(faces, normals):
            if normal @ (self.eye_m - face[0]) > 0:
                self.hull(face, shade(colour, 0.66 + 0.4 * normal @ SUN))
        self.hull(top, lid or colour)

    def box(self, x: tuple[float, float], y: tuple[float, float], z: tuple[float, float], colour: Colour) -> None:
        self.solid(ring(x, y, z[0]), ring(x, y, z[1]), colour)

    def _project(self, points_m: ArrayLike) -> tuple[Array, float]:
        seen = np.asarray(points_m).reshape(-1, 3) @ self._matrix[:, :3].T + self._matrix[:, 3]
        return (seen[:, :2] / seen[:, 2:] * 2**SHIFT).astype(np.int32), self._focal_px / seen[0, 2]


def _opaque(colour: Colour) -> Colour:
    return (*colour, 255)
