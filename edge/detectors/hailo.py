"""A Hailo accelerator, as on the Raspberry Pi AI HAT, through picamera2's wrapper."""

import concurrent.futures
import contextlib
import weakref
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from edge import InputError
from edge.config.detector import DetectorConfig
from edge.detectors.decode import decode_boxes, find_classes
from edge.detectors.network import YOLO
from edge.sources.picamera import import_picamera2
from trackers.arrays import Array

DEADLINE_S = 1.0
FIRST_DEADLINE_S = 10.0


class HailoNetwork:
    backend, traits = "hailo", YOLO

    def __init__(self, path: Path, settings: DetectorConfig) -> None:
        devices = import_picamera2("picamera2.devices")
        if not hasattr(devices, "Hailo"):  # picamera2 leaves it out in silence
            raise InputError(f"{path} needs Hailo's runtime, which is not installed: sudo apt install hailo-all")
        try:
            self._hailo = _open(devices.Hailo, path)
        except Exception as error:  # HailoRT's errors share no other base
            raise _cannot_run(path, error) from None
        # The wrapper shares one handle in a process, and frees the chip only when every user has closed it.
        self.close = weakref.finalize(self, self._hailo.close)
        self.close.atexit = False  # a wedged chip would keep the process from ending
        with contextlib.ExitStack() as failing:
            failing.callback(self.close)
            self._classes = find_classes(settings, self._try_out(path), {})
            failing.pop_all()

    def __call__(self, picture: Array) -> Array:
        by_class = self._run(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB), DEADLINE_S)
        rows = np.vstack([np.reshape(each, (-1, 5)) for each in by_class])
        classes = np.repeat(np.arange(len(by_class)), [len(each) for each in by_class])
        return decode_boxes(rows[:, [1, 0, 3, 2]] * np.tile(self.size_px, 2), rows[:, 4], classes, *self._classes)

    def _try_out(self, path: Path) -> int:
        """Gives the number of classes."""
        try:
            height, width, _ = self._hailo.get_input_shape()
            self.size_px = width, height
            by_class = self._run(np.zeros((height, width, 3), np.uint8), FIRST_DEADLINE_S)
        except Exception as error:
            raise _cannot_run(path, error) from None
        if not isinstance(by_class, list):
            raise InputError(f"{path} does not give boxes by class: use a detection model compiled with Hailo's NMS")
        return len(by_class)

    def _run(self, rgb: Array, deadline_s: float) -> Any:
        try:
            return self._hailo.run_async(rgb).result(deadline_s)  # run() would wait for ever
        except concurrent.futures.TimeoutError:
            raise TimeoutError(f"the Hailo gave no answer in {deadline_s:g} s") from None


def _open(wrapper: Any, path: Path) -> Any:
    """The wrapper counts itself as a user before it loads the model, and stays counted if that fails."""
    hailo = wrapper.__new__(wrapper)
    try:
        hailo.__init__(str(path))
    except Exception:
        if hasattr(hailo, "target"):
            hailo.configured_infer_model = None  # which close() deletes
            hailo.close()
        raise
    return hailo


def _cannot_run(path: Path, error: Exception) -> InputError:
    return InputError(
        f"the Hailo cannot run {path} ({error}): check that `hailortcli fw-control identify` finds it, that "
        "no other program holds it, that the user may open /dev/hailo0, and that the file is for this chip"
    )
