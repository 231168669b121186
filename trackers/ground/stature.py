"""How tall an average adult looks at each place: (a + b * row) / depth, with the row from -0.5 to 0.5.

Points on the ground say little about the vertical when they are few or rough. So the calibration only
starts this model, and the people who walk by refine it.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from trackers.arrays import Array
from trackers.ground.camera import PERSON_HEIGHT_M, Camera
from trackers.jit import kernel

if TYPE_CHECKING:  # a view is built with this module
    from trackers.ground.view import View

TRUSTED, UNTRUSTED = 0.1, 2.0  # the starting model's relative error
SAMPLE_SPREAD = 0.3  # far above people's real spread, since one person gives many samples
DRIFT = 0.001  # per sample, so that a crowd of children is forgotten


def fit_sizes(camera: Camera) -> tuple[Array, Array]:
    """The coefficients and their covariance."""
    fractions = np.stack(np.meshgrid(*[np.linspace(0.02, 1, 24)] * 2), -1).reshape(-1, 2)
    feet = fractions * camera.image_size
    heights = camera.person_height_px(feet)
    seen = np.isfinite(heights)
    depths_m = 1 / (feet[seen] @ camera.inverse[2, :2] + camera.inverse[2, 2])
    sizes = np.polynomial.polynomial.polyfit(fractions[seen, 1] - 0.5, heights[seen] * depths_m, 1)
    # Where the camera looks nearly straight down, a small error in its tilt changes every height.
    upright = np.percentile(heights[seen] / camera.pixels_per_metre(feet[seen]), 10)
    upright /= PERSON_HEIGHT_M * camera.pixel_aspect
    return sizes, np.eye(2) * (sizes[0] * (TRUSTED if upright > 0.4 else UNTRUSTED)) ** 2


@kernel
def adult_height_px(view: View, foot_v_px: float, depth_m: float) -> float:
    return max(view.sizes[0] + view.sizes[1] * _row(view, foot_v_px), 0.2 * view.sizes[0]) / depth_m


@kernel
def size_variance(view: View, foot_v_px: float) -> float:
    """The model's own relative variance."""
    row, c = _row(view, foot_v_px), view.sizes_covariance
    return (c[0, 0] + 2 * row * c[0, 1] + row * row * c[1, 1]) / adult_height_px(view, foot_v_px, 1.0) ** 2


@kernel
def learn_size(view: View, foot_v_px: float, depth_m: float, height_px: float) -> None:
    """One Kalman step on the coefficients. An odd size pulls no harder than a merely unusual one."""
    row, c, scale = _row(view, foot_v_px), view.sizes_covariance, view.sizes[0]
    a, b = c[0, 0] + row * c[0, 1], c[0, 1] + row * c[1, 1]
    variance = a + row * b + (SAMPLE_SPREAD * scale) ** 2
    limit = np.sqrt(variance)
    error = min(max((height_px - adult_height_px(view, foot_v_px, depth_m)) * depth_m, -limit), limit)
    view.sizes[0] = max(scale + a / variance * error, 0.5 * scale)
    view.sizes[1] += b / variance * error
    c[0, 0] += (DRIFT * scale) ** 2 - a * a / variance
    c[1, 1] += (DRIFT * scale) ** 2 - b * b / variance
    c[0, 1] = c[1, 0] = c[0, 1] - a * b / variance


@kernel
def _row(view: View, foot_v_px: float) -> float:
    return min(max(foot_v_px / view.height_px - 0.5, -0.5), 0.7)
