"""What is known of each place on the ground: occupied, seen to be free, or hidden. Hidden is never free."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from trackers.arrays import EVERYWHERE, TRACK, Array
from trackers.boxes import area, shared_area
from trackers.ground.camera import MAX_DEPTH_M
from trackers.ground.scene import Scene
from trackers.ground.shadows import hidden_share, patch, patch_centres
from trackers.ground.stature import adult_height_px
from trackers.ground.view import AREA, FOOTPRINTS, View, build_view, depth_inside_m, project
from trackers.jit import kernel

HIDDEN, FREE, OCCUPIED = 0, 1, 2

# Doubts: the reasons why a place is not known to be free. Each is a bit, since several can hold at once.
OUT_OF_VIEW, OUTSIDE_AREA, TOO_FAR, BEHIND_OCCLUDER, IGNORED = 1, 2, 4, 8, 16
IN_FOOTPRINT = 32  # where nobody can stand
BEHIND_VEHICLE, BEHIND_PERSON, NOT_LOOKED_AT = 64, 128, 256
SOMETHING_THERE = 512  # a detection or an unexplained change, whether or not it is believed to be a person
CAMERA_DOWN = 1024  # of several cameras, only one that is not believed could see it
NEVER_SEEN = OUT_OF_VIEW | OUTSIDE_AREA | TOO_FAR | BEHIND_OCCLUDER | IGNORED | CAMERA_DOWN

CELL_M = 0.25
MAX_CELLS = 250_000  # a larger site gets larger cells
RANGE_M = 50.0  # from the camera, where the site has no area
BODY_RADIUS_M = 0.3
HIDDEN_SHARE = 0.5  # of a person; from here on, they cannot be relied on to be found
NO_BOXES, NOBODY = np.empty((0, 4)), np.empty(0, TRACK)


@dataclass(frozen=True)
class GroundMap:
    """`cells[i, j]` is centred on `origin_m + cell_m * (i, j)`."""

    origin_m: Array
    cell_m: float
    cells: Array

    def at(self, xy_m: Array) -> Array:
        """The values of the nearest cells."""
        index = (
            np.rint((np.asarray(xy_m) - self.origin_m) / self.cell_m)
            .astype(int)
            .clip(0, np.array(self.cells.shape) - 1)
        )
        return self.cells[index[..., 0], index[..., 1]]


@dataclass(frozen=True)
class Occupancy:
    """One frame's map. A place costs nothing until it is asked about. It holds until the tracker's next update."""

    scene: Scene
    views: Array  # of one VIEW, with this frame's shadows
    looked_ltrb: Array
    things_ltrb: Array  # all that the detector found
    tracks: Array
    smallest_px: float  # the least height at which a person is found

    @classmethod
    def of_empty(cls, scene: Scene, smallest_px: float = 0.0) -> "Occupancy":
        """The most that can ever be seen: no person, no vehicle, and a look everywhere."""
        return cls(scene, np.array([build_view(scene)]), EVERYWHERE, NO_BOXES, NOBODY, smallest_px)

    def unseen(self) -> "Occupancy":
        """The same, when the look behind it cannot be believed."""
        return replace(self, looked_ltrb=NO_BOXES)

    def doubts(self, xy_m: ArrayLike) -> Array:
        """For each of N places, its doubts. 0 means that someone there would have been found, and nothing was."""
        places_m = np.ascontiguousarray(xy_m, np.float64).reshape(-1, 2)
        return _doubts(self.views, self.looked_ltrb, self.things_ltrb, float(self.smallest_px), places_m)

    def at(self, xy_m: ArrayLike) -> Array:
        """HIDDEN, FREE or OCCUPIED for each place."""
        places_m = np.asarray(xy_m, np.float64)
        cells = np.where(self.doubts(places_m), HIDDEN, FREE).astype(np.uint8).reshape(places_m.shape[:-1])
        for x_m, y_m in self.tracks["xy_m"][self.tracks["id"] > 0]:
            cells[np.hypot(places_m[..., 0] - x_m, places_m[..., 1] - y_m) <= BODY_RADIUS_M] = OCCUPIED
        return cells

    def grid(self) -> GroundMap:
        """Every cell of the area, or else of the visible ground."""
        points = self.scene.area_m
        if points is None:
            camera = self.scene.camera
            points = camera.to_ground(patch_centres(camera.image_size)).reshape(-1, 2)
            points = points.clip(camera.position_m[:2] - RANGE_M, camera.position_m[:2] + RANGE_M)
        low, size = np.nanmin(points, 0), np.nanmax(points, 0) - np.nanmin(points, 0)
        cell_m = max(CELL_M, float(np.sqrt(size.prod() / MAX_CELLS)))
        centres_m = low + cell_m * np.moveaxis(np.indices((size / cell_m).astype(int) + 1), 0, -1)
        return GroundMap(low, cell_m, self.at(centres_m))


@kernel
def _doubts(views: Array, looked_ltrb: Array, things_ltrb: Array, smallest_px: float, places_m: Array) -> Array:
    view, doubts, body = views[0], np.zeros(len(places_m), np.uint16), np.empty(4)
    for i in range(len(places_m)):
        x_m, y_m = places_m[i, 0], places_m[i, 1]
        u, v, depth_m = project(view, x_m, y_m)
        height = adult_height_px(view, v, depth_m)
        if depth_inside_m(view, AREA, x_m, y_m) < 0:
            doubts[i] |= OUTSIDE_AREA
        if depth_inside_m(view, FOOTPRINTS, x_m, y_m) > 0:
            doubts[i] |= IN_FOOTPRINT
        feet, thighs = patch(view, u, v), patch(view, u, v - height / 3)
        if not 0.1 < depth_m < MAX_DEPTH_M or feet[0] < 0 or thighs[0] < 0:
            doubts[i] |= OUT_OF_VIEW
            continue
        if height < smallest_px:
            doubts[i] |= TOO_FAR
        if view.ignored[feet] and view.ignored[patch(view, u, max(v - 0.9 * height, 0.0))]:
            doubts[i] |= IGNORED
        doubts[i] |= _shadow(view, u, v, height)

        body[0], body[1] = max(u - 0.1 * height, 0.0), max(v - height, 0.0)
        body[2], body[3] = min(u + 0.1 * height, view.width_px), v
        if not _covered(body, looked_ltrb, 0.95):
            doubts[i] |= NOT_LOOKED_AT
        body[1] = v - 0.2 * height  # the shins, which is as high as someone lying down reaches
        if _covered(body, things_ltrb, 0.25):
            doubts[i] |= SOMETHING_THERE
    return doubts


@kernel
def _shadow(view: View, u: float, v: float, height: float) -> int:
    """What hides a person whose feet are at a pixel: the most lasting of the causes."""
    if hidden_share(view, view.fronts, u, v, height) < HIDDEN_SHARE:
        return 0
    if hidden_share(view, view.fixed_fronts, u, v, height) >= HIDDEN_SHARE:
        return BEHIND_OCCLUDER
    return BEHIND_VEHICLE if hidden_share(view, view.solid_fronts, u, v, height) >= HIDDEN_SHARE else BEHIND_PERSON


@kernel
def _covered(box: Array, others: Array, share: float) -> bool:
    """Whether any one of the others covers that share of a box."""
    most = 0.0
    for other in others:
        most = max(most, shared_area(box, other))
    return most > share * area(box)
