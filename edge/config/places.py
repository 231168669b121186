"""The named places on the ground: crossings, zones and lines."""

import shapely
from pydantic import Field, model_validator

from edge.config.base import Invalid, Name, Section
from edge.config.geometry import Polygon, Polyline

MAX_KERBS = 8
MAX_CROSSING_M = 200.0
KERB_TOLERANCE_M = 1.0
WAIT_DEPTH_M, WAIT_ASIDE_M = 3.0, 1.25  # the default waiting area: behind a kerb, and past its ends
BESIDE_M = 2.0  # how far from the bars people cross
WAIT_NEAREST_M, WAIT_FURTHEST_M = 8.0, 20.0  # a drawn waiting area begins and ends so near to a kerb
WAIT_LEAST_M2 = 0.5


class Crossing(Section):
    name: Name
    polygon: Polygon
    kerbs: tuple[Polyline, ...] = Field(min_length=1, max_length=MAX_KERBS)
    waiting: tuple[Polygon, ...] = Field(default=(), max_length=MAX_KERBS)

    @property
    def waiting_areas(self) -> list[shapely.Geometry]:
        """Those that are drawn, and then the pavement round each kerb that has none."""
        roadway, kerbs = shapely.Polygon(self.polygon), [self.kerbs[index] for index in self.undrawn_kerbs]
        defaults = [pavement(kerb, roadway, WAIT_DEPTH_M).union(_round(kerb) - roadway) for kerb in kerbs]
        return [*map(shapely.Polygon, self.waiting), *defaults]

    @property
    def undrawn_kerbs(self) -> list[int]:
        """The indices of those that keep their default waiting area. A drawn one belongs to the nearest kerbs."""
        kerbs, undrawn = [shapely.LineString(kerb) for kerb in self.kerbs], set(range(len(self.kerbs)))
        for polygon in self.waiting:
            gaps_m = shapely.distance(shapely.Polygon(polygon), kerbs)
            undrawn -= {index for index, gap_m in enumerate(gaps_m) if gap_m <= min(gaps_m) + 1e-6}
        return sorted(undrawn)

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

    @model_validator(mode="after")
    def _waiting_at_a_kerb(self) -> "Crossing":
        kerbs = shapely.MultiLineString(self.kerbs)
        for index, corners in enumerate(self.waiting):
            area, furthest_m = shapely.Polygon(corners), shapely.distance(kerbs, shapely.points(corners)).max()
            if (gap_m := area.distance(kerbs)) > WAIT_NEAREST_M:
                problem = f"must begin within {WAIT_NEAREST_M:.0f} m of a kerb, but this is {gap_m:.1f} m off"
            elif furthest_m > WAIT_FURTHEST_M:
                problem = f"must end within {WAIT_FURTHEST_M:.0f} m of a kerb, but this reaches {furthest_m:.0f} m"
            elif area.area < WAIT_LEAST_M2:
                problem = f"needs {WAIT_LEAST_M2:g} square metres, but this has {area.area:.2g}"
            else:
                continue
            raise Invalid(f"a waiting area {problem}; is it in metres?", "waiting", index)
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
