"""The annotated video's file."""

from pathlib import Path

from edge.config import Site
from edge.rules.result import Result
from edge.sinks.base import Sink
from edge.sinks.render.renderer import Renderer
from edge.sinks.video_file import open_video


class VideoSink(Sink):
    def __init__(self, path: Path | str, site: Site, fps: float) -> None:
        self._renderer = Renderer(site)
        self._writer = open_video(Path(path), fps, self._renderer.size)

    def write(self, result: Result) -> None:
        if result.frame:
            self._writer.write(self._renderer.draw(result))

    def close(self, timeout_s: float) -> None:
        self._writer.release()
