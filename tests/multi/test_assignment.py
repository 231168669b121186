import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from trackers.multi.assignment import assign


def test_the_total_gain_is_scipys():
    rng = np.random.default_rng(0)
    for trial in range(3000):
        gains = rng.normal(rng.uniform(-3, 3), 2, rng.integers(0, 12, 2))
        gains = gains.round() if trial % 2 else gains  # ties
        rows, columns = assign(gains)
        assert len(set(rows)) == len(set(columns)) == len(rows) and (gains[rows, columns] > 0).all()
        best = gains.clip(0)[linear_sum_assignment(gains.clip(0), maximize=True)].sum()
        assert gains[rows, columns].sum() == pytest.approx(best)
