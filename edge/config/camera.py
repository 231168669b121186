"""The `camera` section."""

import re

from pydantic import Field, ValidationInfo, field_validator

from edge.config.base import Section, beside_site_file

BOARD_CAMERAS = ("picamera2", "jetson")
URL = re.compile(r"(rtsps?|https?)://", re.IGNORECASE)
MIN_FPS, MAX_FPS = 0.1, 240.0


class CameraConfig(Section):
    source: str | None = Field(None, min_length=1, repr=False)  # may hold a password
    fps: float | None = Field(None, ge=MIN_FPS, le=MAX_FPS)

    @field_validator("source")
    @classmethod
    def _resolve(cls, source: str | None, info: ValidationInfo) -> str | None:
        if source is None or source in BOARD_CAMERAS:
            return source
        if url := URL.match(source):
            return url[0].lower() + source[url.end() :]
        if re.search(r"://|^[^/]*:.*@", source):
            raise ValueError("a URL must start with rtsp://, rtsps://, http:// or https://")
        return beside_site_file(source, info)
