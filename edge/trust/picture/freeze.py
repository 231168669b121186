"""Tells a frozen picture from a quiet street.

Only movement and a sensor's noise prove that a picture is live. Mere change does not: a rate-controlled encoder keeps
reworking a frozen picture, and may change it more than a live one. But a frugal encoder drops the noise, and then a key
frame that differs from the last is all that a quiet street shows. That is believed until one repeats an earlier one.
"""

from collections import deque
from math import inf

import numpy as np

from edge.trust.picture.echo import Echo
from edge.trust.picture.life import Movement, Noise, Refresh, anyone_in_view
from edge.trust.picture.pulse import Pulse
from edge.trust.picture.rhythm import LEAST_WAIT_S
from trackers.arrays import TRACK, Array

STEP_S, LONGEST_STEP_S = 0.095, 1.0  # between the frames that are compared; an outage is no evidence
BUSY_STEP_S = 0.25  # is enough while things move briskly
# Traffic thins out by degrees, so a lull far longer than any of late is a freeze. One under a signal's cycle is not.
SHORTEST_UNPROVEN_S, LONGEST_UNPROVEN_S = 3 * 60.0, 90 * 60.0
LULLS, LULL_MARGIN = 30, 5.0


class FreezeWatch:
    def __init__(self, size_px: tuple[int, int]) -> None:
        self.caught = False  # it has been seen to freeze, so nothing but proof will do
        self._pulse, self._size_px = Pulse(size_px), size_px
        self._movement, self._noise, self._refresh, self._echo = Movement(), Noise(), Refresh(), Echo()
        self._stepped_s: float | None = None  # in the frames' time. The others count only the time watched.
        self._watched_s, self._proven_s = 0.0, -inf
        self._busy = self._skipped = False
        self._lulls_s: deque[float] = deque(maxlen=LULLS)  # the latest spells with no proof

    @staticmethod
    def warm() -> None:
        FreezeWatch((64, 36)).update(0.0, np.zeros((36, 64, 3), np.uint8), nobody := np.empty(0, TRACK))
        anyone_in_view(nobody)
        Movement().stopped_dead(0.0, nobody)

    def update(self, t_s: float, image: Array, tracks: Array, key_frame: Array | None = None) -> bool:
        since_s = 0.0 if self._stepped_s is None else min(t_s - self._stepped_s, LONGEST_STEP_S)
        now_s = self._watched_s + since_s
        if self._stepped_s is None or since_s >= (BUSY_STEP_S if self._busy else STEP_S):
            self._stepped_s, self._watched_s = t_s, now_s
            self._step(now_s, image, tracks)
        else:
            self._skipped |= since_s >= STEP_S
        unproven_s = now_s - max(self._proven_s, 0.0) + 1e-6
        if unproven_s < LEAST_WAIT_S or self.caught:
            self._echo.forget(key_frame)
            return self.caught
        self.caught = (
            (self._proven_s == -inf and anyone_in_view(tracks))  # and nobody has ever stirred
            or self._movement.stopped_dead(now_s, tracks)
            or self._echo.repeats(key_frame)
            or self._noise.gone(now_s)
            or self._refresh.given_up(now_s)
            or unproven_s >= self._patience_s()
        )
        return self.caught or self._refresh.overdue(now_s)

    def _patience_s(self) -> float:
        if len(self._lulls_s) < LULLS:
            return LONGEST_UNPROVEN_S
        return min(max(LULL_MARGIN * max(self._lulls_s), SHORTEST_UNPROVEN_S), LONGEST_UNPROVEN_S)

    def _step(self, now_s: float, image: Array, tracks: Array) -> None:
        if (size_px := (image.shape[1], image.shape[0])) != self._size_px:
            self._pulse, self._size_px = Pulse(size_px), size_px
        step = self._pulse.read(image)
        if self._skipped:  # longer steps take in so many key frames that these pass for noise
            step = step._replace(undone_share=0.0)
        moving = self._movement.update(now_s, step, tracks)
        self._busy, self._skipped = moving and self._movement.brisk, False
        noisy = self._noise.update(now_s, step, moving)
        self._refresh.update(now_s, step, moving or noisy)
        if moving or noisy:
            if not self.caught and (lull_s := now_s - max(self._proven_s, 0.0)) >= LEAST_WAIT_S:
                self._lulls_s.append(lull_s)
            self._proven_s, self.caught = now_s, False
