"""Where a walker is going, from the site's geometry alone: to this kerb, to that one, or onward.

From where a person is, a kerb fills a wedge of headings. Its odds against "onward" rise with the chance that their
course lies in that wedge, and fall with the time that they still have to turn off.
"""

import math
from dataclasses import astuple, dataclass
from typing import Annotated

import numpy as np

from edge.rules.geometry import Layout
from edge.rules.people import AGE, POSITION_VARIANCE, SPEED, VELOCITY_VARIANCE, X, Y
from trackers.arrays import Array
from trackers.jit import kernel
from trackers.records import dtype_of

POINTS = 12  # along each kerb
REACH_M = 6.0  # further off, a kerb is nobody's goal yet
STAND_OFF_M = 0.3  # people stop this far short of the edge
AIM_M = 1.0  # but head for a point this far beyond, on the crossing
END_MARGIN_M = 0.4  # and cut the corners of the markings
SLOWEST_MPS, FASTEST_MPS = 0.75, 2.0  # beyond these, people choose their way no nearer and no further off
COMMITTED_SPREAD_S = 0.2  # between one person and the next
COMMITTED_ODDS = 4.0  # of someone on course, with just the time left in which others turn off


@dataclass(frozen=True)
class Habits:
    """One set for every site, within a step of what benchmarks/fit_intent.py fits to all the data."""

    committed_s: float = 2.1  # from where people wait: those who pass by have turned off by then
    steepest_rad: float = 1.1  # from straight across; a shallower course runs along the pavement
    aim_rad: float = 0.15  # how closely people hold their course


HABITS = Habits()


class Goal:
    """One kerb's record."""

    points_m: Annotated[Array, float, (POINTS, 2)]  # where people wait
    normal: Annotated[Array, float, 2]  # into the road
    facing_rad: float  # the same, as a heading
    crossing: int
    habits: Annotated[Habits, dtype_of(Habits), ()]


GOAL = dtype_of(Goal)


def goal(layout: Layout, kerb: int, crossing: int) -> tuple[object, ...]:
    points_m, normals = layout.waiting_places(kerb, STAND_OFF_M, POINTS)
    facing_rad = math.atan2(normals[:, 1].sum(), normals[:, 0].sum())
    return points_m, (math.cos(facing_rad), math.sin(facing_rad)), facing_rad, crossing, astuple(HABITS)


@kernel
def gap_m(kerb: Goal, x: float, y: float) -> float:
    """To the nearest place to wait."""
    nearest = np.inf
    for point in kerb.points_m:
        nearest = min(nearest, (point[0] - x) ** 2 + (point[1] - y) ** 2)
    return math.sqrt(nearest)


@kernel
def weigh(kerb: Goal, row: Array, heading: float, pace_mps: float, distance_m: float) -> tuple[float, float]:
    """The odds that a person is making for a kerb rather than onward, and how far they would have to walk."""
    (nx, ny), low, high, behind_m = kerb.normal, np.inf, -np.inf, -np.inf
    nearest, habits = np.inf, kerb.habits
    for point in kerb.points_m:
        dx, dy = point[0] - row[X], point[1] - row[Y]
        ahead_m = dx * nx + dy * ny
        if dx * dx + dy * dy < nearest:
            nearest, behind_m = dx * dx + dy * dy, ahead_m
        aside_m, aim_m = nx * dy - ny * dx, max(ahead_m + AIM_M, 1e-3)
        low, high = min(low, (aside_m - END_MARGIN_M) / aim_m), max(high, (aside_m + END_MARGIN_M) / aim_m)
    low, high = max(math.atan(low), -habits.steepest_rad), min(math.atan(high), habits.steepest_rad)
    if behind_m < -AIM_M or low >= high:
        return 0.0, distance_m

    course = heading - kerb.facing_rad
    doubt = row[VELOCITY_VARIANCE] / row[SPEED] ** 2 + row[POSITION_VARIANCE] / (distance_m + AIM_M) ** 2
    # A detector's errors last for several frames, so a course is no surer than the two ends of the walk so far.
    doubt += 2 * row[POSITION_VARIANCE] / max(row[SPEED] * row[AGE], 0.01) ** 2
    on_course = _within(course, low, high, habits.aim_rad**2 + doubt)
    left_s = max(behind_m, 0.0) / min(max(pace_mps, SLOWEST_MPS), FASTEST_MPS)
    share = on_course / (1 + math.exp((left_s - habits.committed_s) / COMMITTED_SPREAD_S))
    walk_m = max(behind_m / max(math.cos(course), math.cos(habits.steepest_rad)), distance_m)
    return COMMITTED_ODDS * share / (1 - share), walk_m


@kernel
def _within(angle: float, low: float, high: float, variance: float) -> float:
    """The chance that a normally distributed angle lies between two others."""
    angle -= 2 * math.pi * round(angle / (2 * math.pi))
    scale = math.sqrt(2 * variance)
    return 0.5 * (math.erf((high - angle) / scale) - math.erf((low - angle) / scale))
