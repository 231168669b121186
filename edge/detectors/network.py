"""What all networks have in common: the rows that they give, and how those become detections."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from trackers.arrays import Array, Detections
from trackers.boxes import area, overlap, shared_area, suppress
from trackers.jit import kernel

PERSON, VEHICLE, BIKE = 4, 5, 6  # the columns of a row's scores, after its left, top, right and bottom
COLUMNS = 7
LEAST_SCORE, LEAST_VEHICLE = 0.1, 0.5
MOST_OVERLAP = 0.5
ECHO_OVERLAP, ECHO_SCORE = 0.25, 0.6
PADDING = 114  # a grey in which no network sees anything


@dataclass(frozen=True)
class Traits:
    """How a family of networks sees. Heights are in the network's own pixels."""

    close_px: float  # it finds people best at this height,
    person_px: float  # well enough to follow them at this one,
    least_px: float  # and under this one it cannot be relied on
    # Powers that bring its scores to the tracker's scale, on which 0.5 is even odds. A close look flatters whatever it
    # is pointed at. That is left so on a crossing, where a miss is the worse error, and taken back elsewhere.
    score_power: float
    far_score_power: float
    quick_stride_px: int  # of its coarsest level, when it only follows people


YOLO = Traits(close_px=88.0, person_px=68.0, least_px=24.0, score_power=1.0, far_score_power=1.15, quick_stride_px=32)
SSD = Traits(close_px=78.0, person_px=44.0, least_px=20.0, score_power=0.75, far_score_power=1.25, quick_stride_px=16)


class Network(Protocol):
    traits: Traits

    def __call__(self, picture: Array) -> Array:
        """From a BGR picture to rows."""


def gather(found: Array, looked_ltrb: Array, score_power: float = 1.0) -> Detections:
    """One box for each person and vehicle, from a network's rows."""
    found = found[(found[:, 2:4] > found[:, :2]).all(1)]
    people, scores = suppress(found, found[:, PERSON] ** score_power, LEAST_SCORE, MOST_OVERLAP)
    distinct = ~_echoes(people, scores)
    people, scores = people[distinct], scores[distinct]
    vehicles, _ = suppress(found, found[:, VEHICLE].copy(), LEAST_VEHICLE, MOST_OVERLAP)
    return Detections(people, scores, looked_ltrb, vehicles, riding=_riding(people, found))


@kernel
def _echoes(people_ltrb: Array, scores: Array) -> Array:
    """Which boxes lie across a much stronger one: the cells next to a person's answer faintly too."""
    echoes = np.zeros(len(scores), np.bool_)
    for i in range(len(scores)):
        for j in range(len(scores)):
            echoes[i] |= scores[i] < ECHO_SCORE * scores[j] and overlap(people_ltrb[i], people_ltrb[j]) > ECHO_OVERLAP
    return echoes


@kernel
def _riding(people_ltrb: Array, found: Array) -> Array:
    """For each person, the best score of a bike that their legs are astride of, or beside."""
    riding, legs = np.zeros(len(people_ltrb)), np.empty(4)
    for i in range(len(people_ltrb)):
        left, top, right, bottom = people_ltrb[i, 0], people_ltrb[i, 1], people_ltrb[i, 2], people_ltrb[i, 3]
        height = bottom - top
        legs[0], legs[1], legs[2], legs[3] = left, bottom - 0.4 * height, right, bottom
        for row in found:
            # Wheels reach at least as low as the rider's feet. A bike that ends higher, or far lower, is another's.
            level = -0.15 * height < row[3] - bottom < 0.7 * height
            if row[BIKE] > riding[i] and level and shared_area(legs, row) > 0.5 * area(legs):
                riding[i] = row[BIKE]
    return riding
