"""People as a test of sight: whoever crosses passes both kerbs, so one at which nobody is ever seen is hidden.

This finds what no check of the picture can know to be wrong: a skip that stood there from the start, or a bush that has
grown.
"""

import numpy as np
import shapely

from edge.config.places import Crossing, pavement
from trackers.arrays import Array

CROSSINGS = 5  # in a row. One or two may turn back, or cut the corner.
EVERY_S = 0.5  # in which nobody gets over a kerb's pavement
PAVEMENT_M = 1.5
SLOWEST_MPS, FASTEST_MPS = 0.5, 2.5  # on foot


class Footfall:
    def __init__(self, crossing: Crossing) -> None:
        self._roadway = roadway = shapely.Polygon(crossing.polygon)
        middle_m = np.array(roadway.centroid.coords[0])
        across_m = middle_m - np.mean(crossing.kerbs[0], 0)
        self._across = across_m / max(np.hypot(*across_m), 1e-9)
        self._too_far_m = CROSSINGS * float(np.ptp(np.array(crossing.polygon) @ self._across))
        pavements = [pavement(kerb, roadway, PAVEMENT_M) for kerb in crossing.kerbs]
        areas = np.array([*pavements, *map(shapely.Polygon, crossing.waiting)])
        is_far = (shapely.get_coordinates(shapely.centroid(areas)) - middle_m) @ self._across > 0
        self._ends = [shapely.union_all(areas[side]) for side in (~is_far, is_far) if side.any()]
        shapely.prepare([roadway, *self._ends])
        self._crossed_m = [0.0] * len(self._ends)  # for each end, since anyone was seen there
        self._unsampled_s = 0.0

    def update(self, step_s: float, tracks: Array) -> None:
        self._unsampled_s += step_s
        if self._unsampled_s < EVERY_S or not len(tracks):
            return
        sampled_s, self._unsampled_s = min(self._unsampled_s, 2 * EVERY_S), 0.0
        seen = (tracks["id"] > 0) & ~tracks["hidden"]
        places_m, velocities_mps = tracks["xy_m"][seen].T, tracks["velocity_mps"][seen]
        across_mps, speeds_mps = np.abs(velocities_mps @ self._across), np.hypot(*velocities_mps.T)
        crosses = (across_mps > np.maximum(SLOWEST_MPS, 0.7 * speeds_mps)) & (speeds_mps < FASTEST_MPS)
        # A group counts as one, or it would seem to have crossed many times before it had got anywhere.
        step_m = sampled_s * float(across_mps[crosses & shapely.contains_xy(self._roadway, *places_m)].max(initial=0))
        for index, end in enumerate(self._ends):
            self._crossed_m[index] = (
                0.0 if shapely.contains_xy(end, *places_m).any() else self._crossed_m[index] + step_m
            )

    @property
    def unseen_ends(self) -> list[int]:
        return [index for index, crossed_m in enumerate(self._crossed_m) if crossed_m >= self._too_far_m]

    def restore(self, unseen_ends: list[int]) -> None:
        self._crossed_m = [self._too_far_m * (index in unseen_ends) for index in range(len(self._ends))]
