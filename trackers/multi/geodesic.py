"""Occlusion geodesics (Possegger et al., CVPR 2014): the cheapest unseen path to each place near a hidden person.

A map takes one step of one cell every STEP_S, whatever the frame rate, and costs are in seconds: a second
spent where the person cannot plausibly be costs 1.
"""

import numpy as np

from trackers.ground.shadows import covered, hidden_share
from trackers.ground.stature import adult_height_px
from trackers.ground.view import FOOTPRINTS, View, depth_inside_m, project
from trackers.jit import kernel
from trackers.multi.kalman import WALK_MPS
from trackers.multi.state import WINDOW, State

STEP_S = 0.25
CELL_M = 0.5  # so a path moves at up to 2 m/s; a runner gets larger cells
CENTRE = WINDOW // 2
PLAUSIBLE_VARIANCE, DIRECTION_VARIANCE, DETECTOR_BELIEF = 1.3, 0.4, 0.7  # Possegger's own
LEAD = 0.5  # plausible motion is centred halfway between stopping and walking on
PARTIAL_COVER = 0.5  # few stay behind another person, or a pole, for long
FEASIBLE, BEAM_S = 0.3, 1.0  # less plausible places, and paths this much dearer than the best, are not worth the work
PATH_WEIGHT = 1 / STEP_S  # log likelihood per second of cost: each step is one look


@kernel
def begin(s: State) -> None:
    """Start a map round the last detection, as wide as that position was uncertain."""
    s.cell_m = max(CELL_M, 1.3 * STEP_S * np.hypot(s.seen[2], s.seen[3]), s.seen_spread_m)
    s.costs[:] = np.inf
    s.costs[CENTRE - 1 : CENTRE + 2, CENTRE - 1 : CENTRE + 2] = STEP_S
    s.costs[CENTRE, CENTRE] = s.least_cost = 0.0
    s.extent[0::2], s.extent[1::2] = CENTRE - 1, CENTRE + 1


@kernel
def step(view: View, s: State) -> None:
    """Extend every path by one cell, and charge it for where it then is."""
    if s.steps == 0:
        begin(s)
    s.steps += 1
    costs, extent, cell_m = s.costs, s.extent, s.cell_m
    x0, y0, vx, vy = s.seen[0], s.seen[1], s.seen[2], s.seen[3]
    top, bottom = max(extent[0] - 1, 1), min(extent[1] + 1, WINDOW - 2)
    left, right = max(extent[2] - 1, 1), min(extent[3] + 1, WINDOW - 2)
    reached = np.empty((WINDOW, WINDOW), np.float32)
    for i in range(top - 1, bottom + 2):
        for j in range(left, right + 1):
            reached[i, j] = min(costs[i, j - 1], costs[i, j], costs[i, j + 1])

    speed_mps, hidden_s = np.hypot(vx, vy), s.steps * STEP_S
    ahead_x, ahead_y = LEAD * hidden_s * vx, LEAD * hidden_s * vy
    reach_m2 = 2 * (PLAUSIBLE_VARIANCE * (hidden_s * max(speed_mps, WALK_MPS)) ** 2 + cell_m**2)
    farthest_m2 = -np.log(FEASIBLE) * reach_m2
    # Someone who hardly moves has no direction.
    directed = min(speed_mps / WALK_MPS, 1.0) ** 2 / (2 * DIRECTION_VARIANCE)
    # No step can jump a wall, and someone last placed inside a footprint can still get out.
    wall_m = max(-0.71 * cell_m, depth_inside_m(view, FOOTPRINTS, x0, y0) + 0.01)
    limit, least, total, walking = s.least_cost + BEAM_S, np.inf, 0.0, 0.0
    a, b, c = s.covariance[0, 0] + cell_m**2 / 4, s.covariance[0, 1], s.covariance[1, 1] + cell_m**2 / 4
    determinant = a * c - b * b
    extent[0], extent[1], extent[2], extent[3] = bottom, top, right, left
    for i in range(top, bottom + 1):
        for j in range(left, right + 1):
            cost = min(reached[i - 1, j], reached[i, j], reached[i + 1, j])
            dx, dy = (i - CENTRE) * cell_m, (j - CENTRE) * cell_m
            off_m2 = (dx - ahead_x) ** 2 + (dy - ahead_y) ** 2
            costs[i, j] = np.inf
            if cost > limit or off_m2 > farthest_m2 or depth_inside_m(view, FOOTPRINTS, x0 + dx, y0 + dy) > wall_m:
                continue
            hidden = cover(view, x0 + dx, y0 + dy)
            moved = np.sqrt(dx * dx + dy * dy) * speed_mps
            turn = 1 - (dx * vx + dy * vy) / moved if moved > 0 else 0.0
            confidence = (1 - DETECTOR_BELIEF * (1 - hidden)) * np.exp(-off_m2 / reach_m2 - directed * turn * turn)
            costs[i, j] = cost = cost + STEP_S * (1 - confidence)
            weight = np.exp(-PATH_WEIGHT * (cost - s.least_cost))
            ex, ey = x0 + dx - s.mean[0], y0 + dy - s.mean[1]
            total += weight
            walking += weight * _student_t((c * ex * ex - 2 * b * ex * ey + a * ey * ey) / determinant)
            if cost < least:
                least, s.best_m[0], s.best_m[1] = cost, x0 + dx, y0 + dy
            extent[0], extent[1] = min(extent[0], i), max(extent[1], i)
            extent[2], extent[3] = min(extent[2], j), max(extent[3], j)
    unit_m2 = np.exp(PATH_WEIGHT * (least - s.least_cost)) * cell_m**2
    s.spread_m2, s.walking = total * unit_m2, min(walking * unit_m2 / (2 * np.pi * np.sqrt(determinant)), 1.0)
    s.least_cost = least
    s.sheltered = cover(view, s.best_m[0], s.best_m[1]) == 1


@kernel
def _student_t(mahalanobis_squared: float) -> float:
    """A bivariate Student-t density of 6 degrees of freedom, over its peak: (1 + d² / n) ^ -(n + 2) / 2."""
    return 1 / (1 + mahalanobis_squared / 6) ** 4


@kernel
def cover(view: View, x_m: float, y_m: float) -> float:
    """1 where an occluder or a vehicle would hide someone, less behind a person or a pole, and 0 in the open."""
    u, v, depth_m = project(view, x_m, y_m)
    height = adult_height_px(view, v, depth_m)
    if not covered(view, view.fronts, u, v - 0.6 * height, v):
        return 0.0
    return 1.0 if hidden_share(view, view.solid_fronts, u, v, height) >= 0.75 else PARTIAL_COVER


@kernel
def detour_s(s: State, x_m: float, y_m: float) -> float:
    """How much more than the best path it costs to be at a place after the next step; infinite if none leads there."""
    a, b = (x_m - s.seen[0]) / s.cell_m + CENTRE, (y_m - s.seen[1]) / s.cell_m + CENTRE
    least, costs = np.inf, s.costs
    if 0.5 < a < WINDOW - 1.5 and 0.5 < b < WINDOW - 1.5:
        for i in range(round(a) - 1, round(a) + 2):
            for j in range(round(b) - 1, round(b) + 2):
                least = min(least, costs[i, j])
    return least - s.least_cost
