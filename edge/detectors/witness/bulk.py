"""Buses and lorries that the network has missed. They hide people no less for that."""

import numpy as np

from edge.detectors.witness.changes import Changes
from edge.detectors.witness.sizes import Sizes
from trackers.arrays import Array
from trackers.arrivals import Arrivals
from trackers.boxes import most_shared

LEAST_LENGTHS = (1.5, 1.3)  # an adult's, across and up: over anything lower, heads still show


class Bulk:
    def __init__(self) -> None:
        self.boxes_ltrb: Array = np.empty((0, 4))
        self._arrivals = Arrivals()

    def update(self, t_s: float, changes: Changes, sizes: Sizes) -> None:
        """Before `changes` learns this picture."""
        solids = changes.solids(lambda boxes: np.all(sizes.of(boxes) > LEAST_LENGTHS, axis=1))
        parked = changes.parked_ltrb()  # these stay known, for when they pull away
        moving = solids[self._arrivals.update(t_s, np.vstack([solids, parked]))[: len(solids)]]
        changes.park(moving)
        self.boxes_ltrb = np.vstack([moving, parked])

    def beyond(self, vehicles_ltrb: Array) -> Array:
        """The network's own vehicles, and those of these that are none of them."""
        if not len(self.boxes_ltrb):
            return vehicles_ltrb
        return np.vstack([vehicles_ltrb, self.boxes_ltrb[most_shared(self.boxes_ltrb, vehicles_ltrb) < 0.5]])
