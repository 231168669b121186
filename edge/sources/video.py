"""A video file, on disk or on a web server, as a recording."""

from collections.abc import Iterator

import av

from edge import InputError
from edge.config.camera import MAX_FPS, MIN_FPS
from edge.sources.base import Source, public_name
from edge.sources.ffmpeg import QUICK_START, Converter, has_timestamps, open_video
from edge.sources.frame import Frame
from edge.sources.keyframes import KeyFrames

DURATION_SLACK_S = 1.0  # some containers state only a duration, which the sound track can stretch


def is_recording(url: str) -> bool:
    """Cameras serve over HTTP too. Unlike a file, their stream has no length."""
    if (container := open_video(url, QUICK_START)) is None:
        return False
    with container:
        return has_timestamps(container) and bool(container.streams.video[0].frames or container.duration)


class VideoSource(Source):
    def __init__(self, source: str, fps: float | None) -> None:
        self._name = public_name(source)
        if (container := open_video(source)) is None:
            reason = (
                "the server does not answer with a video" if "://" in source else "it is not a video, or is cut short"
            )
            raise InputError(f"cannot open {self._name}: {reason}")
        self._container, self._stream = container, container.streams.video[0]
        self._stream.codec_context.thread_count = 1
        self._file_fps = float(self._stream.average_rate or self._stream.guessed_rate or 0)
        self.fps = fps or self._file_fps
        length = self._stream.frames or round((container.duration or 0) / av.time_base * self._file_fps)
        self.length = length if 0 < length < 1e9 else None
        if not MIN_FPS <= self.fps <= MAX_FPS:
            self.close()
            raise InputError(f"{self._name} does not state a usable frame rate: set camera.fps")
        self._number, self._stored, self._position_s = 0, 0, 0.0
        self._start_s = float((self._stream.start_time or 0) * (self._stream.time_base or 0))
        self._pictures, self._converter, self._key_frames = self._decode(), Converter(), KeyFrames()

    def read(self, timeout_s: float) -> Frame:
        if (picture := next(self._pictures, None)) is None:
            self._check_complete()
            raise EOFError
        self._number += 1
        self._position_s = max(self._position_s, (picture.time or 0) - self._start_s)
        self._key_frames.note(picture)
        image = self._converter.to_bgr(picture)
        return Frame(self._number, (self._number - 1) / self.fps, image, key_frame=self._key_frames.latest)

    def close(self) -> None:
        self._container.close()

    def _decode(self) -> Iterator[av.VideoFrame]:
        """Frames are timed by their count, so none may be left out once they have begun."""
        broken = False
        for packet in self._packets():
            try:
                pictures = self._stream.codec_context.decode(packet)
            except av.FFmpegError:
                broken = self._number > 0
                continue
            if broken and packet:
                raise InputError(f"{self._name} is damaged after frame {self._number}")
            self._stored += packet is not None
            yield from pictures

    def _packets(self) -> Iterator[av.Packet | None]:
        """As far as they can be read, and then None, which brings out the pictures that the decoder holds."""
        try:
            yield from (packet for packet in self._container.demux(self._stream) if packet.size)
        except (av.FFmpegError, OSError):
            raise InputError(f"{self._name} is damaged or cut short after frame {self._number}") from None
        yield None

    def _check_complete(self) -> None:
        if self._number == 0:
            raise InputError(f"{self._name} holds no picture that can be decoded")
        # A clip trimmed without re-encoding stores, and counts, frames that it does not show.
        if self.length is None or self._stored >= self.length:
            return
        # At a variable rate the length is an estimate, so go by the time reached.
        slack_s = 0.5 / self._file_fps if self._stream.frames else DURATION_SLACK_S
        if self._position_s + slack_s < (self.length - 1) / self._file_fps:
            raise InputError(f"{self._name} is cut short: it ends at frame {self._number} of {self.length}")
