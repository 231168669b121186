"""Starts ONNX Runtime on the best accelerator that really runs a model: TensorRT, CUDA or the CPU."""

import functools
import hashlib
import logging
import os
import shutil
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import numpy as np

from edge import InputError
from edge.daemon.engine import build_engine
from edge.detectors.cores import try_onnxruntime
from edge.detectors.models import cache_folder
from trackers.arrays import Array

try_onnxruntime()
import onnxruntime  # noqa: E402

# Best first. Each leaves what it cannot run to those after it.
PROVIDERS = {"tensorrt": "TensorrtExecutionProvider", "cuda": "CUDAExecutionProvider", "cpu": "CPUExecutionProvider"}
GPU_REMEDY = "check that CUDA and TensorRT match this onnxruntime, and that the user is in the groups video and render"
ARENA_BYTES = 64 << 20  # one block that holds the largest pass: only the part that is used takes memory

# Held for a pass. Each one under way takes some 40 MB, and one core is left to the working loop and the decoders.
passes = threading.BoundedSemaphore(max((os.cpu_count() or 1) - 1, 1))

T = TypeVar("T")
log = logging.getLogger(__name__)
_crop_sessions: WeakValueDictionary[bytes, onnxruntime.InferenceSession] = WeakValueDictionary()


class NotStarted(InputError):
    """The accelerator failed on this model; another may not."""


class _NotLoaded(NotStarted):
    """The accelerator's libraries or device are out of reach."""


def candidates(accelerator: str) -> list[str]:
    """What to try, in order."""
    built = [name for name, provider in PROVIDERS.items() if provider in onnxruntime.get_available_providers()]
    if accelerator == "auto":
        return built
    if accelerator not in built:
        raise InputError(
            f"detector.accelerator is {accelerator}, but this onnxruntime was built without it: install "
            "onnxruntime-gpu in its place (on a Jetson, the build for your JetPack), or set it to cpu"
        )
    return [accelerator]


def on_best(asked: str, identity: bytes, start: Callable[[str, dict[str, Any]], T]) -> T:
    """`start` takes an accelerator and its options. `identity` is all that a TensorRT engine is built from."""

    def attempt(accelerator: str) -> T:
        return _on_tensorrt(identity, start) if accelerator == "tensorrt" else start(accelerator, {})

    *better, last = candidates(asked)
    for accelerator in better:
        try:
            return attempt(accelerator)
        except NotStarted as error:
            log.warning("%s; falling back", error)
    return attempt(last)


def _on_tensorrt(identity: bytes, start: Callable[[str, dict[str, Any]], T]) -> T:
    try:
        # TensorRT finds its engine by the model's name and layout, and would reuse it for other weights.
        key = hashlib.sha256(identity + onnxruntime.__version__.encode()).hexdigest()[:16]
        engines = cache_folder() / "tensorrt" / key
        engines.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise NotStarted(f"tensorrt did not start: {error.filename}: {error.strerror}") from None
    options = {
        "trt_fp16_enable": True,
        "trt_engine_cache_enable": True,
        "trt_engine_cache_path": str(engines),
        "trt_timing_cache_enable": True,
        "trt_timing_cache_path": str(engines),
    }
    if any(engines.iterdir()):
        try:
            return start("tensorrt", options)
        except NotStarted as error:
            if isinstance(error, _NotLoaded):  # which says nothing against the engine
                raise
            shutil.rmtree(engines, ignore_errors=True)  # cut short by a power failure, or from an older TensorRT
            engines.mkdir(exist_ok=True)
    log.info("building the TensorRT engine, which takes minutes the first time")
    return start("tensorrt", options)


def whole_session(model: str | bytes, accelerator: str, options: dict[str, Any]) -> onnxruntime.InferenceSession:
    """For large pictures of one shape."""
    provider, *rest = list(PROVIDERS.values())[list(PROVIDERS).index(accelerator) :]
    providers = [(provider, options), *((name, {}) for name in rest)]
    not_loaded = _NotLoaded(f"{accelerator} did not load: {GPU_REMEDY}")
    # An engine file alone proves nothing: a model may need several, and a build may have been cut short.
    if accelerator == "tensorrt" and not (built := Path(options["trt_engine_cache_path"], "built")).exists():
        if not build_engine(model, providers):
            raise not_loaded
        built.touch()
    setup = onnxruntime.SessionOptions()
    setup.log_severity_level = 4
    setup.add_session_config_entry("session.intra_op.allow_spinning", "0")  # threads would spin between frames
    session = onnxruntime.InferenceSession(model, setup, providers)
    # A provider that cannot load is dropped with no error, and so is one that fails in mid-run.
    session.disable_fallback()
    if session.get_providers()[0] != provider:
        raise not_loaded
    return session


def crop_session(model: bytes) -> onnxruntime.InferenceSession:
    """On the CPU, for small pictures of ever-changing shapes. Cameras with one model share one session."""
    if session := _crop_sessions.get(key := hashlib.sha256(model).digest()):
        return session
    setup = onnxruntime.SessionOptions()
    setup.intra_op_num_threads = 1  # crops are too small to share out, and idle threads spin
    setup.enable_mem_pattern = False  # it would keep a plan for every shape ever seen
    setup.log_severity_level = 4
    _register_arena()
    setup.add_session_config_entry("session.use_env_allocators", "1")
    return _crop_sessions.setdefault(key, onnxruntime.InferenceSession(model, setup, [PROVIDERS["cpu"]]))


@functools.cache
def _register_arena() -> None:
    """One pool of working memory serves all the sessions for crops."""
    kind, place = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, onnxruntime.OrtMemType.DEFAULT
    arena = onnxruntime.OrtArenaCfg(0, 0, ARENA_BYTES, -1)
    onnxruntime.create_and_register_allocator(onnxruntime.OrtMemoryInfo("Cpu", kind, 0, place), arena)


def numeric(raw: Array) -> Array:
    if np.isnan(raw.max()):  # every comparison with it is false, which would read as nobody there
        raise RuntimeError("the network's output is not a number")
    return raw
