"""Each camera of a draft as its marks give it, whether or not the site is valid yet."""

import json
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from edge.config.calibration import Calibration
from edge.config.fit import WITNESSES, doubtful_points
from edge.config.load import folder_of, problems
from edge.config.site import MAX_CAMERAS
from edge.tools.setup.draft import DraftCamera, Plain
from trackers.arrays import Array

MESH_STEPS, MESH_MARGIN = 48, 0.25


@dataclass(frozen=True)
class Fit:
    calibration: Calibration | None = None  # of the measured marks, if need be without the one that is blamed
    view: Plain | None = None  # the same, as the page draws with it
    errors_cm: dict[int, float | None] = field(default_factory=dict)  # by mark
    blamed: int | None = None
    doubted_m: dict[int, float] = field(default_factory=dict)  # marks that may hold a slip, and its size

    @property
    def suspects(self) -> list[int]:
        return [*([] if self.blamed is None else [self.blamed]), *self.doubted_m]


def calibration_values(camera: DraftCamera) -> Plain:
    return camera.model_dump(mode="json", include={"image_size", "lens", "pixel_aspect", "sensor_crop"})


def fit_of(camera: DraftCamera, site_file: Path) -> Fit:
    marks = [(index, mark.pixel, (mark.x, mark.y)) for index, mark in enumerate(camera.marks)]
    measured = tuple(mark for mark in marks if None not in mark[2])
    return _fit(json.dumps(calibration_values(camera)), measured, site_file)


def plain(array: Array, decimals: int) -> Any:
    """As JSON holds it: null for what is not finite."""
    return np.where(np.isfinite(array), array.round(decimals).astype(object), np.array(None)).tolist()


@lru_cache(2 * MAX_CAMERAS)
def _fit(settings: str, marks: tuple[Any, ...], site_file: Path) -> Fit:
    def calibrated(without: int | None) -> Calibration:
        points = [{"pixel": pixel, "ground": ground} for index, pixel, ground in marks if index != without]
        return Calibration.model_validate(json.loads(settings) | {"points": points}, context=folder_of(site_file))

    blamed = None
    try:
        try:
            calibration = calibrated(None)
        except ValidationError as error:
            at, _ = next(problems(error.errors()))
            if len(at) != 2 or not isinstance(at[1], int):
                raise
            blamed = marks[at[1]][0]
            calibration = calibrated(blamed)
    except ValidationError:
        return Fit(blamed=blamed)
    indices, pixels, ground_m = (np.array(column) for column in zip(*marks))
    pixels = calibration.straighten(pixels)
    errors_m = np.linalg.norm(calibration.camera.to_ground(pixels) - ground_m, axis=1)
    doubted_m = {int(indices[each]): off_m for each, off_m in doubtful_points(pixels, ground_m).items()}
    doubted_m = {index: off_m for index, off_m in doubted_m.items() if index != blamed}
    # Four points always fit, and so do those that were computed from a fit.
    telling = len(marks) >= WITNESSES and not (errors_m < 0.005).all()
    errors_cm = dict(zip(indices.tolist(), plain(100 * errors_m, 0))) if telling else {}
    return Fit(calibration, _view(calibration), errors_cm, blamed, doubted_m)


def _view(calibration: Calibration) -> Plain:
    camera = calibration.camera
    view = {key: getattr(camera, key).tolist() for key in ("matrix", "inverse", "position_m")}
    view["size"] = calibration.image_size
    if calibration.optics:  # sampled, so that the page needs no lens model of its own
        steps = np.linspace(-MESH_MARGIN, 1 + MESH_MARGIN, MESH_STEPS + 1)
        mesh = np.dstack(np.meshgrid(steps, steps)) * calibration.image_size
        warps = {"straighten": calibration.straighten, "distort": calibration.distort}
        tables = {name: plain(warp(mesh.reshape(-1, 2)).reshape(mesh.shape), 2) for name, warp in warps.items()}
        view["lens"] = {"margin": MESH_MARGIN, **tables}
    return view
