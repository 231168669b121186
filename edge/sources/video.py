"""A video file, on disk or on a web server, as a recording."""

from collections.abc import Iterator
from fractions import Fraction

import av

from edge import InputError
from edge.config.camera import MAX_FPS, MIN_FPS
from edge.sources import tls
from edge.sources.base import Source, public_name
from edge.sources.ffmpeg import QUICK_START, Converter, has_timestamps, open_video
from edge.sources.frame import Frame
from edge.sources.keyframes import KeyFrames

DURATION_SLACK_S = 1.0  # some containers state only a duration, which the sound track can stretch
JUMP_S = 10  # in a broadcast format, a longer step is a clock that was set, as FFmpeg takes it
NOMINAL_FPS = 30.0


def is_recording(url: str) -> bool:
    """Cameras serve over HTTP too. Unlike a file, their stream has no length."""
    if (container := open_video(url, QUICK_START)) is None:
        return False
    with container:
        return has_timestamps(container) and bool(container.streams.video[0].frames or container.duration)


class _Timeline:
    """Time from the first picture, by the timestamps. Where they break off, it moves on by the last period."""

    def __init__(self, container: av.container.InputContainer) -> None:
        self._tick_s = container.streams.video[0].time_base or Fraction(0)
        self._may_jump = bool(container.format.flags & av.format.Flags.ts_discont.value)
        self._by_decoding = container.format.name == "avi"  # which stores no other order
        self._t_s: Fraction | None = None
        self._step_s = Fraction(0)
        self._ticks: int | None = None

    def time_s(self, picture: av.VideoFrame, fps: float) -> float:
        ticks = picture.dts if self._by_decoding else picture.pts
        if ticks is not None and self._ticks is not None:
            step_s = (ticks - self._ticks) * self._tick_s
            if step_s > 0 and not (self._may_jump and step_s > JUMP_S):
                self._step_s = step_s
        self._ticks = ticks
        self._t_s = Fraction(0) if self._t_s is None else self._t_s + (self._step_s or 1 / Fraction(fps))
        return float(self._t_s)


class VideoSource(Source):
    def __init__(self, source: str, fps: float | None) -> None:
        self._name = public_name(source)
        if (container := open_video(source)) is None:
            reason = (
                "the server does not answer with a video" if "://" in source else "it is not a video, or is cut short"
            )
            raise InputError(f"cannot open {self._name}: {tls.distrust(source) or reason}")
        self._container, self._stream = container, container.streams.video[0]
        self._stream.codec_context.thread_count = 1
        self._file_fps = float(self._stream.average_rate or self._stream.guessed_rate or 0)
        self._timeline = _Timeline(container) if fps is None and has_timestamps(container) else None
        self.fps = fps or self._file_fps
        if self._timeline and not MIN_FPS <= self.fps <= MAX_FPS:  # a browser's recording states none
            self.fps = NOMINAL_FPS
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
        # Not `picture.time`: PyAV 17 divides by zero for the pictures that the decoder held back.
        shown_s = float((picture.pts or 0) * (self._stream.time_base or 0))
        self._position_s = max(self._position_s, shown_s - self._start_s)
        self._key_frames.note(picture)
        image = self._converter.to_bgr(picture)
        t_s = self._timeline.time_s(picture, self.fps) if self._timeline else (self._number - 1) / self.fps
        return Frame(self._number, t_s, image, key_frame=self._key_frames.latest)

    def close(self) -> None:
        self._container.close()

    def _decode(self) -> Iterator[av.VideoFrame]:
        """Frames may be timed by their count, and boxes go by it, so none may be left out once they have begun."""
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
