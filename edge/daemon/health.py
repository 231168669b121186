"""Whether the unit can be trusted, and how hard it is working. Times are the daemon's monotonic clock, passed in."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

NO_FRAMES_AFTER_S = 2.0
SETTLE_S = 2.0  # of frames after a gap, in which those who came meanwhile are found and seen to be waiting
REPORT_EVERY_S = 5.0
OVERLOADED_SHARE = 0.05  # of frames; a network's jitter drops one now and then
THERMOMETER = Path("/sys/class/thermal/thermal_zone0/temp")  # the processor's, on a Pi and on a Jetson


class FrameWatch:
    """Raises `no_frames` while the camera is silent, and until it has run steadily again."""

    def __init__(self, now_s: float, fps: float | None) -> None:
        self.expect(fps)
        self._last_s = now_s
        self._blind = False
        self._settled_at_t_s = float("-inf")

    def expect(self, fps: float | None) -> None:
        self._limit_s = max(NO_FRAMES_AFTER_S, 1.5 / fps if fps else 0.0)

    def missed(self, now_s: float) -> frozenset[str]:
        """The faults when a read has brought nothing; empty while the gap is still short."""
        self._blind |= now_s - self._last_s >= self._limit_s
        return frozenset({"no_frames"} if self._blind else ())

    def arrived(self, now_s: float, t_s: float) -> frozenset[str]:
        """The faults for a frame captured at `t_s`."""
        if self._blind:
            self._blind, self._settled_at_t_s = False, t_s + SETTLE_S
        self._last_s = now_s
        return frozenset({"no_frames"} if t_s < self._settled_at_t_s else ())


def verdict(faults: frozenset[str], crossing_faults: Mapping[str, str], alarms: Sequence[Any]) -> dict[str, Any]:
    """An alarm asks for a visit, but the calls can still be believed, so it leaves `ok` alone."""
    ok = not faults and not crossing_faults
    return {"ok": ok, "faults": sorted(faults), "crossing_faults": dict(crossing_faults), "alarms": list(alarms)}


class Vitals:
    """The figures in `health`. They cover the last few seconds, and are null until there are some."""

    def __init__(self, now_s: float) -> None:
        self._since_s, self._frames, self._latency_s, self._overloaded, self._dropped = now_s, 0, 0.0, 0, 0
        self._figures: dict[str, Any] = dict.fromkeys(
            ("fps", "latency_ms", "overloaded", "temperature_c", "frames_dropped")
        )

    def count_frame(self, latency_s: float, overloaded: bool) -> None:
        self._frames += 1
        self._latency_s += latency_s
        self._overloaded += bool(overloaded)

    def figures(self, now_s: float, frames_dropped: int) -> dict[str, Any]:
        if now_s - self._since_s >= REPORT_EVERY_S:
            dropped = frames_dropped - self._dropped
            self._figures = {
                "fps": round(self._frames / (now_s - self._since_s), 1),
                "latency_ms": round(1000 * self._latency_s / self._frames, 1) if self._frames else None,
                "overloaded": dropped + self._overloaded > OVERLOADED_SHARE * (dropped + self._frames),
                "temperature_c": _temperature_c(),
                "frames_dropped": frames_dropped,
            }
            self._since_s, self._frames, self._latency_s, self._overloaded = now_s, 0, 0.0, 0
            self._dropped = frames_dropped
        return self._figures


def _temperature_c() -> float | None:
    try:
        return round(int(THERMOMETER.read_bytes()) / 1000, 1)
    except (OSError, ValueError):
        return None
