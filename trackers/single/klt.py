"""Kanade, Lucas and Tomasi's tracker: good features, followed for as long as they resemble their first appearance."""

import cv2
import numpy as np

from trackers.arrays import Array
from trackers.single.base import Tracker
from trackers.single.flow import Window, follow, motion

MOST_POINTS, LEAST_POINTS = 40, 2
CORNER_QUALITY, SPACING_PX = 0.01, 3
LEAST_LIKENESS, LEAST_FIRST_LIKENESS = 0.7, 0.7
AFFINE_STEPS, AFFINE_DAMPING = 3, 0.05
SIDE = 9

_PATCH = np.stack([*np.meshgrid(*[np.arange(SIDE) - SIDE // 2] * 2), np.ones((SIDE, SIDE))], -1).reshape(-1, 3)


class Klt(Tracker):
    def _start(self, frame: Array) -> None:
        self._points_px, self._warps, self._firsts = np.empty((0, 2)), np.empty((0, 3, 2)), np.empty((0, SIDE * SIDE))
        self._window = Window(frame, self.centre, self.size)
        self._replenish()

    def _step(self, frame: Array) -> bool:
        window = self._window
        window.look(frame)
        start = window.from_frame(self._points_px)
        end, likeness = follow(window.before, window.now, start)
        good = likeness > LEAST_LIKENESS
        found = good.sum() >= LEAST_POINTS
        if found:
            centre, scale = motion(start[good], end[good], window.from_frame(self.centre))
            self.centre, self._points_px = window.to_frame(centre), window.to_frame(end)
            self._rescale(scale)
            self._warps[:, 2] = end
            good &= align(window.now[0], self._firsts, self._warps) > LEAST_FIRST_LIKENESS
            good &= (np.abs(self._points_px - self.centre) < self.size / 2).all(1)
        self._points_px, self._warps, self._firsts = self._points_px[good], self._warps[good], self._firsts[good]
        window.keep_up(frame, self.centre, self.size)
        self._replenish()
        return found

    def _replenish(self) -> None:
        window = self._window
        if len(self._points_px) > MOST_POINTS * 3 / 4:
            return
        image, free = window.now[0], np.zeros(window.now[0].shape, np.uint8)
        box = window.from_frame(self.centre + np.outer((-0.4, 0.4), self.size))  # a box's rim is mostly background
        cv2.ellipse(free, (box.mean(0).tolist(), (box[1] - box[0]).tolist(), 0), 1, -1)
        for point in np.rint(window.from_frame(self._points_px)).astype(int).tolist():
            cv2.circle(free, point, SPACING_PX, 0, -1)
        wanted = MOST_POINTS - len(self._points_px)
        corners = cv2.goodFeaturesToTrack(image, wanted, CORNER_QUALITY, SPACING_PX, mask=free)
        if corners is not None:
            warps = np.tile(np.eye(3, 2), (corners.size // 2, 1, 1))
            warps[:, 2] = corners.reshape(-1, 2)
            self._points_px = np.vstack([self._points_px, window.to_frame(warps[:, 2])])
            self._warps, self._firsts = (
                np.vstack([self._warps, warps]),
                np.vstack([self._firsts, patches(image, warps)]),
            )


def patches(image: Array, warps: Array) -> Array:
    """One row for each affine warp, of mean 0 and length 1."""
    places = (_PATCH @ warps).astype(np.float32)
    values = cv2.remap(image, places[..., 0], places[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    values -= values.mean(1, keepdims=True)
    return values / (np.linalg.norm(values, axis=1, keepdims=True) + 1e-6)


def align(image: Array, firsts: Array, warps: Array) -> Array:
    """Shi and Tomasi's monitor: refine `warps` to fit the first patches, and give the correlation that is reached."""
    gradients = np.stack(np.gradient(firsts.reshape(-1, SIDE, SIDE), axis=(2, 1)), -1).reshape(len(firsts), -1, 1, 2)
    jacobian = (_PATCH[:, :, None] * gradients).reshape(len(firsts), -1, 6)
    transposed = jacobian.transpose(0, 2, 1)
    solver = np.linalg.inv(transposed @ jacobian + AFFINE_DAMPING * np.eye(6)) @ transposed
    for _ in range(AFFINE_STEPS):
        step = (solver @ (firsts - patches(image, warps))[..., None]).reshape(-1, 3, 2)
        warps += step @ warps[:, :2]
    return (firsts * patches(image, warps)).sum(1)
