"""The `camera` section."""

import re
from urllib.parse import urlsplit

from pydantic import Field, ValidationInfo, field_validator

from edge.config.base import Section, beside_site_file

BOARD_CAMERAS = ("picamera2", "jetson")
URL = re.compile(r"(rtsps?|https?)://", re.IGNORECASE)
MIN_FPS, MAX_FPS = 0.1, 240.0


class CameraConfig(Section):
    source: str | None = Field(default=None, min_length=1, repr=False)  # may hold a password
    fps: float | None = Field(default=None, ge=MIN_FPS, le=MAX_FPS)

    @field_validator("source")
    @classmethod
    def _resolve(cls, source: str | None, info: ValidationInfo) -> str | None:
        if source is None or source in BOARD_CAMERAS:
            return source
        if url := URL.match(source):
            if not _has_host(source):
                raise ValueError("has no valid host and port; in a password, write / as %2F, # as %23 and ? as %3F")
            return url[0].lower() + source[url.end() :]
        if re.search(r"://|^[^/]*:.*@", source):
            raise ValueError("a URL must start with rtsp://, rtsps://, http:// or https://")
        return beside_site_file(source, info)


def _has_host(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return bool(parts.hostname) and parts.port != 0
    except ValueError:  # whose text would quote the password
        return False
