"""Where frames come from. A live source keeps only its newest frame; a recording drops none."""

import contextlib
import os
import re
from functools import partial
from pathlib import Path

from edge.config.camera import BOARD_CAMERAS, URL
from edge.errors import InputError
from edge.sources.base import Source, frames, public_name
from edge.sources.folder import FolderSource
from edge.sources.live import LiveSource
from edge.sources.opencv import connect_stream, connect_usb
from edge.sources.paced import paced
from edge.sources.video import NotARecording, VideoSource

__all__ = ["Source", "frames", "open_source", "paced", "public_name"]

DEFAULT_LIVE_FPS = 10.0
VIDEO_URL = re.compile(r"[^?#]*\.(avi|m4v|mkv|mov|mp4|mpe?g|webm)([?#]|$)", re.IGNORECASE)


def open_source(source: str, fps: float | None, image_size: tuple[int, int] | None = None) -> Source:
    """`image_size` is what a USB camera is asked for. A camera that is absent is waited for, and is no error."""
    name, live_fps = public_name(source), fps or DEFAULT_LIVE_FPS
    if source in BOARD_CAMERAS:
        raise InputError(f"camera.source: {source} is not supported by this version; use a USB or RTSP camera")
    if source.startswith(("/dev/video", "/dev/v4l/")):
        return LiveSource(partial(connect_usb, source, live_fps, image_size), live_fps, name)
    if url := URL.match(source):
        source = url[0].lower() + source[url.end() :]
        if source.startswith("http"):
            if VIDEO_URL.match(source):
                return VideoSource(source, fps)
            # Cameras serve over HTTP too. Unlike a file, their stream has no length.
            with contextlib.suppress(NotARecording):
                return VideoSource(source, fps, needs_length=True)
        return LiveSource(partial(connect_stream, source), live_fps, name)
    try:
        if os.path.isdir(source):
            return FolderSource(Path(source), fps)
        with open(source, "rb") as file:
            if not file.read(1):
                raise InputError(f"{name} is empty")
    except OSError as error:
        hint = f"; a USB camera is written /dev/video{Path(source).name}" if Path(source).name.isdigit() else ""
        raise InputError(f"cannot read {name}: {error.strerror}{hint}") from None
    return VideoSource(os.path.abspath(source), fps)  # FFmpeg would take the "12:" of "12:30.avi" for a protocol
