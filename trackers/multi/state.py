"""What the tracker keeps about each person, and its constants."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from trackers.colour import BINS
from trackers.ground.view import VIEW
from trackers.jit import kernel

WINDOW = 41  # cells along each side of a geodesic map
BANDS = 2  # upper and lower body
RETIRED = -np.inf  # the evidence of a slot that is free

STATE = np.dtype(
    [
        ("id", np.int64),
        ("mean", np.float64, (5,)),  # x, y, vx, vy, and the log of stature over an average adult's
        ("covariance", np.float64, (5, 5)),
        ("agility", np.float64),  # the log of their acceleration over the usual
        ("aspect", np.float64),  # the box's width over its height
        ("box_ltrb", np.float64, (4,)),
        ("evidence", np.float64),  # log odds that a person is there
        ("trail", np.float64),  # what a candidate's detections add up to, which counts once they have walked
        ("trail_from_m", np.float64, (2,)),
        ("trail_s", np.float64),
        ("usual_score", np.float64),  # the mean over their looks, a miss counting as 0
        ("faint", np.bool_),  # a candidate none of whose detections was strong
        ("riding", np.float64),
        ("lying", np.bool_),
        ("entered", np.bool_),  # born at the edge of the area or the picture, where newcomers come from
        ("visible", np.float64),  # the share of the box that nothing covers
        ("age_s", np.float64),
        ("unseen_s", np.float64),
        ("unlooked_s", np.float64),
        ("missed_s", np.float64),  # unseen_s at the last look that did not find them
        ("looked", np.bool_),  # in this frame
        ("detection", np.int64),  # theirs in this frame, or -1
        ("born_m", np.float64, (2,)),
        ("taught_at_m", np.float64, (2,)),  # where they last taught the size model
        ("seen", np.float64, (4,)),  # position and velocity at the last detection
        ("seen_spread_m", np.float64),
        ("steps", np.int64),  # taken by the geodesic map since then
        ("cell_m", np.float64),
        ("extent", np.int64, (4,)),  # first and last row and column of the map's feasible cells
        ("least_cost", np.float64),
        ("spread_m2", np.float64),  # the area of the map, each cell weighted by its likelihood
        ("walking", np.float64),  # the chance that walking on would have kept them out of sight
        ("best_m", np.float64, (2,)),  # the likeliest place on the map
        ("sheltered", np.bool_),  # whether that place is behind an occluder or a vehicle
        ("walled", np.bool_),  # walking on would have run into a footprint
        ("diverted", np.bool_),  # walking on would have shown them, so they are taken to be there
        ("has_colours", np.bool_),
        ("colours", np.float32, (BANDS, BINS)),
        ("costs", np.float32, (WINDOW, WINDOW)),
    ],
    align=True,
)


@kernel
def mark_seen(s: Any) -> None:
    s.unseen_s = s.unlooked_s = s.missed_s = s.least_cost = 0.0
    s.steps, s.sheltered, s.walled, s.diverted = 0, False, False, False
    s.seen_spread_m = np.sqrt(s.covariance[0, 0] + s.covariance[1, 1])
    for k in range(4):
        s.seen[k] = s.mean[k]


@dataclass(frozen=True)
class Tuning:
    """One set of values for every site and detector, in metres, seconds and box heights."""

    # Motion
    acceleration: float = 0.059  # spectral density, in m²/s³
    agility_gain: float = 1.0  # how fast someone who keeps surprising the filter is granted more
    agility_memory_s: float = 4.0
    most_agility: float = 10.0
    hidden_acceleration: float = 0.5  # as a share of that: stops and turns out of sight are left to the geodesics
    wobble: float = 0.0048  # of position, in m²/s: a box sways with the stride
    velocity_memory_s: float = 28.0
    start_speed_mps: float = 1.2
    stature_drift: float = 0.0004  # variance of its log, per second

    # A box's errors, as multiples of the detector's jitter in height, which is measured as it runs
    across_noise: float = 0.57
    down_noise: float = 0.49
    height_noise: float = 1.6
    noise_floor: float = 0.013
    weak_noise: float = 2.6  # what a score of 0 would add
    follow_noise: float = 0.7  # of a position from between looks
    tail: float = 4.4  # degrees of freedom of the errors' t distribution
    aspect_memory_s: float = 0.36
    aspect_prior: float = 0.15  # the pull towards a usual shape, since bags and bicycles widen a box
    aspect_spread: float = 0.25
    box_pull: float = 0.046  # of the reported box towards its detection

    # Matching detections to tracks. Gains and costs are log likelihood ratios.
    clutter: float = 0.096  # log density of detections that belong to no track
    score_gain: float = 0.79
    detection_rate: float = 0.86  # in plain view
    covered_rate: float = 0.33
    miss_memory_s: float = 1.1
    candidate_cost: float = 2.5  # less its evidence: a known person has the first claim
    cut_cost: float = 2.0  # of taking a short box for the top of a person
    resize_cost: float = 1.0  # of taking a box of another height, on the same feet, for theirs
    resize_s: float = 0.7  # in which their stature follows such boxes
    stop_cost: float = 1.5  # of taking a box at their last place for someone who has stopped short
    hidden_cost: float = 0.76  # per second missed
    direct_s: float = 1.5  # after this long, a person can only come back as a candidate
    colour_weight: float = 6.0
    colour_memory_s: float = 3.0

    # Matching candidates to hidden people
    return_gain: float = 3.7
    return_fade: float = 0.44  # per log second hidden
    edge_gain: float = 2.6  # against it, where newcomers enter
    shelter_gain: float = 1.5  # for it, since nobody comes from nowhere behind an occluder
    velocity_weight: float = 1.1
    overlap_s: float = 0.45  # the longest that both may have been seen at once
    clear_gain: float = 2.2  # a match with less of a lead waits ...
    doubt_s: float = 0.64  # ... until the candidate is this old

    # Birth and retirement. Evidence is log odds.
    start_score: float = 0.45
    neutral_score: float = 0.55
    independent_s: float = 0.2  # looks closer in time than this repeat each other's errors
    confirm_evidence: float = 1.7
    edge_evidence: float = 0.68
    overlap_evidence: float = 2.4
    size_evidence: float = 0.7
    hit_evidence: float = 0.41
    miss_evidence: float = 0.67
    most_evidence: float = 6.0
    least_evidence: float = -1.8
    report_evidence: float = 0.71  # the least for a hidden person's position to be reported ...
    report_spread: float = 0.2  # ... and its largest deviation, in box heights
    report_share: float = 0.9  # ... and how much of them must be in the picture
    hidden_s: float = 6.7  # how long someone is kept unseen,
    sheltered_s: float = 30.0  # ... behind an occluder or a vehicle,
    outside_s: float = 0.54  # ... and once they have left

    # Weak detections along one path, and lasting ones of someone short: see trails.py
    faint_score: float = 0.25  # the least that starts a faint candidate where no foreground speaks for it
    trail_foreground: float = 0.4
    trail_miss: float = 0.25
    confirm_trail: float = 1.8
    trail_m: float = 0.9  # how far they must have come,
    slowest_mps: float = 0.3  # ... and at a walker's speed
    fastest_mps: float = 2.6
    lasting_s: float = 2.0  # after which someone short who stands still is believed,
    lasting_score: float = 0.52  # ... if this is their usual score
    score_memory_s: float = 10.0

    # Riders
    bike_score: float = 0.4  # from which a look counts as having shown a bike
    no_bike_score: float = 0.1
    riding_memory_s: float = 2.0
    riding_speed_mps: float = 4.0  # as `start_speed_mps`, for someone first seen with a bike

    # Geodesics
    geodesics: float = 1.0  # 0 turns them off, to measure what they add
    walk_mps: float = 1.2
    lead: float = 0.62  # where plausible motion is centred: 0 is stopping, and 1 is walking on
    plausible_variance: float = 1.3
    direction_variance: float = 2.7
    detector_belief: float = 0.66
    partial_cover: float = 0.72  # few stay behind another person, or a pole, for long
    feasible: float = 0.3
    beam_s: float = 1.1  # paths that cost this much more than the best are dropped, which bounds the work
    give_up_s: float = 2.6  # of cost
    path_weight: float = 4.4  # log likelihood per second of cost
    wander: float = 0.021  # the odds that a hidden person stops or turns,
    gone: float = 0.26  # ... that they are no longer there at all,
    gone_sheltered: float = 0.037  # ... and the same behind an occluder or a vehicle


# Numba is slow to take a lone record from Python, so entry points take an array of one of these.
CONTEXT = np.dtype([("scene", VIEW), ("tuning", [(field.name, np.float64) for field in fields(Tuning)])], align=True)
