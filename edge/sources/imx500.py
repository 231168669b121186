"""The Raspberry Pi AI Camera, whose IMX500 sensor runs the network and sends its boxes with each picture."""

import io
import math
import sys
import time
from dataclasses import dataclass, replace
from typing import IO, Any

from edge import InputError
from edge.config.camera import CameraConfig
from edge.config.detector import DetectorConfig
from edge.detectors.decode import Classes, decode_boxes, find_classes
from edge.detectors.network import YOLO, gather
from edge.sources.live import Seen
from edge.sources.picamera import PiCapture, Size, import_picamera2
from edge.sources.view import CalibratedView
from trackers.arrays import EVERYWHERE, Array, Detections

UPLOAD_S = 600.0  # the network reaches the sensor over a slow bus, as the camera starts
BLIND_AFTER_S = 1.5
REOPEN_AFTER_S = 20.0
SENSOR_HEIGHT_PX = 3040  # all of which is scaled into the network's input
DEBUGFS = "/sys/kernel/debug/"
OFFICIAL_YOLOS = ("yolo11n_pp.rpk", "yolov8n_pp.rpk")
COCO_CLASSES, MOST_CLASSES = 90, 10_001
NOT_FINISHED = "does not give finished boxes: use a detection network with its post-processing built in"


@dataclass(frozen=True)
class Layout:
    """How to read a network's output."""

    classes: Classes
    x_first: bool
    in_pixels: bool  # of the network's input, and not from 0 to 1
    most_fps: float = math.inf


class AiCapture(PiCapture):
    first_frame_s = UPLOAD_S

    def __init__(
        self, detector: DetectorConfig, settings: CameraConfig, fps: float, size: Size, view: CalibratedView | None
    ) -> None:
        self._model, self._height_px, self._sensor = detector.model, size[1], _load(detector.model)
        self._layout = _layout(detector, self._sensor.network_intrinsics)
        self._tensor_s = -math.inf
        super().__init__(settings, fps, size, view, self._sensor.camera_num)
        self._reopen_s = self._due_s

    def retrieve(self) -> Seen:
        image, outputs, now_s = (
            self._request.make_array("main"),
            self._sensor.get_outputs(self._metadata),
            time.monotonic(),
        )
        if outputs is None:  # no measurement, which is not the same as nobody
            if now_s > self._reopen_s:
                raise OSError("the AI Camera's network has stopped")
            return Seen(image, Detections.not_looked(blind=now_s - self._tensor_s > BLIND_AFTER_S))
        self._tensor_s, self._reopen_s = now_s, now_s + REOPEN_AFTER_S
        return Seen(image, self._decode(outputs))

    def _sensor_fps(self, fps: float) -> float:
        # Any faster, and the frames that are kept could all be ones without a tensor.
        return min(super()._sensor_fps(fps), self._layout.most_fps)

    def _decode(self, outputs: list[Array]) -> Detections:
        rows = len(outputs[0])
        if [output.shape for output in outputs[:3]] != [(rows, 4), (rows,), (rows,)]:
            raise OSError(f"{self._model} {NOT_FINISHED}")
        count = int(outputs[3].item()) if len(outputs) > 3 and outputs[3].size == 1 else None
        boxes, scores, classes = (output[:count] for output in outputs[:3])
        layout, (input_width, input_height) = self._layout, self._sensor.get_input_size()
        found = decode_boxes(boxes[:, [1, 0, 3, 2]] if layout.x_first else boxes, scores, classes, *layout.classes)
        # Read on the wrong scale, everyone would be out of the picture or in its corner.
        if len(found) and (found[:, :4].max() > 2) != layout.in_pixels:
            actual = "from 0 to 1" if layout.in_pixels else "in pixels"
            raise OSError(f"the network's boxes are {actual}, but its file does not say so in network_intrinsics")
        if layout.in_pixels:  # picamera2's order is top, left, bottom, right
            found[:, :4] /= (input_height, input_width, input_height, input_width)
        for row in found:
            corners = tuple(row[:4].clip(0, 1))
            x, y, width, height = self._sensor.convert_inference_coords(corners, self._metadata, self._camera)
            row[:4] = x, y, x + width, y + height
        shown_px = self._metadata["ScalerCrop"][3]
        smallest_px = YOLO.least_px * SENSOR_HEIGHT_PX / input_height * self._height_px / shown_px
        return replace(gather(found, EVERYWHERE), smallest_px=smallest_px)


def _load(model: str) -> Any:
    sensor_type = import_picamera2("picamera2.devices").IMX500
    vars(sys.modules[sensor_type.__module__])["open"] = _open_outside_debugfs
    try:
        return sensor_type(model)
    except PermissionError as error:
        raise OSError(
            f"this user may not open {error.filename}; the AI Camera's devices need the group 'video'"
        ) from None
    except RuntimeError as error:
        missing = "dev-node not found" in str(error)
        remedy = "the ribbon cable, and that imx500-all is installed" if missing else "that the .rpk file is whole"
        raise OSError(f"cannot load the AI Camera ({error}); check {remedy}") from None


def _open_outside_debugfs(path: Any, *arguments: Any, **options: Any) -> IO[Any]:
    """Up to 0.3.34, picamera2 will not start without two files that only root and the group sudo may read.

    They serve its progress bar alone, which is never shown here.
    """
    return io.StringIO() if str(path).startswith(DEBUGFS) else open(path, *arguments, **options)


def _layout(detector: DetectorConfig, declared: Any) -> Layout:
    if declared is None:  # as in all that Ultralytics exports. Only of the official ones are the classes known.
        official = detector.model.endswith(OFFICIAL_YOLOS)
        classes = find_classes(detector, COCO_CLASSES if official else MOST_CLASSES, {})
        return Layout(classes, x_first=True, in_pixels=True)
    if declared.task != "object detection" or declared.postprocess:
        raise InputError(f"{detector.model} {NOT_FINISHED}")
    labels = declared.labels or []
    if declared.ignore_dash_labels:
        labels = [label for label in labels if label not in ("", "-")]
    return Layout(
        find_classes(detector, len(labels) or COCO_CLASSES, dict(enumerate(labels))),
        x_first=declared.bbox_order == "xy",
        in_pixels=bool(declared.bbox_normalization),  # which means that they still need it
        most_fps=declared.inference_rate or math.inf,
    )
