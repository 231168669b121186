"""The server's word on a draft: the site that it makes, each camera's fit, what is wrong, and who watches what."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from edge import InputError
from edge.config import Site
from edge.config.camera import CameraConfig
from edge.config.detector import MODEL_NAMES, DetectorConfig
from edge.config.load import folder_of, problems
from edge.config.site import form_of
from edge.config.warnings import run_errors
from edge.tools.setup import findings
from edge.tools.setup.draft import Draft, DraftCamera, Plain
from edge.tools.setup.fits import fit_of
from edge.tools.setup.links import Links
from edge.tools.setup.sight import Sight, Surveyor
from edge.tools.setup.writing import Writing
from edge.trust.places import smallest_person_px


@dataclass(frozen=True)
class Setting:
    """One camera of a draft. Each part is None while it is not valid."""

    camera: CameraConfig | None
    detector: DetectorConfig | None


class Review:
    def __init__(self, draft: Draft, base: Plain, links: Links, site_file: Path, surveyor: Surveyor) -> None:
        self._draft, self._context = draft, folder_of(site_file)
        self._fits = {camera.id: fit_of(camera, site_file) for camera in draft.cameras}
        self._writing = Writing(draft, base, links, self._fits)
        self.data = self._writing.data()
        self.settings = {camera.id: self._setting(camera) for camera in draft.cameras}
        self.findings = list(findings.of_marks(draft, self._fits))
        self.site = self._validated()  # None unless it can be saved
        self.findings += [*self._of_models(), *findings.of_unfinished(draft)]
        self._surveyor = surveyor

    def told(self) -> Plain:
        """For the page, with the standing faults."""
        sight = self._surveyor.sight_of(self.site, list(self.settings)) if self.site else Sight([], [], [])
        found = list(self.findings)
        for level, remarks in (("fault", sight.faults), ("warning", sight.warnings)):
            found += [findings.worded(level, self.data, *remark) for remark in remarks]
        cameras = {}
        for number, fit in self._fits.items():
            detector = self.settings[number].detector or DetectorConfig()
            view = fit.view and fit.view | {"smallest_px": smallest_person_px(detector)}
            cameras[number] = {"view": view, "errors_cm": fit.errors_cm, "suspects": fit.suspects}
        return {"valid": self.site is not None, "findings": found, "cameras": cameras, "parts": sight.parts}

    def _validated(self) -> Site | None:
        site = None
        try:
            site = form_of(self.data).model_validate(self.data, context=self._context)
            errors = list(run_errors(site))
        except ValidationError as error:
            errors = list(problems(error.errors()))
        # What follows from a calibration that is not finished would only bury the one thing to do.
        unmeasured = {each["camera"] for each in self.findings if each["level"] == "error"}
        unplaced = any(fit.calibration is None for fit in self._fits.values())
        for each in (findings.worded("error", self.data, *error) for error in errors):
            said = each in self.findings or (each["step"] == "calibrate" and each.get("camera", 0) in unmeasured)
            if not said and not (unplaced and each["message"] == findings.UNPLACED):
                self.findings.append(each)
        return None if errors else site

    def _setting(self, camera: DraftCamera) -> Setting:
        values = self._writing.camera(camera)
        own = {key: value for key, value in values.items() if key in CameraConfig.model_fields}
        detector = values.get("detector") or self.data.get("detector") or {}
        return Setting(self._valid(CameraConfig, own), self._valid(DetectorConfig, detector))

    def _valid(self, section: type[Any], values: Plain) -> Any:
        try:
            return section.model_validate(values, context=self._context)
        except ValidationError:
            return None

    def _of_models(self) -> Iterator[Plain]:
        """No error, since the file may be meant for another machine."""
        for detector in {setting.detector for setting in self.settings.values()}:
            if detector and detector.model not in MODEL_NAMES:
                changed_s = os.path.getmtime(detector.model) if os.path.isfile(detector.model) else None
                if refusal := _model_refusal(detector, changed_s):
                    yield findings.finding("fault", "camera", "Detector", refusal)


@lru_cache(8)
def _model_refusal(detector: DetectorConfig, changed_s: float | None) -> str | None:
    if changed_s is None:
        return f"there is no model file at {detector.model}"
    if detector.compiled_for:
        return None
    from edge.detectors.runtime import open_network

    try:
        open_network(Path(detector.model), detector.model_copy(update={"accelerator": "cpu"}))
    except InputError as error:
        return str(error).partition(": ")[0]
    return None
