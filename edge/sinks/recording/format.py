"""Detections and site settings to JSON and back, with no bit changed."""

import base64
import re
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from edge import InputError
from edge.config import Site
from edge.config.site import UNNAMED, form_of
from trackers.arrays import Array, Detections
from trackers.multi.appearance import NO_COLOURS

FORMAT, VERSION = "kerbwatch-recording", 2
SUFFIX = ".jsonl.gz"
NUMBERED = re.compile(r"(.+)\.(\d{6,})" + re.escape(SUFFIX))

# The keys that decide events. The others hold the passwords.
OF_A_CAMERA = {"name", "calibration", "occluders", "ignore"}
SETTINGS: dict[str, Any] = {
    **dict.fromkeys(("site", "area", "crossings", "zones", "lines", "intent", "signal", *OF_A_CAMERA), True),
    "cameras": {"__all__": OF_A_CAMERA},
}
LENS_FILE = "file"

_NOT_LOOKED = Detections.not_looked()
_FIELDS = [field.name for field in fields(Detections)]


def segment_path(folder: Path, stem: str, number: int) -> Path:
    """Numbered, not dated, since a device's clock can be wrong by years."""
    return folder / f"{stem}.{number:06}{SUFFIX}"


def numbered_segments(folder: Path, stem: str) -> list[tuple[int, Path]]:
    """A site's own files, oldest first."""
    matches = ((NUMBERED.fullmatch(path.name), path) for path in folder.iterdir())
    return sorted((int(match[2]), path) for match, path in matches if match and match[1] == stem)


def pack_site(site: Site) -> dict[str, Any]:
    settings = site.model_dump(mode="json", include=SETTINGS, exclude_none=True)
    for camera in settings.get("cameras", [settings]):
        if camera["calibration"].get("lens", "fit") != "fit":
            camera["calibration"]["lens"] = LENS_FILE
    return settings


def unpack_site(settings: dict[str, Any], given: Site) -> Site:
    """A lens file is not recorded, so that comes from the `given` site."""
    for camera in settings.get("cameras", [settings]):
        if camera["calibration"].get("lens") == LENS_FILE:
            view = given.views.get(camera.get("name", UNNAMED)) or next(iter(given.views.values()))
            if view.calibration.lens in (None, "fit"):
                raise InputError("the recording was made through a lens file: calibration.lens must name it")
            camera["calibration"]["lens"] = view.calibration.lens
    return form_of(settings).model_validate(settings)


def pack_detections(detections: Detections) -> dict[str, Any]:
    """Only what differs from not having looked, which is what most frames hold."""
    packed: dict[str, Any] = {}
    for name in _FIELDS:
        value = getattr(detections, name)
        if isinstance(value, np.ndarray):
            if value.size:
                packed[name] = _pack_array(value)
        elif value:
            packed[name] = value if isinstance(value, float) else bool(value)
    return packed


def unpack_detections(packed: dict[str, Any]) -> Detections:
    """Raises ValueError for shapes that the tracker's kernels, which check no bounds, could not take."""
    values = {name: getattr(_NOT_LOOKED, name) for name in _FIELDS}
    values |= {name: _unpack(packed[name]) for name in _FIELDS if name in packed}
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


def _pack_array(array: Array) -> dict[str, Any]:
    return {"type": array.dtype.str, "shape": array.shape, "data": base64.b64encode(array.tobytes()).decode()}


def _unpack(value: Any) -> Any:
    if isinstance(value, bool | float):
        return value
    if np.dtype(value["type"]).kind not in "fiub":
        raise ValueError("type")
    return np.frombuffer(bytearray(base64.b64decode(value["data"])), value["type"]).reshape(value["shape"])
