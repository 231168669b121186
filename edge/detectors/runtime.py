"""YOLOX and YOLOv8-style models at one fixed shape on ONNX Runtime: TensorRT, CUDA or the CPU."""

import hashlib
import logging
import re
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from edge import InputError
from edge.config.detector import DetectorConfig
from edge.detectors.decode import cells, decode_yolov8, decode_yolox, find_classes
from edge.detectors.models import cache_folder
from trackers.arrays import Array

# Best first. Each leaves what it cannot run to those after it.
PROVIDERS = {"tensorrt": "TensorrtExecutionProvider", "cuda": "CUDAExecutionProvider", "cpu": "CPUExecutionProvider"}
INPUT_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16}
FREE_SIDE_PX = 640  # for a model that leaves its size open
GPU_REMEDY = "check that CUDA and TensorRT match this onnxruntime, and that the user is in the groups video and render"

log = logging.getLogger(__name__)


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


def open_network(path: Path, settings: DetectorConfig) -> "OnnxNetwork":
    """On the best accelerator that really runs the model."""
    *better, last = candidates(settings.accelerator)
    for accelerator in better:
        try:
            return _open(path, settings, accelerator)
        except _NotStarted as error:
            log.warning("%s; falling back", error)
    return _open(path, settings, last)


def _open(path: Path, settings: DetectorConfig, accelerator: str) -> "OnnxNetwork":
    if accelerator != "tensorrt":
        return OnnxNetwork(path, settings, accelerator, {})
    try:
        # TensorRT finds its engine by the model's name and layout, and would reuse it for other weights.
        key = hashlib.sha256(path.read_bytes() + onnxruntime.__version__.encode()).hexdigest()[:16]
        engines = cache_folder() / "tensorrt" / key
        engines.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _NotStarted(f"tensorrt did not start: {error.filename}: {error.strerror}") from None
    options = {
        "trt_fp16_enable": True,
        "trt_engine_cache_enable": True,
        "trt_engine_cache_path": str(engines),
        "trt_timing_cache_enable": True,
        "trt_timing_cache_path": str(engines),
    }
    if any(engines.iterdir()):
        try:
            return OnnxNetwork(path, settings, accelerator, options)
        except _NotStarted as error:
            if isinstance(error, _NotLoaded):  # which says nothing against the engine
                raise
            shutil.rmtree(engines, ignore_errors=True)  # cut short by a power failure, or from an older TensorRT
            engines.mkdir(exist_ok=True)
    log.info("building the TensorRT engine, which takes minutes the first time")
    return OnnxNetwork(path, settings, accelerator, options)


class _NotStarted(InputError):
    """The accelerator failed on this model; another may not."""


class _NotLoaded(_NotStarted):
    """The accelerator's libraries or device are out of reach."""


class OnnxNetwork:
    def __init__(self, path: Path, settings: DetectorConfig, accelerator: str, options: dict[str, Any]) -> None:
        self.backend = f"onnxruntime-{accelerator}"
        try:
            self._start(path, accelerator, options)
            width, height = self.size_px
            raw = self._run(np.zeros((3, height, width), self._type))
        except InputError:
            raise
        except Exception as error:  # ONNX Runtime's errors share no other base
            if accelerator == "cpu":
                raise InputError(f"{path} is not a YOLOX or YOLOv8-style model in ONNX format: {error}") from None
            raise _NotStarted(f"{accelerator} cannot run {path}: {error}") from None
        count = len(cells(height, width))
        # YOLOX's offsets are of a cell or two. Positions in pixels belong to some other layout.
        self.is_yolox = raw.ndim == 2 and len(raw) == count and raw.shape[1] > 5 and raw[:, :2].max() < width / 4
        if not self.is_yolox and not (raw.ndim == 2 and raw.shape[1] == count and len(raw) > 4):
            raise InputError(
                f"{path} gives an output of shape {raw.shape}, which is neither YOLOX's undecoded "
                f"({count}, 5 + classes) nor YOLOv8's (4 + classes, {count}): export it as a detector, without NMS"
            )
        listed = self._session.get_modelmeta().custom_metadata_map.get("names", "")
        names = {int(number): name for number, name in re.findall(r"""(\d+)"?: ['"]([^'"]*)""", listed)}
        self.classes = find_classes(settings, raw.shape[1] - 5 if self.is_yolox else len(raw) - 4, names)

    def __call__(self, picture: Array) -> Array:
        planes = picture.transpose(2, 0, 1).astype(self._type, order="C")
        if self.is_yolox:
            return decode_yolox(self._run(planes), planes.shape[1], planes.shape[2], *self.classes)
        return decode_yolov8(self._run(planes[::-1] / self._type(255)), *self.classes)

    def _start(self, path: Path, accelerator: str, options: dict[str, Any]) -> None:
        provider, *rest = list(PROVIDERS.values())[list(PROVIDERS).index(accelerator) :]
        setup = onnxruntime.SessionOptions()
        setup.log_severity_level = 4
        setup.add_session_config_entry("session.intra_op.allow_spinning", "0")  # threads would spin between frames
        self._session = onnxruntime.InferenceSession(str(path), setup, [(provider, options), *rest])
        # A provider that cannot load is dropped with no error, and so is one that fails in mid-run.
        self._session.disable_fallback()
        if self._session.get_providers()[0] != provider:
            raise _NotLoaded(f"{accelerator} did not load: {GPU_REMEDY}")
        self._input = self._session.get_inputs()[0]
        shape = self._input.shape
        if len(shape) != 4 or shape[1] != 3 or self._input.type not in INPUT_TYPES:
            raise InputError(f"{path} takes a {self._input.type} of {shape}, not floats of [1, 3, height, width]")
        self._type = INPUT_TYPES[self._input.type]
        height, width = (side if isinstance(side, int) else FREE_SIDE_PX for side in shape[2:])
        self.size_px = width, height

    def _run(self, planes: Array) -> Array:
        raw = np.asarray(self._session.run(None, {self._input.name: planes[None]})[0][0], np.float32)
        if np.isnan(raw.max()):  # every comparison with it is false, which would read as nobody there
            raise RuntimeError("the network's output is not a number")
        return raw
