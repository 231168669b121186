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
        people = result.tracks[result.tracks["located"]]
        if len(result.site.views) == 1:
            number = result.frame.number
            boxes = [f"{x:.1f},{y:.1f},{u - x:.1f},{v - y:.1f}" for x, y, u, v in people["box_ltrb"].tolist()]
        else:
            number, boxes = math.floor(result.t_s * self._fps + 1e-3) + 1, ["-1,-1,-1,-1"] * len(people)
            if number == self._number:
                return
        rows, self._number = zip(people["id"].tolist(), boxes, people["xy_m"].tolist()), number
        self._append("".join(f"{number},{track},{box},1,{x:.3f},{y:.3f},0\n" for track, box, (x, y) in rows))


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
