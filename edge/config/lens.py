"""Reads a lens from the file that OpenCV's or ROS's calibration tool wrote."""

import re
from itertools import accumulate
from typing import Any
from xml.etree import ElementTree

import numpy as np
import yaml

from edge.config.files import encoding_of, read_capped
from trackers.arrays import Array
from trackers.ground.lens import Lens

MAX_BYTES = 1_000_000
MAX_DEPTH = 16
ASPECT_TOLERANCE = 0.01
MATRIX_KEYS = ("camera_matrix", "cameraMatrix", "K")
COEFFICIENT_KEYS = ("distortion_coefficients", "dist_coeffs", "distCoeffs", "D")


def read_lens(path: str, image_size: tuple[int, int]) -> Lens:
    """Raises ValueError with the cause."""
    entries = _entries(path)
    matrix, coefficients = _numbers(entries, MATRIX_KEYS), _numbers(entries, COEFFICIENT_KEYS)
    flags = (entries.get("fisheye_model"), entries.get("distortion_model"))
    fisheye = any(flag in ("1", "true", "equidistant", "fisheye") for flag in flags)
    if len(matrix) != 9 or min(matrix[0], matrix[4]) <= 0 or matrix[6:].tolist() != [0, 0, 1]:
        raise ValueError("its camera_matrix must be 3 by 3: fx 0 cx, 0 fy cy, 0 0 1")
    if len(coefficients) not in ((4,) if fisheye else (4, 5, 8, 12, 14)):
        raise ValueError(f"has {len(coefficients)} distortion coefficients: a fisheye has 4, others 4, 5, 8, 12 or 14")
    if len(coefficients) == 4 and flags == (None, None):
        raise ValueError("four coefficients could be either of OpenCV's models: add fisheye_model to it, as 1 or 0")
    scale = np.ones(2)
    if "image_width" in entries:
        size = np.concatenate([_numbers(entries, (key,))[:1] for key in ("image_width", "image_height")])
        scale = image_size / np.maximum(size, 1)
        if abs(scale[0] / scale[1] - 1) > ASPECT_TOLERANCE:
            raise ValueError("was made for a {:.0f}x{:.0f} picture, whose aspect is not image_size's".format(*size))
    matrix = np.diag([*scale, 1]) @ matrix.reshape(3, 3)
    if (np.abs(matrix[:2, 2] / image_size - 0.5) > 0.1).any():
        raise ValueError("its axis is far from the picture's centre: give the image_width and image_height it is for")
    return Lens(matrix, coefficients, fisheye, image_size)


def _entries(path: str) -> dict[str, Any]:
    try:
        raw = read_capped(path, MAX_BYTES)
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}; give a calibration file, or 'fit'") from None
    text = raw.decode(encoding_of(raw), "replace").lstrip()
    if max(accumulate(1 if mark in "[{" else -1 for mark in re.findall(r"[][{}]", text)), default=0) > MAX_DEPTH:
        raise ValueError(f"{path} is not an OpenCV calibration file: its brackets are over {MAX_DEPTH} deep")
    try:
        if text.startswith("<"):
            return {node.tag: node.findtext("data", node.text or "").strip() for node in ElementTree.fromstring(text)}
        # OpenCV's first line is not YAML, and its own reader refuses the files of other tools.
        entries = yaml.load(re.sub(r"^%YAML.*", "", text), yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        where = f" (line {error.problem_mark.line + 1}: {error.problem})" if error.problem_mark else ""
        raise ValueError(f"{path} is not an OpenCV calibration file in YAML, XML or JSON{where}") from None
    except (ElementTree.ParseError, yaml.YAMLError, RecursionError):
        entries = None
    if not isinstance(entries, dict):
        raise ValueError(f"{path} is not an OpenCV calibration file in YAML, XML or JSON")
    return entries


def _numbers(entries: dict[str, Any], keys: tuple[str, ...]) -> Array:
    value = next((entries[key] for key in keys if key in entries), None)
    if value is None:
        raise ValueError(f"the file has no {keys[0]}")
    value = value.get("data", "") if isinstance(value, dict) else value
    rows = value.split() if isinstance(value, str) else list(value)
    try:
        numbers = np.array([float(x) for row in rows[:20] for x in (row[:20] if isinstance(row, list) else [row])])
    except (TypeError, ValueError):
        numbers = np.empty(0)
    if not len(numbers) or not np.isfinite(numbers).all():
        raise ValueError(f"its {keys[0]} must hold numbers")
    return numbers
