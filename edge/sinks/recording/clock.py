"""The time of day in a recording. `t` is steady, but a device's clock can start wrong by years and be set later."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import Any

from edge import InputError
from edge.sinks.recording.lines import DAMAGE, checked_header, read_lines

DRIFT_S = 0.5
LAST_S = 2e11  # within the calendar of `datetime`


class ClockNotes:
    """The writer's side."""

    def __init__(self) -> None:
        self._boot_s: float | None = None  # by the clock as it first was
        self._noted: tuple[float, float] | None = None

    def forget(self) -> None:
        """Each file has a note of its own."""
        self._noted = None

    def note(self, t_s: float, wall_s: float, steady_s: float) -> dict[str, Any] | None:
        """A line to write, if the last no longer holds."""
        if self._boot_s is None:
            self._boot_s = wall_s - steady_s
        zero_s, set_s = wall_s - t_s, wall_s - steady_s - self._boot_s
        if self._noted and abs(zero_s - self._noted[0]) < DRIFT_S and abs(set_s - self._noted[1]) < DRIFT_S:
            return None
        self._noted = zero_s, set_s
        return {"clock": round(zero_s, 3), "set_by": round(set_s, 3)}


class FileClock:
    """The reader's side, for one file. It tells the time by the clock as it was after being set by `set_s` in all."""

    def __init__(self, header: dict[str, Any], set_s: float) -> None:
        self.noted_set_s = 0.0
        self._began_s = datetime.fromisoformat(header["time"].replace("Z", "+00:00")).timestamp()
        self._set_s = set_s
        self._zero_s: float | None = None

    def read(self, line: dict[str, Any]) -> None:
        if "clock" in line:
            self._zero_s, self.noted_set_s = float(line["clock"]), float(line["set_by"])

    def time_s(self, t_s: float) -> float:
        if self._zero_s is None:  # version 1 says only when the file began
            self._zero_s = self._began_s - t_s
        time_s = self._zero_s + t_s + self._set_s - self.noted_set_s
        if not abs(time_s) < LAST_S:
            raise ValueError
        return time_s


@dataclass(frozen=True)
class Run:
    """The files from one start of the daemon."""

    segments: list[Path]
    set_s: float  # by how much its clock was set in all. The last setting is taken to be the true one.
    first_s: float  # these two are infinite where damage hides them
    last_s: float


def runs_in(segments: list[Path]) -> list[Run]:
    """Reads only each file's start, and each run's last file."""
    runs = []
    for _, files in groupby(segments, _run_of):
        paths, set_s, last_s = list(files), 0.0, math.inf
        for path in reversed(paths):
            for clock, t_s in _moments(path, 0.0):
                set_s, last_s = clock.noted_set_s, clock.time_s(t_s) + clock.noted_set_s
            if last_s < math.inf:
                break
        first_s = next((clock.time_s(t_s) for clock, t_s in _moments(paths[0], set_s)), -math.inf)
        runs.append(Run(paths, set_s, first_s, last_s))
    return runs


def _run_of(path: Path) -> object:
    with suppress(InputError, StopIteration, *DAMAGE):
        return next(read_lines(path))["run"]
    return path


def _moments(path: Path, set_s: float) -> Iterator[tuple[FileClock, float]]:
    """As far as the file is sound. Its damage is reported when it is played."""
    with suppress(InputError, StopIteration, *DAMAGE):
        lines = read_lines(path)
        clock = FileClock(checked_header(next(lines), path), set_s)
        for line in lines:
            clock.read(line)
            if (t_s := time_of(line)) is not None:
                clock.time_s(t_s)
                yield clock, t_s


def time_of(line: dict[str, Any]) -> float | None:
    """Its `t`, which is left out where it is the latest of its frames'."""
    if "t" in line:
        return float(line["t"])
    return max(float(frame["t"]) for frame in line["frames"].values()) if "frames" in line else None
