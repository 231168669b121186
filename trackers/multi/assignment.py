"""The best pairing of rows with columns, by Jonker and Volgenant's shortest augmenting paths.

SciPy's gives the same totals, but kernels cannot call it, and importing it costs the daemon 20 MB.
"""

import numpy as np

from trackers.arrays import Array
from trackers.jit import kernel


@kernel
def assign(gains: Array) -> Array:
    """Rows and columns of the pairs with the largest total gain. A pair that gains nothing is left apart.

    Each row in turn takes the shortest augmenting path, which ends at a free column or by leaving some row unpaired.
    """
    rows, columns = gains.shape
    row_of, column_of = np.full(columns, -1), np.full(rows, -1)
    profit, price = np.zeros(rows), np.zeros(columns)
    distance, via, reached = np.empty(columns), np.empty(columns, np.int64), np.empty(columns, np.bool_)
    for start in range(rows):
        distance[:], reached[:] = np.inf, False
        row, length, column, loser, giving_up = start, 0.0, -1, start, 0.0
        while row >= 0:
            if length + profit[row] < giving_up:
                loser, giving_up = row, length + profit[row]
            column, nearest = -1, giving_up
            for j in range(columns):
                if not reached[j]:
                    if gains[row, j] > 0 and length + profit[row] + price[j] - gains[row, j] < distance[j]:
                        distance[j], via[j] = length + profit[row] + price[j] - gains[row, j], row
                    if distance[j] < nearest:
                        column, nearest = j, distance[j]
            row, length = -1, nearest
            if column >= 0:
                row, reached[column] = row_of[column], True
        profit[start] -= length
        for j in range(columns):
            if reached[j] and row_of[j] >= 0:
                price[j] += length - distance[j]
                profit[row_of[j]] -= length - distance[j]
        if column < 0:
            column, column_of[loser] = column_of[loser], -1
        while column >= 0:
            row = via[column]
            row_of[column] = row
            column, column_of[row] = column_of[row], column
    paired = np.flatnonzero(column_of >= 0)
    return np.stack((paired, column_of[paired]))
