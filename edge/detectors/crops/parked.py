"""Remembers vehicles between looks, since one that stands still hides people for as long as it stays."""

import numpy as np

from edge.detectors.crops.requests import round_vehicles
from trackers.arrays import Array
from trackers.boxes import most_shared

RECHECK_S = 10.0
MOST_VEHICLES = 24


class Vehicles:
    def __init__(self) -> None:
        self.boxes_ltrb: Array = np.empty((0, 4))
        self._seen_s: Array = np.empty(0)

    def due(self, t_s: float, blobs: Array) -> Array:
        """Crops for those that may have moved, or have not been seen for a while."""
        if not len(self.boxes_ltrb):
            return np.empty((0, 5))
        doubtful = (t_s - self._seen_s > RECHECK_S) | (most_shared(self.boxes_ltrb, blobs) > 0.25)
        return round_vehicles(self.boxes_ltrb[doubtful])

    def update(self, t_s: float, crops: Array, found_ltrb: Array) -> None:
        """A look at the whole of a vehicle replaces it. A glimpse of a part of it changes nothing."""
        kept = most_shared(self.boxes_ltrb, crops) < 0.95
        if len(found_ltrb) or not kept.all():
            new = found_ltrb[most_shared(found_ltrb, self.boxes_ltrb[kept]) < 0.6]
            self.boxes_ltrb = np.vstack([self.boxes_ltrb[kept], new])[-MOST_VEHICLES:]
            self._seen_s = np.append(self._seen_s[kept], np.full(len(new), t_s))[-MOST_VEHICLES:]
