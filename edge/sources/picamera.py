"""A Raspberry Pi camera module through picamera2."""

import atexit
import concurrent.futures
import importlib
import math
import os
import time
from typing import Any

import numpy as np

from edge import InputError
from edge.config.camera import CameraConfig
from edge.sources.live import POLL_S, NotYet, Seen, if_on_our_clock
from edge.sources.view import CalibratedView, View
from trackers.arrays import Array

FIRST_FRAME_S = 5.0
DEADLINE_S = 1.5
SLOWEST_FPS = 10.0  # of the sensor: any slower, and its exposures smear people who walk. The rest are skipped.

Size = tuple[int, int]


def import_picamera2(module: str = "picamera2") -> Any:
    os.environ.setdefault("LIBCAMERA_LOG_LEVELS", "*:ERROR")  # it would write a screenful at every reopening
    try:
        return importlib.import_module(module)
    except Exception as error:  # a clash with numpy is a ValueError
        if "numpy" in str(error).lower():
            remedy = (
                f"the system's picamera2 was built for another numpy than this environment's {np.__version__}; "
                "on Pi OS Bookworm, install 'numpy<2' and 'opencv-python-headless<4.12' in it"
            )
        else:
            remedy = (
                "run `sudo apt install python3-picamera2`, and make the environment from the system's Python with "
                "--system-site-packages"
            )
        raise InputError(f"cannot import {module} ({error}): {remedy}") from None


class PiCapture:
    """Half a turn is made on the sensor, where it is free; `size` is before any quarter turn."""

    first_frame_s = FIRST_FRAME_S

    def __init__(
        self, settings: CameraConfig, fps: float, size: Size, view: CalibratedView | None, index: int | None = None
    ) -> None:
        self._camera = _open(settings.index if index is None else index)
        self._view = view
        self._job: Any = None
        self._request: Any = None
        try:
            self._start(settings, fps, size)
        except BaseException as error:
            self.close()
            if isinstance(error, RuntimeError):
                raise OSError(f"cannot start it: {error}") from None
            raise
        self._due_s = time.monotonic() + self.first_frame_s

    def grab(self) -> float | None:
        self._release()
        self._job = self._job or self._camera.capture_request(wait=False)
        try:
            self._request, self._job = self._job.get_result(POLL_S), None
        except concurrent.futures.TimeoutError:  # a stalled sensor raises nothing by itself
            if time.monotonic() > self._due_s:
                raise OSError("the pictures stopped; check the ribbon cable and the power supply") from None
            raise NotYet from None
        self._due_s, self._metadata = time.monotonic() + DEADLINE_S, self._request.get_metadata()
        if self._view:
            self._view.check(View(self._camera.camera_properties["Model"], tuple(self._metadata["ScalerCrop"])))
        # The two clocks that the sensor's time may be on differ only after a suspend, which a Pi cannot do.
        return if_on_our_clock(self._metadata["SensorTimestamp"] / 1e9)

    def retrieve(self) -> Array | Seen:
        return self._request.make_array("main")

    def close(self) -> None:
        try:
            self._release()
            self._camera.cancel_all_and_flush()  # or stop() queues for ever behind a capture that never ends
            self._camera.stop()
        finally:
            self._camera.close()

    def _start(self, settings: CameraConfig, fps: float, size: Size) -> None:
        rate = self._sensor_fps(fps)
        mode = _choose_mode(self._camera.sensor_modes, size, rate, settings.sensor_mode)
        flip = settings.rotation == 180
        configuration = self._camera.create_video_configuration(
            main={"size": size, "format": "RGB888"},  # libcamera's name for bytes in the order blue, green, red
            sensor={"output_size": mode["size"], "bit_depth": mode["bit_depth"]},
            controls={"FrameDurationLimits": (round(1e6 / min(rate, mode["fps"])),) * 2},
            transform=importlib.import_module("libcamera").Transform(hflip=flip, vflip=flip),
            queue=False,
        )
        self._camera.configure(configuration)
        self._camera.start()

    def _sensor_fps(self, fps: float) -> float:
        return max(fps, SLOWEST_FPS)

    def _release(self) -> None:
        request, self._request = self._request, None
        if request:
            request.release()


def _open(index: int) -> Any:
    library = import_picamera2().Picamera2
    if index >= (count := len(library.global_camera_info())):
        raise OSError(
            f"there is no camera number {index} ({count} found); check the ribbon cable with `rpicam-hello "
            "--list-cameras`, and that the user is in the group 'video'"
        )
    try:
        camera = library(index)
    except RuntimeError:
        raise OSError("cannot open it; another process holds it, or the user is not in the group 'video'") from None
    atexit.unregister(camera.close)  # on a stuck camera, that would keep the process from ending
    return camera


def _choose_mode(modes: list[dict[str, Any]], size: Size, fps: float, pinned: Size | None) -> dict[str, Any]:
    """The widest view. Left alone, libcamera takes the mode nearest in size, which is often a crop of the middle."""
    modes = [mode for mode in modes if "crop_limits" in mode]
    if not modes:
        raise OSError("it is not a camera module; a USB camera is written /dev/video0, or better /dev/v4l/by-id/...")
    widest = max(math.prod(mode["crop_limits"][2:]) for mode in modes)
    if pinned:
        choice = [mode for mode in modes if tuple(mode["size"]) == pinned]
    else:
        choice = [mode for mode in modes if math.prod(mode["crop_limits"][2:]) > 0.99 * widest]
    if not choice:
        sizes = ", ".join(dict.fromkeys(str(list(mode["size"])) for mode in modes))
        raise OSError(f"camera.sensor_mode must be one of {sizes} on this camera")
    return min(choice, key=lambda m: (m["fps"] < fps, m["size"][0] < size[0], m["size"][0], -m["bit_depth"]))
