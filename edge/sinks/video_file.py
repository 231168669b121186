"""Writing a video file that browsers play. OpenCV's wheels have no H.264 encoder, so this goes through PyAV."""

import contextlib
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import cast

import av
import numpy as np

from edge import InputError
from trackers.arrays import Array

H264 = "libx264", "yuv420p", {"preset": "ultrafast", "crf": "23"}
VP9 = "libvpx-vp9", "yuv420p", {"deadline": "realtime", "cpu-used": "8", "crf": "30", "b": "0"}
MJPEG = "mjpeg", "yuvj420p", {"qmin": "3", "qmax": "3"}
ENCODERS = {".mp4": H264, ".mkv": H264, ".mov": H264, ".webm": VP9, ".avi": MJPEG}


class VideoFile:
    def __init__(self, path: Path, fps: float, size: tuple[int, int]) -> None:
        if path.suffix.lower() not in ENCODERS:
            raise InputError(f"cannot write a video to {path}: its name must end in one of {', '.join(ENCODERS)}")
        encoder, pixels, options = ENCODERS[path.suffix.lower()]
        if encoder not in av.codecs_available:
            raise InputError(f"cannot write a video to {path}: this FFmpeg has no {encoder}; name it .avi")
        self._path, self._rate, self._tick = path, Fraction(fps).limit_denominator(1001), -1
        with self._writing():
            path.open("ab").close()  # FFmpeg would not try before the first picture
            self._container = av.open(str(path.absolute()), "w")  # it would take a name with a colon for a URL
        self._stream = cast(av.VideoStream, self._container.add_stream(encoder, self._rate, options))
        codec = self._stream.codec_context
        codec.width, codec.height = (side + side % 2 for side in size)  # colour is at half size
        codec.pix_fmt = pixels

    def write(self, image: Array, t_s: float | None = None) -> None:
        """A picture is shown at `t_s`, or else a period after the last."""
        height, width = image.shape[:2]
        if height % 2 or width % 2:
            image = np.pad(image, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
        picture = av.VideoFrame.from_ndarray(image, "bgr24")
        self._tick = max(self._tick + 1, round((t_s or 0) * self._rate))
        picture.pts, picture.time_base = self._tick, 1 / self._rate
        with self._writing():
            self._container.mux(self._stream.encode(picture))

    def release(self) -> None:
        with self._writing(), self._container:
            self._container.mux(self._stream.encode(None))

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except (OSError, av.FFmpegError) as error:
            raise InputError(f"cannot write a video to {self._path}: {error.strerror}") from None
