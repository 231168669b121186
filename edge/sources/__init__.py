"""Where frames come from. A live source keeps only its newest frame; a recording drops none."""

import os
import re
from functools import partial
from pathlib import Path

from edge import InputError
from edge.config import CameraSite
from edge.config.camera import BOARD_CAMERAS, URL, CameraConfig
from edge.config.detector import DetectorConfig
from edge.sources import jetson, picamera
from edge.sources.base import Source, frames, public_name
from edge.sources.corrected import rotated, straightened
from edge.sources.folder import FolderSource
from edge.sources.live import CameraStuck, LiveSource
from edge.sources.paced import paced
from edge.sources.stream import NetworkCamera
from edge.sources.usb import UsbCamera
from edge.sources.video import VideoSource, is_recording
from edge.sources.view import CalibratedView

__all__ = ["CameraStuck", "Source", "frames", "open_camera", "open_source", "paced", "public_name"]

DEFAULT_LIVE_FPS = 10.0
DEFAULT_BOARD_SIZE = (1280, 720)
VIDEO_URL = re.compile(r"[^?#]*\.(avi|m4v|mkv|mov|mp4|mpe?g|webm)([?#]|$)", re.IGNORECASE)

Size = tuple[int, int]


def open_source(source: str, fps: float | None, site: CameraSite | None = None) -> Source:
    """Pictures as the pipeline needs them: with a site, upright and straight. An absent camera is waited for."""
    if site is None:
        return open_camera(CameraConfig.model_construct(source=source, fps=fps))
    calibration = site.calibration
    # The site's login is for the site's camera, and must not go to a server named in its place.
    login = {} if source == site.camera.source else {"username": None, "certificate_file": None}
    camera = site.camera.model_copy(update={"source": source, "fps": fps, **login})
    network = site.detector if site.detector.compiled_for == "imx500" and source == site.camera.source else None
    return straightened(open_camera(camera, calibration.image_size, site, network), calibration)


def open_camera(
    camera: CameraConfig,
    image_size: Size | None = None,
    site: CameraSite | None = None,
    network: DetectorConfig | None = None,
) -> Source:
    """Pictures as the site file's pixels refer to them: upright, and not straightened.

    With a site, a board's camera is held to its calibrated view.
    """
    assert camera.source is not None
    size = (image_size[1], image_size[0]) if image_size and camera.rotation in (90, 270) else image_size
    if network and (refusal := network.refusal_of(camera, site.calibration.pixel_aspect if site else None)):
        raise InputError(refusal)
    if camera.source in BOARD_CAMERAS:
        return _open_board_camera(camera, size or DEFAULT_BOARD_SIZE, CalibratedView(site) if site else None, network)
    return rotated(_open_other(camera, size), camera.rotation)


def _open_board_camera(
    camera: CameraConfig, size: Size, view: CalibratedView | None, network: DetectorConfig | None
) -> Source:
    fps = camera.fps or DEFAULT_LIVE_FPS
    if size[0] % 2 or size[1] % 2:
        raise InputError(f"calibration.image_size must be even numbers for {camera.source}")
    if camera.source == "jetson":
        jetson.require_gstreamer()
        source = LiveSource(partial(jetson.JetsonCapture, camera, fps, size, view), fps, "jetson")
        return rotated(source, camera.rotation)
    picamera.import_picamera2()
    if network is None:
        source = LiveSource(partial(picamera.PiCapture, camera, fps, size, view), fps, "picamera2")
        return source if camera.rotation == 180 else rotated(source, camera.rotation)

    from edge.detectors.models import locate_model
    from edge.sources import imx500

    locate_model(network.model)
    return LiveSource(partial(imx500.AiCapture, network, camera, fps, size, view), fps, "picamera2", imx500.UPLOAD_S)


def _open_other(camera: CameraConfig, size: Size | None) -> Source:
    source, fps = camera.address(), camera.fps
    name, live_fps = public_name(source), fps or DEFAULT_LIVE_FPS
    if source.startswith(("/dev/video", "/dev/v4l/")):
        return LiveSource(UsbCamera(source, live_fps, size).connect, live_fps, name)
    if url := URL.match(source):
        source = url[0].lower() + source[url.end() :]
        if (
            source.startswith("http")
            and not camera.certificate_file
            and (VIDEO_URL.match(source) or is_recording(source))
        ):
            return VideoSource(source, fps)
        return LiveSource(NetworkCamera(source, camera).connect, live_fps, name)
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
