"""The text files that `replay` writes. With no path, they write nothing."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TextIO

from edge.rules.events import Event, State
from edge.sinks.envelope import Stamper, to_json
from trackers.arrays import Array


class _TextFile(AbstractContextManager):
    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._file: TextIO | None = None

    def _append(self, text: str) -> None:
        # Opened late, so that a run which fails at its first frame leaves an earlier result alone.
        assert self._path
        self._file = self._file or self._path.open("w", encoding="utf-8")
        self._file.write(text)

    def __exit__(self, *_: object) -> None:
        if self._file:
            self._file.close()


class TrackFile(_TextFile):
    """MOTChallenge rows, with the ground position in metres."""

    def write(self, frame_number: int, tracks: Array) -> None:
        if self._path:
            rows = zip(*(tracks[name].tolist() for name in ("located", "id", "box_ltrb", "xy_m")))
            self._append(
                "".join(
                    f"{frame_number},{track},{left:.1f},{top:.1f},"
                    f"{right - left:.1f},{bottom - top:.1f},1,{x:.3f},{y:.3f},0\n"
                    for located, track, (left, top, right, bottom), (x, y) in rows
                    if located
                )
            )


class EventFile(_TextFile):
    """JSON Lines. A recording has no date, so its first frame stands at the Unix epoch."""

    def __init__(self, path: Path | None, site_name: str) -> None:
        super().__init__(path)
        self._stamper = Stamper(site_name, "replay")

    def write(self, events: list[Event]) -> None:
        if self._path:
            self._append("".join(to_json(self._stamper.stamp(event, event["t"])) + "\n" for event in events))


class StateFile(_TextFile):
    """JSON Lines: each place's state at the start, and whenever it changes."""

    def __init__(self, path: Path | None) -> None:
        super().__init__(path)
        self._written: dict[str, State] = {}

    def write(self, t_s: float, states: dict[str, State]) -> None:
        for topic, state in states.items():
            if self._path and state != self._written.get(topic):
                self._append(to_json({"t": round(t_s, 3), "topic": topic, **state}) + "\n")
        self._written = states
