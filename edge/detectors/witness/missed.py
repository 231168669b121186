"""Finds, in the foreground, the tracked people whom the network has just missed, as it does those in a group."""

import numpy as np

from edge.detectors.witness.changes import GHOST, LEAST_FILL, PLAIN, Changes
from trackers.arrays import Array
from trackers.boxes import shares

SAME = 0.45  # the share of each other that a track's box and its detection cover
REACH_ACROSS, REACH_DOWN = 0.25, 0.15  # of their height, from where they are expected
FRESH_S = 1.6  # a little over the time between looks at someone who stands. After that they could be anywhere.
LONGEST_S = 4.0  # without the network's word: foreground near their place may be a neighbour's


class Missed:
    def __init__(self, pixel_aspect: float) -> None:
        self._reach = np.array([REACH_ACROSS / pixel_aspect, REACH_DOWN])
        self._found_s: dict[int, float] = {}

    def find(self, t_s: float, people: Array, found_ltrb: Array, others_ltrb: Array, changes: Changes) -> Array:
        """Boxes for those of `people` who are not in `found_ltrb`, on foreground that is nobody else's."""
        boxes = people["box_ltrb"]
        found = np.minimum(shares(boxes, found_ltrb), shares(found_ltrb, boxes).T).max(1, initial=0) > SAME
        self._found_s = {track: then_s for track, then_s in self._found_s.items() if t_s - then_s < LONGEST_S}
        self._found_s |= dict.fromkeys(people["id"][found].tolist(), t_s)
        lately = np.array([track in self._found_s for track in people["id"].tolist()], bool)
        due = boxes[~found & lately & (people["unseen_s"] < FRESH_S)]
        fitted, fills = changes.fit(
            due, (due[:, 3:] - due[:, 1:2]) * self._reach, np.vstack([boxes[found], others_ltrb])
        )
        trunks = fitted.copy()  # someone who has fallen fills only the lower half, and is for `Things` to hold
        trunks[:, 3] = (fitted[:, 1] + fitted[:, 3]) / 2
        return fitted[(fills > LEAST_FILL) & (changes.foreground(trunks) >= PLAIN) & (changes.ghostly(fitted) < GHOST)]
