"""The `mqtt` section."""

import ipaddress
import re

from pydantic import Field, field_validator

from edge.config.base import Section


class MqttConfig(Section):
    host: str = "localhost"
    port: int = Field(default=1883, ge=1, le=65535)

    @field_validator("host")
    @classmethod
    def _bare_host(cls, host: str) -> str:
        if not re.fullmatch(r"([\w-]{1,63}\.)*[\w-]{1,63}\.?", host):
            try:
                ipaddress.ip_address(host)
            except ValueError:
                raise ValueError("must be a bare host name or address, with no scheme, user or port") from None
        return host
