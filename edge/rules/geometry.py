"""Where people are, and how they move, relative to one crossing."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import ArrayLike

from trackers.arrays import Array
from trackers.jit import kernel

MIN_PROGRESS_MPS = 0.2  # below this, nobody can say when a person will be across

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

    x_m: float
    y_m: float
    inside_m: float  # distance to the crossing's outline; negative outside it
    kerb: float  # its index
    behind_m: float  # distance to the kerb: positive on the pavement, negative in the road
    aside_m: float  # how far past either end of the kerb
    speed_mps: float
    inward_mps: float  # across the kerb, into the road
    across: float  # 0 at one end of the crossing and 1 at the other
    clear_s: float  # a cautious time to the end ahead; infinite for someone who makes no progress


COLUMNS = len(Place._fields)


class Layout:
    """A crossing's outline and kerbs, as the kernels want them."""

    def __init__(self, polygon_m: ArrayLike, kerbs_m: Sequence[ArrayLike]) -> None:
        self._polygon_m = np.array(polygon_m, np.float64)
        kerbs = [np.array(kerb, np.float64) for kerb in kerbs_m]
        self.segments = np.array([row for i, kerb in enumerate(kerbs) for row in self._split(i, kerb)], SEGMENT)
        foot = shapely.LineString(kerbs[0]).interpolate(0.5, normalized=True)
        axis = np.subtract(shapely.Polygon(self._polygon_m).centroid.coords[0], foot.coords[0])
        self._axis = axis / np.hypot(*axis) if axis.any() else self.segments["normal"][0].copy()
        along_m = self._polygon_m @ self._axis
        self._ends_m = float(along_m.min()), float(along_m.max())

    def locate(self, tracks: Array) -> Array:
        """A row for each track, with the columns of `Place`."""
        return _locate(tracks, self._polygon_m, self.segments, self._axis, *self._ends_m)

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
def _inside_m(polygon: Array, x: float, y: float) -> float:
    nearest, inside = np.inf, False
    for i in range(len(polygon)):
        px, py = x - polygon[i, 0], y - polygon[i, 1]
        ex, ey = polygon[i - 1, 0] - polygon[i, 0], polygon[i - 1, 1] - polygon[i, 1]
        share = min(max((px * ex + py * ey) / max(ex * ex + ey * ey, 1e-12), 0.0), 1.0)
        nearest = min(nearest, (px - share * ex) ** 2 + (py - share * ey) ** 2)
        if (polygon[i, 1] > y) != (polygon[i - 1, 1] > y) and px < ex * py / ey:
            inside = not inside
    return math.sqrt(nearest) if inside else -math.sqrt(nearest)


@kernel
def _locate(tracks: Array, polygon: Array, segments: Array, axis: Array, near_m: float, far_m: float) -> Array:
    places = np.empty((len(tracks), COLUMNS))
    for i in range(len(tracks)):
        x, y = tracks[i]["xy_m"][0], tracks[i]["xy_m"][1]
        vx, vy = tracks[i]["velocity_mps"][0], tracks[i]["velocity_mps"][1]
        kerb, behind, aside, inward = 0.0, np.inf, 0.0, 0.0
        for segment in segments:
            px, py = x - segment["start_m"][0], y - segment["start_m"][1]
            along = px * segment["tangent"][0] + py * segment["tangent"][1]
            back = -(px * segment["normal"][0] + py * segment["normal"][1])
            past = max(-along, along - segment["length_m"], 0.0)
            distance = math.sqrt(past * past + back * back)
            if distance < abs(behind):
                kerb, behind = float(segment["kerb"]), math.copysign(distance, back)
                aside = past if (segment["first"] if along < 0 else segment["last"]) else 0.0
                inward = vx * segment["normal"][0] + vy * segment["normal"][1]

        position, progress = x * axis[0] + y * axis[1], vx * axis[0] + vy * axis[1]
        c = tracks[i]["covariance"]
        variance = c[2, 2] * axis[0] ** 2 + 2 * c[2, 3] * axis[0] * axis[1] + c[3, 3] * axis[1] ** 2
        cautious = abs(progress) - math.sqrt(max(variance, 0.0))
        remaining = max(far_m - position if progress > 0 else position - near_m, 0.0)

        places[i, 0], places[i, 1], places[i, 2] = x, y, _inside_m(polygon, x, y)
        places[i, 3], places[i, 4], places[i, 5] = kerb, behind, aside
        places[i, 6], places[i, 7] = math.sqrt(vx * vx + vy * vy), inward
        places[i, 8] = (position - near_m) / (far_m - near_m)
        places[i, 9] = remaining / cautious if cautious > MIN_PROGRESS_MPS else np.inf
    return places
