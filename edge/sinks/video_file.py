"""Opening a video file to write."""

from pathlib import Path

import cv2

from edge import InputError

CODECS = {".mp4": "mp4v", ".mkv": "mp4v", ".mov": "mp4v", ".avi": "MJPG"}  # those in every OpenCV wheel


def open_video(path: Path, fps: float, size: tuple[int, int]) -> cv2.VideoWriter:
    codec = CODECS.get(path.suffix.lower())
    if codec is None:
        raise InputError(f"cannot write a video to {path}: its name must end in one of {', '.join(CODECS)}")
    try:
        path.open("ab").close()  # OpenCV would not say why it failed
    except OSError as error:
        raise InputError(f"cannot write a video to {path}: {error.strerror}") from None
    # FFmpeg would take a relative name with a colon for a URL.
    writer = cv2.VideoWriter(str(path.absolute()), cv2.CAP_FFMPEG, cv2.VideoWriter.fourcc(*codec), fps, size)
    if not writer.isOpened():
        raise InputError(f"cannot write a video to {path}: OpenCV could not encode {codec} at {fps:g} fps")
    return writer
