"""Holds a board's camera to the part of its sensor that was calibrated. In any other, every position would be wrong."""

import json
import logging
from pathlib import Path
from typing import NamedTuple

from edge.config import CameraSite
from edge.daemon.storage import file_stem, state_folder, write_atomically
from edge.daemon.threads import in_background

TOLERANCE_PX = 8  # of the sensor

log = logging.getLogger(__name__)


class View(NamedTuple):
    sensor: str
    crop: tuple[int, ...]  # left, top, width and height. Argus tells only the size of its mode, which is put at 0, 0.


class CalibratedView:
    """`calibration.sensor_crop`, or else the first view that was seen with this calibration, which is kept on disk."""

    def __init__(self, site: CameraSite) -> None:
        port = f".{site.camera.index}" if site.camera.index else ""  # a site can have two of a board's cameras
        self._path = state_folder() / f"{file_stem(site.site)}{port}.view.json"
        self._fingerprint, self._given_crop = site.calibration.fingerprint, site.calibration.sensor_crop
        self._first = _recall(self._path, self._fingerprint)

    def check(self, view: View) -> None:
        """Raises `OSError`, as a capture does."""
        if self._given_crop and _differ(view.crop, self._given_crop):
            raise OSError(
                f"it shows {list(view.crop)} of its sensor, but calibration.sensor_crop is {list(self._given_crop)}: "
                "that is another view, so restore the camera and camera.sensor_mode, or calibrate again"
            )
        first = self._first
        if first and view.sensor == first.sensor and not _differ(view.crop, first.crop):
            return
        if first and not self._given_crop:
            raise OSError(
                f"it shows {list(view.crop)} of the sensor {view.sensor}, but with this calibration it first showed "
                f"{list(first.crop)} of {first.sensor}: restore the camera, camera.sensor_mode and camera.fps, or "
                f"calibrate again; if this is the calibrated view, set calibration.sensor_crop: {list(view.crop)}"
            )
        self._first = view
        in_background(lambda: self._keep(view), "saving")  # the pictures must not wait for a disk

    def _keep(self, view: View) -> None:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self._path, json.dumps({"geometry": self._fingerprint, **view._asdict()}).encode())
        except OSError as error:
            log.warning("cannot save %s: %s; the next start will take any view", self._path, error.strerror)


def _differ(crop: tuple[int, ...], other: tuple[int, ...]) -> bool:
    return max(abs(a - b) for a, b in zip(crop, other)) > TOLERANCE_PX


def _recall(path: Path, fingerprint: str) -> View | None:
    try:
        saved = json.loads(path.read_bytes())
        left, top, width, height = map(int, saved["crop"])
        return View(saved["sensor"], (left, top, width, height)) if saved["geometry"] == fingerprint else None
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError, KeyError, TypeError, OverflowError, RecursionError):
        log.warning("%s is damaged or unreadable; taking the camera's present view for the calibrated one", path)
        return None
