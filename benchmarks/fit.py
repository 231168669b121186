"""Fitting a few values to scores that jump about.

One chance id swap moves a case's score by a point, so the best trial is mostly the luckiest. The mean of many good
trials is not. The trials are spread evenly over fixed ranges, whatever they score, so every fold can share them.
"""

import numpy as np
from scipy.stats import qmc


def trials(ranges, count):
    """Sobol points from -1 to 1, with a column for each value."""
    return 2 * qmc.Sobol(len(ranges), seed=0).random(count) - 1


def values(ranges, point):
    """By name, to two figures. A range of positive numbers is spread by ratio."""
    result = {}
    for (name, (low, high)), share in zip(ranges.items(), (np.asarray(point) + 1) / 2):
        result[name] = float(f"{low * (high / low) ** share if low > 0 else low + share * (high - low):.2g}")
    return result


def summit(points, scores):
    """The mean of the best eighth of the trials."""
    return points[np.argsort(-scores)[: len(scores) // 8]].mean(0)
