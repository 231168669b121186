"""The `camera` section."""

import os
import re
from typing import Literal
from urllib.parse import quote, urlsplit

from pydantic import Field, SecretStr, ValidationInfo, field_validator, model_validator

from edge import InputError
from edge.config.base import Invalid, Section, beside_site_file
from edge.config.calibration import Side
from edge.config.mqtt import CREDENTIALS

BOARD_CAMERAS = ("picamera2", "jetson")
URL = re.compile(r"(rtsps?|https?)://", re.IGNORECASE)
MIN_FPS, MAX_FPS = 0.1, 240.0
MAX_PASSWORD_LENGTH = 1024
MAX_RTSP_LOGIN = 127  # FFmpeg silently cuts off the rest


class CameraConfig(Section):
    source: str | None = Field(default=None, min_length=1, repr=False)  # may hold a password
    fps: float | None = Field(default=None, ge=MIN_FPS, le=MAX_FPS)
    rotation: int = 0  # degrees clockwise
    thermal: bool = False  # warm is bright
    username: str | None = Field(default=None, min_length=1)
    password: SecretStr | None = None
    password_file: str | None = Field(default=None, min_length=1, repr=False)  # may be a misplaced password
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
            password = _read_password(self.password_file)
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

    @field_validator("password_file")
    @classmethod
    def _resolve_file(cls, path: str | None, info: ValidationInfo) -> str | None:
        path = path and path.replace("${CREDENTIALS_DIRECTORY}/", CREDENTIALS)
        return path if path is None or path.startswith(CREDENTIALS) else beside_site_file(path, info)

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


def _read_password(path: str) -> str:
    if path.startswith(CREDENTIALS):
        if not (folder := os.environ.get("CREDENTIALS_DIRECTORY")):
            raise InputError("camera.password_file names a systemd credential, so the unit needs LoadCredential=")
        path = os.path.join(folder, path.removeprefix(CREDENTIALS))
    try:
        with open(path, encoding="utf-8-sig") as file:
            password = file.read(MAX_PASSWORD_LENGTH + 1).rstrip("\n")
    except (OSError, UnicodeError) as error:
        reason = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
        raise InputError(f"camera.password_file: cannot read the file: {reason}") from None
    if not password or "\n" in password or len(password) > MAX_PASSWORD_LENGTH:
        raise InputError("camera.password_file: the file must hold the password alone, on one line")
    return password


def _has_host(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return bool(parts.hostname) and parts.port != 0
    except ValueError:  # whose text would quote the password
        return False
