"""The `camera` section."""

import re
from typing import Literal
from urllib.parse import quote, urlsplit

from pydantic import Field, SecretStr, ValidationInfo, field_validator, model_validator

from edge import InputError
from edge.config.base import Invalid, Section, beside_site_file
from edge.config.calibration import Side
from edge.config.files import SecretPath, read_password

BOARD_CAMERAS = ("picamera2", "jetson")
URL = re.compile(r"(rtsps?|https?)://", re.IGNORECASE)
TLS_SCHEMES = ("rtsps://", "https://")
MIN_FPS, MAX_FPS = 0.1, 240.0
MAX_RTSP_LOGIN = 127  # FFmpeg silently cuts off the rest


class CameraConfig(Section):
    source: str | None = Field(default=None, min_length=1, repr=False)  # may hold a password
    fps: float | None = Field(default=None, ge=MIN_FPS, le=MAX_FPS)
    rotation: int = 0  # degrees clockwise
    thermal: bool = False  # warm is bright
    username: str | None = Field(default=None, min_length=1)
    password: SecretStr | None = None
    password_file: SecretPath | None = Field(default=None, repr=False)  # may be a misplaced password
    certificate_file: SecretPath | None = None  # the camera's own, in place of the system's authorities
    transport: Literal["auto", "tcp", "udp"] = "auto"
    timestamps: bool = True  # whether a network stream's own are believed
    index: int = Field(default=0, ge=0, le=255)
    sensor_mode: tuple[Side, Side] | None = None

    def address(self) -> str:
        """The source with its login written in, which makes it a secret. Reads the password file."""
        assert self.source is not None
        if self.username is None:
            return self.source
        password = self.password.get_secret_value() if self.password else ""
        if self.password_file:
            password = read_password("camera.password_file", self.password_file)
        login = ":".join(quote(part, "!$&'()*,;=") for part in (self.username, password))
        if self.source.startswith("rtsp") and len(login) > MAX_RTSP_LOGIN:
            raise InputError(
                f"camera: the user name and password are over the limit of {MAX_RTSP_LOGIN} characters together, "
                "with most punctuation counting as three"
            )
        return self.source.replace("://", f"://{login}@", 1)

    @field_validator("source")
    @classmethod
    def _resolve(cls, source: str | None, info: ValidationInfo) -> str | None:
        if source is None or source in BOARD_CAMERAS:
            return source
        if url := URL.match(source):
            if not _has_host(source):
                raise ValueError(
                    "has no valid host and port; in a password, write / as %2F, # as %23 and ? as %3F, "
                    "or move it to camera.password"
                )
            return url[0].lower() + source[url.end() :]
        if re.search(r"://|^[^/]*:.*@", source):
            raise ValueError("a URL must start with rtsp://, rtsps://, http:// or https://")
        return beside_site_file(source, info)

    @field_validator("rotation")
    @classmethod
    def _quarter_turns(cls, degrees: int) -> int:
        if degrees % 90:
            raise ValueError("must be 0, 90, 180 or 270 (degrees clockwise)")
        return degrees % 360

    @model_validator(mode="after")
    def _one_login(self) -> "CameraConfig":
        if self.password is not None and self.password_file:
            raise Invalid("give password or password_file, not both", "password_file")
        if self.username is None:
            if self.password is not None or self.password_file:
                raise Invalid("is required with a password", "username")
        elif not URL.match(self.source or ""):
            raise Invalid("is only for a camera whose source is a URL", "username")
        elif "@" in urlsplit(self.source or "").netloc:
            raise Invalid("the source's URL has a login too: keep one of the two", "username")
        elif ":" in self.username:
            raise Invalid("cannot hold a colon; the password has a key of its own", "username")
        return self

    @model_validator(mode="after")
    def _certificate_is_used(self) -> "CameraConfig":
        if self.certificate_file and not (self.source or "").startswith(TLS_SCHEMES):
            raise Invalid("is only for a source that starts with rtsps:// or https://", "certificate_file")
        return self


def _has_host(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return bool(parts.hostname) and parts.port != 0
    except ValueError:  # whose text would quote the password
        return False
