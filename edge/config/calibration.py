"""The `calibration` section."""

from functools import cached_property
from typing import Annotated

from pydantic import Field

from edge.config.base import Section
from edge.config.geometry import Point
from trackers.ground.camera import Camera

MAX_POINTS = 200

Side = Annotated[int, Field(ge=16, le=16384)]


class CalibrationPoint(Section):
    pixel: Point
    ground: Point


class Calibration(Section):
    image_size: tuple[Side, Side]
    points: tuple[CalibrationPoint, ...] = Field(min_length=4, max_length=MAX_POINTS)

    @cached_property
    def camera(self) -> Camera:
        return Camera.fit([p.pixel for p in self.points], [p.ground for p in self.points], self.image_size)
