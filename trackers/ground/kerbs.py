"""A vehicle in the road hides nobody on the camera's own side of a kerb, though its box may cover them.

Seen at a slant, a bus's box reaches down to its nearest corner along its whole length. Cut into strips that end at the
kerb, it casts the shadow that the bus does.
"""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from trackers.arrays import Array
from trackers.ground.camera import Camera

STRIPS = 8
CORNER_SHARE = 0.2  # of a box's width, within which the vehicle's nearest corner lies
REACH_M = 3.0  # beyond a kerb's ends, for which its line is taken to hold


class NearKerbs:
    def __init__(self, camera: Camera, kerbs: Iterable[tuple[Array, Array]]) -> None:
        """Each of `kerbs` is a polyline, and a point of the roadway that it borders."""
        self._lines_px = []
        for kerb_m, road_m in kerbs:
            start_m, along_m = kerb_m[0], kerb_m[-1] - kerb_m[0]
            across = np.array([-along_m[1], along_m[0]])
            eye_m = camera.position_m[:2] - kerb_m.mean(0)
            behind = (across @ eye_m) * (across @ (road_m - start_m)) < 0
            # From further along the kerb, the line of sight may cross a side road, whose traffic does hide people.
            if behind and abs(along_m @ eye_m) < abs(across @ eye_m):
                reach_m = REACH_M * along_m / np.linalg.norm(along_m)
                ends_px = camera.to_pixel(np.linspace(start_m - reach_m, kerb_m[-1] + reach_m, 9))
                ends_px = ends_px[np.isfinite(ends_px).all(1)]
                if len(ends_px) > 1 and abs(ends_px[-1, 0] - ends_px[0, 0]) > 1:
                    self._lines_px.append(ends_px[[0, -1]])

    def trim(self, vehicles_ltrb: Array) -> Array:
        if not self._lines_px or not len(vehicles_ltrb):
            return vehicles_ltrb
        return np.array([strip for box in vehicles_ltrb.tolist() for strip in self._strips(*box)]).reshape(-1, 4)

    def _strips(self, left: float, top: float, right: float, bottom: float) -> list[list[float]]:
        width = right - left
        for (u0, v0), (u1, v1) in self._lines_px:
            slope = (v1 - v0) / (u1 - u0)
            corner, far_end = (
                (right - CORNER_SHARE * width, left) if slope > 0 else (left + CORNER_SHARE * width, right)
            )
            in_road, overhangs = bottom <= v0 + slope * (corner - u0), bottom > v0 + slope * (far_end - u0)
            if in_road and overhangs and left < max(u0, u1) and right > min(u0, u1):
                sides = np.linspace(left, right, STRIPS + 1).tolist()
                rows = [min(bottom, v0 + slope * ((a + b) / 2 - u0)) for a, b in pairwise(sides)]
                return [[a, top, b, row] for a, b, row in zip(sides, sides[1:], rows) if row > top]
        return [[left, top, right, bottom]]
