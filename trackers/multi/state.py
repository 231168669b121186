"""What the tracker keeps about each person, and its constants."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from trackers.colour import BINS

WINDOW = 41  # cells along each side of a geodesic map
BANDS = 2  # upper and lower body

STATE = np.dtype(
    [
        ("id", np.int64),
        ("mean", np.float64, (5,)),  # x, y, vx, vy, and the log of stature over an average adult's
        ("covariance", np.float64, (5, 5)),
        ("aspect", np.float64),  # the box's width over its height
        ("box_ltrb", np.float64, (4,)),
        ("evidence", np.float64),  # log odds that a person is there
        ("entered", np.bool_),  # born at the edge of the area or the picture, where newcomers come from
        ("visible", np.float64),  # the share of the box that nothing covers
        ("age_s", np.float64),
        ("unseen_s", np.float64),
        ("unlooked_s", np.float64),
        ("missed_s", np.float64),  # unseen_s at the last look that did not find them
        ("look_s", np.float64),  # the time that this frame's look stands for; 0 if there was none
        ("taught_at_m", np.float64, (2,)),  # where they last taught the size model
        ("seen", np.float64, (4,)),  # position and velocity at the last detection
        ("seen_spread_m", np.float64),
        ("steps", np.int64),  # taken by the geodesic map since then
        ("cell_m", np.float64),
        ("extent", np.int64, (4,)),  # first and last row and column of the map's feasible cells
        ("least_cost", np.float64),
        ("spread_m2", np.float64),  # the area of the map, each cell weighted by its likelihood
        ("best_m", np.float64, (2,)),  # the likeliest place on the map
        ("sheltered", np.bool_),  # whether that place is behind a static occluder
        ("diverted", np.bool_),  # walking on would have shown them, so they are taken to be there
        ("has_colours", np.bool_),
        ("colours", np.float32, (BANDS, BINS)),
        ("costs", np.float32, (WINDOW, WINDOW)),
    ],
    align=True,
)


@dataclass(frozen=True)
class Tuning:
    """One set of values for every site and detector, in metres, seconds and box heights."""

    # Motion
    acceleration: float = 0.25  # spectral density, in m²/s³
    wobble: float = 0.005  # of position, in m²/s: a box sways with the stride
    velocity_memory_s: float = 12.0
    start_speed_mps: float = 0.9
    stature_drift: float = 0.001  # per second
    # A box's errors, as multiples of the detector's jitter in height, which is measured as it runs
    across_noise: float = 0.7
    down_noise: float = 0.7
    height_noise: float = 1.3
    noise_floor: float = 0.012
    weak_noise: float = 2.0  # how much a low score adds
    tail: float = 6.0  # degrees of freedom of the errors' t distribution
    aspect_memory_s: float = 0.3
    aspect_spread: float = 0.25
    box_pull: float = 0.2  # of the reported box towards its detection
    # Association
    clutter: float = 0.0  # log density of detections that belong to no track
    score_gain: float = 0.7
    detection_rate: float = 0.9
    covered_rate: float = 0.3
    miss_memory_s: float = 1.0
    candidate_cost: float = 2.0
    cut_cost: float = 2.0
    resume_gain: float = 5.0
    colour_weight: float = 3.0
    colour_memory_s: float = 3.0
    # Birth and retirement
    start_score: float = 0.5
    neutral_score: float = 0.6
    independent_s: float = 0.2  # looks closer in time than this repeat each other's errors
    confirm_evidence: float = 2.0
    edge_evidence: float = 0.7
    overlap_evidence: float = 2.0
    size_evidence: float = 0.5
    hit_evidence: float = 0.5
    miss_evidence: float = 1.0
    most_evidence: float = 6.0
    least_evidence: float = -2.0
    report_evidence: float = 2.0
    report_spread: float = 0.25  # in box heights
    hidden_s: float = 6.0
    sheltered_s: float = 30.0
    outside_s: float = 0.5
    # Geodesics
    geodesics: float = 1.0  # 0 leaves only a gate that widens with time
    walk_mps: float = 1.2
    plausible_variance: float = 1.3
    direction_variance: float = 0.4
    detector_belief: float = 0.7
    feasible: float = 1e-4
    path_weight: float = 2.0  # log likelihood per second of cost
    wander: float = 0.15  # the share of hidden people who stop or turn
    lead: float = 0.5
    start_cost: float = 1.0
    beam_s: float = 1.5  # paths that cost this much more than the best are dropped, which bounds the work
    walk_weight: float = 1.0
    gone_weight: float = 1.0
    edge_gain: float = 3.0
    shelter_gain: float = 2.0
    give_up_s: float = 3.0  # of cost

    def record(self) -> Any:
        """The form that kernels take."""
        values = asdict(self)
        return np.rec.array([tuple(values.values())], [(name, np.float64) for name in values])[0]
