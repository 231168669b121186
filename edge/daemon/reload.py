"""Getting ready for a changed site file. All that is slow or can fail happens here, beside the working loop."""

import contextlib
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from edge.channel import check_aspect, scene_key
from edge.config import CameraSite, Site, load_site
from edge.config.camera import BOARD_CAMERAS
from edge.config.site import blaming
from edge.daemon.camera import Parts
from edge.daemon.feed import open_site_source
from edge.daemon.logs import scrub
from edge.daemon.supervisor import warmed_detector
from edge.pipeline import Pipeline
from edge.sinks.mqtt import check_files
from edge.trust.survey import survey

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Basis:
    """What a source and a detector were made from, the files that the site file names included."""

    source: Any
    detector: Any

    @classmethod
    def of(cls, site: CameraSite) -> "Basis":
        camera, calibration, model = site.camera, site.calibration, Path(site.detector.model)
        weights = site.detector, model.stat().st_mtime_ns if model.is_absolute() and model.exists() else None
        lens = calibration.fingerprint if calibration.optics else None
        in_camera = weights if site.detector.compiled_for == "imx500" else None
        sized = camera.source in BOARD_CAMERAS or (camera.source or "").startswith("/dev/")  # others choose their own
        view = (site.site, calibration.fingerprint) if camera.source in BOARD_CAMERAS else None  # it is kept by these
        picture = calibration.image_size if sized else None, calibration.sensor_crop, lens, view
        kerbs = None if site.detector.model == "foreground" else site.crossings  # a network looks at them first
        return cls(
            (camera, camera.source and camera.address(), picture, in_camera),
            (weights, scene_key(site), kerbs, camera.thermal),
        )


@dataclass(frozen=True)
class Change:
    site: Site
    bases: dict[str, Basis]  # this and the next are by camera
    parts: dict[str, Parts]


def bases_of(site: Site) -> dict[str, Basis]:
    return {name: Basis.of(view) for name, view in site.views.items()}


def prepare(site_file: Path, old: Mapping[str, Basis], shapes: Mapping[str, tuple[int, ...] | None]) -> Change:
    """`shapes` are those of the pictures now arriving."""
    site = load_site(site_file)
    scrub.learn(site)
    check_files(site.mqtt)
    bases, parts = bases_of(site), {}
    Pipeline(site).warm()  # a first crossing or occluder can bring kernels that have yet to be compiled
    with contextlib.ExitStack() as undo:
        for name, view in site.views.items():
            with blaming(name):
                before = old.get(name, Basis(None, None))
                same_source = bases[name].source == before.source
                if same_source and (shape := shapes[name]):
                    check_aspect(view, shape)
                detector = None if bases[name].detector == before.detector else warmed_detector(view)
                parts[name] = Parts(None if same_source else undo.enter_context(open_site_source(view)), detector)
        undo.pop_all()
    return Change(site, bases, parts)


def log_warnings(site: Site) -> None:
    for path, warning in chain(*survey(site)):
        log.warning("%s: %s", ".".join(map(str, path)), warning)
