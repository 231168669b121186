"""A camera from the people who walk by, with no marks on the ground.

Their heights in the picture give the horizon and the camera's height. They say little about the focal length, which
stretches the ground away from the camera. Their pace settles that: people walk as fast away as across.
"""

from collections import deque
from dataclasses import dataclass

import numpy as np
from scipy.optimize import approx_fprime, least_squares
from scipy.spatial.distance import pdist

from trackers.arrays import Array
from trackers.ground.camera import Camera
from trackers.ground.pixels import usual_pixel_aspect

STATURE_M = 1.73  # of the typical adult, in shoes
HALF_STEP_M = 0.25  # a box ends at the nearer foot, so the head is this much further away
LEAST_SCORE = 0.5
EDGE_PX = 3  # a box this near the picture's edge is cut off
STRIDE_S, GAP_S = 2.5, 0.7
LEAST_PACE = 0.15  # box heights a second: anything slower is someone standing, or a poster
LEAST_STRIDES, MOST_STRIDES = 45, 2000  # each person gives several, so fewer would rest on a handful of people
HEIGHT_SPREAD, PACE_SPREAD, FOCAL_SPREAD, ROLL_SPREAD = 0.1, 0.1, 0.7, 0.1  # as logarithms, and radians
DAWDLE_SPREAD = 0.4  # turning, stopping and chatting only ever slow people down
MOST_DOUBT = 0.17  # of the worst distance; people who all walk one way give twice this
BIAS = 0.1  # which no number of people averages out: the local stature, a detector's boxes, a slope
LEAST_SPREAD = 0.1  # of the feet, as a share of the picture each way
MORE_PEOPLE = "more people need to walk both across the view and towards the camera"


@dataclass(frozen=True)
class Estimate:
    camera: Camera  # over the origin, looking along y, with x to the right
    doubt: float  # the relative standard error of the least certain distance between marks
    marks_px: Array  # spread over the ground on which people walked


class Walkers:
    """Collects strides: one person's box at each end of STRIDE_S of walking."""

    def __init__(self, image_size: tuple[int, int]) -> None:
        self.image_size = image_size
        self.strides: deque[Array] = deque(maxlen=MOST_STRIDES)  # each of two rows: time and box
        self._paths: list[list[Array]] = []

    def add(self, t_s: float, boxes_ltrb: Array, scores: Array) -> None:
        whole = (boxes_ltrb[:, :2] > EDGE_PX).all(1) & (boxes_ltrb[:, 2:] < np.subtract(self.image_size, EDGE_PX)).all(
            1
        )
        boxes = boxes_ltrb[whole & (scores >= LEAST_SCORE)]
        rows = np.column_stack([np.full(len(boxes), t_s), boxes])
        paths = [path for path in self._paths if 0 < t_s - path[-1][0] <= GAP_S]
        last = np.array([path[-1] for path in paths]).reshape(-1, 5)
        reach = 0.2 + 1.2 * (t_s - last[:, :1])  # in box heights
        near = np.abs(last[:, None, 1:] - boxes).max(-1) < reach * (boxes[:, 3] - boxes[:, 1])
        # Where two people could be confused, both start again.
        sure = near & (near.sum(0) == 1) & (near.sum(1, keepdims=True) == 1)
        self._paths = [path for path, found in zip(paths, near.any(1)) if not found]
        for row, owners in zip(rows, sure.T):
            path = [*(paths[owners.argmax()] if owners.any() else ()), row]
            if t_s - path[0][0] >= STRIDE_S:
                self._keep(np.array(path))
                path = path[len(path) // 2 :]
            self._paths.append(path)

    def _keep(self, path: Array) -> None:
        """Each end is a mean, since jitter up and down the picture would read as speed away from the camera."""
        count = max(len(path) // 3, 1)
        stride = np.array([path[:count].mean(0), path[-count:].mean(0)])
        moved_px = np.linalg.norm(np.diff(_feet(stride), axis=0))
        if moved_px > LEAST_PACE * (stride[1, 0] - stride[0, 0]) * (stride[1, 4] - stride[1, 2]):
            self.strides.append(stride)

    def fit(self) -> Estimate:
        """Takes the typical person as STATURE_M tall. Raises ValueError, saying what is still needed."""
        if len(self.strides) < LEAST_STRIDES:
            raise ValueError(f"{MORE_PEOPLE}: {len(self.strides)} of {LEAST_STRIDES} strides so far")
        strides = np.array(self.strides)
        starts = [[0.0, tilt, 0.0, np.log(5.0), np.log(1.3)] for tilt in (0.3, 0.8)]
        fits = [least_squares(_misfit, x, loss="cauchy", f_scale=2, args=(strides, self.image_size)) for x in starts]
        best = min(fits, key=lambda fit: fit.cost)
        camera, feet = _camera(best.x, self.image_size), _feet(strides).reshape(-1, 2)
        (left, top), (right, bottom) = np.percentile(feet, [2, 98], axis=0)
        marks = np.dstack(np.meshgrid(np.linspace(left, right, 3), np.linspace(top, bottom, 3))).reshape(-1, 2).round()
        spread = min((right - left) / self.image_size[0], (bottom - top) / self.image_size[1])
        if np.median(np.abs(best.fun)) > 1.5 or np.isnan(camera.to_ground(marks)).any():
            raise ValueError("these people do not seem to walk on one flat ground")
        doubt = _doubt(best.x, best.jac, marks, self.image_size) if spread > LEAST_SPREAD else np.inf
        if not doubt <= MOST_DOUBT:
            raise ValueError(f"{MORE_PEOPLE}, near and far")
        return Estimate(camera, float(np.hypot(doubt, BIAS)), marks)


def _doubt(unknowns: Array, jacobian: Array, marks_px: Array, image_size: tuple[int, int]) -> float:
    slopes = approx_fprime(unknowns, lambda x: np.log(pdist(_camera(x, image_size).to_ground(marks_px))), 1e-6)
    return float(np.sqrt(((slopes @ np.linalg.pinv(jacobian.T @ jacobian)) * slopes).sum(1).max()))


def _feet(rows: Array) -> Array:
    return np.stack([(rows[..., 1] + rows[..., 3]) / 2, rows[..., 4]], -1)


def _camera(unknowns: Array, image_size: tuple[int, int]) -> Camera:
    log_focal, tilt, roll, log_height = unknowns[:4]
    (width, height), pixel_aspect = image_size, usual_pixel_aspect(image_size)
    focal_px = max(width * pixel_aspect, height) * np.exp(log_focal)
    lens = np.array([[focal_px / pixel_aspect, 0, width / 2], [0, focal_px, height / 2], [0, 0, 1]])
    level = np.array([[1, 0, 0], [0, -np.sin(tilt), -np.cos(tilt)], [0, np.cos(tilt), -np.sin(tilt)]])
    turn = np.array([[np.cos(roll), -np.sin(roll), 0], [np.sin(roll), np.cos(roll), 0], [0, 0, 1]]) @ level
    return Camera(lens @ np.column_stack([turn, -turn[:, 2] * np.exp(log_height)]), image_size, pixel_aspect)


def _misfit(unknowns: Array, strides: Array, image_size: tuple[int, int]) -> Array:
    """In standard deviations: of every box's height, of every stride's pace, and from an ordinary, level camera."""
    camera = _camera(unknowns, image_size)
    xy_m = camera.to_ground(_feet(strides))
    heads_v = camera.to_pixel(xy_m + np.array([0, HALF_STEP_M]), STATURE_M)[..., 1]
    heights = np.log(np.maximum(strides[..., 4] - heads_v, 1) / (strides[..., 4] - strides[..., 2]))
    paces = np.log(np.linalg.norm(xy_m[:, 1] - xy_m[:, 0], axis=1) / (strides[:, 1, 0] - strides[:, 0, 0]))
    paces -= unknowns[4]
    paces /= np.where(paces > 0, PACE_SPREAD, DAWDLE_SPREAD)
    errors = np.concatenate([heights.ravel() / HEIGHT_SPREAD, paces])
    return np.append(np.nan_to_num(errors, nan=50.0), [unknowns[0] / FOCAL_SPREAD, unknowns[2] / ROLL_SPREAD])
