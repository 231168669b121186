"""All that is fixed about a view."""

from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import ArrayLike

from trackers.arrays import Array
from trackers.ground.camera import Camera
from trackers.ground.occluders import Block, Occluder


@dataclass(frozen=True, eq=False)
class Scene:
    camera: Camera
    area_m: Array | None = None  # the polygon in which people are tracked; None is all visible ground
    occluders: tuple[Occluder, ...] = ()
    ignored_px: tuple[Array, ...] = ()  # outlines within which a box starts no track

    def in_area(self, xy_m: ArrayLike) -> Array:
        xy = np.asarray(xy_m)
        return np.isfinite(xy).all(-1) if self.area_m is None else inside(self.area_m, xy)

    def blocked(self, xy_m: ArrayLike) -> Array:
        """Whether each position lies in a footprint."""
        xy = np.asarray(xy_m)
        blocked = np.zeros(xy.shape[:-1], bool)
        for occluder in self.occluders:
            if isinstance(occluder, Block):
                blocked |= inside(occluder.footprint_m, xy)
        return blocked


def inside(polygon: Array, xy: Array) -> Array:
    return shapely.contains_xy(shapely.Polygon(polygon), xy[..., 0], xy[..., 1])
