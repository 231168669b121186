"""Remembers vehicles between looks, since one that stands still hides people for as long as it stays.

A crop that was cut for people shows a vehicle too large or in part, and the network both misses and imagines them
there. So a doubtful vehicle gets a look of its own before it is reported, and a known one before it is dropped.
"""

import numpy as np

from edge.detectors.crops.requests import round_vehicles
from trackers.arrays import Array
from trackers.boxes import most_shared

HINT, LIKELY, SURE = 0.25, 0.45, 0.85  # scores: worth a look, enough for a second sighting, and for a first
RECHECK_S = 10.0
MOST_VEHICLES = 24

VEHICLE = np.dtype([("box_ltrb", float, (4,)), ("believed", bool), ("doubted", bool), ("seen_s", float)])


class Vehicles:
    def __init__(self) -> None:
        self.boxes_ltrb: Array = np.empty((0, 4))
        self._known = np.empty(0, VEHICLE)

    def due(self, t_s: float, blobs: Array) -> Array:
        """Crops for those that are in doubt, may have moved, or have not been seen for a while."""
        known = self._known
        if not len(known):
            return np.empty((0, 5))
        due = known["doubted"] | (t_s - known["seen_s"] > RECHECK_S) | (most_shared(known["box_ltrb"], blobs) > 0.25)
        return round_vehicles(np.ascontiguousarray(known["box_ltrb"][due]))

    def update(self, t_s: float, crops: Array, found_ltrb: Array, scores: Array) -> None:
        """A look at the whole of a vehicle replaces it. A glimpse of a part of it changes nothing."""
        known = self._known
        in_sight = most_shared(known["box_ltrb"], crops) >= 0.95
        new = most_shared(found_ltrb, known["box_ltrb"][~in_sight]) < 0.6
        again = most_shared(found_ltrb, known["box_ltrb"][in_sight]) > 0.5
        believed = scores >= np.where(again, LIKELY, SURE)
        found = np.empty(len(scores), VEHICLE)
        found["box_ltrb"], found["believed"], found["doubted"], found["seen_s"] = found_ltrb, believed, ~believed, t_s

        missed = in_sight & ~known["doubted"] & (most_shared(known["box_ltrb"], found_ltrb[believed]) < 0.3)
        known["doubted"] |= missed
        self._known = np.append(known[~in_sight | missed], found[new & (believed | ~again)])[-MOST_VEHICLES:]
        self.boxes_ltrb = np.ascontiguousarray(self._known["box_ltrb"][self._known["believed"]])
