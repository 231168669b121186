"""What the detector found that is none of the people who are tracked."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from trackers.arrays import Array
from trackers.boxes import area, shared_area
from trackers.ground.occupancy import Occupancy
from trackers.ground.stature import adult_height_px
from trackers.ground.view import unproject
from trackers.jit import kernel

OWN_SHARE = 0.5  # of a box that lies inside a tracked person's, from which it is theirs
LYING = 0.6  # of an adult's height, at most

THING = np.dtype([("box_ltrb", np.float64, (4,)), ("xy_m", np.float64, (2,)), ("lying", np.bool_)], align=True)


class Untracked:
    """For one frame. Nothing is worked out until it is asked for."""

    def __init__(self, ground: Occupancy, tracks: Array) -> None:
        self._ground, self._tracks = ground, tracks

    @cached_property
    def things(self) -> Array:
        things = np.empty(len(self._ground.things_ltrb), THING)
        return things[: _find(self._ground.views, self._ground.things_ltrb, self._tracks, things)]

    @cached_property
    def ground(self) -> Occupancy:
        """The map on which to look for someone who is lost: a tracked person's box is no sign of them."""
        return replace(self._ground, things_ltrb=np.ascontiguousarray(self.things["box_ltrb"]))

    @cached_property
    def ground_for_riders(self) -> Occupancy:
        """A lost rider matters only if they have fallen."""
        return replace(self._ground, things_ltrb=np.ascontiguousarray(self.things["box_ltrb"][self.things["lying"]]))


@kernel
def _find(views: Array, boxes_ltrb: Array, tracks: Array, things: Array) -> int:
    view, count = views[0], 0
    for box in boxes_ltrb:
        owned = False
        for track in tracks:
            if track["id"] and not track["hidden"]:
                owned |= shared_area(box, track["box_ltrb"]) > OWN_SHARE * area(box)
        left, top, right, bottom = box
        x_m, y_m, depth_m = unproject(view, (left + right) / 2, bottom)
        if not owned and np.isfinite(depth_m):
            thing, height_px = things[count], bottom - top
            thing["box_ltrb"][0], thing["box_ltrb"][1] = left, top
            thing["box_ltrb"][2], thing["box_ltrb"][3] = right, bottom
            thing["xy_m"][0], thing["xy_m"][1] = x_m, y_m
            low = height_px < LYING * adult_height_px(view, bottom, depth_m)
            thing["lying"] = low and (right - left) * view.pixel_aspect > height_px
            count += 1
    return count
