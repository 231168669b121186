"""The part of a site file that the page sees and edits. It holds no secret, and need not be a valid site yet."""

from typing import Any

from pydantic import ConfigDict, Field

from edge.config.base import Section
from edge.config.calibration import MAX_POINTS, CalibrationPoint, Side
from edge.config.geometry import MAX_VERTICES, Point
from edge.config.places import MAX_KERBS
from edge.config.site import MAX_PLACES

DRAWN = ("calibration", "area", "occluders", "ignore", "crossings", "zones", "lines")

Plain = dict[str, Any]


class Part(Section):
    """Keys that are not named here stay in the file, and never reach the page."""

    model_config = ConfigDict(extra="ignore")


class Marks(Part):
    image_size: tuple[Side, Side] | None = None
    lens: str | None = None
    pixel_aspect: float | None = None
    sensor_crop: list[int] | None = None
    points: list[CalibrationPoint] = Field(default=[], max_length=MAX_POINTS)


class Shape(Part):
    model_config = ConfigDict(extra="allow")  # a shape's other keys go wherever it goes in its list

    name: str | None = None
    polygon: list[Point] | None = Field(default=None, max_length=MAX_VERTICES)
    kerbs: list[list[Point]] | None = Field(default=None, max_length=MAX_KERBS)
    waiting: list[list[Point]] | None = Field(default=None, max_length=MAX_KERBS)
    points: list[Point] | None = Field(default=None, max_length=MAX_VERTICES)
    outline: list[Point] | None = Field(default=None, max_length=MAX_VERTICES)
    foot: Point | None = None
    footprint: list[Point] | None = Field(default=None, max_length=MAX_VERTICES)
    height: float | None = None
    linger: bool | None = None


class Model(Part):
    model: str | None = None


class Broker(Part):
    host: str | None = None
    port: int | None = None


class Draft(Part):
    site: str | None = None
    calibration: Marks = Field(default_factory=Marks)
    area: list[Point] | None = Field(default=None, max_length=MAX_VERTICES)
    occluders: list[Shape] = Field(default=[], max_length=MAX_PLACES)
    ignore: list[Shape] = Field(default=[], max_length=MAX_PLACES)
    crossings: list[Shape] = Field(default=[], max_length=MAX_PLACES)
    zones: list[Shape] = Field(default=[], max_length=MAX_PLACES)
    lines: list[Shape] = Field(default=[], max_length=MAX_PLACES)
    detector: Model = Field(default_factory=Model)
    mqtt: Broker = Field(default_factory=Broker)


def draft_of(data: Any) -> Plain:
    """Raises ValidationError where the data has not even the right form."""
    return Draft.model_validate(data).model_dump(mode="json", exclude_none=True)
