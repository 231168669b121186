"""The text files that `replay` writes. A recording has no date, so its first frame stands at the Unix epoch."""

from collections import defaultdict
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
    """MOTChallenge rows, with the ground position in metres."""

    def write(self, result: Result) -> None:
        if frame := result.frame:
            rows = zip(*(result.tracks[name].tolist() for name in ("located", "id", "box_ltrb", "xy_m")))
            self._append(
                "".join(
                    f"{frame.number},{track},{left:.1f},{top:.1f},"
                    f"{right - left:.1f},{bottom - top:.1f},1,{x:.3f},{y:.3f},0\n"
                    for located, track, (left, top, right, bottom), (x, y) in rows
                    if located
                )
            )


class EventFile(_TextFile):
    """JSON Lines."""

    def __init__(self, path: Path, site_name: str) -> None:
        super().__init__(path)
        self._stamper = Stamper(site_name, "replay")

    def write(self, result: Result) -> None:
        self._append("".join(to_json(self._stamper.stamp(event, event["t"])) + "\n" for event in result.events))


class StateFile(_TextFile):
    """JSON Lines: each place's state at the start, and whenever it changes. The input's end is no fault of the unit."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._topics: dict[str, Retained] = defaultdict(Retained)

    def write(self, result: Result) -> None:
        lines = [
            {"t": round(result.t_s, 3), "topic": topic, **self._topics[topic].message(state, result.t_s)}
            for topic, state in result.states.items()
            if state != self._topics[topic].sent and result.step is not Step.STOP
        ]
        self._append("".join(to_json(line) + "\n" for line in lines))
