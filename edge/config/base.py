"""What every section is built from."""

import os
import re
import unicodedata
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationInfo, model_validator

MAX_NAME_LENGTH = 64

KeyPath = tuple[str | int, ...]


class Invalid(ValueError):
    """A validator's complaint about something inside the value that it was given."""

    def __init__(self, message: str, *at: str | int) -> None:
        super().__init__(message)
        self.at = at


class Section(BaseModel):
    """The loader passes every value as text, so that a key's type decides what `no` or `0123` means."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, hide_input_in_errors=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _drop_empty_keys(cls, data: Any) -> Any:
        """A key whose value has been commented out counts as absent."""
        if not isinstance(data, dict):
            return data
        return {key: value for key, value in data.items() if value is not None or key not in cls.model_fields}


def _topic_level(name: str) -> str:
    name = unicodedata.normalize("NFC", name)  # one spelling of "ü", whichever editor typed it
    if not name.strip() or len(name) > MAX_NAME_LENGTH:
        raise ValueError(f"a name needs 1 to {MAX_NAME_LENGTH} characters")
    if found := re.search(r"[/+#]", name):
        raise ValueError(f"a name becomes part of an MQTT topic, so it cannot hold '{found[0]}'")
    joiners = "[\u200c\u200d]"  # invisible, but part of Persian and Indic spelling
    if not re.sub(joiners, "", name).isprintable() or name != name.strip():
        raise ValueError(
            "a name becomes part of an MQTT topic, so it cannot hold invisible characters or end in a space"
        )
    return name


Name = Annotated[str, AfterValidator(_topic_level)]


def beside_site_file(path: str, info: ValidationInfo) -> str:
    """Start a relative path at the site file's folder, where the site came from a file."""
    if not path.isprintable():
        raise ValueError("holds an invisible character; a backslash needs single quotes round the value")
    return os.path.join((info.context or {}).get("folder", ""), os.path.expanduser(path))
