"""Tells a frozen picture from a quiet street.

Only movement and a sensor's noise prove that a picture is live. Mere change does not: a rate-controlled encoder keeps
reworking a frozen picture, and may change it more than a live one. But a frugal encoder drops the noise, and then a key
frame that differs from the last is all that a quiet street shows. That is believed until one repeats an earlier one.
With no key frames, the noise shows only as a stir in the blocks, which is believed until it falls.
"""

from collections import deque
from math import inf

import numpy as np

from edge.trust.picture.echo import Echo
from edge.trust.picture.life import MOST_WAIT_S, STIR_S, Movement, Noise, Refresh, Stir, anyone_in_view
from edge.trust.picture.pulse import FORMER_PICTURES, Pulse
from edge.trust.picture.rhythm import LEAST_WAIT_S
from trackers.arrays import TRACK, Array

STEP_S, LONGEST_STEP_S = 0.095, 1.0  # between the frames that are compared; an outage is no evidence
BUSY_STEP_S = 0.25  # is enough while things move briskly
# Traffic thins out by degrees, so a lull far longer than any of late is a freeze. One under a signal's cycle is not.
SHORTEST_UNPROVEN_S, LONGEST_UNPROVEN_S = 3 * 60.0, 90 * 60.0
MOST_UNDONE = 0.7  # more is an encoder going to and fro between two pictures, which in MJPEG are the very same
ECHO_S = 30.0  # after a key frame has repeated, what looks like noise is the rate control's doing
LULLS, LULL_MARGIN = 30, 5.0


class FreezeWatch:
    def __init__(self, size_px: tuple[int, int]) -> None:
        self.caught = False  # it has been seen to freeze, so nothing but proof will do
        self._pulse, self._size_px = Pulse(size_px), size_px
        self._movement, self._noise, self._refresh, self._echo = Movement(), Noise(), Refresh(), Echo()
        self._stir, self._returns = Stir(), 0  # to a former picture, since the last proof
        self._key_frame: Array | None = None
        self._key_frame_s = self._echoed_s = self._stirred_s = -inf
        self._stepped_s: float | None = None  # in the frames' time. The others count only the time watched.
        self._watched_s, self._proven_s = 0.0, -inf
        self._busy = self._skipped = False
        self._lulls_s: deque[float] = deque(maxlen=LULLS)  # the latest spells with no proof

    @property
    def findable(self) -> bool:
        """Whether the stream has shown either of the things by which a freeze of a still street is soon known."""
        return self._noise.ever_seen or not self._keyless()

    @staticmethod
    def warm() -> None:
        FreezeWatch((64, 36)).update(0.0, np.zeros((36, 64, 3), np.uint8), nobody := np.empty(0, TRACK))
        anyone_in_view(nobody)
        Echo().repeats(np.zeros((48, 48), np.uint8))
        Movement().stopped_dead(0.0, nobody)

    def update(self, t_s: float, image: Array, tracks: Array, key_frame: Array | None = None) -> bool:
        since_s = 0.0 if self._stepped_s is None else min(t_s - self._stepped_s, LONGEST_STEP_S)
        now_s = self._watched_s + since_s
        if key_frame is not self._key_frame:
            self._key_frame, self._key_frame_s = key_frame, now_s
        if self._stepped_s is None or since_s >= (BUSY_STEP_S if self._busy else STEP_S):
            self._stepped_s, self._watched_s = t_s, now_s
            self._step(now_s, image, tracks)
        else:
            self._skipped |= since_s >= STEP_S
        unproven_s = now_s - max(self._proven_s, 0.0) + 1e-6
        if unproven_s < LEAST_WAIT_S:
            self._echo.forget(key_frame)
        elif self._echo.repeats(key_frame):
            self._echoed_s, self.caught = now_s, True
        if unproven_s < LEAST_WAIT_S or self.caught:
            return self.caught
        self.caught = (
            (self._proven_s == -inf and self._movement.none and anyone_in_view(tracks))  # who has never stirred
            or self._movement.stopped_dead(now_s, tracks)
            or self._returns > 2 * FORMER_PICTURES  # more than footage makes that is played to and fro
            or self._noise.gone(now_s)
            or self._refresh.given_up(now_s)
            or unproven_s >= self._patience_s()
        )
        return self.caught or self._refresh.overdue(now_s)

    def _keyless(self) -> bool:
        """As with raw pictures, MJPEG and a rolling refresh. There is then no key frame to repeat."""
        return self._watched_s - self._key_frame_s > MOST_WAIT_S

    def _patience_s(self) -> float:
        usual_is_live = self._proven_s >= STIR_S or self._stir.plain  # or else it may have been frozen from the start
        if self._keyless() and not (usual_is_live and self._watched_s - self._stirred_s < STIR_S):
            return SHORTEST_UNPROVEN_S
        if len(self._lulls_s) < LULLS:
            return LONGEST_UNPROVEN_S
        return min(max(LULL_MARGIN * max(self._lulls_s), SHORTEST_UNPROVEN_S), LONGEST_UNPROVEN_S)

    def _step(self, now_s: float, image: Array, tracks: Array) -> None:
        if (size_px := (image.shape[1], image.shape[0])) != self._size_px:
            self._pulse, self._size_px = Pulse(size_px), size_px
        had_clock, step = self._pulse.has_clock, self._pulse.read(image)
        if self._pulse.has_clock and not had_clock:  # its digits passed for movement, and have not stopped dead
            self._movement.brisk = False
        self._returns += step.returned
        # Longer steps take in so many key frames that these pass for noise.
        if self._skipped or (step.undone_share >= MOST_UNDONE and not self._keyless()):
            step = step._replace(undone_share=0.0)
        moving = self._movement.update(now_s, step, tracks)
        self._busy, self._skipped = moving and self._movement.brisk, False
        noisy = self._noise.update(now_s, step, moving)
        noisy &= now_s - self._echoed_s > ECHO_S
        self._refresh.update(now_s, step, moving or noisy)
        if self._stir.update(now_s, step, moving or noisy) and self._keyless():
            self._stirred_s = now_s
            self._refresh.excuse(now_s)
        if moving or noisy:
            if not self.caught and (lull_s := now_s - max(self._proven_s, 0.0)) >= LEAST_WAIT_S:
                self._lulls_s.append(lull_s)
            self._proven_s, self._returns, self.caught = now_s, 0, False
