"""Reading the files that people type, and those that hold their secrets."""

import contextlib
import io
import json
import os
import ssl
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, TextIO

from pydantic import AfterValidator, Field, ValidationInfo

from edge import InputError
from edge.config.base import beside_site_file

CREDENTIALS = "$CREDENTIALS_DIRECTORY/"  # stays in a path until the file is read, so `check` needs no systemd
MAX_LOGIN_LENGTH = 8192  # room for a signed token
MAX_SECRET_BYTES = 1_000_000


def read_capped(path: Path | str, max_bytes: int) -> bytes:
    """A longer file is an OSError like any other, whose `strerror` gives the limit."""
    with open(path, "rb") as file:
        raw = file.read(max_bytes + 1)
    if len(raw) > max_bytes:
        raise OSError(None, f"it is over {max_bytes // 1_000_000} MB, the limit for such a file")
    return raw


def open_capped(path: Path, max_bytes: int) -> TextIO:
    """Text that is read as it is needed. A pipe has no size to go by, so it is read at once."""
    if path.is_file() and path.stat().st_size <= max_bytes:
        with path.open("rb") as file:
            return path.open(encoding=encoding_of(file.read(4)), errors="replace")
    raw = read_capped(path, max_bytes)
    return io.TextIOWrapper(io.BytesIO(raw), encoding_of(raw), "replace")


def encoding_of(raw: bytes) -> str:
    """UTF-8, or the UTF-16 of PowerShell and Excel. YAML and JSON tell them apart by the same rule."""
    return json.detect_encoding(raw)


def _credential_or_path(path: str, info: ValidationInfo) -> str:
    path = path.replace("${CREDENTIALS_DIRECTORY}/", CREDENTIALS)
    resolved = beside_site_file(path, info)
    return path if path.startswith(CREDENTIALS) else resolved


SecretPath = Annotated[str, Field(min_length=1), AfterValidator(_credential_or_path)]


@contextlib.contextmanager
def reading(key: str, path: str) -> Iterator[str]:
    """Gives where a `SecretPath` leads. No error quotes it, since a password is easily typed in its place."""
    if path.startswith(CREDENTIALS):
        if not (folder := os.environ.get("CREDENTIALS_DIRECTORY")):
            raise InputError(f"{key} names a systemd credential, but none was passed: the unit needs LoadCredential=")
        path = os.path.join(folder, path.removeprefix(CREDENTIALS))
    try:
        yield path
    except ssl.SSLError:
        raise InputError(f"{key} holds no certificate in PEM format") from None
    except OSError as error:
        raise InputError(f"{key} cannot be read: {error.strerror}") from None
    except UnicodeError:
        raise InputError(f"{key} is not UTF-8 or UTF-16 text") from None


def read_secret(key: str, path: str) -> str:
    with reading(key, path) as found:
        raw = read_capped(found, MAX_SECRET_BYTES)
        return raw.decode(encoding_of(raw))


def read_password(key: str, path: str) -> str:
    """Spaces round the password count, and blank lines do not."""
    password = "\n".join(line for line in read_secret(key, path).splitlines() if line.strip())
    if not (0 < len(password) <= MAX_LOGIN_LENGTH and password.isprintable()):
        raise InputError(f"{key} must hold the password alone: one line of 1 to {MAX_LOGIN_LENGTH} characters")
    return password
