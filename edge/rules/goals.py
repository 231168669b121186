"""Where a walker is going, from the site's geometry alone: to this kerb, to that one, along the road, or elsewhere.

Each goal predicts a heading. Bayes' rule weighs them against the person's course, as far as that is known.
"""

import math

import numpy as np

from trackers.arrays import Array
from trackers.jit import kernel

POINTS = 10  # goals along each kerb
REACH_M = 8.0  # further off, a kerb is nobody's goal yet
STAND_OFF_M = 0.3  # people stop this far short of the edge
AIM_RAD = 0.15  # how closely people head for their goal
ONWARD_RAD = 0.25  # and how closely they follow the road
ONWARD_PRIOR = 6.0  # over that of going anywhere else
EVEN_ODDS_M, DOUBT_M = 4.0, 0.5  # heading for a kerb says less, the more room is left to turn off
WALKING_MPS = 0.4


@kernel
def infer(goals: Array, x: float, y: float, heading: float, doubt: float, position_m2: float, out: Array) -> None:
    """Fill a row of `out` for each kerb: its probability, and the distance to go.

    `goals` holds x, y and the normal into the road for each point of each kerb; `doubt` is the heading's variance.
    """
    onward, total = 0.0, 1 / (2 * math.pi)
    for k in range(len(goals)):
        weight, weighted_m, nearest_m = 0.0, 0.0, np.inf
        for goal in goals[k]:
            dx, dy = goal[0] - x, goal[1] - y
            distance_m = max(math.sqrt(dx * dx + dy * dy), 0.1)
            nearest_m = min(nearest_m, distance_m)
            if distance_m > REACH_M or dx * goal[2] + dy * goal[3] <= 0:
                continue
            variance = AIM_RAD**2 + doubt + position_m2 / distance_m**2
            density = _density(math.atan2(dy, dx) - heading, variance) / POINTS
            density *= math.exp((EVEN_ODDS_M - distance_m) / DOUBT_M)
            weight, weighted_m = weight + density, weighted_m + density * distance_m
        out[k, 0], out[k, 1] = weight, weighted_m / weight if weight > 0 else nearest_m
        total += weight
    for k in range(len(goals)):
        out[k, 0] /= total + onward


@kernel
def _density(angle: float, variance: float) -> float:
    angle -= 2 * math.pi * round(angle / (2 * math.pi))
    return math.exp(-0.5 * angle * angle / variance) / math.sqrt(2 * math.pi * variance)
