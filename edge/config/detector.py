"""The `detector` section."""

import difflib
import os
from typing import Annotated, Literal

from pydantic import Field, ValidationInfo, field_validator, model_validator

from edge.config.base import Invalid, Section, beside_site_file
from edge.config.camera import CameraConfig
from trackers import single

FOLLOWERS = ("patch", "none", *single.NAMES)
DEFAULT_MODEL = "person-vehicle-bike-detection-2001"
MODEL_NAMES = (DEFAULT_MODEL, "person-detection-0202", "yolox-nano", "yolox-tiny", "yolox-s", "foreground")
COMPILED_FOR = {".hef": "hailo", ".rpk": "imx500"}

ClassNumber = Annotated[int, Field(ge=0, le=10_000)]


class DetectorConfig(Section):
    model: str = Field(default=DEFAULT_MODEL, min_length=1)
    accelerator: Literal["auto", "cpu", "cuda", "tensorrt", "hailo", "imx500"] = "auto"
    between_looks: str = "patch"
    person_class: ClassNumber | None = None
    vehicle_classes: tuple[ClassNumber, ...] | None = Field(default=None, max_length=100)

    @property
    def compiled_for(self) -> str | None:
        """The one chip that can run this model, if there is only one."""
        return COMPILED_FOR.get(os.path.splitext(self.model)[1].lower())

    @property
    def is_intel(self) -> bool:
        """Whether it is one of the Open Model Zoo's, as far as its name tells."""
        return os.path.basename(self.model).startswith("person-") and not self.compiled_for

    def refusal_of(self, camera: CameraConfig, pixel_aspect: float | None) -> str | None:
        """Why this model cannot work with that camera. The AI Camera's network sees the sensor, before any change."""
        if self.compiled_for != "imx500":
            return None
        needs = {
            "camera.source: picamera2": camera.source == "picamera2",
            "camera.rotation 0 or 180": camera.rotation in (0, 180),
            "camera.thermal: false": not camera.thermal,
            "square pixels, with no calibration.pixel_aspect": pixel_aspect in (None, 1),
        }
        unmet = " and ".join(need for need, met in needs.items() if not met)
        return f"a .rpk model runs in the AI Camera, on the sensor's own picture: it needs {unmet}" if unmet else None

    @field_validator("model")
    @classmethod
    def _resolve(cls, model: str, info: ValidationInfo) -> str:
        if model in MODEL_NAMES:
            return model
        if "://" in model:
            raise ValueError("cannot be a URL: download the model and give its path")
        if "." in model.rstrip(".") or "/" in model:
            return beside_site_file(model, info)
        close = difflib.get_close_matches(model.lower(), MODEL_NAMES, 1)
        hint = f"; did you mean '{close[0]}'?" if close else ""
        raise ValueError(f"must be {', '.join(MODEL_NAMES)} or the path of a model file{hint}")

    @field_validator("between_looks")
    @classmethod
    def _known_follower(cls, name: str) -> str:
        if name not in FOLLOWERS:
            raise ValueError(f"must be one of {', '.join(FOLLOWERS)}")
        return name

    @model_validator(mode="after")
    def _accelerator_runs_model(self) -> "DetectorConfig":
        only = "cpu" if self.model == "foreground" else self.compiled_for
        if only and self.accelerator not in ("auto", only):
            raise Invalid(f"this model runs only on {only}", "accelerator")
        for suffix, chip in COMPILED_FOR.items():
            if self.accelerator == chip != only:
                raise Invalid(f"{chip} needs detector.model to be the path of a {suffix} file", "accelerator")
        return self
