"""The arrays that stages exchange. Boxes are left, top, right and bottom, in the calibration's pixels."""

from dataclasses import dataclass, field
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from trackers.records import dtype_of

Array = NDArray[Any]

EVERYWHERE = np.array([[-np.inf, -np.inf, np.inf, np.inf]])


@dataclass(frozen=True)
class Detections:
    """What a detector found in one frame, and where it looked. Outside `looked_ltrb` it says nothing."""

    boxes_ltrb: Array  # (N, 4)
    scores: Array  # (N,), 0 to 1
    looked_ltrb: Array = field(default_factory=lambda: EVERYWHERE)  # (K, 4)
    vehicles_ltrb: Array = field(default_factory=lambda: np.empty((0, 4)))  # (M, 4), as occluders
    blind: bool = False  # the detector could not have looked, so the unit must not be trusted
    overloaded: bool = False  # more looks were due than one frame has room for
    colours: Array | None = None  # (N, bands, bins) counts for each box, where there was a picture
    riding: Array | None = None  # (N,), 0 to 1: the score of a bicycle or motorcycle under or with each person
    # (N,), 0 to 1: how plainly each box holds something that is not part of the empty street. NaN where not known.
    foreground: Array | None = None
    followed: Array = field(default_factory=lambda: np.empty((0, 5)))  # id and box of those carried between looks
    # Things of a person's size that are not part of the street, and that no person or vehicle explains. (U, 4)
    unexplained_ltrb: Array = field(default_factory=lambda: np.empty((0, 4)))
    watching: bool = False  # between looks, the detector watches for change, and looks wherever it finds any
    smallest_px: float = 0.0  # the height under which the detector cannot be relied on to find a person
    new_background: bool = False  # the detector sees only change, and has just taken this picture as the empty street

    @classmethod
    def nobody(cls) -> "Detections":
        return cls(np.empty((0, 4)), np.empty(0))

    @classmethod
    def not_looked(cls, blind: bool = False) -> "Detections":
        return cls(np.empty((0, 4)), np.empty(0), np.empty((0, 4)), blind=blind)


class Track:
    """Tracks are an array of these records, one for each person or candidate."""

    id: int  # from 1, never reused; 0 for a candidate, which does not count as a person yet
    xy_m: Annotated[Array, float, 2]
    velocity_mps: Annotated[Array, float, 2]
    covariance: Annotated[Array, float, (4, 4)]  # of x, y, vx, vy
    box_ltrb: Annotated[Array, float, 4]
    age_s: float
    unseen_s: float  # since the last detection
    unlooked_s: float  # since the detector last looked at this place
    riding: float  # 0 to 1: how consistently the detector has seen a bicycle or motorcycle with them
    stature: float  # their box's height, over that of an adult who stood there
    lying: bool  # by the shape of their last detection
    hidden: bool  # looked for and not found: behind something, or missed
    faint: bool  # a candidate from weak detections alone, who is believed only if they walk
    located: bool  # a person whose position is good enough to report


TRACK = dtype_of(Track)
