"""USB cameras and network streams through OpenCV."""

import os
import time

import cv2

from trackers.arrays import Array

OPEN_TIMEOUT_S = 10.0
READ_TIMEOUT_S = 5.0

# Native messages go straight to the terminal, past any filter of ours, and can hold a URL's password.
os.environ["OPENCV_FFMPEG_LOGLEVEL"] = "-8"
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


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


def connect_stream(url: str) -> OpenCvCapture:
    # A second thread keeps a small board abreast of a full HD stream. Each further one adds a frame of delay.
    capture = open_ffmpeg(url, threads=2)
    if not capture.isOpened():
        raise OSError("cannot connect; check the address, path, user and password")
    return OpenCvCapture(capture)


def connect_usb(device: str, fps: float, image_size: tuple[int, int] | None) -> OpenCvCapture:
    device = os.path.realpath(device)  # a replugged camera can come back under another number
    if not os.path.exists(device):
        raise OSError("no such device; is the camera plugged in?")
    if not os.access(device, os.R_OK | os.W_OK):
        raise OSError("permission denied; the user must be in the group 'video'")
    capture = cv2.VideoCapture(device, cv2.CAP_V4L2)
    if not capture.isOpened():
        raise OSError("cannot open it; another program holds it, or it is not a capture device")
    # Uncompressed 720p is more than USB 2 carries at a useful rate. A camera without MJPEG ignores the request.
    capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
    if image_size:
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, image_size[0])
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, image_size[1])
    capture.set(cv2.CAP_PROP_FPS, fps)
    return OpenCvCapture(capture)
