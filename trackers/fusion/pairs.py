"""Which tracks, of different cameras, are of one person."""

import numpy as np

from trackers.arrays import Array, Track
from trackers.jit import kernel

# A filter takes each box's error for a fresh one, but most of it lasts: real deviations are twice what it claims.
INFLATION = 4.0
CALIBRATION_M = 0.15  # the deviation of one camera's ground from the real one, along each axis
STRIDE_MPS = 0.2  # and of a velocity, since a box sways differently from each side
STRANGER_M2, STRANGER_MPS = 10.0, 1.0  # in a crowd: the ground for each person, and the deviation of their velocities
WORST = -8.0  # that one moment can say against a pair, since a box can be far out for a frame or two
FAR_M = 6.0  # tracks so far apart are not weighed
MEMORY_S = 3.0
LOYALTY = 1.0  # added for tracks that were one person a moment ago


@kernel
def likeness(a: Track, b: Track) -> float:
    """The log ratio by which two tracks are likelier to be one person than two, from this moment alone."""
    dx, dy = a.xy_m[0] - b.xy_m[0], a.xy_m[1] - b.xy_m[1]
    if not dx**2 + dy**2 < FAR_M**2:
        return WORST
    ca, cb, floor = a.covariance, b.covariance, 2 * CALIBRATION_M**2
    xx, xy, yy = INFLATION * (ca[0, 0] + cb[0, 0]), INFLATION * (ca[0, 1] + cb[0, 1]), INFLATION * (ca[1, 1] + cb[1, 1])
    by_place = _log_normal(dx, dy, xx + floor, xy, yy + floor) + np.log(STRANGER_M2)

    dx, dy = a.velocity_mps[0] - b.velocity_mps[0], a.velocity_mps[1] - b.velocity_mps[1]
    floor, apart = 2 * STRIDE_MPS**2, 2 * STRANGER_MPS**2
    xx, xy, yy = ca[2, 2] + cb[2, 2] + floor, ca[2, 3] + cb[2, 3], ca[3, 3] + cb[3, 3] + floor
    by_velocity = _log_normal(dx, dy, xx, xy, yy) - _log_normal(dx, dy, xx + apart, xy, yy + apart)
    return float(by_place + by_velocity) if by_place + by_velocity > WORST else WORST


@kernel
def _log_normal(dx: float, dy: float, xx: float, xy: float, yy: float) -> float:
    """The log density of an offset in the plane, for that covariance."""
    determinant = xx * yy - xy**2
    mahalanobis = (yy * dx**2 - 2 * xy * dx * dy + xx * dy**2) / determinant
    return float(-mahalanobis / 2 - np.log(2 * np.pi * np.sqrt(determinant)))


@kernel
def weigh(tracks: Array, members: Array, before: Array, step_s: float) -> Array:
    """Each pair's mean likeness of late. NaN for a pair that cannot be joined, as two of one camera cannot."""
    evidence, least_rate = np.full((len(tracks), len(tracks)), np.nan, np.float32), 1 - np.exp(-step_s / MEMORY_S)
    for i in range(len(tracks)):
        for j in range(i):
            a, b = members[i], members[j]
            if a.camera != b.camera and a.current and b.current:
                now = likeness(tracks[i], tracks[j])
                was = before[a.earlier, b.earlier] if min(a.earlier, b.earlier) >= 0 else np.nan
                rate = max(step_s / (min(a.current_s, b.current_s) + 1e-9), least_rate)  # at first, a plain mean
                evidence[i, j] = evidence[j, i] = now if np.isnan(was) else was + rate * (now - was)
    return evidence


@kernel
def group(members: Array, evidence: Array) -> Array:
    """For each member, the first row of its group. The likeliest pairs join first, if their groups agree."""
    count = len(members)
    gains, pairs = np.empty(count * count // 2), np.empty((count * count // 2, 2), np.int64)
    listed = 0
    for i in range(count):
        for j in range(i):
            if _gain(members, evidence, i, j) > 0:
                gains[listed], pairs[listed, 0], pairs[listed, 1] = _gain(members, evidence, i, j), i, j
                listed += 1
    groups = np.arange(count)
    for pair in np.argsort(-gains[:listed]):
        ours, theirs, total = groups[pairs[pair, 0]], groups[pairs[pair, 1]], 0.0
        if ours != theirs:
            others = np.flatnonzero(groups == theirs)
            for one in np.flatnonzero(groups == ours):
                for other in others:
                    total += _gain(members, evidence, one, other)
        for i in range(count if total > 0 else 0):
            if groups[i] == max(ours, theirs):
                groups[i] = min(ours, theirs)
    return groups


@kernel
def _gain(members: Array, evidence: Array, i: int | np.intp, j: int | np.intp) -> float:
    return float(evidence[i, j] + LOYALTY * (members[i].person == members[j].person > 0))
