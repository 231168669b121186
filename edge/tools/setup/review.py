"""What the page is told about a draft: its camera, each point's error, and what is wrong or doubtful."""

import contextlib
from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
from pydantic import ValidationError

from edge.config import CameraSite
from edge.config.base import KeyPath
from edge.config.calibration import Calibration
from edge.config.document import Document
from edge.config.load import folder_of, problems
from edge.config.warnings import run_errors
from edge.detectors.network import YOLO
from edge.tools.setup.draft import Plain
from edge.trust.survey import survey
from trackers.arrays import Array

MESH_STEPS, MESH_MARGIN = 48, 0.25


def review(document: Document) -> tuple[CameraSite | None, Plain]:
    """The site is None unless it is valid."""
    context = folder_of(document.path)
    try:
        site = CameraSite.model_validate(document.data or {}, context=context)
    except ValidationError as error:
        errors = list(dict.fromkeys(problems(error.errors())))
        calibration = (document.data or {}).get("calibration") or {}
        return None, {"errors": _listed(errors), "warnings": [], **_partial_fit(calibration, errors, context)}
    errors = list(run_errors(site))
    verdict = {"errors": _listed(errors), "warnings": _listed(chain(*survey(site)))}
    return None if errors else site, verdict | _fit(
        site.calibration, site.calibration.pixels, site.calibration.ground_m
    )


def plain(array: Array, decimals: int) -> Any:
    """As JSON holds it: null for what is not finite."""
    return np.where(np.isfinite(array), array.round(decimals).astype(object), np.array(None)).tolist()


def _listed(found: Iterable[tuple[KeyPath, str]]) -> list[Plain]:
    return [{"at": at, "message": message} for at, message in found]


def _partial_fit(data: Plain, errors: list[tuple[KeyPath, str]], context: Plain) -> Plain:
    """A site that is not valid yet may have a camera all the same, if need be without the one point that is blamed."""
    points = data.get("points") or []
    blamed = next((at[2] for at, _ in errors if at[:2] == ("calibration", "points") and len(at) == 3), None)
    others = [point for index, point in enumerate(points) if index != blamed]
    with contextlib.suppress(ValidationError):
        calibration = Calibration.model_validate(data | {"points": others}, context=context)
        pixels, ground_m = (np.array([point[key] for point in points], float) for key in ("pixel", "ground"))
        return _fit(calibration, pixels, ground_m) | {"suspect": blamed}
    return {}


def _fit(calibration: Calibration, pixels: Array, ground_m: Array) -> Plain:
    camera = calibration.camera
    errors_m = np.linalg.norm(camera.to_ground(calibration.straighten(pixels)) - ground_m, axis=1)
    view = {
        "matrix": camera.matrix.tolist(),
        "inverse": camera.inverse.tolist(),
        "position_m": camera.position_m.tolist(),
        "smallest_px": YOLO.least_px,  # no network needs more
    }
    if calibration.optics:  # sampled, so that the page needs no lens model of its own
        steps = np.linspace(-MESH_MARGIN, 1 + MESH_MARGIN, MESH_STEPS + 1)
        mesh = np.dstack(np.meshgrid(steps, steps)) * calibration.image_size
        warps = {"straighten": calibration.straighten, "distort": calibration.distort}
        tables = {name: plain(warp(mesh.reshape(-1, 2)).reshape(mesh.shape), 2) for name, warp in warps.items()}
        view["lens"] = {"margin": MESH_MARGIN, **tables}
    return {"camera": view, "errors_cm": plain(100 * errors_m, 0)}
