"""All that the page edits, finished or not. It holds no secret, and has one form however many cameras there are."""

from typing import Any, Literal

from pydantic import Field

from edge.config.base import KeyPath, Section
from edge.config.calibration import MAX_POINTS, Side
from edge.config.geometry import MAX_VERTICES, Coordinate, Point
from edge.config.places import MAX_KERBS
from edge.config.site import MAX_CAMERAS, MAX_PLACES

Plain = dict[str, Any]
Kind = Literal["area", "crossing", "zone", "line", "occluder", "solid", "ignore"]


class Corner(Section):
    """Measured on the ground, or pinned to a camera's pixel, where it stays whatever becomes of the calibration."""

    ground: Point | None = None
    pixel: Point | None = None
    camera: int | None = None


class Part(Section):
    origin: tuple[int | str, ...] | None = None  # in the file as it was opened, which has its comments and other keys
    typed: dict[str, str] = Field(default={})  # the text of its number fields, which may be no number yet


class Mark(Part):
    pixel: Point
    x: Coordinate | None = None
    y: Coordinate | None = None


class Measure(Part):
    """The clicks and lengths of a rectangle, or of one known length."""

    clicks: list[Point] = Field(default=[], max_length=4)
    first: float | None = None
    second: float | None = None
    is_crossing: bool = True
    used: tuple[float, float] | None = None  # the lengths with which it last became the calibration


class DraftCamera(Part):
    id: int
    name: str = ""
    link: int | None = None  # stands for its source and login, which stay on the server
    held: dict[str, str] = Field(default={})  # by field, a key for what is typed and not yet connected, likewise
    fps: str = ""
    rotation: int = 0
    thermal: bool = False
    own_detector: bool = False
    image_size: tuple[Side, Side] | None = None
    lens: str | None = None
    pixel_aspect: float | None = None
    sensor_crop: list[int] | None = None
    marks: list[Mark] = Field(default=[], max_length=MAX_POINTS)
    rectangle: Measure = Field(default_factory=Measure)
    span: Measure = Field(default_factory=Measure)


class Shape(Part):
    kind: Kind
    name: str = ""
    camera: int | None = None  # whose own it is
    corners: list[Corner] = Field(default=[], max_length=MAX_VERTICES)
    kerbs: list[list[Corner]] = Field(default=[], max_length=MAX_KERBS)
    waiting: list[list[Corner]] = Field(default=[], max_length=MAX_KERBS)
    foot: Corner | None = None
    height: float | None = None
    linger: bool = False


class Sketch(Section):
    """A shape that is being drawn."""

    kind: Kind | Literal["kerb", "waiting"]
    camera: int
    corners: list[Corner] = Field(default=[], max_length=MAX_VERTICES)
    crossing: int | None = None  # the shape that a kerb or a waiting area is for
    wants_foot: bool = False


class Draft(Section):
    site: str = ""
    cameras: list[DraftCamera] = Field(min_length=1, max_length=MAX_CAMERAS)
    shapes: list[Shape] = Field(default=[], max_length=8 * MAX_PLACES)
    sketch: Sketch | None = None
    model: str | None = None
    host: str = ""
    port: str = ""


class Item(dict[str, Any]):
    """A mapping on its way into the file, which knows where it was there, and what the page calls it."""

    def __init__(self, values: Plain, origin: KeyPath | None, title: str = "", **about: Any) -> None:
        super().__init__(values)
        self.origin, self.title, self.about = origin, title, about


def value_at(data: Any, at: KeyPath | None) -> Any:
    """None where there is nothing."""
    for key in at or ():
        try:
            data = data[key]
        except (LookupError, TypeError):
            return None
    return None if at is None else data
