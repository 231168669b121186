"""Finds a model file, fetching a known one from its publisher the first time."""

import hashlib
import http.client
import logging
import os
import time
import urllib.request
from pathlib import Path

import platformdirs

from edge import InputError
from edge.daemon.storage import write_atomically

PUBLISHER = "https://github.com/Megvii-BaseDetection/YOLOX/releases/download/0.1.1rc0/"
SHA256 = {
    "yolox-nano": "c789161ed43c8269fcd4e67c67eeeb4e80c622da2eb296a20bc6007bd18a0b7d",
    "yolox-tiny": "427cc366d34e27ff7a03e2899b5e3671425c262ea2291f88bb942bc1cc70b0f7",
    "yolox-s": "c5c2d13e59ae883e6af3b45daea64af4833a4951c92d116ec270d9ddbe998063",
}
MAX_BYTES = 100_000_000
SILENCE_S = 15.0
DEADLINE_S = 900.0

log = logging.getLogger(__name__)


def cache_folder() -> Path:
    """Under systemd, the first of the unit's cache directories: the only place where the service may write."""
    return Path(os.environ.get("CACHE_DIRECTORY", "").split(":")[0] or platformdirs.user_cache_dir("kerbwatch"))


def cached_path(model: str) -> Path:
    return cache_folder() / "models" / f"{model.replace('-', '_')}.onnx"


def locate_model(model: str) -> Path:
    """`model` is a known name or a path."""
    if model not in SHA256:
        if not os.path.isfile(model):
            raise InputError(
                f"there is no model file at {model}: put it there, or set detector.model to {', '.join(SHA256)} "
                "or foreground"
            )
        return Path(model)
    path = cached_path(model)
    url, other_file = PUBLISHER + path.name, False
    try:
        if path.is_file():
            if hashlib.sha256(path.read_bytes()).hexdigest() == SHA256[model]:
                return path
            other_file = True
        log.info("downloading %s to %s", url, path)
        _download(url, path, SHA256[model])
    except (OSError, http.client.HTTPException) as error:
        state = "the file in the cache is damaged or not the publisher's" if other_file else "it is not in the cache"
        raise InputError(
            f"cannot get the model {model}: {state}, and the download failed ({_reason(error)}).\n"
            f"Fetch {url} on any computer and save it as {path}, or set detector.model to the path of a model file, "
            "or to foreground, which needs none."
        ) from None
    return path


def _download(url: str, path: Path, sha256: str) -> None:
    """`path` appears whole and verified, or not at all."""
    content, deadline_s = bytearray(), time.monotonic() + DEADLINE_S
    path.parent.mkdir(parents=True, exist_ok=True)
    with urllib.request.urlopen(url, timeout=SILENCE_S) as response:
        while block := response.read1(1 << 16):
            content += block
            if max(len(content), response.length or 0) > MAX_BYTES:
                raise OSError(f"it is over the limit of {MAX_BYTES // 1_000_000} MB")
            if time.monotonic() > deadline_s:
                raise OSError(f"it took over {DEADLINE_S:.0f} s")
    if hashlib.sha256(content).hexdigest() != sha256:
        raise OSError("what arrived has the wrong checksum")
    write_atomically(path, bytes(content))


def _reason(error: Exception) -> str:
    # An HTTPException can quote a proxy's URL, password included.
    return str(error) if isinstance(error, OSError) else type(error).__name__
