"""The `detector` section."""

import difflib

from pydantic import Field, ValidationInfo, field_validator

from edge.config.base import Section, beside_site_file

MODEL_NAMES = ("yolox-nano", "yolox-tiny", "yolox-s", "foreground")


class DetectorConfig(Section):
    model: str = Field(default="yolox-nano", min_length=1)

    @field_validator("model")
    @classmethod
    def _resolve(cls, model: str, info: ValidationInfo) -> str:
        if model in MODEL_NAMES:
            return model
        if "://" in model:
            raise ValueError("cannot be a URL: download the model and give its path")
        if "." in model or "/" in model:
            return beside_site_file(model, info)
        close = difflib.get_close_matches(model.lower(), MODEL_NAMES, 1)
        hint = f"; did you mean '{close[0]}'?" if close else ""
        raise ValueError(f"must be {', '.join(MODEL_NAMES)} or the path of a model file{hint}")
