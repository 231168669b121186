"""Getting ready for a changed site file. All that is slow or can fail happens here, beside the working loop."""

import logging
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from edge.channel import check_aspect, scene_key
from edge.config import Site, load_site
from edge.config.camera import BOARD_CAMERAS
from edge.daemon.feed import open_site_source
from edge.daemon.logs import scrub
from edge.daemon.supervisor import warmed_detector
from edge.detectors import Detector
from edge.pipeline import Pipeline
from edge.sinks.mqtt import check_files
from edge.sources import Source
from edge.trust.survey import survey

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Basis:
    """What a source and a detector were made from, the files that the site file names included."""

    source: Any
    detector: Any

    @classmethod
    def of(cls, site: Site) -> "Basis":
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
    basis: Basis
    source: Source | None  # None keeps the one in use
    detector: Detector | None


def prepare(site_file: Path, old: Basis, shape: tuple[int, ...] | None) -> Change:
    """`shape` is that of the pictures now arriving."""
    site = load_site(site_file)
    scrub.learn(site)
    check_files(site.mqtt)
    basis = Basis.of(site)
    if basis.source == old.source and shape:
        check_aspect(site, shape)
    Pipeline(site, None).warm()  # a first crossing or occluder can bring kernels that have yet to be compiled
    detector = warmed_detector(site) if basis.detector != old.detector else None
    return Change(site, basis, open_site_source(site) if basis.source != old.source else None, detector)


def log_warnings(site: Site) -> None:
    for path, warning in chain(*survey(site)):
        log.warning("%s: %s", ".".join(map(str, path)), warning)
