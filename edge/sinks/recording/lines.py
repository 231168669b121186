"""A file's lines, batch by batch, each checked before it is used."""

import bz2
import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from edge import InputError
from edge.sinks.recording import format

MAX_BATCH_BYTES = 64_000_000
GZIP_MAGIC, GZIP_WINDOW = b"\x1f\x8b", 16 + zlib.MAX_WBITS
DAMAGE = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)  # what bad content raises


def read_lines(path: Path) -> Iterator[dict[str, Any]]:
    """A power cut, or a copy made during a write, leaves the last batch cut short. All before it is good."""
    try:
        for batch in _batches(path):
            yield from map(json.loads, batch.split(b"\n")[:-1])
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def checked_header(header: dict[str, Any], path: Path) -> dict[str, Any]:
    if header["format"] != format.FORMAT:
        raise ValueError
    if header["version"] > format.VERSION:
        raise InputError(f"{path} is in version {header['version']} of the format, which needs a later Kerbwatch")
    return header


def _batches(path: Path) -> Iterator[bytes]:
    with open(path, "rb") as file:
        packed = file.read(4096)
        is_gzip = packed.startswith(GZIP_MAGIC)  # as version 1 is
        while packed:
            unpacker, batch = zlib.decompressobj(GZIP_WINDOW) if is_gzip else bz2.BZ2Decompressor(), bytearray()
            while packed and not unpacker.eof:
                try:
                    batch += unpacker.decompress(packed, MAX_BATCH_BYTES - len(batch))
                except (zlib.error, OSError):
                    raise ValueError from None
                if len(batch) >= MAX_BATCH_BYTES:
                    raise ValueError
                packed = unpacker.unused_data or file.read(4096)
            yield bytes(batch)
