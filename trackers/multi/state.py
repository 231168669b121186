"""What the tracker keeps about each person, its fitted values, and the constants that its parts share."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from trackers.arrays import Array
from trackers.colour import BINS
from trackers.ground.view import VIEW
from trackers.jit import kernel
from trackers.records import dtype_of

WINDOW = 41  # cells along each side of a geodesic map
BANDS = 2  # upper and lower body
RETIRED = -np.inf  # the evidence of a slot that is free
STRONG_SCORE = 0.45  # a detection above this speaks for a person, and one below it against
INDEPENDENT_S = 0.2  # looks closer in time than this repeat each other's errors


class State:
    """One slot's record."""

    id: int
    mean: Annotated[Array, float, 5]  # x, y, vx, vy, and the log of stature over an average adult's
    covariance: Annotated[Array, float, (5, 5)]
    aspect: float  # the box's width over its height
    box_ltrb: Annotated[Array, float, 4]
    evidence: float  # log odds that a person is there
    miss_cost: float  # what a miss in this frame took off that
    trail: float  # what a candidate's detections add up to, which counts once they have walked
    first_ltrb: Annotated[Array, float, 4]  # the trail's first and last detections,
    last_ltrb: Annotated[Array, float, 4]
    walked_m: Annotated[Array, float, 2]  # ... and the way from one to the other
    expected_stature: float  # of a candidate, as in `mean`: an adult's, or that of someone just lost there
    trail_s: float
    usual_score: float  # the mean over their looks, a miss counting as 0
    faint: bool  # a candidate none of whose detections was strong
    riding: float
    bike_looks_s: float  # for how long a bike under them would have been in the picture
    lying: bool
    entered: bool  # born at the edge of the area or the picture, where newcomers come from
    clipped: bool  # their last detection ended at the picture's edge, and their box is to do so
    shown: float  # the share of them that was above the bottom edge then
    visible: float  # the share of the box that nothing covers
    age_s: float
    unseen_s: float
    unlooked_s: float
    missed_s: float  # unseen_s at the last look that did not find them
    looked: bool  # in this frame
    detection: int  # theirs in this frame, or -1
    born_m: Annotated[Array, float, 2]
    taught_at_m: Annotated[Array, float, 2]  # where they last taught the size model
    seen: Annotated[Array, float, 4]  # position and velocity at the last detection
    seen_spread_m: float
    steps: int  # taken by the geodesic map since then
    cell_m: float
    extent: Annotated[Array, int, 4]  # first and last row and column of the map's feasible cells
    least_cost: float
    spread_m2: float  # the area of the map, each cell weighted by its likelihood
    walking: float  # the chance that walking on would have kept them out of sight
    best_m: Annotated[Array, float, 2]  # the likeliest place on the map
    sheltered: bool  # whether that place is behind an occluder or a vehicle
    walled: bool  # walking on would have run into a footprint
    diverted: bool  # walking on would have shown them, so they are taken to be there
    has_colours: bool
    colours: Annotated[Array, np.float32, (BANDS, BINS)]
    costs: Annotated[Array, np.float32, (WINDOW, WINDOW)]


@dataclass(frozen=True)
class Tuning:
    """The values that benchmarks/fit_tracker.py fits, as one set for every site and detector.

    The fit's top is flat. These are round values on it, with more room to turn, at which the scores from video hold.
    """

    acceleration: float = 0.05  # spectral density, in m²/s³
    wobble: float = 0.008  # of position, in m²/s: a box sways with the stride
    # A box's errors, as multiples of the detector's jitter in height, which is measured as it runs
    centre_noise: float = 0.5
    height_noise: float = 1.5
    weak_noise: float = 1.8  # what a score of 0 would add
    noise_floor: float = 0.02  # in box heights: errors that last from frame to frame show as no jitter
    # Log likelihood ratios
    clutter: float = -0.4  # against any match, for detections that belong to no track
    hidden_cost: float = 0.8  # ... and for each second that the person has been missed
    return_gain: float = 2.5  # for a candidate being a hidden person, and not a newcomer

    geodesics: bool = True  # not fitted: off only to measure what they add


STATE = dtype_of(State)
# Numba is slow to take a lone record from Python, so entry points take an array of one of these.
CONTEXT = np.dtype([("scene", VIEW), ("tuning", dtype_of(Tuning))], align=True)


@kernel
def mark_seen(s: State) -> None:
    s.unseen_s = s.unlooked_s = s.missed_s = s.least_cost = 0.0
    s.steps, s.sheltered, s.walled, s.diverted = 0, False, False, False
    s.seen_spread_m = np.sqrt(s.covariance[0, 0] + s.covariance[1, 1])
    for k in range(4):
        s.seen[k] = s.mean[k]
