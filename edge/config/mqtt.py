"""The `mqtt` section."""

import ipaddress
import re
from typing import Any

from pydantic import Field, SecretStr, field_validator, model_validator

from edge.config.base import Invalid, Name, Section
from edge.config.files import MAX_LOGIN_LENGTH, SecretPath, read_password

PLAIN_PORT, TLS_PORT = 1883, 8883


class MqttConfig(Section):
    host: str = "localhost"
    port: int = Field(default=PLAIN_PORT, ge=1, le=65535)
    username: str | None = Field(default=None, min_length=1, max_length=MAX_LOGIN_LENGTH)
    password: SecretStr | None = Field(default=None, repr=False)
    password_file: SecretPath | None = Field(default=None, repr=False)  # may be a misplaced password
    tls: bool = False
    ca_file: SecretPath | None = None
    cert_file: SecretPath | None = None
    key_file: SecretPath | None = Field(default=None, repr=False)
    tracks: bool = False
    home_assistant: bool = False
    discovery_prefix: Name = "homeassistant"

    def read_password(self) -> str | None:
        if self.password_file is None:
            return self.password.get_secret_value() if self.password else None
        return read_password("mqtt.password_file", self.password_file)

    @field_validator("host")
    @classmethod
    def _bare_host(cls, host: str) -> str:
        if not re.fullmatch(r"([\w-]{1,63}\.)*[\w-]{1,63}\.?", host):
            try:
                ipaddress.ip_address(host)
            except ValueError:
                raise ValueError("must be a bare host name or address, with no scheme, user or port") from None
        return host

    @field_validator("username", "password")
    @classmethod
    def _one_line(cls, value: Any) -> Any:
        text = value.get_secret_value() if isinstance(value, SecretStr) else value
        if text is not None and not (0 < len(text) <= MAX_LOGIN_LENGTH and text.isprintable()):
            raise ValueError(f"must be one line of 1 to {MAX_LOGIN_LENGTH} visible characters, in single quotes")
        return value

    @model_validator(mode="after")
    def _complete(self) -> "MqttConfig":
        if self.password and self.password_file:
            raise Invalid("give either this or mqtt.password, not both", "password_file")
        if (self.password or self.password_file) and not self.username:
            raise Invalid("a password needs mqtt.username too")
        if self.key_file and not self.cert_file:
            raise Invalid("needs mqtt.cert_file too", "key_file")
        given, certified = self.model_fields_set, bool(self.ca_file or self.cert_file)
        if certified and "tls" in given and not self.tls:
            raise Invalid("is off, but a certificate is given: remove one or the other", "tls")
        # Each of these implies the other, so that no password goes out in the clear by an oversight.
        if "tls" not in given:
            object.__setattr__(self, "tls", certified or self.port == TLS_PORT)
        if "port" not in given and self.tls:
            object.__setattr__(self, "port", TLS_PORT)
        return self
