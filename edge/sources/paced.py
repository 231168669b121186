"""A recording played at its own pace, as if it were a camera."""

import time

from edge.sources.base import Source
from edge.sources.frame import Frame


class _Paced(Source):
    def __init__(self, recording: Source) -> None:
        self.fps, self.length, self._recording = recording.fps, recording.length, recording
        self._start_s: float | None = None

    def read(self, timeout_s: float) -> Frame | None:
        frame = self._recording.read(timeout_s)
        assert frame is not None
        if self._start_s is None:
            self._start_s = time.monotonic() - frame.t_s
        time.sleep(max(0.0, self._start_s + frame.t_s - time.monotonic()))
        return frame

    def close(self) -> None:
        self._recording.close()


def paced(source: Source) -> Source:
    """Hold each frame until it is due, counting from the first read. A slow reader gets frames late, and loses none."""
    return source if source.live else _Paced(source)
