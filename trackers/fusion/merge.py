"""One record for each person, from all their tracks."""

import numpy as np

from trackers.arrays import Array, Track
from trackers.fusion.pairs import CALIBRATION_M, INFLATION
from trackers.jit import kernel

POSITION, VELOCITY = 0, 2  # where each starts in a covariance
CERTAIN_S = 1.0


@kernel
def walk_on(tracks: Array, lag_s: float, later: Array) -> None:
    """Copies tracks into `later`, as they would be that much after their camera's frame."""
    for i in range(len(tracks)):
        later[i] = tracks[i]
        track = later[i]
        for axis in range(2):
            track.xy_m[axis] += lag_s * track.velocity_mps[axis]
            track.covariance[axis, axis] += lag_s**2 * track.covariance[axis + 2, axis + 2]
        track.age_s += lag_s
        track.unseen_s += lag_s
        track.unlooked_s += lag_s


@kernel
def merge(tracks: Array, members: Array, people: Array) -> Array:
    """Fills `people`, and returns the row of the track that speaks for each. A lone track is passed on as it is."""
    speakers, done = np.empty(len(tracks), np.int64), np.zeros(len(tracks), np.bool_)
    count = 0
    for first in range(len(tracks)):
        if done[first] or members[first].silent:
            continue
        who, own, best = members[first].person, [first], first
        for i in range(first + 1, len(tracks) if who else 0):
            if members[i].person == who and not members[i].silent:
                own.append(i)
                if (tracks[i].hidden, tracks[i].unseen_s) < (tracks[best].hidden, tracks[best].unseen_s):
                    best = i
        people[count], speakers[count] = tracks[best], best
        people[count].id = who
        weight = 1.0
        for i in own:
            done[i] = True
            if i != best and members[i].current:
                _add(people[count], tracks[i], weight)
                weight += 1
            elif i != best:  # or it would bring them back as a ghost, once the others had seen them leave
                members[i].outdated = members[best].current
        count += 1
    return speakers[:count]


@kernel
def _add(person: Track, track: Track, weight: float) -> None:
    floor = CALIBRATION_M**2 / INFLATION
    _blend(person.xy_m, track.xy_m, person.covariance, track.covariance, POSITION, floor * (weight == 1), floor)
    _blend(person.velocity_mps, track.velocity_mps, person.covariance, track.covariance, VELOCITY, 0.0, 0.0)
    person.covariance[:2, 2:] = person.covariance[2:, :2] = 0.0
    person.riding += (track.riding - person.riding) / (weight + 1)
    person.stature += (track.stature - person.stature) / (weight + 1)
    person.age_s, person.unlooked_s = max(person.age_s, track.age_s), min(person.unlooked_s, track.unlooked_s)
    person.located |= track.located
    person.lying |= track.lying


@kernel
def _blend(mean: Array, other: Array, p: Array, q: Array, k: int, p_floor: float, q_floor: float) -> None:
    """A Kalman update of a mean in the plane by another, whose covariances start at row and column k of p and q."""
    pxx, pxy, pyy = p[k, k] + p_floor, p[k, k + 1], p[k + 1, k + 1] + p_floor
    sxx, sxy, syy = pxx + q[k, k] + q_floor, pxy + q[k, k + 1], pyy + q[k + 1, k + 1] + q_floor
    determinant = sxx * syy - sxy**2
    if not determinant > 0:
        return
    kxx, kxy = (pxx * syy - pxy * sxy) / determinant, (pxy * sxx - pxx * sxy) / determinant
    kyx, kyy = (pxy * syy - pyy * sxy) / determinant, (pyy * sxx - pxy * sxy) / determinant
    dx, dy = other[0] - mean[0], other[1] - mean[1]
    mean[0] += kxx * dx + kxy * dy
    mean[1] += kyx * dx + kyy * dy
    p[k, k], p[k + 1, k + 1] = pxx - kxx * pxx - kxy * pxy, pyy - kyx * pxy - kyy * pyy
    p[k, k + 1] = p[k + 1, k] = pxy - kxx * pxy - kxy * pyy


@kernel
def advise(camera: int, lag_s: float, tracks: Array, members: Array, people: Array, advice: Array) -> int:
    """Fills `advice`, and returns how many there are. A track in sight gets none until its person is certain."""
    count = 0
    for i in range(len(members)):
        who, seen_by_others, replaced = members[i].person, False, False
        if members[i].camera != camera or not who or not (tracks[i].hidden or members[i].tenure_s >= CERTAIN_S):
            continue
        for j in range(len(members)):
            if j != i and members[j].person == who and members[j].current:
                seen_by_others |= members[j].camera != camera
                replaced |= members[j].camera == camera and not tracks[j].hidden
        for k in range(len(people) if seen_by_others and not replaced else 0):
            if people[k].id == who and not people[k].hidden:
                walk_on(people[k : k + 1], -lag_s, advice[count:])
                advice[count].id = members[i].track
                count += 1
    return count
