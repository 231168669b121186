"""CLEAR MOT, identity and HOTA measures, defined as in TrackEval.

Inputs are MOTChallenge rows: frame, id, left, top, width, height, flag, x, y.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from trackers.arrays import Array

MATCH = 0.5 - 1e-12  # the least similarity of a match
HOTA_LEVELS = np.arange(1, 20) / 20 - 1e-12

Similarity = Callable[[Array, Array], Array]


def box_overlap(truth: Array, tracks: Array) -> Array:
    a, b = truth[:, None, 2:6], tracks[None, :, 2:6]
    sides = (np.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])).clip(0)
    shared = sides[..., 0] * sides[..., 1]
    return shared / np.maximum(a[..., 2] * a[..., 3] + b[..., 2] * b[..., 3] - shared, 1e-12)


def ground_nearness(truth: Array, tracks: Array) -> Array:
    """Falls from 1 to the matching level at one metre."""
    return np.fmax(1 - np.hypot(truth[:, 7, None] - tracks[:, 7], truth[:, 8, None] - tracks[:, 8]) / 2, 0)


@dataclass(frozen=True)
class Comparison:
    """For each frame: the people in it and the tracks, both numbered from 0, and their similarities."""

    frames: list[tuple[Array, Array, Array]]
    person_frames: Array  # how many frames each person is in
    track_frames: Array


def compare(truth: Array, tracks: Array, similarity: Similarity) -> Comparison:
    """A true row flagged 0 counts neither way, and nor does the track that matches it."""
    truth, tracks = (rows[np.argsort(rows[:, 0], kind="stable")] for rows in (truth, tracks))
    people, person_of = np.unique(truth[:, 1], return_inverse=True)
    ids, track_of = np.unique(tracks[:, 1], return_inverse=True)
    numbers = np.union1d(truth[:, 0], tracks[:, 0])
    bounds = [
        np.searchsorted(rows[:, 0], numbers, side).tolist() for rows in (truth, tracks) for side in ("left", "right")
    ]
    frames, person_frames, track_frames = [], np.zeros(len(people)), np.zeros(len(ids))
    for a, b, c, d in zip(*bounds):
        who, which, scores, counted = (
            person_of[a:b],
            track_of[c:d],
            similarity(truth[a:b], tracks[c:d]),
            truth[a:b, 6] != 0,
        )
        if not counted.all():
            rows, columns = _match(scores * (scores >= MATCH))
            kept = np.ones(len(which), bool)
            kept[columns[~counted[rows]]] = False
            who, which, scores = who[counted], which[kept], scores[counted][:, kept]
        person_frames[who] += 1
        track_frames[which] += 1
        if scores.size:
            frames.append((who, which, scores))
    return Comparison(frames, person_frames, track_frames)


def clear(comparison: Comparison) -> dict[str, float]:
    people = len(comparison.person_frames)
    last, previous = np.full(people, -1), np.full(people, -1)  # each person's track: ever, and a frame ago
    matched, runs, switches, closeness = np.zeros(people), np.zeros(people), 0, 0.0
    for who, which, scores in comparison.frames:
        rows, columns = _match((1000 * (previous[who, None] == which) + scores) * (scores >= MATCH))
        who, which = who[rows], which[columns]
        switches += int(((last[who] >= 0) & (last[who] != which)).sum())
        closeness += scores[rows, columns].sum()
        matched[who] += 1
        runs[who] += previous[who] < 0
        previous[:] = -1
        last[who] = previous[who] = which
    hits, present = matched.sum(), comparison.person_frames > 0
    shares = matched[present] / comparison.person_frames[present]
    misses, false = comparison.person_frames.sum() - hits, comparison.track_frames.sum() - hits
    return {
        "mota": 100 * (hits - false - switches) / max(hits + misses, 1),
        "motp": 100 * closeness / max(hits, 1),
        "switches": int(switches),
        "fragmentations": int((runs - 1).clip(0).sum()),
        "mostly_tracked": int((shares > 0.8).sum()),
        "mostly_lost": int((shares < 0.2).sum()),
        "misses": int(misses),
        "false_positives": int(false),
    }


def idf1(comparison: Comparison) -> float:
    together = np.zeros((len(comparison.person_frames), len(comparison.track_frames)))
    for who, which, scores in comparison.frames:
        together[who[:, None], which] += scores >= MATCH
    return (
        200 * together[_match(together)].sum() / max(comparison.person_frames.sum() + comparison.track_frames.sum(), 1)
    )


def hota(comparison: Comparison) -> float:
    if not comparison.frames:
        return 0.0
    either = comparison.person_frames[:, None] + comparison.track_frames
    together = np.zeros_like(either)
    for who, which, scores in comparison.frames:
        together[who[:, None], which] += scores / np.maximum(scores.sum(0) + scores.sum(1)[:, None] - scores, 1e-12)
    alignment = together / np.maximum(either - together, 1e-12)
    matches = []
    for who, which, scores in comparison.frames:
        rows, columns = _match(alignment[who[:, None], which] * scores)
        matches.append((who[rows] * either.shape[1] + which[columns], scores[rows, columns]))
    pairs, similarities = map(np.concatenate, zip(*matches))
    boxes, levels = comparison.person_frames.sum() + comparison.track_frames.sum(), []
    for level in HOTA_LEVELS:
        pair, hits = np.unique(pairs[similarities >= level], return_counts=True)
        levels.append(np.sqrt((hits * hits / (either.flat[pair] - hits)).sum() / (boxes - hits.sum())))
    return 100 * float(np.mean(levels))


def _match(scores: Array) -> tuple[Array, Array]:
    rows, columns = linear_sum_assignment(scores, maximize=True)
    real = scores[rows, columns] > 0
    return rows[real], columns[real]
