"""The detector and the camera, opened just as `run` opens them."""

import contextlib
import logging
import logging.handlers
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from edge import InputError
from edge.channel import check_aspect
from edge.config import CameraSite
from edge.detectors import create_detector
from edge.sources import CameraStuck, Source, open_source, public_name
from edge.sources.frame import Frame
from edge.sources.imx500 import UPLOAD_S
from edge.tools.doctor import system
from edge.tools.doctor.finding import Finding, Verdict
from edge.trust.freshness import Freshness
from edge.trust.picture import PictureChecks
from trackers.arrays import TRACK

PICTURE_S = 30.0  # beyond the time that any source allows itself
WATCH_S = 3.0  # in which a fault of the picture shows
REMEDIES = {
    "dark": "uncover the lens, or light the kerbs",
    "dazzled": "shade the lens, or aim it lower",
    "covered": "uncover and clean the lens",
    "blurred": "clean and focus the lens",
    "smeared": "check the link to the camera, and use camera.transport: tcp",
    "frozen": "restart the camera, or set it to one key frame a second with no intra refresh",
    "stale": "lower the camera's bit rate or resolution, and check its link",
    "low_frame_rate": "raise camera.fps, or check the camera's own rate and its link",
}


def detector(site: CameraSite, health: dict[str, Any]) -> Iterator[Finding]:
    settings = site.detector
    if health and settings.compiled_for == "hailo":
        yield Finding(Verdict.NOTE, "the Hailo is left to the running daemon")
        return
    with _warnings("edge.detectors") as fallbacks:
        backend = create_detector(site).backend
    for fallback in fallbacks:
        yield Finding(Verdict.FAIL, fallback.getMessage())
    yield Finding(Verdict.OK, f"{settings.model} runs on {backend}")
    idle_gpu = backend == "onnxruntime-cpu" and (system.DEVICES / "nvmap").exists()
    if idle_gpu and settings.accelerator == "auto" and not fallbacks:
        yield Finding(Verdict.NOTE, "this onnxruntime cannot use the GPU: install again with --onnxruntime")


def camera(site: CameraSite, health: dict[str, Any]) -> Iterator[Finding]:
    if site.camera.source is None:
        raise InputError("camera.source is missing, and `run` needs a camera, video or folder to watch")
    name = public_name(site.camera.source)
    # A board's camera has one owner, and a network camera may drop its first client for a second.
    if health and not {"no_frames", "starting"} & set(health.get("faults", [])):
        yield Finding(Verdict.NOTE, f"{name} is left to the running daemon, which gets its pictures")
        return
    sight, faults, times_s = PictureChecks(site), set[str](), []
    freshness = Freshness()
    sight.warm()
    patience_s = PICTURE_S + UPLOAD_S * (site.detector.compiled_for == "imx500")
    with open_source(site.camera.source, site.camera.fps, site) as source:
        for frame in _watch(source, name, patience_s):
            assert frame.image is not None
            height, width = frame.image.shape[:2]
            check_aspect(site, frame.image.shape)
            faults = set[str](sight.update(frame.t_s, frame.image, np.empty(0, TRACK)) | freshness.of_frame(frame))
            times_s.append((frame.number, frame.t_s))
    if len(times_s) < 2:
        raise InputError(f"{name} has fewer than two pictures")
    frames, seconds = np.subtract(times_s[-1], times_s[0])
    yield Finding(Verdict.OK, f"{name} gives {width}x{height} at {frames / seconds:.1f} frames a second")
    if not faults and not sight.freeze_findable:
        yield Finding(
            Verdict.NOTE,
            "the stream has shown no sensor noise and no key frame, so a still street can look frozen and a frozen one "
            "still: set one key frame a second, turn off intra refresh and smart coding, or raise the bit rate",
        )
    for fault in sorted(faults):
        yield Finding(Verdict.FAIL, f"the picture has the fault {fault}: {REMEDIES.get(fault, 'see docs/faults.md')}")


def _watch(source: Source, name: str, patience_s: float) -> Iterator[Frame]:
    """A few seconds of frames. Unlike the daemon, this gives up at the first failure."""
    deadline_s = time.monotonic() + patience_s
    while time.monotonic() < deadline_s:
        try:
            frame = source.read(0.1)
        except EOFError:
            return
        except CameraStuck:
            break
        if source.problem:
            raise InputError(source.problem)
        if frame:
            yield frame
            if frame.t_s >= WATCH_S:
                return
            deadline_s = time.monotonic() + PICTURE_S
    raise InputError(f"{name} gives no picture, and its driver does not answer: check its cable, and reboot")


@contextlib.contextmanager
def _warnings(logger: str) -> Iterator[list[logging.LogRecord]]:
    handler = logging.handlers.BufferingHandler(100)
    handler.setLevel(logging.WARNING)
    logging.getLogger(logger).addHandler(handler)
    try:
        yield handler.buffer
    finally:
        logging.getLogger(logger).removeHandler(handler)
