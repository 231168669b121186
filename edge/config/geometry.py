"""Points, polylines and polygons."""

import itertools
import re
from typing import Annotated

import numpy as np
import shapely
from pydantic import AfterValidator, Field

MAX_VERTICES = 500
MAX_COORDINATE = 1e8  # room for national survey grids
DEGREES_SPAN = 0.02  # a kilometre or two in degrees, and less than anything that a camera watches in metres

Coordinate = Annotated[float, Field(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
Point = tuple[Coordinate, Coordinate]
Points = tuple[Point, ...]


def refuse_degrees(points: Points) -> None:
    """Rounded as maps give them, they may also repeat or lie in line, so this comes before any other check."""
    if len(set(points)) > 1 and np.ptp(points, axis=0).max() < DEGREES_SPAN and np.abs(points).max() <= 360:
        raise ValueError(
            "these look like latitude and longitude: give metres from any spot on the site, or on a survey grid such "
            "as UTM. A degree of latitude is 111,200 m, and one of longitude is that times the latitude's cosine"
        )


def _without_repeats(points: Points) -> Points:
    return tuple(point for point, _ in itertools.groupby(points))


def _polyline(points: Points) -> Points:
    refuse_degrees(points)
    points = _without_repeats(points)
    if len(points) < 2:
        raise ValueError("needs two or more different points")
    return points


def _polygon(points: Points) -> Points:
    refuse_degrees(points)
    points = _without_repeats(points)
    if len(points) > 1 and points[0] == points[-1]:
        points = points[:-1]
    if len(points) < 3:
        raise ValueError("a polygon needs three or more different corners")
    shape = shapely.Polygon(points)
    if shape.convex_hull.area < 1e-6 * shape.length**2:
        raise ValueError("the corners lie on one line")
    if not shape.is_valid:
        place = re.search(r"\[(\S+) (\S+)\]", shapely.is_valid_reason(shape))
        where = f" at [{float(place[1]):.2f}, {float(place[2]):.2f}]" if place else ""
        raise ValueError(f"the polygon crosses itself{where}: list its corners in order round the edge")
    return points


Polyline = Annotated[Points, Field(max_length=MAX_VERTICES), AfterValidator(_polyline)]
Polygon = Annotated[Points, Field(max_length=MAX_VERTICES), AfterValidator(_polygon)]  # either winding, never closed
