"""The named places on the ground: crossings, zones and lines."""

import shapely
from pydantic import Field, model_validator

from edge.config.base import Invalid, Name, Section
from edge.config.geometry import Polygon, Polyline

MAX_KERBS = 8
MAX_CROSSING_M = 200.0
KERB_TOLERANCE_M = 1.0
WAIT_DEPTH_M, WAIT_ASIDE_M = 3.0, 1.25  # the default waiting area: behind a kerb, and past its ends


class Crossing(Section):
    name: Name
    polygon: Polygon
    kerbs: tuple[Polyline, ...] = Field(min_length=1, max_length=MAX_KERBS)
    waiting: tuple[Polygon, ...] = Field(default=(), max_length=MAX_KERBS)

    @property
    def waiting_areas(self) -> list[shapely.Geometry]:
        """Those that are drawn, or else the pavement round each kerb."""
        if self.waiting:
            return [shapely.Polygon(polygon) for polygon in self.waiting]
        roadway = shapely.Polygon(self.polygon)
        return [pavement(kerb, roadway, WAIT_DEPTH_M).union(_round(kerb) - roadway) for kerb in self.kerbs]

    @model_validator(mode="after")
    def _kerbs_on_edge(self) -> "Crossing":
        edge = shapely.LinearRing(self.polygon)
        across_m = 2 * shapely.minimum_bounding_radius(edge)
        if across_m > MAX_CROSSING_M:
            raise Invalid(
                f"is {across_m:.0f} m across, over the limit of {MAX_CROSSING_M:.0f} m; is it in metres?", "polygon"
            )
        for index, kerb in enumerate(self.kerbs):
            line = shapely.LineString(kerb)
            along = shapely.line_interpolate_point(line, [step / 50 for step in range(51)], normalized=True)
            gap_m = shapely.distance(edge, [*along, *shapely.points(kerb)]).max()
            if gap_m > KERB_TOLERANCE_M:
                message = (
                    f"a kerb must run along the edge of its crossing's polygon, but this is up to {gap_m:.1f} m off"
                )
                raise Invalid(message, "kerbs", index)
        return self


class Zone(Section):
    name: Name
    polygon: Polygon
    dwell_s: float = Field(default=30.0, gt=0)
    linger: bool = False  # people stand here for reasons of their own, as at a bus stop


class Line(Section):
    name: Name
    points: Polyline


def pavement(kerb: Polyline, roadway: shapely.Polygon, depth_m: float) -> shapely.Geometry:
    """The strip behind a kerb, which is the side that the roadway covers less."""
    sides = [shapely.LineString(kerb).buffer(side_m, single_sided=True) for side_m in (depth_m, -depth_m)]
    return min(sides, key=lambda side: (side.intersection(roadway).area, -side.centroid.distance(roadway.centroid)))


def _round(kerb: Polyline) -> shapely.Geometry:
    return shapely.LineString(kerb).buffer(WAIT_ASIDE_M)
