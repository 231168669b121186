"""The annotated video's file."""

import math
from pathlib import Path

from edge.config import Site
from edge.rules.result import Result
from edge.sinks.base import Sink
from edge.sinks.render.renderer import Renderer
from edge.sinks.video_file import VideoFile


class VideoSink(Sink):
    def __init__(self, path: Path | str, site: Site, fps: float) -> None:
        self._renderer = Renderer(site)
        self._writer = VideoFile(Path(path), fps, self._renderer.size)
        self._fps, self._first_s, self._tick = fps, math.inf, -1

    def write(self, result: Result) -> None:
        if result.frame:
            self._first_s = min(self._first_s, result.t_s)  # a recording can begin days into its run
            tick, self._tick = self._tick, round((result.t_s - self._first_s) * self._fps)
            if self._tick > tick or len(result.site.views) == 1:  # several cameras bring more steps than that
                return self._writer.write(self._renderer.draw(result), result.t_s - self._first_s)
        return self._renderer.note(result)

    def close(self, timeout_s: float) -> None:
        self._writer.release()
