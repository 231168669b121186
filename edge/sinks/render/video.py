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
        self._renderer = Renderer(next(iter(site.views.values())))
        self._writer = VideoFile(Path(path), fps, self._renderer.size)
        self._first_s = math.inf

    def write(self, result: Result) -> None:
        if result.frame:
            self._first_s = min(self._first_s, result.frame.t_s)  # a recording can begin days into its run
            self._writer.write(self._renderer.draw(result), result.frame.t_s - self._first_s)

    def close(self, timeout_s: float) -> None:
        self._writer.release()
