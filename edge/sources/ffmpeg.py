"""What videos and network streams share of FFmpeg.

They go through PyAV, since OpenCV's capture scales every picture to the size of the first, cannot receive without
decoding, and takes its options from the environment. The text of PyAV's errors holds the URL with its password, so
it must never be shown.
"""

import warnings
from typing import Any

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from edge.sources import tls
from trackers.arrays import Array

OPEN_TIMEOUT_S = 10.0
READ_TIMEOUT_S = 5.0
# FFmpeg would study a stream for seconds, and then hand all that over at once.
QUICK_START = {"analyzeduration": "100000", "fpsprobesize": "0"}
# Before version 19, PyAV refuses a video whose title is not UTF-8.
ANY_TITLE: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}

warnings.filterwarnings("ignore", "The demuxer did not use these options")  # those for TLS, where there is none
av.logging.set_level(None)  # FFmpeg's messages can hold the URL too


def open_video(source: str, options: dict[str, str] | None = None) -> InputContainer | None:
    """None if it cannot be opened, or has no video that can be decoded."""
    options = (options or {}) | tls.verifying()  # whatever the scheme, since a server may redirect
    try:
        container = av.open(source, container_options=options, timeout=(OPEN_TIMEOUT_S, READ_TIMEOUT_S), **ANY_TITLE)
    except (av.FFmpegError, OSError):
        return None
    videos = container.streams.video
    if videos and videos[0].codec_context and container.format.name != "tty":  # which draws a text file as a video
        return container
    container.close()
    return None


def has_timestamps(container: InputContainer) -> bool:
    """For a bare run of pictures, such as MJPEG or raw H.264, FFmpeg makes them up."""
    bare = container.format.flags & av.format.Flags.no_timestamps.value
    return not bare and not container.format.name.endswith("pipe")


class Converter:
    """Decoded pictures to BGR, each at its own size. FFmpeg's tables are kept from one to the next."""

    def __init__(self) -> None:
        self._reformatter = VideoReformatter()

    def to_bgr(self, picture: av.VideoFrame) -> Array:
        image = self._reformatter.reformat(picture, format="bgr24", interpolation="BICUBIC", threads=1).to_ndarray()
        turn = TURNS.get(-picture.rotation % 360)  # as a phone marks its videos
        return np.ascontiguousarray(image) if turn is None else cv2.rotate(image, turn)
