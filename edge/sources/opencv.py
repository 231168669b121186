"""USB cameras and network streams through OpenCV."""

import os
import time
from pathlib import Path

import cv2

from trackers.arrays import Array

OPEN_TIMEOUT_S = 10.0
READ_TIMEOUT_S = 5.0
TRANSPORTS = {"auto": "rtsp_flags;prefer_tcp", "tcp": "rtsp_transport;tcp", "udp": "rtsp_transport;udp"}
STABLE_NAMES = Path("/dev/v4l/by-id")

# Native messages go straight to the terminal, past any filter of ours, and can hold a URL's password.
os.environ["OPENCV_FFMPEG_LOGLEVEL"] = "-8"
getattr(cv2.utils, "logging", cv2).setLogLevel(0)  # where OpenCV keeps this depends on its version


def open_ffmpeg(source: str, threads: int = 1) -> cv2.VideoCapture:
    settings = [
        *(cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, round(1000 * OPEN_TIMEOUT_S)),
        *(cv2.CAP_PROP_READ_TIMEOUT_MSEC, round(1000 * READ_TIMEOUT_S)),
        *(cv2.CAP_PROP_N_THREADS, threads),
    ]
    return cv2.VideoCapture(source, cv2.CAP_FFMPEG, settings)


class OpenCvCapture:
    def __init__(self, capture: cv2.VideoCapture) -> None:
        self._capture = capture

    def grab(self) -> None:
        start_s = time.monotonic()
        # At a timeout FFmpeg flushes the decoder, and what comes out of it is seconds old.
        if not self._capture.grab() or time.monotonic() - start_s >= READ_TIMEOUT_S:
            raise OSError("the pictures stopped")

    def retrieve(self) -> Array | None:
        return self._capture.retrieve()[1]

    def close(self) -> None:
        self._capture.release()


def choose_transport(transport: str) -> None:
    """OpenCV takes this only from the environment, which is unsafe to change once the camera's thread runs."""
    os.environ["OPENCV_FFMPEG_CAPTURE_OPTIONS"] = TRANSPORTS[transport]


def connect_stream(url: str, transport: str) -> OpenCvCapture:
    # A second thread keeps a small board abreast of a full HD stream. Each further one adds a frame of delay.
    capture = open_ffmpeg(url, threads=2)
    if not capture.isOpened():
        forced = "" if transport == "auto" else f", and that the camera accepts camera.transport: {transport}"
        raise OSError(f"cannot connect; check the address, path, user and password{forced}")
    return OpenCvCapture(capture)


class UsbCamera:
    """A replugged camera can come back under another number, so it is followed by its stable name."""

    def __init__(self, device: str, fps: float, image_size: tuple[int, int] | None) -> None:
        self._name, self._fps, self._image_size = device, fps, image_size

    def connect(self) -> OpenCvCapture:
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
        return OpenCvCapture(capture)
