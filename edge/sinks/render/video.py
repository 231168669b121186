"""The annotated video's file."""

from pathlib import Path

import cv2

from edge.config import Site
from edge.errors import InputError
from edge.pipeline import Result
from edge.sinks.render.places import States
from edge.sinks.render.renderer import Renderer

CODECS = {".mp4": "mp4v", ".mkv": "mp4v", ".mov": "mp4v", ".avi": "MJPG"}  # those in every OpenCV wheel


class VideoSink:
    def __init__(self, path: Path | str, site: Site, fps: float) -> None:
        path = Path(path)
        codec = CODECS.get(path.suffix.lower())
        if codec is None:
            raise InputError(f"cannot write a video to {path}: its name must end in one of {', '.join(CODECS)}")
        self._renderer = Renderer(site)
        try:
            path.open("ab").close()  # OpenCV would not say why it failed
        except OSError as error:
            raise InputError(f"cannot write a video to {path}: {error.strerror}") from None
        # FFmpeg would take a relative name with a colon for a URL.
        name, fourcc = str(path.absolute()), cv2.VideoWriter.fourcc(*codec)
        self._writer = cv2.VideoWriter(name, cv2.CAP_FFMPEG, fourcc, fps, self._renderer.size)
        if not self._writer.isOpened():
            raise InputError(f"cannot write a video to {path}: OpenCV could not encode {codec} at {fps:g} fps")

    def __enter__(self) -> "VideoSink":
        return self

    def __exit__(self, *_: object) -> None:
        self._writer.release()

    def write(self, result: Result, states: States) -> None:
        self._writer.write(self._renderer.draw(result, states))
