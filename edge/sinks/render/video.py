"""The annotated video's file."""

from pathlib import Path

from edge.config import Site
from edge.pipeline import Result
from edge.sinks.render.places import States
from edge.sinks.render.renderer import Renderer
from edge.sinks.video_file import open_video


class VideoSink:
    def __init__(self, path: Path | str, site: Site, fps: float) -> None:
        self._renderer = Renderer(site)
        self._writer = open_video(Path(path), fps, self._renderer.size)

    def __enter__(self) -> "VideoSink":
        return self

    def __exit__(self, *_: object) -> None:
        self._writer.release()

    def write(self, result: Result, states: States) -> None:
        self._writer.write(self._renderer.draw(result, states))
