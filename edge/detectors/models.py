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

ZOO = "https://storage.openvinotoolkit.org/repositories/open_model_zoo/"
MEGVII = "https://github.com/Megvii-BaseDetection/YOLOX/releases/download/0.1.1rc0/"
PUBLISHERS = {
    "person-vehicle-bike-detection-2001": ZOO + "2022.3/models_bin/1/person-vehicle-bike-detection-2001/FP16/",
    "person-detection-0202": ZOO + "2021.2/models_bin/3/person-detection-0202/FP16/",
    "yolox-nano": MEGVII,
    "yolox-tiny": MEGVII,
    "yolox-s": MEGVII,
}
# Each model's files, the one to open first.
SHA256 = {
    "person-vehicle-bike-detection-2001": {
        "person-vehicle-bike-detection-2001.xml": "cadf98ec9003676fcc7021d790571a88fe4e7dd317a9af85cda6478db8aca0e3",
        "person-vehicle-bike-detection-2001.bin": "e2036fdb89f72b562bb02644310a227ad85e182a0d29a6f15a42b377fd3c2d99",
    },
    "person-detection-0202": {
        "person-detection-0202.xml": "649213976ea433d338752235944c96ce67809d175860b6814778847192497501",
        "person-detection-0202.bin": "c82526a14d4c3c2d4c04e06e1173f573374fb5a2a97393b926f96adbff7b345b",
    },
    "yolox-nano": {"yolox_nano.onnx": "c789161ed43c8269fcd4e67c67eeeb4e80c622da2eb296a20bc6007bd18a0b7d"},
    "yolox-tiny": {"yolox_tiny.onnx": "427cc366d34e27ff7a03e2899b5e3671425c262ea2291f88bb942bc1cc70b0f7"},
    "yolox-s": {"yolox_s.onnx": "c5c2d13e59ae883e6af3b45daea64af4833a4951c92d116ec270d9ddbe998063"},
}
MAX_BYTES = 100_000_000
SILENCE_S = 15.0
DEADLINE_S = 900.0

log = logging.getLogger(__name__)


def cache_folder() -> Path:
    """Under systemd, the first of the unit's cache directories: the only place where the service may write."""
    return Path(os.environ.get("CACHE_DIRECTORY", "").split(":")[0] or platformdirs.user_cache_dir("kerbwatch"))


def cached_path(file_name: str) -> Path:
    return cache_folder() / "models" / file_name


def locate_model(model: str) -> Path:
    """`model` is a known name or a path."""
    if model not in SHA256:
        if not os.path.isfile(model):
            raise InputError(
                f"there is no model file at {model}: put it there, or set detector.model to {', '.join(SHA256)} "
                "or foreground"
            )
        return Path(model)
    for file_name in SHA256[model]:
        _fetch(model, file_name)
    return cached_path(next(iter(SHA256[model])))


def _fetch(model: str, file_name: str) -> None:
    path, url, sha256 = cached_path(file_name), PUBLISHERS[model] + file_name, SHA256[model][file_name]
    state = "is not in the cache"
    try:
        if path.is_file():
            if hashlib.sha256(path.read_bytes()).hexdigest() == sha256:
                return
            state = "in the cache is damaged or not the publisher's"
        log.info("downloading %s to %s", url, path)
        _download(url, path, sha256)
    except (OSError, http.client.HTTPException) as error:
        urls = " and ".join(PUBLISHERS[model] + each for each in SHA256[model])
        raise InputError(
            f"cannot get the model {model}: {file_name} {state}, and the download failed ({_reason(error)}).\n"
            f"Fetch {urls} on any computer, to save in {path.parent}; or set detector.model to the path of a model "
            "file, or to foreground, which needs none."
        ) from None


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
