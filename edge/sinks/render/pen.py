"""Colours, and smooth marks at fractional pixels."""

import colorsys

import cv2
import numpy as np
from numpy.typing import ArrayLike

from trackers.arrays import Array

Colour = tuple[int, ...]  # blue, green, red

INK, PANEL, GROUND, GRID = (30, 24, 20), (42, 34, 29), (60, 51, 44), (76, 66, 58)
WHITE, GREY = (245, 243, 240), (170, 160, 152)
CALL, FAULT, HIDDEN = (125, 222, 60), (80, 80, 250), (50, 196, 255)
ZONE, LINE, OCCLUDER, LOOKED = (250, 200, 90), (230, 140, 240), (235, 175, 190), (255, 235, 200)

FONT = cv2.FONT_HERSHEY_SIMPLEX
SHIFT = 4  # OpenCV takes positions in sixteenths of a pixel
REACH_PX = 1e4  # far enough outside any panel, and safe in OpenCV's integers
DASH_PX = 5.0


def track_colour(track: int) -> Colour:
    """Consecutive ids lie far apart on the hue circle, less the ambers that mean hidden."""
    hue = (0.22 + 0.78 * (track * 0.618034 % 1)) % 1
    return tuple(round(255 * value) for value in colorsys.hsv_to_rgb(hue, 0.55, 1.0)[::-1])


def corners(box_ltrb: Array) -> Array:
    """A box as a closed path."""
    return box_ltrb[np.array([[0, 1], [2, 1], [2, 3], [0, 3], [0, 1]])]


def stroke(image: Array, path_px: ArrayLike, colour: Colour, width_px: int = 1) -> None:
    cv2.polylines(image, [_fixed(path_px)], False, colour, width_px, cv2.LINE_AA, SHIFT)


def dashes(image: Array, path_px: ArrayLike, colour: Colour, width_px: int = 1) -> None:
    path = _fixed(path_px) / 2**SHIFT
    along = np.concatenate([[0], np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum()])
    marks = np.arange(0, along[-1], 2 * DASH_PX)[:, None] + (0, DASH_PX)
    ends = np.stack([np.interp(marks, along, axis) for axis in path.T], -1)
    cv2.polylines(image, list(_fixed(ends)), False, colour, width_px, cv2.LINE_AA, SHIFT)


def tint(image: Array, outline_px: ArrayLike, colour: Colour, opacity: float) -> None:
    outline = _fixed(outline_px)
    (left, top), (right, bottom) = np.maximum(outline.min(0) >> SHIFT, 0), np.maximum((outline.max(0) >> SHIFT) + 2, 0)
    window = image[top:bottom, left:right]
    if window.size:
        filled = window.copy()
        cv2.fillPoly(filled, [(outline - (left << SHIFT, top << SHIFT)).astype(np.int32)], colour, cv2.LINE_AA, SHIFT)
        window[:] = cv2.addWeighted(filled, opacity, window, 1 - opacity, 0)


def dot(image: Array, centre_px: ArrayLike, radius_px: float, colour: Colour) -> None:
    cv2.circle(image, _fixed(centre_px).tolist(), round(radius_px * 2**SHIFT), colour, -1, cv2.LINE_AA, SHIFT)


def text(image: Array, words: str, start_px: ArrayLike, colour: Colour, scale: float = 0.45) -> None:
    cv2.putText(image, words, (_fixed(start_px) >> SHIFT).tolist(), FONT, scale, colour, 1, cv2.LINE_AA)


def tag(image: Array, words: str, foot_px: ArrayLike, colour: Colour, paper: Colour, scale: float = 0.42) -> None:
    """A label centred above a point, and moved into the image if it would stick out."""
    width, height = cv2.getTextSize(words, FONT, scale, 1)[0][0] + 9, round(38 * scale)
    u, v = (_fixed(foot_px) >> SHIFT).tolist()
    left, bottom = max(0, min(u - width // 2, image.shape[1] - width)), max(height, min(v, image.shape[0] - 1))
    cv2.rectangle(image, (left, bottom - height), (left + width, bottom), paper, -1)
    text(image, words, (left + 5, bottom - height // 4), colour, scale)


def _fixed(pixels: ArrayLike) -> Array:
    bounded = np.fmin(np.fmax(pixels, -REACH_PX), REACH_PX)  # NaN too goes far outside
    return np.rint(bounded * 2**SHIFT).astype(np.int32)
