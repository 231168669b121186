"""The versions of learned state, which the state file and recordings both hold."""

import hashlib
from typing import Any

import numpy as np

from edge.config import CameraSite, Site
from edge.rules.intent import outline

VERSION = 2


def upgraded(version: int, state: Any, site: Site) -> dict[str, Any]:
    """As `Pipeline.restore` takes it. Damage raises KeyError, TypeError, ValueError or AttributeError."""
    if version > 1:
        return dict(state)
    # It is of one camera, which may since have become one of several.
    versions = [_from_version_1(state, view) for view in site.views.values()]
    views = {key: own for each in versions for key, own in each["views"].items()}
    return {**max(versions, key=lambda each: len(each["rules"]["crossings"])), "views": views}


def _from_version_1(state: Any, site: CameraSite) -> dict[str, Any]:
    """There, the view and each crossing had a digest of their own. What matches this site is kept."""
    calibration, picture, rules = site.calibration, state.get("sight", {}), state.get("rules", {})
    numbers = np.r_[calibration.image_size, calibration.pixels.ravel(), calibration.ground_m.ravel()]
    same_view = picture.get("geometry") == _digest(numbers.astype("<f8").tobytes())
    mapping, crossings = calibration.model_dump_json(include={"image_size", "points", "lens"}), {}
    for crossing in site.crossings:
        saved = rules.get("crossings", {}).get(crossing.name, {})
        if saved.get("geometry") == _digest(repr((mapping, crossing.polygon, crossing.kerbs)).encode()):
            crossings[crossing.name] = {**saved, "outline": outline(crossing)}
    return {
        "views": {calibration.fingerprint: {"picture": picture if same_view else None}},
        "trust": None,
        "rules": {**rules, "crossings": crossings},
    }


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
