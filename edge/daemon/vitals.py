"""How hard the unit is working. Times are the daemon's monotonic clock, passed in."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

REPORT_EVERY_S = 5.0
OVERLOADED_SHARE = 0.05  # of frames; a network's jitter drops one now and then
THERMOMETER = Path("/sys/class/thermal/thermal_zone0/temp")  # the processor's, on a Pi and on a Jetson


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


def overall(cameras: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """The unit's figures from each camera's: the worst of them, with their own beside."""

    def known(key: str) -> list[Any]:
        return [own[key] for own in cameras.values() if own[key] is not None]

    return {
        "backend": ", ".join(dict.fromkeys(known("backend"))),
        "fps": min(known("fps"), default=None),
        **{key: max(known(key), default=None) for key in ("latency_ms", "overloaded", "temperature_c")},
        "frames_dropped": sum(known("frames_dropped")) if known("frames_dropped") else None,
        "cameras": {name: {key: own[key] for key in own if key != "temperature_c"} for name, own in cameras.items()},
    }


def _temperature_c() -> float | None:
    try:
        return round(int(THERMOMETER.read_bytes()) / 1000, 1)
    except (OSError, ValueError):
        return None
