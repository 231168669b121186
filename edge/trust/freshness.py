"""Whether a camera's frames are recent and frequent enough to say what is there now."""

from collections import deque

from edge.sources.frame import Frame
from edge.trust.faults import Fault

OLDEST_S = 2.0  # that the newest picture may be: someone who was 2.5 m off is at the kerb by now
LEAST_FPS = 1.9  # so that 2 fps passes, jitter and all
RATE_INTERVALS = 4


class Freshness:
    def __init__(self) -> None:
        self._times_s: deque[float] = deque(maxlen=RATE_INTERVALS + 1)
        self._delay_s = 0.0  # of the newest picture, when it came

    def of_frame(self, frame: Frame) -> set[Fault]:
        self._times_s.append(frame.t_s)
        self._delay_s, signs = frame.delay_s, set()
        if frame.delay_s > OLDEST_S:
            signs.add(Fault.STALE)
        if frame.t_s - self._times_s[0] > RATE_INTERVALS / LEAST_FPS:
            signs.add(Fault.LOW_FRAME_RATE)
        return signs

    def of_silence(self, age_s: float) -> set[Fault]:
        """`age_s` is that of the newest picture."""
        if age_s < OLDEST_S:
            return set()
        was_late = self._delay_s > OLDEST_S / 2 and age_s - self._delay_s < OLDEST_S
        return {Fault.STALE if was_late else Fault.NO_FRAMES}
