"""The `calibration` section."""

from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import Field, model_validator

from edge.config.base import Fault, Section
from edge.config.fit import check_fit, check_spread
from edge.config.geometry import Point
from trackers.arrays import Array
from trackers.ground.camera import MAX_DEPTH_M, Camera

MAX_POINTS = 200
EDGE_MARGIN = 0.01  # of the picture's size

Side = Annotated[int, Field(ge=16, le=16384)]


class CalibrationPoint(Section):
    pixel: Point
    ground: Point


class Calibration(Section):
    image_size: tuple[Side, Side]
    points: tuple[CalibrationPoint, ...] = Field(min_length=4, max_length=MAX_POINTS)

    @property
    def pixels(self) -> Array:
        return np.array([point.pixel for point in self.points])

    @property
    def ground_m(self) -> Array:
        return np.array([point.ground for point in self.points])

    @cached_property
    def camera(self) -> Camera:
        return Camera.fit(self.pixels, self.ground_m, self.image_size)

    @property
    def errors_m(self) -> Array:
        """How far from its ground position each point's pixel lands. NaN beyond the horizon guard."""
        return np.linalg.norm(self.camera.to_ground(self.pixels) - self.ground_m, axis=1)

    @model_validator(mode="after")
    def _describes_a_camera(self) -> "Calibration":
        outside = (np.abs(self.pixels / self.image_size - 0.5) > 0.5 + EDGE_MARGIN).any(1)
        if outside.any():
            message = "lies outside the {}x{} picture; is image_size that of the picture it was read from?"
            raise Fault(message.format(*self.image_size), "points", int(outside.argmax()), "pixel")
        check_spread(self.pixels, self.ground_m)
        check_fit(self.pixels, self.ground_m, self.image_size)
        if np.isnan(self.errors_m).mean() >= 0.5:
            raise Fault(f"these put the ground over {MAX_DEPTH_M:.0f} m from the camera; are they in metres?", "points")
        return self
