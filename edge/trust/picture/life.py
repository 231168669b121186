"""The signs that a picture is live, and how the end of each shows that it has frozen."""

from collections import deque
from math import exp

import numpy as np

from edge.trust.picture.pulse import Step
from edge.trust.picture.rhythm import LEAST_WAIT_S, Rhythm
from trackers.arrays import TRACK, Array
from trackers.jit import kernel

MOST_WAIT_S = 60.0  # for a key frame

MOVING_STEPS = 4  # in a row: a clock's tick makes one, and a starved key frame up to three
BRISK_CELLS = 4
STRIDE_MPS, SEEN_S = 0.8, 0.7
STOPPING_M = 0.3  # someone who strides takes further than this to stop

NOISE_WINDOW_S, LEAST_STEPS = 1.5, 3
UNDONE_SHARE, NOISE_LEVELS = 0.08, 0.35  # an encoder's own rounding stays under one or the other
TRACE, MOST_USUAL = 0.5, 1.9  # down to that share of its usual strength, the noise is not yet gone
STEADY_NOISE_S = 4.0

# Of the usual flicker of a key frame. Under it, an encoder is settling on a picture that stays the same.
FADED, FADED_WHEN_OVERDUE = 0.55, 0.8
MOST_FLICKER_LEVELS, FLICKER_MEMORY_S = 2.5, 600.0

STIR_S, STIR_MEMORY_S = 5.0, 600.0  # over which the late and the usual stir are taken
STIR_FADED = 0.6  # of the usual. A freeze leaves a quarter to a half.
LEAST_STIR, PLAIN_STIR = 0.045, 0.08  # a frozen picture is mostly under the first, and has never reached the second
MOST_STIR = 0.15  # so that no one step decides


class Movement:
    """Real things slow down, or leave, before the picture is still."""

    def __init__(self) -> None:
        self._steps, self._moved_s = 0, 0.0
        self.brisk, self._tracks = False, np.empty(0, TRACK)

    @property
    def none(self) -> bool:
        return self._steps == 0

    def update(self, t_s: float, step: Step, tracks: Array) -> bool:
        self._steps = self._steps + 1 if step.moved else 0
        moving = self._steps >= MOVING_STEPS
        if moving:
            self._moved_s, self.brisk, self._tracks = t_s, step.entered >= BRISK_CELLS, tracks
        return moving

    def stopped_dead(self, t_s: float, tracks: Array) -> bool:
        """Asked only after a while with no proof of life. Noise since the last movement makes that old news."""
        recent = t_s - self._moved_s < LEAST_WAIT_S + NOISE_WINDOW_S + 1
        return recent and (self.brisk or _stuck_in_mid_stride(self._tracks, tracks))


class Noise:
    """What noise adds in one frame it takes back in the next. What an encoder adds to a still picture stays."""

    def __init__(self) -> None:
        self._window: deque[tuple[float, float]] = deque()  # times, and strengths of which 1 is proof
        self._rhythm, self._expected = Rhythm(), False
        self._missed_s = self._seen_s = self._usual = 0.0

    def update(self, t_s: float, step: Step, moving: bool) -> bool:
        self._window.append((t_s, min(step.undone_share / UNDONE_SHARE, step.noise_levels / NOISE_LEVELS)))
        while len(self._window) > LEAST_STEPS and t_s - self._window[0][0] > NOISE_WINDOW_S:
            self._window.popleft()
        strength = sorted([each for _, each in self._window])[(len(self._window) - 1) // 2]
        noisy = strength >= 1
        if noisy:
            self._seen_s = t_s
            self._usual += 0.05 * (min(strength, MOST_USUAL) - self._usual)
            self._expected |= t_s - self._missed_s >= STEADY_NOISE_S
        else:
            self._missed_s = t_s
        if not self._expected:
            self._rhythm.excuse(t_s)
        elif strength >= TRACE * self._usual or moving:
            self._rhythm.beat(t_s)
            # Noise that fades by degrees, or gives way to traffic, has not been cut off.
            self._expected = t_s - self._seen_s < (NOISE_WINDOW_S if moving else 2 * NOISE_WINDOW_S)
        return noisy

    @property
    def ever_seen(self) -> bool:
        return self._seen_s > 0

    def gone(self, t_s: float) -> bool:
        """A camera that keeps dropping its noise for longer than any key frame takes is not judged by it."""
        return self._rhythm.patience_s <= min(self._rhythm.silence_s(t_s), MOST_WAIT_S)


class Stir:
    """An encoder with no key frames renews the picture strip by strip, whether it is live or not.

    Between its turns a frozen strip nearly rests, whereas in a live one the noise tips a block here and there. How
    many depends on the encoder, so it is a fall from the usual that tells.
    """

    def __init__(self) -> None:
        self._late = self._usual = self._t_s = self._learned_s = 0.0

    @property
    def plain(self) -> bool:
        return self._usual >= PLAIN_STIR

    def update(self, t_s: float, step: Step, proven: bool) -> bool:
        step_s, self._t_s, share = min(t_s - self._t_s, STIR_S), t_s, min(step.stirred_share, MOST_STIR)
        if step_s > 0:
            self._late += (share - self._late) * step_s / min(t_s, STIR_S)
            if proven or self._late >= STIR_FADED * self._usual:
                self._learned_s = min(self._learned_s + step_s, STIR_MEMORY_S)
                self._usual += (share - self._usual) * step_s / self._learned_s
        return share > 0 and self._late >= max(STIR_FADED * self._usual, LEAST_STIR)


class Refresh:
    """A key frame of a live picture carries other noise than the last, so that it differs all over."""

    def __init__(self) -> None:
        self._rhythm = Rhythm(MOST_WAIT_S)
        self._usual_levels = self._refreshed_s = 0.0
        self._most_levels = self._most_s = 0.0

    def update(self, t_s: float, step: Step, proven: bool) -> None:
        usual_levels = 0.0 if proven else self._usual_levels * exp((self._refreshed_s - t_s) / FLICKER_MEMORY_S)
        if step.flicker_levels > (FADED_WHEN_OVERDUE if self.overdue(t_s) else FADED) * usual_levels:
            self._usual_levels = min(max(step.flicker_levels, usual_levels), MOST_FLICKER_LEVELS)
            self._refreshed_s = t_s
            self._rhythm.beat(t_s)
            if FADED * self._usual_levels > self._most_levels:  # the first true key frame
                self._rhythm.expect(t_s, min(t_s - self._most_s, MOST_WAIT_S))
                self._most_levels, self._most_s = self._usual_levels, t_s
        elif proven:
            self._usual_levels = 0.0

    def excuse(self, t_s: float) -> None:
        self._rhythm.excuse(t_s)

    def overdue(self, t_s: float) -> bool:
        return self._rhythm.silence_s(t_s) >= min(self._rhythm.patience_s, MOST_WAIT_S)

    def given_up(self, t_s: float) -> bool:
        return self._rhythm.silence_s(t_s) >= 2 * MOST_WAIT_S


@kernel
def anyone_in_view(tracks: Array) -> bool:
    for track in tracks:  # noqa: SIM110, as numba has no generators
        if track.id > 0 and not track.hidden:
            return True
    return False


@kernel
def _stuck_in_mid_stride(then: Array, now: Array) -> bool:
    for was in then:
        if was.id > 0 and was.unseen_s < SEEN_S and np.hypot(was.velocity_mps[0], was.velocity_mps[1]) > STRIDE_MPS:
            for track in now:
                gone_m = np.hypot(track.xy_m[0] - was.xy_m[0], track.xy_m[1] - was.xy_m[1])
                if track.id == was.id and not track.hidden and gone_m < STOPPING_M:
                    return True
    return False
