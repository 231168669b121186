"""The `metrics` and `recording` sections. Each is off unless it is there."""

import ipaddress

from pydantic import Field, ValidationInfo, field_validator

from edge.config.base import Section, beside_site_file


class MetricsConfig(Section):
    port: int = Field(ge=1, le=65535)
    host: str = "127.0.0.1"

    @field_validator("host")
    @classmethod
    def _address(cls, host: str) -> str:
        try:
            return str(ipaddress.ip_address("127.0.0.1" if host == "localhost" else host))
        except ValueError:
            raise ValueError("must be one of this device's addresses, or 0.0.0.0 for all of them") from None


class RecordingConfig(Section):
    max_mb: float = Field(ge=1, le=1e6)
    folder: str | None = Field(default=None, min_length=1)

    @field_validator("folder")
    @classmethod
    def _resolve(cls, folder: str | None, info: ValidationInfo) -> str | None:
        return folder and beside_site_file(folder, info)
