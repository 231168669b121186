"""Remembers vehicles between looks, since one that stands still hides people for as long as it stays."""

import numpy as np

from edge.detectors.crops.requests import round_vehicles
from trackers.arrays import Array
from trackers.boxes import area, shared_area
from trackers.jit import kernel

RECHECK_S = 10.0
MOST_VEHICLES = 24


class Vehicles:
    def __init__(self) -> None:
        self.boxes_ltrb: Array = np.empty((0, 4))
        self._seen_s: Array = np.empty(0)

    def due(self, t_s: float, blobs: Array) -> Array:
        """Crops for those that may have moved, or have not been seen for a while."""
        doubtful = (t_s - self._seen_s > RECHECK_S) | (_shares(self.boxes_ltrb, blobs) > 0.25)
        return round_vehicles(self.boxes_ltrb[doubtful])

    def update(self, t_s: float, crops: Array, found_ltrb: Array) -> None:
        """A look at the whole of a vehicle replaces it. A glimpse of a part of it changes nothing."""
        kept = _shares(self.boxes_ltrb, crops) < 0.95
        if len(found_ltrb) or not kept.all():
            new = found_ltrb[_shares(found_ltrb, self.boxes_ltrb[kept]) < 0.6]
            self.boxes_ltrb = np.vstack([self.boxes_ltrb[kept], new])[-MOST_VEHICLES:]
            self._seen_s = np.append(self._seen_s[kept], np.full(len(new), t_s))[-MOST_VEHICLES:]


@kernel
def _shares(boxes: Array, others: Array) -> Array:
    """The largest share of each box that any one of the others covers."""
    shares = np.zeros(len(boxes))
    for i in range(len(boxes)):
        for other in others:
            shares[i] = max(shares[i], shared_area(boxes[i], other) / area(boxes[i]))
    return shares
