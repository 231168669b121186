"""How likely each person is to be making for a kerb, from geometry alone.

The track's Gaussian is carried forward at constant velocity. The probability is that the person reaches the kerb
within the horizon, meets it between its ends, and is heading at it, not along it.
"""

import math

import numpy as np

from trackers.arrays import Array
from trackers.jit import kernel

HORIZON_S = 2.0
STAND_OFF_M = 0.5  # people stop this far short of the edge
END_MARGIN_M = 0.5  # and cut the corners of the markings
WANDER_MPS = 0.15  # change of course still to come, which the filter's covariance does not hold
MIN_APPROACH_MPS = 0.25
MIN_APPROACH_SLOPE = math.tan(math.radians(30))  # a shallower path runs along the kerb


@kernel
def estimate_intent(tracks: Array, segments: Array) -> Array:
    """A row for each track: the probability, and the seconds to the kerb if they do go there."""
    estimates = np.zeros((len(tracks), 2))
    for i in range(len(tracks)):
        xy, velocity, covariance = tracks[i]["xy_m"], tracks[i]["velocity_mps"], tracks[i]["covariance"]
        total, weighted_eta_s = 0.0, 0.0
        for segment in segments:
            normal, tangent = segment["normal"], segment["tangent"]
            behind_m = _dot(segment["start_m"], normal) - _dot(xy, normal)
            approach_mps, drift_mps = _dot(velocity, normal), _dot(velocity, tangent)
            if behind_m < -STAND_OFF_M or approach_mps <= 0:
                continue
            gap_m = max(behind_m - STAND_OFF_M, 0.0)
            eta_s = min(gap_m / approach_mps, 2 * HORIZON_S)
            reaches = _positive(approach_mps * HORIZON_S - gap_m, _spread(covariance, normal, 1.0, HORIZON_S))

            needed_mps = max(MIN_APPROACH_MPS, MIN_APPROACH_SLOPE * abs(drift_mps))
            heads = _positive(approach_mps - needed_mps, _spread(covariance, normal, 0.0, 1.0))

            # Where the path cuts the kerb's own line, so that the pieces of a bent kerb share the probability.
            cut_s = min(max(behind_m, 0.0) / approach_mps, 2 * HORIZON_S)
            cut_m = _dot(xy, tangent) - _dot(segment["start_m"], tangent) + drift_mps * cut_s
            spread_m = _spread(covariance, tangent, 1.0, cut_s)
            low_m, high_m = -END_MARGIN_M * segment["first"], segment["length_m"] + END_MARGIN_M * segment["last"]
            meets = _positive(high_m - cut_m, spread_m) - _positive(low_m - cut_m, spread_m)

            total += reaches * heads * meets
            weighted_eta_s += reaches * heads * meets * eta_s
        if total > 0:
            estimates[i, 0], estimates[i, 1] = min(total, 1.0), weighted_eta_s / total
    return estimates


@kernel
def _dot(a: Array, b: Array) -> float:
    return a[0] * b[0] + a[1] * b[1]


@kernel
def _spread(covariance: Array, direction: Array, position_weight: float, velocity_weight: float) -> float:
    """The standard deviation, along `direction`, of a weighted sum of position and velocity."""
    x, y = direction[0], direction[1]
    weights = (position_weight * x, position_weight * y, velocity_weight * x, velocity_weight * y)
    variance = (WANDER_MPS * velocity_weight) ** 2
    for row in range(4):
        for column in range(4):
            variance += weights[row] * covariance[row, column] * weights[column]
    return math.sqrt(max(variance, 1e-6))


@kernel
def _positive(mean: float, deviation: float) -> float:
    """The probability that a normal variable is above zero."""
    return 0.5 * math.erfc(-mean / (deviation * math.sqrt(2.0)))
