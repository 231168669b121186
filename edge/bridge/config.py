"""The bridge's file."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationError, model_validator

from edge import InputError
from edge.config.base import Invalid, KeyPath, Name, Section
from edge.config.document import Document
from edge.config.files import SecretPath, read_password
from edge.config.mqtt import MqttConfig
from edge.config.wording import refusal

MAX_OUTPUTS, MAX_SOURCES = 64, 16
MAX_SECRET_BYTES = 255
MIN_PASSWORD_BYTES = 8  # by the rule of SNMP version 3
SECRETS = ("community", "auth_password", "privacy_password")
DETECTORS = {"detector": "call", "occupied_detector": "occupied", "longer_detector": "longer"}  # key: field of `Need`
PINS = {"call_pin": "call", "occupied_pin": "occupied", "longer_pin": "longer"}

Number = Annotated[int, Field(ge=1, le=255)]  # of a phase or a detector
Pin = Annotated[int, Field(ge=0, le=53)]


class Source(NamedTuple):
    site: Name
    crossing: Name

    def __str__(self) -> str:
        return f"{self.site}/{self.crossing}"

    def topic(self, kind: str) -> str:
        return f"kerbwatch/{self.site}/{kind}/{self.crossing}"


def _split(text: Any) -> list[str]:
    if not isinstance(text, str) or text.count("/") != 1:
        raise ValueError("must be site/crossing, such as high-street/north")
    return text.split("/")


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


class Ntcip(Section):
    host: Annotated[str, AfterValidator(MqttConfig._bare_host)]
    port: int = Field(default=161, ge=1, le=65535)
    version: Literal["1", "2c", "3"] = "1"
    timeout_s: float = Field(default=1.0, ge=0.1, le=3)
    username: str | None = Field(default=None, min_length=1, max_length=32)
    auth_protocol: Literal["md5", "sha", "sha256", "sha512"] = "sha"
    community: SecretStr | None = Field(default=None, repr=False)
    community_file: SecretPath | None = Field(default=None, repr=False)  # may be a misplaced secret
    auth_password: SecretStr | None = Field(default=None, repr=False)
    auth_password_file: SecretPath | None = Field(default=None, repr=False)
    privacy_password: SecretStr | None = Field(default=None, repr=False)
    privacy_password_file: SecretPath | None = Field(default=None, repr=False)

    @property
    def is_encrypted(self) -> bool:
        return bool(self.privacy_password or self.privacy_password_file)

    def secret(self, key: str) -> bytes | None:
        """One of `SECRETS`, from its file if it has one."""
        if path := getattr(self, f"{key}_file"):
            text = read_password(f"ntcip.{key}_file", path)
            if complaint := _complaint(key, text):
                raise InputError(f"what ntcip.{key}_file holds {complaint}")
            return text.encode()
        return given.get_secret_value().encode() if (given := getattr(self, key)) else None

    @model_validator(mode="after")
    def _complete(self) -> "Ntcip":
        for key in SECRETS:
            if (typed := getattr(self, key)) is None:
                continue
            if getattr(self, f"{key}_file"):
                raise Invalid(f"give either this or ntcip.{key}, not both", f"{key}_file")
            if complaint := _complaint(key, typed.get_secret_value()):
                raise Invalid(complaint, key)
        is_v3 = self.version == "3"
        for key in sorted(self.model_fields_set - {"host", "port", "version", "timeout_s"}):
            if key.startswith("community") == is_v3:
                raise Invalid(f"has no use in SNMP version {self.version}: remove it, or change ntcip.version", key)
        if is_v3 and not self.username:
            raise Invalid("is required for version 3", "username")
        needed = "auth_password" if is_v3 else "community"
        if not self.model_fields_set & {needed, f"{needed}_file"}:
            raise Invalid(f"is required, or {needed}_file", needed)
        return self


def _complaint(key: str, secret: str) -> str | None:
    shortest = 1 if key == "community" else MIN_PASSWORD_BYTES
    if shortest <= len(secret.encode()) <= MAX_SECRET_BYTES and secret.isprintable():
        return None
    return f"must be one line of {shortest} to {MAX_SECRET_BYTES} visible characters"


class Output(Section):
    """One crossing as the controller knows it."""

    sources: Annotated[tuple[Annotated[Source, BeforeValidator(_split)], ...], BeforeValidator(_listed)] = Field(
        alias="from", max_length=MAX_SOURCES
    )
    phase: Number | None = None
    detector: Number | None = None
    occupied_detector: Number | None = None
    longer_detector: Number | None = None
    call_pin: Pin | None = None
    occupied_pin: Pin | None = None
    longer_pin: Pin | None = None
    walk_pin: Pin | None = None

    def given(self, *keys: str) -> dict[str, int]:
        return {key: number for key in keys if (number := getattr(self, key)) is not None}

    @model_validator(mode="after")
    def _calls(self) -> "Output":
        if not self.sources:
            raise Invalid("needs at least one site/crossing", "from")
        if self.phase is None:
            for key in self.given(*DETECTORS):
                raise Invalid("needs 'phase' too, whose state is sent back", key)
            if self.call_pin is None:
                raise ValueError("needs 'phase' or 'call_pin', or it places no call")
        elif self.walk_pin is not None:
            raise Invalid("has no use with 'phase', whose state is read from the controller", "walk_pin")
        return self


class BridgeConfig(Section):
    mqtt: MqttConfig = MqttConfig()
    ntcip: Ntcip | None = None
    crossings: tuple[Output, ...] = Field(min_length=1, max_length=MAX_OUTPUTS)
    name: Name | None = None
    fault_pin: Pin | None = None
    pulse_pin: Pin | None = None
    active_low: bool = False

    @property
    def sources(self) -> list[Source]:
        return list(dict.fromkeys(source for output in self.crossings for source in output.sources))

    @property
    def prefix(self) -> str:
        """Of the bridge's own topics."""
        first = self.sources[0]
        return f"kerbwatch/{first.site}/bridge/{self.name or first.crossing}/"

    def pins(self) -> Iterator[tuple[KeyPath, int]]:
        for index, output in enumerate(self.crossings):
            for key, pin in output.given(*PINS, "walk_pin").items():
                yield ("crossings", index, key), pin
        for key in ("fault_pin", "pulse_pin"):
            if getattr(self, key) is not None:
                yield (key,), getattr(self, key)

    @model_validator(mode="after")
    def _consistent(self) -> "BridgeConfig":
        detectors: dict[int, tuple[str, int | None]] = {}
        for index, output in enumerate(self.crossings):
            if output.phase and not self.ntcip:
                raise Invalid("needs an 'ntcip' section, with the controller's host", "crossings", index, "phase")
            for key, number in output.given(*DETECTORS).items():
                if detectors.setdefault(number, (key, output.phase)) != (key, output.phase):
                    raise Invalid(f"detector {number} has another job or phase already", "crossings", index, key)
        if self.ntcip and not any(output.phase for output in self.crossings):
            raise Invalid("is given, but no crossing has a 'phase'", "ntcip")
        taken = set()
        for at, pin in self.pins():
            if pin in taken:
                raise Invalid(f"pin {pin} is used twice; to share an output, list its crossings under 'from'", *at)
            taken.add(pin)
        return self


def is_bridge_file(document: Document) -> bool:
    """Told by its keys, even if it is wrong in other ways."""
    data = document.data
    if not isinstance(data, dict) or data.keys() & {"site", "calibration", "camera", "cameras"}:
        return False
    items = data["crossings"] if isinstance(data.get("crossings"), list) else [data.get("crossings")]
    return "ntcip" in data or any(isinstance(item, dict) and item.keys() & {"from", "call_pin"} for item in items)


def bridge_from(document: Document) -> BridgeConfig:
    if document.data is None:
        raise InputError(f"{document.path} is empty: a bridge file needs at least 'crossings'")
    if isinstance(document.data, dict) and "site" in document.data:
        raise InputError(f"{document.path} is a site file, and the bridge has a file of its own: see docs/bridge.md")
    try:
        return BridgeConfig.model_validate(document.data, context={"folder": document.path.absolute().parent})
    except ValidationError as error:
        raise refusal(document, error.errors(), lambda _at: BridgeConfig) from None
