"""What the foreground says of the network's boxes."""

import numpy as np

from edge.detectors.network import LEAST_SCORE
from edge.detectors.witness.changes import LEAST_FILL, Changes
from edge.detectors.witness.sizes import Sizes
from trackers.arrays import Array, Detections
from trackers.boxes import most_shared, shares

CONFIRMED_ODDS = 2.5  # what a box's odds gain when it plainly holds something that is not street
SURE_SCORE = 0.85  # from which a box is left as the network drew it

# In an adult's lengths.
USUAL = (0.38, 1.05)  # a walker's width and height
BULKY_WIDTH, BULKY_HEIGHT = 0.5, 1.25
UPRIGHT, TALLEST = 0.7, 1.5

ROW = np.dtype([("box_ltrb", float, (4,)), ("score", float), ("riding", float), ("foreground", float)])


def weighed(found: Detections, vehicles_ltrb: Array, changes: Changes, sizes: Sizes) -> Array:
    """Rows of the boxes, each the likelier the more plainly it holds a change that nothing else explains."""
    rows, boxes = np.empty(len(found.scores), ROW), found.boxes_ltrb
    if not len(rows):
        return rows
    rows["box_ltrb"], rows["riding"] = boxes, np.nan if found.riding is None else found.riding
    rows["foreground"] = np.where(most_shared(boxes, vehicles_ltrb) > 0.8, 0.0, changes.foreground(boxes))
    claimed = (shares(boxes, boxes) * (found.scores[:, None] < found.scores)).sum(1)  # by likelier people
    odds = 1 + (CONFIRMED_ODDS - 1) * np.nan_to_num(rows["foreground"]) * np.maximum(1 - 2 * claimed, 0)
    rows["score"] = odds * found.scores / (1 + (odds - 1) * found.scores)

    # Seen from above, people are foreshortened by more than a rough calibration can be trusted to say.
    tallest_px = TALLEST * (sizes.adult_px(boxes) * [sizes.pixel_aspect, 1]).max(1)
    rows = rows[~((boxes[:, 3] - boxes[:, 1] > tallest_px) & (found.scores < 0.5))]

    # A doubtful box often takes in a shadow or a neighbour, and a different one each time.
    widths, heights = sizes.of(rows["box_ltrb"]).T
    bulky = (heights > UPRIGHT) & ((widths > BULKY_WIDTH) | (heights > BULKY_HEIGHT))
    doubtful = np.flatnonzero(bulky & (rows["score"] < SURE_SCORE) & (rows["foreground"] > 0))
    figures, fills = figures_within(rows["box_ltrb"][doubtful], changes, sizes)
    rows["box_ltrb"][doubtful[fills > LEAST_FILL]] = figures[fills > LEAST_FILL]
    return rows


def figures_within(boxes_ltrb: Array, changes: Changes, sizes: Sizes) -> tuple[Array, Array]:
    """The part of each box that best fits one walker, and the share of it that foreground fills."""
    sizes_px, centres = boxes_ltrb[:, 2:] - boxes_ltrb[:, :2], (boxes_ltrb[:, 2:] + boxes_ltrb[:, :2]) / 2
    own_px = np.fmin(sizes_px, sizes.adult_px(boxes_ltrb) * USUAL)
    seeds = np.hstack([centres - own_px / 2, centres + own_px / 2])
    return changes.fit(seeds, (sizes_px - own_px) / 2, np.empty((0, 4)))


def unconfirmed(boxes_ltrb: Array) -> Array:
    """Rows for figures that only the foreground has found. The tracker believes in one when it walks."""
    return np.array([(box, LEAST_SCORE, np.nan, 1.0) for box in boxes_ltrb], ROW)
