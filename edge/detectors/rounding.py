"""Detections to no more digits than they mean. The tracker sees these, so a recording can be both small and exact."""

from dataclasses import replace

import numpy as np

from trackers.arrays import Array, Detections

# Steps to the unit, by field. Powers of two, so that rounded values are exact in binary.
STEPS = {
    **dict.fromkeys(("boxes_ltrb", "followed"), 4),  # a detector's boxes are good to a pixel at best
    **dict.fromkeys(("looked_ltrb", "vehicles_ltrb", "unexplained_ltrb"), 1),  # areas, not positions
    **dict.fromkeys(("scores", "riding"), 128),  # these add up over frames, towards thresholds
    "foreground": 64,
}
LEAST_ROOT = 2  # a colour of one or two samples is noise


def rounded(detections: Detections) -> Detections:
    changes = {}
    for name, steps in STEPS.items():
        if (values := getattr(detections, name)) is not None and len(values):
            changes[name] = np.rint(np.multiply(values, steps, dtype=np.float64)) / steps + 0.0  # never -0.0
    if detections.colours is not None:
        changes["colours"] = _rounded_counts(detections.colours)
    return replace(detections, **changes) if changes else detections


def _rounded_counts(counts: Array) -> Array:
    """To squares: the sampling error of a count's root is a half, whatever the count."""
    roots = np.rint(np.sqrt(counts, dtype=np.float32))
    return np.asarray(np.square(roots) * (roots >= LEAST_ROOT))
