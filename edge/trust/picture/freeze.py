"""Tells a frozen picture from a quiet street.

A sensor's noise never repeats, but a video encoder drops it: between key frames, a still scene decodes to the same
bytes. So a picture is frozen only once it has stayed the same for longer than this camera takes to refresh it, or when
someone stops dead in mid-stride along with everything else.
"""

from math import inf

import numpy as np

from trackers.arrays import Array
from trackers.jit import kernel

LEAST_WAIT_S, MOST_WAIT_S = 2.0, 30.0
REFRESH_SHARE = 0.25  # of the probes: noise or a key frame changes more, and passers-by fewer
STILL_SHARE = 0.02  # a clock printed on the picture changes fewer
MOVEMENT_LEVELS = 12.0  # more than an encoder adds as it refines a still picture
NOISE_PAUSE_S = 0.75  # refreshes closer than this are the sensor's own noise, not key frames
KNOWN_AFTER_REFRESHES = 4
MEMORY_S = 600.0
STRIDE_MPS = 0.8
SEEN_S = 0.7


class FreezeWatch:
    def __init__(self) -> None:
        self._changed_s = self._moved_s = self._refreshed_s = inf
        self._refreshes = 0
        self._pause_s = self._longest_pause_s = self._longest_at_s = 0.0
        self._mid_stride = self._frozen = False

    def update(self, t_s: float, changes: Array, tracks: Array) -> bool:
        """`changes` holds how far each probe has changed since the last look."""
        share, most = _summary(changes)
        seen, striding = _people(tracks)
        first = self._changed_s == inf
        if share >= REFRESH_SHARE or first:
            self._note_refresh(t_s)
        if share >= STILL_SHARE or first:
            self._changed_s = t_s
        noisy = share >= REFRESH_SHARE and self._pause_s < NOISE_PAUSE_S
        if most > MOVEMENT_LEVELS or noisy or first:
            self._moved_s, self._mid_stride = t_s, striding
        self._mid_stride &= seen
        stopped_dead = self._mid_stride and not striding and t_s - self._moved_s >= LEAST_WAIT_S - 1e-6
        self._frozen = stopped_dead or t_s - self._changed_s >= self._wait_s() - 1e-6
        return self._frozen

    def _wait_s(self) -> float:
        if self._refreshes < KNOWN_AFTER_REFRESHES:
            return MOST_WAIT_S
        return min(max(1.25 * self._longest_pause_s + 0.5, LEAST_WAIT_S), MOST_WAIT_S)

    def _note_refresh(self, t_s: float) -> None:
        pause_s = max(t_s - self._refreshed_s, 0.0)
        # One freeze must not teach patience. Two in a row are the camera's new habit.
        habit_s = min(pause_s, self._pause_s) if self._frozen else pause_s
        if habit_s >= 0.8 * self._longest_pause_s:
            self._longest_pause_s, self._longest_at_s = max(habit_s, self._longest_pause_s), t_s
        elif t_s - self._longest_at_s > MEMORY_S:
            self._longest_pause_s, self._longest_at_s = self._longest_pause_s / 2, t_s
        self._refreshed_s, self._pause_s, self._refreshes = t_s, pause_s, self._refreshes + 1


@kernel
def _summary(changes: Array) -> tuple[float, float]:
    return np.count_nonzero(changes) / len(changes), float(changes.max())


@kernel
def _people(tracks: Array) -> tuple[bool, bool]:
    """Whether anyone is in plain view, and whether any of those is walking."""
    seen = striding = False
    for track in tracks:
        if track.id > 0 and not track.hidden:
            seen = True
            striding |= track.unseen_s < SEEN_S and np.hypot(track.velocity_mps[0], track.velocity_mps[1]) > STRIDE_MPS
    return seen, striding
