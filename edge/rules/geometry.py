"""Where people are, and how they move, relative to a place."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely

from edge.config.places import BESIDE_M, Crossing
from edge.rules.people import COLUMNS as PERSON_COLUMNS
from edge.rules.people import VX, VY, X, Y
from trackers.arrays import Array
from trackers.jit import kernel

# A straight piece of a kerb. Its normal points into the road; `first` and `last` mark the ends of the kerb.
SEGMENT = np.dtype(
    [
        ("start_m", np.float64, (2,)),
        ("tangent", np.float64, (2,)),
        ("normal", np.float64, (2,)),
        ("length_m", np.float64),
        ("kerb", np.int64),
        ("first", np.bool_),
        ("last", np.bool_),
    ],
    align=True,
)


class Place(NamedTuple):
    """One row of `Layout.locate`. The kerb meant is the nearest."""

    inside_m: float  # distance to the crossing's outline; negative outside it
    kerb: float  # its index
    behind_m: float  # distance to the kerb: positive on the pavement, negative in the road
    aside_m: float  # how far past either end of the kerb
    inward_mps: float  # across the kerb, into the road
    along_m: float  # from the crossing's first end towards its other
    progress_mps: float  # in that direction
    sideways_mps: float  # their speed at right angles to it, which is along the road
    road_m: float  # how far into the road, whose edge runs on past the kerb's ends; negative on the pavement
    end_m: float  # how far short of an end that has no kerb; infinite if both have one
    ends_m: float  # how far short of the nearer end, measured along the crossing whatever its kerbs' slant
    drawn_m: float  # how far inside a drawn waiting area; negative outside

    @property
    def kerb_m(self) -> float:
        return abs(self.behind_m)

    @property
    def goes_over(self) -> bool:
        """Whether they are on or beside the crossing, and move along it more than along the road."""
        return self.inside_m > -BESIDE_M and abs(self.progress_mps) > self.sideways_mps


COLUMNS = len(Place._fields)
INSIDE, KERB, BEHIND, ASIDE, INWARD, ALONG, PROGRESS, SIDEWAYS, ROAD, END, ENDS, DRAWN = range(COLUMNS)
GUTTER_M = 1.0  # someone who stands this far into the road is still at the kerb, or was measured badly


class Layout:
    """A crossing's outline and kerbs, as the kernels want them."""

    def __init__(self, crossing: Crossing) -> None:
        self._polygon_m = np.array(crossing.polygon, np.float64)
        self._drawn_m = [np.array(area, np.float64) for area in crossing.waiting]
        self.undrawn_kerbs = frozenset(crossing.undrawn_kerbs)
        kerbs = [np.array(kerb, np.float64) for kerb in crossing.kerbs]
        self.segments = np.array([row for i, kerb in enumerate(kerbs) for row in self._split(i, kerb)], SEGMENT)
        foot = shapely.LineString(kerbs[0]).interpolate(0.5, normalized=True)
        axis = np.subtract(shapely.Polygon(self._polygon_m).centroid.coords[0], foot.coords[0])
        self._axis = axis / np.hypot(*axis) if axis.any() else self.segments["normal"][0].copy()
        along_m = self._polygon_m @ self._axis
        self._start_m, self.length_m = float(along_m.min()), float(np.ptp(along_m))
        far_kerb = any(kerb.mean(0) @ self._axis - self._start_m > self.length_m / 2 for kerb in kerbs)
        self._open = not far_kerb

    def locate(self, rows: Array) -> Array:
        """A row for each person, with the columns of `Place`."""
        places = _locate(rows, self._polygon_m, self.segments, self._axis, self._start_m, self.length_m, self._open)
        for area_m in self._drawn_m:
            places[:, DRAWN] = np.maximum(places[:, DRAWN], depths_m(area_m, rows))
        return places

    def locate_points(self, xy_m: Array | list[list[float]]) -> Array:
        rows = np.zeros((len(xy_m), PERSON_COLUMNS))
        rows[:, [X, Y]] = xy_m
        return self.locate(rows)

    def waiting_places(self, kerb: int, back_m: float, most: int) -> tuple[Array, Array]:
        """Points spread evenly along a kerb and set back from it, and the way into the road at each."""
        segments = self.segments[self.segments["kerb"] == kerb]
        ends_m = np.cumsum(segments["length_m"])
        along_m = (np.arange(most) + 0.5) / most * ends_m[-1]
        index = np.searchsorted(ends_m, along_m)
        own = segments[index]
        on_kerb = own["start_m"] + own["tangent"] * (along_m - ends_m[index] + own["length_m"])[:, None]
        return on_kerb - back_m * own["normal"], own["normal"]

    def _split(self, index: int, kerb: Array) -> list[tuple[object, ...]]:
        pieces = [(start, end) for start, end in pairwise(kerb) if (start != end).any()]
        rows: list[tuple[object, ...]] = []
        for i, (start, end) in enumerate(pieces):
            length_m = np.hypot(*(end - start))
            tangent = (end - start) / length_m
            normal = np.array([-tangent[1], tangent[0]])
            # A kerb is drawn near the outline, seldom exactly on it: the road is the side that lies deeper inside.
            ahead, behind = (_inside_m(self._polygon_m, *((start + end) / 2 + side * normal)) for side in (0.5, -0.5))
            normal = normal if ahead >= behind else -normal
            rows.append((start, tangent, normal, length_m, index, i == 0, i == len(pieces) - 1))
        return rows


@kernel
def depths_m(polygon: Array, rows: Array) -> Array:
    """How far inside a polygon each person is; negative outside it."""
    return np.array([_inside_m(polygon, row[X], row[Y]) for row in rows])


@kernel
def distances_m(polyline: Array, rows: Array) -> Array:
    return np.array([_distance_m(polyline, 1, row[X], row[Y]) for row in rows])


@kernel
def _distance_m(points: Array, first: int, x: float, y: float) -> float:
    """To a polyline. With `first` at 0, the edge that closes it counts too."""
    nearest = np.inf
    for i in range(first, len(points)):
        px, py = x - points[i, 0], y - points[i, 1]
        ex, ey = points[i - 1, 0] - points[i, 0], points[i - 1, 1] - points[i, 1]
        share = min(max((px * ex + py * ey) / max(ex * ex + ey * ey, 1e-12), 0.0), 1.0)
        nearest = min(nearest, (px - share * ex) ** 2 + (py - share * ey) ** 2)
    return math.sqrt(nearest)


@kernel
def _inside_m(polygon: Array, x: float, y: float) -> float:
    side = -1.0
    for i in range(len(polygon)):
        ex, ey = polygon[i - 1, 0] - polygon[i, 0], polygon[i - 1, 1] - polygon[i, 1]
        if (polygon[i, 1] > y) != (polygon[i - 1, 1] > y) and x - polygon[i, 0] < ex * (y - polygon[i, 1]) / ey:
            side = -side
    return side * _distance_m(polygon, 0, x, y)


@kernel
def _locate(
    rows: Array, polygon: Array, segments: Array, axis: Array, start_m: float, length_m: float, open_end: bool
) -> Array:
    places = np.empty((len(rows), COLUMNS))
    for i in range(len(rows)):
        x, y, vx, vy = rows[i, X], rows[i, Y], rows[i, VX], rows[i, VY]
        place = places[i]
        place[INSIDE], place[BEHIND], place[DRAWN] = _inside_m(polygon, x, y), np.inf, -np.inf
        for segment in segments:
            px, py = x - segment["start_m"][0], y - segment["start_m"][1]
            along = px * segment["tangent"][0] + py * segment["tangent"][1]
            back = -(px * segment["normal"][0] + py * segment["normal"][1])
            past = max(-along, along - segment["length_m"], 0.0)
            distance = math.sqrt(past * past + back * back)
            if distance < abs(place[BEHIND]):
                place[KERB], place[BEHIND] = segment["kerb"], math.copysign(distance, back)
                place[ASIDE] = past if (segment["first"] if along < 0 else segment["last"]) else 0.0
                place[INWARD] = vx * segment["normal"][0] + vy * segment["normal"][1]
                place[ROAD] = -back if place[ASIDE] else -place[BEHIND]
        if place[INSIDE] > 0 and abs(place[BEHIND]) > GUTTER_M:  # however the kerb bends
            place[ROAD] = abs(place[BEHIND])
        place[ALONG], place[PROGRESS] = x * axis[0] + y * axis[1] - start_m, vx * axis[0] + vy * axis[1]
        place[SIDEWAYS], left_m = abs(vx * axis[1] - vy * axis[0]), length_m - place[ALONG]
        place[END], place[ENDS] = left_m if open_end else np.inf, min(place[ALONG], left_m)
    return places
