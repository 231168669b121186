"""The text files that `replay` writes. `time_s` gives the time of day for a result's `t`."""

import math
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import TextIO

from edge.rules.result import Result, Step
from edge.sinks.base import Sink
from edge.sinks.envelope import Stamper, to_json
from edge.sinks.state import Retained


class _TextFile(Sink):
    def __init__(self, path: Path) -> None:
        self._path = path
        self._file: TextIO | None = None

    def close(self, timeout_s: float) -> None:
        if self._file:
            self._file.close()

    def _append(self, text: str) -> None:
        # Opened late, so that a run which fails at its first frame leaves an earlier result alone.
        self._file = self._file or self._path.open("w", encoding="utf-8")
        self._file.write(text)


class TrackFile(_TextFile):
    """MOTChallenge rows, with the ground position in metres.

    Several cameras have no one picture, so the boxes are -1, and frames are counted at `fps`, the highest rate.
    """

    def __init__(self, path: Path, fps: float) -> None:
        super().__init__(path)
        self._fps, self._number = fps, 0

    def write(self, result: Result) -> None:
        if result.frame is None:
            return
        alone = len(result.site.views) == 1
        number = result.frame.number if alone else math.floor(result.t_s * self._fps + 1e-3) + 1
        if number == self._number and not alone:
            return
        self._number, lines = number, []
        people = zip(*(result.tracks[field].tolist() for field in ("located", "id", "box_ltrb", "xy_m")))
        for located, track, (left, top, right, bottom), (x_m, y_m) in people:
            if located:
                box = f"{left:.1f},{top:.1f},{right - left:.1f},{bottom - top:.1f}" if alone else "-1,-1,-1,-1"
                lines.append(f"{number},{track},{box},1,{x_m:.3f},{y_m:.3f},0\n")
        self._append("".join(lines))


class EventFile(_TextFile):
    """JSON Lines."""

    def __init__(self, path: Path, site_name: str, time_s: Callable[[float], float]) -> None:
        super().__init__(path)
        self._stamper, self._time_s = Stamper(site_name, "replay"), time_s

    def write(self, result: Result) -> None:
        stamped = (self._stamper.stamp(event, self._time_s(event["t"])) for event in result.events)
        self._append("".join(to_json(event) + "\n" for event in stamped))


class StateFile(_TextFile):
    """JSON Lines: each place's state at the start, and whenever it changes."""

    def __init__(self, path: Path, time_s: Callable[[float], float], with_stops: bool) -> None:
        """The end of a video is no fault of the unit, but the end of a run is."""
        super().__init__(path)
        self._topics: dict[str, Retained] = defaultdict(Retained)
        self._time_s, self._with_stops = time_s, with_stops

    def write(self, result: Result) -> None:
        lines = [
            {"t": round(result.t_s, 3), "topic": topic, **self._topics[topic].message(state, self._time_s(result.t_s))}
            for topic, state in result.states.items()
            if state != self._topics[topic].sent and (self._with_stops or result.step is not Step.STOP)
        ]
        self._append("".join(to_json(line) + "\n" for line in lines))
