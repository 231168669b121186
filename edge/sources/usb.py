"""USB cameras, through OpenCV."""

import os
from pathlib import Path

import cv2

from edge.sources.live import if_on_our_clock
from trackers.arrays import Array

STABLE_NAMES = Path("/dev/v4l/by-id")

# Native messages go straight to the terminal, past any filter of ours.
os.environ["OPENCV_FFMPEG_LOGLEVEL"] = "-8"
getattr(cv2.utils, "logging", cv2).setLogLevel(0)  # where OpenCV keeps this depends on its version


class UsbCapture:
    def __init__(self, capture: cv2.VideoCapture) -> None:
        self._capture = capture

    def grab(self) -> float | None:
        if not self._capture.grab():
            raise OSError("the pictures stopped")
        # The driver stamps each buffer as it is filled, so one that has waited its turn shows its age.
        return if_on_our_clock(self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000)

    def retrieve(self) -> Array | None:
        return self._capture.retrieve()[1]

    def close(self) -> None:
        self._capture.release()


class UsbCamera:
    """A replugged camera can come back under another number, so it is followed by its stable name."""

    def __init__(self, device: str, fps: float, image_size: tuple[int, int] | None) -> None:
        self._name, self._fps, self._image_size = device, fps, image_size

    def connect(self) -> UsbCapture:
        device = os.path.realpath(self._name)
        if not os.path.exists(device):
            raise OSError("no such device; is the camera plugged in?")
        if not os.access(device, os.R_OK | os.W_OK):
            raise OSError("permission denied; the user must be in the group 'video'")
        capture = cv2.VideoCapture(device, cv2.CAP_V4L2)
        if not capture.isOpened():
            raise OSError("cannot open it; another program holds it, or it is not a capture device")
        if device == self._name:
            self._name = next(
                (str(link) for link in STABLE_NAMES.glob("*") if os.path.realpath(link) == device), device
            )
        # Uncompressed 720p is more than USB 2 carries at a useful rate. A camera without MJPEG ignores the request.
        capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        if self._image_size:
            capture.set(cv2.CAP_PROP_FRAME_WIDTH, self._image_size[0])
            capture.set(cv2.CAP_PROP_FRAME_HEIGHT, self._image_size[1])
        capture.set(cv2.CAP_PROP_FPS, self._fps)
        if not capture.grab():  # V4L2 lets any number of programs open a camera, and only one stream from it
            capture.release()
            raise OSError("it gives no picture; another program may hold it")
        return UsbCapture(capture)
