"""Keeps the brightness of a stream's latest key frame, just as it was decoded, by which a freeze is known."""

from typing import cast

import av
import numpy as np

from trackers.arrays import Array

BYTE_LUMA = {"yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuv444p", "yuvj444p", "gray"}


class KeyFrames:
    """It must be shown every picture, even those that are then dropped."""

    def __init__(self) -> None:
        self.latest: Array | None = None
        self._after_key_frame = True

    def note(self, picture: av.VideoFrame) -> None:
        # Where every picture is a key frame, as in MJPEG, the pictures themselves say as much.
        if picture.key_frame and not self._after_key_frame:
            plane = picture.planes[0] if picture.format.name in BYTE_LUMA else picture.reformat(format="gray").planes[0]
            rows = np.frombuffer(cast(bytes, plane), np.uint8).reshape(plane.height, plane.line_size)
            self.latest = rows[:, : plane.width]
        self._after_key_frame = bool(picture.key_frame)
