"""Detections to JSON and back, with no bit changed. Rounded ones take few digits.

The keys are the fields of `Detections`. A rounded box is its left, top, width and height in the calibration's pixels:
quarters for people, and whole ones otherwise. Scores are in 128ths, `foreground` in 64ths, and the id in `followed` is
four times itself. `colours` gives, for each person and band, each colour as two hex digits and the root of its count,
from `g` for 1. An array that is not so rounded is {"type": "<f8", "shape": [2, 4], "data": base64}, in NumPy's
notation, with boxes as left, top, right and bottom.
"""

import base64
import math
from dataclasses import fields
from typing import Any

import numpy as np

from edge.detectors.rounding import STEPS
from trackers.arrays import Array, Detections
from trackers.multi.appearance import NO_COLOURS

LETTERS = "ghijklmnopqrstuvwxyz"  # for the root of a colour's count, from 1

_NOT_LOOKED = Detections.not_looked()
_FIELDS = [field.name for field in fields(Detections)]
_LARGEST = 2.0**40


def pack_detections(detections: Detections) -> dict[str, Any]:
    """Only what differs from not having looked, which is what most frames hold."""
    packed: dict[str, Any] = {}
    for name in _FIELDS:
        value = getattr(detections, name)
        if isinstance(value, np.ndarray):
            if value.size:
                short = _pack_colours(value) if name == "colours" else _pack_steps(value, STEPS.get(name))
                packed[name] = short or _pack_bytes(value)
        elif value:
            packed[name] = value if isinstance(value, float) else bool(value)
    return packed


def unpack_detections(packed: dict[str, Any]) -> Detections:
    """Raises ValueError for shapes that the tracker's kernels, which check no bounds, could not take."""
    values = {name: getattr(_NOT_LOOKED, name) for name in _FIELDS}
    values |= {name: _unpack(name, packed[name]) for name in _FIELDS if name in packed}
    colours, count = values["colours"], len(values["boxes_ltrb"])
    if colours is not None and colours.shape != (count, *NO_COLOURS.shape[1:]):
        values["colours"] = None  # from a release that counted colours otherwise
    for name, value in values.items():
        blank = getattr(_NOT_LOOKED, name)
        if isinstance(blank, np.ndarray) and (value.ndim, value.shape[1:]) != (blank.ndim, blank.shape[1:]):
            raise ValueError(name)
    if len(values["scores"]) != count:
        raise ValueError("scores")
    return Detections(**values)


def _unpack(name: str, value: Any) -> Any:
    if isinstance(value, bool | float):
        return value
    if isinstance(value, list):
        return _unpack_colours(value) if name == "colours" else _unpack_steps(value, STEPS[name])
    if np.dtype(value["type"]).kind not in "fiub":
        raise ValueError("type")
    return np.frombuffer(bytearray(base64.b64decode(value["data"])), value["type"]).reshape(value["shape"])


def _pack_bytes(array: Array) -> dict[str, Any]:
    return {"type": array.dtype.str, "shape": array.shape, "data": base64.b64encode(array.tobytes()).decode()}


def _pack_steps(array: Array, steps: int | None) -> list[Any] | None:
    """Whole steps, with a box's size in place of its far corner. None if that would change a bit."""
    if steps is None or (np.abs(array) > _LARGEST).any():
        return None
    whole = np.rint(array * steps)
    if array.ndim == 2:
        whole[:, -2:] -= whole[:, -4:-2]
    packed = [_integers(row) for row in whole.tolist()] if array.ndim == 2 else _integers(whole.tolist())
    return packed if _unpack_steps(packed, steps).tobytes() == array.tobytes() else None


def _integers(values: list[float]) -> list[int | None]:
    return [None if math.isnan(value) else int(value) for value in values]


def _unpack_steps(packed: list[Any], steps: int) -> Array:
    whole = np.array(packed, np.float64)
    if whole.ndim == 2:
        whole[:, -2:] += whole[:, -4:-2]
    return whole / steps


def _pack_colours(counts: Array) -> list[list[str]] | None:
    """For each person and band, each colour that is there: two hex digits for it, and a letter for its count."""
    if counts.shape[1:] != NO_COLOURS.shape[1:] or not ((counts >= 0) & (counts <= len(LETTERS) ** 2)).all():
        return None
    roots = np.sqrt(counts).astype(np.int64)
    if np.square(roots).astype(np.float32).tobytes() != counts.tobytes():
        return None
    packed = [[""] * counts.shape[1] for _ in counts]
    for (person, band, colour), root in zip(np.argwhere(roots).tolist(), roots[roots > 0].tolist()):
        packed[person][band] += f"{colour:02x}{LETTERS[root - 1]}"
    return packed


def _unpack_colours(packed: list[list[str]]) -> Array:
    counts = np.zeros((len(packed), *NO_COLOURS.shape[1:]), np.float32)
    for person, bands in enumerate(packed):
        for band, text in enumerate(bands):
            for i in range(0, len(text), 3):
                counts[person, band, int(text[i : i + 2], 16)] = (LETTERS.index(text[i + 2]) + 1) ** 2
    return counts
