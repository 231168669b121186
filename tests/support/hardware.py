"""Sites for trying cameras and accelerators."""

import time

from edge.config import CameraSite
from edge.sources import open_source

PATIENCE_S = 30
PIXELS = [[573, 506], [879, 388], [585, 205], [354, 255]]
GROUND = [[0, 0], [4, 0], [4, 7], [0, 7]]


def settings(image_size=(1280, 720), calibration=(), **sections):
    """The same view in the middle of a picture of any size."""
    width, height = image_size
    pixels = [[(u - 640) * width / 1280 + width / 2, (v - 360) * width / 1280 + height / 2] for u, v in PIXELS]
    points = [{"pixel": pixel, "ground": ground} for pixel, ground in zip(pixels, GROUND)]
    return {
        "site": "test",
        "calibration": {"image_size": image_size, "points": points, **dict(calibration)},
        **sections,
    }


def site_with(*arguments, **sections):
    return CameraSite.model_validate(settings(*arguments, **sections))


def watch(*arguments, **sections):
    site = site_with(*arguments, **sections)
    return open_source(site.camera.source, site.camera.fps, site)


def problem_of(source):
    deadline_s = time.monotonic() + PATIENCE_S
    while not (problem := source.problem):
        assert time.monotonic() < deadline_s
        source.read(0.01)
    return problem


def frame_where(source, wanted):
    deadline_s = time.monotonic() + PATIENCE_S
    while not wanted(frame := source.read(PATIENCE_S)):
        assert time.monotonic() < deadline_s
    return frame
