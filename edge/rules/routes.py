"""What a site has taught: of those who passed each spot on each heading, how many went on to each kerb."""

import math
from typing import Any

import numpy as np

from edge.rules.goals import REACH_M
from trackers.arrays import Array
from trackers.jit import kernel

CELLS, HEADINGS = 44, 20  # a square of cells round each kerb
SPREAD_M, SPREAD_RAD = 0.4, 0.3  # how far round their own path a person counts
OTHERS_WEIGHT = 3.0  # a passer-by counts for more, since many are lost before they are seen to walk away
PRIOR_PEOPLE = 200.0  # in one cell, at which their plain share counts for as much as the corrected geometry
MEMORY_PEOPLE = 1000.0  # in one cell; beyond it the oldest fade, so that changed habits are followed
WANTED, ALL = 0, 1


def frames_round(goals: Array) -> Array:
    """For each kerb, the corner of its square and the size of a cell."""
    low, high = goals["points_m"].min(1) - REACH_M, goals["points_m"].max(1) + REACH_M
    return np.column_stack([low, (high - low).max(1) / (CELLS - 1)])


@kernel
def covers(frame: Array, x: float, y: float) -> bool:
    side_m = frame[2] * (CELLS - 1)
    return bool(0 <= x - frame[0] <= side_m and 0 <= y - frame[1] <= side_m)


def passed(frames: Array, trail: Array) -> list[int]:
    """The kerbs of which a path may have something to teach."""
    if not len(trail):
        return []
    low, high = frames[:, :2] - frames[:, 2:], frames[:, :2] + CELLS * frames[:, 2:]
    touched = ((trail[:, :2].max(0) >= low) & (trail[:, :2].min(0) <= high)).all(1)
    return [int(kerb) for kerb in np.flatnonzero(touched)]


def no_counts(kerbs: int) -> Array:
    return np.zeros((kerbs, CELLS, CELLS, HEADINGS, 2), np.float32)


def pack(counts: Array) -> dict[str, list[Any]]:
    """The cells that hold something, as JSON can."""
    pairs = counts.reshape(-1, 2).astype(np.float64).round(2)
    cells = np.flatnonzero(pairs[:, ALL])
    return {"cells": cells.tolist(), "wanted": pairs[cells, WANTED].tolist(), "all": pairs[cells, ALL].tolist()}


def unpack(packed: Any, kerbs: int) -> Array | None:
    """None for anything that `pack` cannot have made."""
    pairs = no_counts(kerbs).reshape(-1, 2)
    try:
        cells = np.array(packed["cells"], np.int64)
        values = np.array([packed["wanted"], packed["all"]], np.float64).T
        sound = (values[:, WANTED] >= 0) & (values[:, WANTED] <= values[:, ALL]) & (values[:, ALL] <= MEMORY_PEOPLE + 1)
        if cells.shape != sound.shape or not (sound & (cells >= 0)).all():
            return None
        pairs[cells] = values
    except (KeyError, IndexError, TypeError, ValueError, OverflowError):
        return None
    return pairs.reshape(kerbs, CELLS, CELLS, HEADINGS, 2)


@kernel
def recall(counts: Array, frame: Array, x: float, y: float, heading: float, odds: float) -> float:
    """Correct geometry's odds by those who came this way before. The more there were, the less geometry matters."""
    u, v, w = (x - frame[0]) / frame[2], (y - frame[1]) / frame[2], heading / (2 * math.pi) * HEADINGS
    if not (0 <= u < CELLS - 1 and 0 <= v < CELLS - 1):
        return odds
    wanted, everyone = 0.0, 0.0
    for i in range(int(u), int(u) + 2):
        for j in range(int(v), int(v) + 2):
            for h in range(math.floor(w), math.floor(w) + 2):
                share = (1 - abs(u - i)) * (1 - abs(v - j)) * (1 - abs(w - h))
                wanted += share * counts[i, j, h % HEADINGS, WANTED]
                everyone += share * counts[i, j, h % HEADINGS, ALL]
    others = max(everyone - wanted, 0.0)
    # Laplace's rule of succession, squared because counts are blurred over neighbouring routes.
    odds *= ((1 + wanted) / (1 + OTHERS_WEIGHT * others)) ** 2
    return (PRIOR_PEOPLE * odds + wanted * (1 + odds)) / (PRIOR_PEOPLE + others * (1 + odds))


@kernel
def teach(counts: Array, frame: Array, trail: Array, wanted: bool) -> None:
    """Add one path of x, y and heading. However long a person dawdles, they count once in a cell."""
    marks = np.zeros((CELLS, CELLS, HEADINGS), np.float32)
    for step in trail:
        u, v, w = (step[0] - frame[0]) / frame[2], (step[1] - frame[1]) / frame[2], step[2] / (2 * math.pi) * HEADINGS
        for i in range(max(round(u) - 2, 0), min(round(u) + 3, CELLS)):
            for j in range(max(round(v) - 2, 0), min(round(v) + 3, CELLS)):
                apart = ((u - i) ** 2 + (v - j) ** 2) * (frame[2] / SPREAD_M) ** 2
                for h in range(round(w) - 2, round(w) + 3):
                    turned = ((w - h) * 2 * math.pi / HEADINGS / SPREAD_RAD) ** 2
                    marks[i, j, h % HEADINGS] = max(marks[i, j, h % HEADINGS], math.exp(-0.5 * (apart + turned)))
    cells = counts.reshape(-1, 2)
    for index, mark in enumerate(marks.ravel()):
        if mark > 0.05:
            cell = cells[index]
            kept = min(MEMORY_PEOPLE / (cell[ALL] + mark), 1.0)
            cell[WANTED], cell[ALL] = kept * (cell[WANTED] + wanted * mark), kept * (cell[ALL] + mark)
