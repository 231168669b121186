"""A video file, on disk or on a web server, as a recording."""

import re

import cv2

from edge import InputError
from edge.config.camera import MAX_FPS, MIN_FPS
from edge.sources.base import Source, public_name
from edge.sources.frame import Frame
from edge.sources.opencv import open_ffmpeg

COUNTS_FRAMES = re.compile(r"\.(avi|m4v|mov|mp4)([?#]|$)", re.IGNORECASE)
DURATION_SLACK_S = 1.0  # other containers state only a duration, which the sound track can stretch
TEXT_CODEC = cv2.VideoWriter.fourcc(*"ansi")  # FFmpeg will draw a text file as a video
RESYNC_FRAMES = 300  # how far to look past a frame that will not decode: a long gap between key frames


class NotARecording(InputError):
    pass


class VideoSource(Source):
    def __init__(self, source: str, fps: float | None, needs_length: bool = False) -> None:
        self._source, self._name = source, public_name(source)
        self._capture = open_ffmpeg(source)
        self._number, self._position_s = 0, 0.0
        self._file_fps = self._capture.get(cv2.CAP_PROP_FPS)
        self.fps = fps or self._file_fps
        length = self._capture.get(cv2.CAP_PROP_FRAME_COUNT)
        self.length = int(length) if 0 < length < 1e9 else None
        is_video = self._capture.isOpened() and self._capture.get(cv2.CAP_PROP_FOURCC) != TEXT_CODEC
        if not is_video or (needs_length and self.length is None):
            self.close()
            reason = (
                "the server does not answer with a video" if "://" in source else "it is not a video, or is cut short"
            )
            raise NotARecording(f"cannot open {self._name}: {reason}")
        if not MIN_FPS <= self.fps <= MAX_FPS:
            self.close()
            raise InputError(f"{self._name} does not state a usable frame rate: set camera.fps")

    def read(self, timeout_s: float) -> Frame:
        found, image = self._capture.read()
        if not found:
            self._check_complete()
            raise EOFError
        self._number += 1
        self._position_s = max(self._position_s, self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000)
        return Frame(self._number, (self._number - 1) / self.fps, image)

    def close(self) -> None:
        self._capture.release()

    def _check_complete(self) -> None:
        """OpenCV reports damage and the end of a video alike."""
        if self._number == 0:
            raise InputError(f"{self._name} holds no picture that can be decoded")
        if self.length is None or self._number >= self.length:
            return
        if any(self._capture.grab() for _ in range(RESYNC_FRAMES)):
            raise InputError(f"{self._name} is damaged after frame {self._number} of {self.length}")
        # At a variable rate the length is an estimate, so go by the time reached.
        slack_s = 0.5 / self._file_fps if COUNTS_FRAMES.search(self._source) else DURATION_SLACK_S
        if self._position_s + slack_s >= (self.length - 1) / self._file_fps:
            return
        if self._stored_frames() < self.length:
            raise InputError(f"{self._name} is cut short: it ends at frame {self._number} of {self.length}")

    def _stored_frames(self) -> int:
        """A clip trimmed without re-encoding stores, and counts, frames that it does not show."""
        packets = open_ffmpeg(self._source)
        packets.set(cv2.CAP_PROP_FORMAT, -1)
        count = sum(iter(packets.grab, False))
        packets.release()
        return count
