"""The Raspberry Pi AI Camera, whose IMX500 sensor runs the network and sends its boxes with each picture."""

import math
import time

import numpy as np

from edge import InputError
from edge.config.camera import CameraConfig
from edge.config.detector import DetectorConfig
from edge.detectors.decode import decode_boxes, find_classes
from edge.detectors.network import gather
from edge.sources.live import Seen
from edge.sources.picamera import PiCapture, Size, import_picamera2
from trackers.arrays import EVERYWHERE, Array, Detections

UPLOAD_S = 600.0  # the network reaches the sensor over a slow bus, as the camera starts
BLIND_AFTER_S = 1.5
REOPEN_AFTER_S = 20.0


class AiCapture(PiCapture):
    first_frame_s = UPLOAD_S

    def __init__(
        self, detector: DetectorConfig, settings: CameraConfig, fps: float, size: Size, crop: tuple[int, ...] | None
    ) -> None:
        try:
            self._sensor = import_picamera2("picamera2.devices").IMX500(detector.model)
        except (RuntimeError, PermissionError) as error:
            raise OSError(
                f"cannot load the AI Camera ({error}); check the ribbon cable, that imx500-all is installed, and that "
                "the user is in the group 'video'"
            ) from None
        self._network = network = self._sensor.network_intrinsics
        if network is None or network.task != "object detection" or network.postprocess:
            raise InputError(
                f"{detector.model} does not declare finished boxes: use a detection network whose name ends in _pp.rpk"
            )
        labels = network.labels or []
        if network.ignore_dash_labels:
            labels = [label for label in labels if label not in ("", "-")]
        self._classes = find_classes(detector, len(labels) or 90, dict(enumerate(labels)))
        self._tensor_s = -math.inf
        super().__init__(settings, fps, size, crop, self._sensor.camera_num)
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
        return min(super()._sensor_fps(fps), self._network.inference_rate or math.inf)

    def _decode(self, outputs: list[Array]) -> Detections:
        count = int(outputs[3].flat[0]) if len(outputs) > 3 else None
        boxes, scores, classes = (output[:count] for output in outputs[:3])
        if self._network.bbox_order == "xy":
            boxes = boxes[:, [1, 0, 3, 2]]
        if self._network.bbox_normalization:  # which means that they still need it
            boxes = boxes / np.tile(self._sensor.get_input_size()[::-1], 2)
        found = decode_boxes(boxes, scores, classes, *self._classes)
        if found[:, :4].max(initial=0) > 2:
            raise OSError("the network's boxes are in pixels, but its file does not declare bbox_normalization")
        for row in found:
            corners = tuple(row[:4].clip(0, 1))
            x, y, width, height = self._sensor.convert_inference_coords(corners, self._metadata, self._camera)
            row[:4] = x, y, x + width, y + height
        return gather(found, EVERYWHERE)
