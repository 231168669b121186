"""When a network camera's pictures were taken, on our own clock, and whether they are queueing on the way.

No clock is read here. Both kinds of clock last from one connection to the next.

A delay that every picture has had cannot be seen here, but only by a round trip. RTCP reports and X-Timestamp headers
would not help: they give the camera's own clock, which may be wrong by more than the delay.
"""

import math
from collections import deque
from typing import NamedTuple

BEHIND_S = 1.5
PATIENCE_S = 2.0  # for a backlog to start draining, as it does after a hiccup
LONGEST_PATIENCE_S = 30.0  # it doubles with each new connection that does not help
DRAINED_S = 0.3

DRIFT = 0.0015  # of one clock against the other: a poor crystal, and 29.97 frames a second stamped as 30
JUMP_S = 1.0
REPLAY_S = 10.0  # how far back a server may start a new connection, to begin with a key frame
FORGIVE_S = 300.0  # no queue holds one length this long over fresh connections: the camera's clock has slipped

PACE_S, PACE_TOLERANCE, LONGEST_SETTLING_S = 0.5, 0.2, 5.0

SUSPECT_S, SUSPECT_PATIENCE_S = 1.0, 0.5
OPENING_S = 0.2  # in which FFmpeg hands over the pictures that it took in while it opened the stream
RATE_BLOCK_S, RATE_MEMORY_S, RATE_TOLERANCE = 2.0, 600.0, 0.05


class Sample(NamedTuple):
    at_s: float
    value_s: float


class Backlog:
    """Tells a lag that stays from one that drains."""

    def __init__(self, limit_s: float, patience_s: float) -> None:
        self._limit_s, self._patience_s = limit_s, patience_s
        self._since: Sample | None = None
        self.stuck = False

    def update(self, lag_s: float, now_s: float) -> None:
        if lag_s <= self._limit_s:
            self._since = None
        elif self._since is None or lag_s < self._since.value_s - DRAINED_S:
            self._since = Sample(now_s, lag_s)
        self.stuck = self._since is not None and now_s - self._since.at_s > self._patience_s


class StreamClock:
    """For a stream with timestamps. The picture that came quickest is taken to have come at once."""

    advice = "the link is too slow for the stream: lower the camera's bit rate"

    def __init__(self) -> None:
        self.lag_s = 0.0  # of the newest picture, as it arrived
        self.settled = False  # until then, pictures may be old ones that the server had in store
        self.backlog = Backlog(BEHIND_S, PATIENCE_S)
        self._shift_s = 0.0  # from timestamps to stream time, which has no jumps
        self._offset_s = 0.0  # from stream time to ours
        self._newest_s = -math.inf  # in stream time
        self._last: Sample | None = None  # of the last packet: its arrival, and its timestamp in decoding order
        self._first_timestamp_s = self._first_lag_s = self._began_s = self._punctual_s = 0.0
        self._asked_s: float | None = None  # until the connection's first packet
        self._quickest_answer_s, self._patience_s = math.inf, PATIENCE_S
        self._pace: deque[Sample] = deque()  # arrivals, and how far each was ahead of stream time

    def connected(self, asked_s: float) -> None:
        self._asked_s, self.settled = asked_s, False
        self.backlog = Backlog(BEHIND_S, PATIENCE_S)
        self._pace.clear()

    def stamp(self, shown_s: float | None, decoded_s: float | None, arrived_s: float) -> float | None:
        """A packet's stream time, from its two timestamps, which differ where there are B-frames."""
        if shown_s is None:
            return None
        packet = Sample(arrived_s, shown_s if decoded_s is None else decoded_s)
        if self._last:
            self._offset_s += DRIFT * (arrived_s - self._last.at_s)
        if self._asked_s is not None:
            self._begin(shown_s, arrived_s, arrived_s - self._asked_s)
        elif self._last:
            self._bridge_jump(self._last, packet)
        self._last, self._asked_s = packet, None

        stream_s = shown_s + self._shift_s
        self._newest_s = max(self._newest_s, stream_s)
        self._offset_s = min(self._offset_s, arrived_s - self._newest_s)
        self.lag_s = arrived_s - self.captured_s(self._newest_s)
        if self.lag_s <= BEHIND_S:
            self._punctual_s = arrived_s
        self.backlog.update(self.lag_s, arrived_s)
        self.settled = self.settled or self._settles(Sample(arrived_s, arrived_s - packet.value_s - self._shift_s))
        return stream_s

    def captured_s(self, stream_s: float) -> float:
        return stream_s + self._offset_s

    def _begin(self, shown_s: float, arrived_s: float, answer_s: float) -> None:
        """A new connection is taken to start at the present, unless there is a sign that it does not."""
        stream_s = shown_s + self._shift_s
        lag_s = arrived_s - self.captured_s(stream_s)
        same_clock = shown_s > self._first_timestamp_s + PACE_S and stream_s > self._newest_s - REPLAY_S
        slipped = arrived_s - self._punctual_s > FORGIVE_S and abs(self.lag_s - self._first_lag_s) < DRAINED_S
        if not (self._last and same_clock and lag_s > 0) or slipped:
            # A queue that is shared with other traffic outlives the connection, and delays the answer too.
            lag_s = min(self.lag_s, answer_s - self._quickest_answer_s)
            lag_s = lag_s if lag_s > BEHIND_S else 0.0
        self._offset_s, self._newest_s = arrived_s - stream_s - lag_s, stream_s
        self._first_timestamp_s, self._first_lag_s, self._began_s = shown_s, lag_s, arrived_s
        self._quickest_answer_s = min(self._quickest_answer_s, answer_s)
        self._patience_s = min(2 * self._patience_s, LONGEST_PATIENCE_S) if lag_s > BEHIND_S else PATIENCE_S
        self.backlog = Backlog(BEHIND_S, self._patience_s)

    def _bridge_jump(self, last: Sample, packet: Sample) -> None:
        """A clock that is set, or wraps, changes no lag. A step up to the present is a camera that dropped frames."""
        step_s, waited_s = packet.value_s - last.value_s, packet.at_s - last.at_s
        if not -JUMP_S < step_s < waited_s + self.lag_s + JUMP_S:
            self._shift_s += waited_s - step_s

    def _settles(self, now: Sample) -> bool:
        """Whether pictures come as fast as they are taken, or are plainly late, or there is no use in waiting."""
        self._pace.append(now)
        while len(self._pace) > 1 and now.at_s - self._pace[1].at_s >= PACE_S:
            self._pace.popleft()
        span_s, gained_s = now.at_s - self._pace[0].at_s, now.value_s - self._pace[0].value_s
        in_step = span_s >= PACE_S and abs(gained_s) < PACE_TOLERANCE * span_s
        return in_step or self.lag_s > BEHIND_S or now.at_s - self._began_s > LONGEST_SETTLING_S


class ArrivalClock:
    """For a stream without timestamps, whose pictures are dated by their arrival.

    Fewer pictures than usual may be a queue on the link, or a camera that has slowed for the dusk. There is no telling
    which, so no lag is claimed, but the connection is renewed before the pictures that are owed add up to one.
    """

    advice = "pictures come more slowly than they did, and may be queueing on the link"
    settled, lag_s = True, 0.0

    def __init__(self) -> None:
        self._periods: deque[Sample] = deque()  # between pictures, each kept up for two blocks
        self.connected(0.0)

    def connected(self, asked_s: float) -> None:
        self.backlog = Backlog(SUSPECT_S, SUSPECT_PATIENCE_S)
        self._asked_s, self._first_s = asked_s, math.inf
        self._last_s: float | None = None
        self._owed_s, self._block_s, self._count = 0.0, 0.0, 0
        self._block_period_s = self._usual_period_s = math.inf
        self._recall(asked_s)

    def stamp(self, shown_s: float | None, decoded_s: float | None, arrived_s: float) -> float:
        self._first_s = min(self._first_s, arrived_s)
        if arrived_s < self._first_s + OPENING_S:
            return self._asked_s
        if self._last_s is not None:
            waited_s = arrived_s - self._last_s
            self._owed_s = max(0.0, self._owed_s + waited_s - self._usual_period_s * (1 + RATE_TOLERANCE))
            self.backlog.update(self._owed_s, arrived_s)
            self._learn(waited_s, arrived_s)
        self._last_s = arrived_s
        return arrived_s

    def captured_s(self, stream_s: float) -> float:
        return stream_s

    def _learn(self, waited_s: float, now_s: float) -> None:
        self._block_s, self._count = self._block_s + waited_s, self._count + 1
        if self._block_s >= RATE_BLOCK_S:
            period_s = self._block_s / self._count
            self._periods.append(Sample(now_s, max(period_s, self._block_period_s)))  # a burst fills only one
            self._block_s, self._count, self._block_period_s = 0.0, 0, period_s
            self._recall(now_s)

    def _recall(self, now_s: float) -> None:
        while self._periods and now_s - self._periods[0].at_s > RATE_MEMORY_S:
            self._periods.popleft()
        self._usual_period_s = min((period.value_s for period in self._periods), default=math.inf)
