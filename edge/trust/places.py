"""The ground that must be seen before a crossing may say "nobody"."""

from dataclasses import dataclass

import numpy as np
import shapely

from edge.config.base import KeyPath
from edge.config.detector import DetectorConfig
from edge.config.places import Crossing, pavement
from edge.detectors.network import SSD, YOLO
from trackers.arrays import Array

KERBSIDE_M = 1.0  # whoever waits further back comes this near before they cross, or calls in a drawn waiting area
KERB_SPACING_M, ROADWAY_SPACING_M = 0.25, 0.5
MOST_PLACES = 200  # in one part; a larger one is sampled more thinly
STANDING_ROOM_M2 = 1.0  # in which someone can wait unseen; a post's shadow is smaller
KERB_SHARE, ROADWAY_SHARE = 1 / 3, 3 / 4


@dataclass(frozen=True, eq=False)
class Part:
    """A waiting area or a roadway, as evenly spread places."""

    at: KeyPath  # in its crossing's entry of the site file
    is_roadway: bool
    places_m: Array
    too_many_missed: float  # places that are never seen, or not looked at
    too_many_hidden: float  # places behind vehicles; whoever walks in behind one is seen to, and keeps their call


def parts_of(crossing: Crossing) -> list[Part]:
    roadway = shapely.Polygon(crossing.polygon)
    areas = {("waiting", index): shapely.Polygon(each) for index, each in enumerate(crossing.waiting)}
    areas |= {("kerbs", i): pavement(crossing.kerbs[i], roadway, KERBSIDE_M) for i in crossing.undrawn_kerbs}
    parts = []
    for at, shape in areas.items():
        places_m, each_m2 = spread_over(shape, KERB_SPACING_M)
        third = KERB_SHARE * len(places_m)
        parts.append(Part(at, False, places_m, min(STANDING_ROOM_M2 / each_m2, third), third))
    # People come on to the roadway from ground that is seen, and are held there while they are hidden.
    places_m, _ = spread_over(roadway, ROADWAY_SPACING_M)
    most = ROADWAY_SHARE * len(places_m)
    return [*parts, Part(("polygon",), True, places_m, most, most)]


def spread_over(shape: shapely.Geometry, spacing_m: float, most: int = MOST_PLACES) -> tuple[Array, float]:
    """Places on a grid, at least one, and the area that each stands for."""
    spacing_m = max(spacing_m, np.sqrt(shape.area / most), shape.length / (4 * most))
    left, bottom, right, top = shape.bounds
    xs, ys = (np.arange(low + spacing_m / 2, high, spacing_m) for low, high in ((left, right), (bottom, top)))
    grid_m = np.dstack(np.meshgrid(xs, ys)).reshape(-1, 2)
    places_m = grid_m[shapely.contains_xy(shape, *grid_m.T)]
    return places_m if len(places_m) else np.array(shape.representative_point().coords), spacing_m**2


def smallest_person_px(detector: DetectorConfig) -> float:
    """In the camera's own picture, since enlarging it adds nothing. A detector may report that it needs more."""
    return (SSD if detector.is_intel else YOLO).least_px
