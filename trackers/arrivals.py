"""Which boxes came by moving. A vehicle does; a drop on the glass or a patch of sun is there at once."""

import numpy as np

from trackers.arrays import Array
from trackers.boxes import shares

SAME_SHARE = 0.3  # of either box, that lies within the other
TRAVEL = 0.5  # of its height, which no box's jitter reaches
MISSED_S = 2.0
MOST_BOXES = 64

BOX = np.dtype([("ltrb", float, (4,)), ("first_px", float, (2,)), ("arrived", bool), ("seen_s", float)])


class Arrivals:
    def __init__(self) -> None:
        self._known = np.empty(0, BOX)

    def update(self, t_s: float, boxes_ltrb: Array) -> Array:
        """Whether each of a frame's boxes has travelled, at any time since it was first seen."""
        if not len(boxes_ltrb):
            return np.empty(0, bool)
        known, now = self._known[t_s - self._known["seen_s"] <= MISSED_S], np.zeros(len(boxes_ltrb), BOX)
        centres_px = (boxes_ltrb[:, :2] + boxes_ltrb[:, 2:]) / 2
        now["ltrb"], now["first_px"], now["seen_s"] = boxes_ltrb, centres_px, t_s
        same = np.maximum(shares(boxes_ltrb, known["ltrb"]), shares(known["ltrb"], boxes_ltrb).T) > SAME_SHARE
        for row in np.flatnonzero(same.any(1)):
            before = known[same[row]]
            now["first_px"][row], now["arrived"][row] = before["first_px"][0], before["arrived"].any()
        now["arrived"] |= np.hypot(*(centres_px - now["first_px"]).T) > TRAVEL * (boxes_ltrb[:, 3] - boxes_ltrb[:, 1])
        self._known = np.append(now, known[~same.any(0)])[:MOST_BOXES]
        return now["arrived"]
