"""Opens a model file on ONNX Runtime. YOLOX and YOLOv8-style models run here, at their one fixed shape."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from edge import InputError
from edge.config.detector import DetectorConfig
from edge.detectors.decode import cells, decode_yolov8, decode_yolox, find_classes
from edge.detectors.network import YOLO
from edge.detectors.sessions import NotStarted, numeric, on_best, whole_session
from edge.detectors.ssd import SsdNetwork
from trackers.arrays import Array

INPUT_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16}
FREE_SIDE_PX = 640  # for a model that leaves its size open


def open_network(
    path: Path, settings: DetectorConfig, size_px: tuple[int, int] = (FREE_SIDE_PX, FREE_SIDE_PX)
) -> "OnnxNetwork | SsdNetwork":
    """`size_px` is for a model in OpenVINO's format, which can take any."""
    openvino = path.suffix.lower() == ".xml"
    try:
        identity = path.read_bytes()
        if openvino:
            identity += path.with_suffix(".bin").read_bytes() + repr(size_px).encode()
    except OSError as error:
        raise InputError(f"cannot read the model's file {error.filename}: {error.strerror}") from None
    if openvino:
        return on_best(settings.accelerator, identity, lambda *on: SsdNetwork(path, settings, size_px, *on))
    return on_best(settings.accelerator, identity, lambda *on: OnnxNetwork(path, settings, *on))


class OnnxNetwork:
    traits = YOLO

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
            raise NotStarted(f"{accelerator} cannot run {path}: {error}") from None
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
            return decode_yolox(self._run(planes), planes.shape[1], planes.shape[2], self.classes)
        return decode_yolov8(self._run(planes[::-1] / self._type(255)), self.classes)

    def _start(self, path: Path, accelerator: str, options: dict[str, Any]) -> None:
        self._session = whole_session(str(path), accelerator, options)
        self._input = self._session.get_inputs()[0]
        shape = self._input.shape
        if len(shape) != 4 or shape[1] != 3 or self._input.type not in INPUT_TYPES:
            raise InputError(f"{path} takes a {self._input.type} of {shape}, not floats of [1, 3, height, width]")
        self._type = INPUT_TYPES[self._input.type]
        height, width = (side if isinstance(side, int) else FREE_SIDE_PX for side in shape[2:])
        self.size_px = width, height

    def _run(self, planes: Array) -> Array:
        return numeric(np.asarray(self._session.run(None, {self._input.name: planes[None]})[0][0], np.float32))
