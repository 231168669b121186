"""One walk test: the check in hand, each one's outcome, and where people were found and lost."""

import math
import threading
from collections import deque
from typing import Any

import shapely

from edge import InputError
from edge.config import Site
from edge.rules.result import Result, Step
from edge.tools.setup.draft import Plain
from edge.tools.setup.walktest.judge import NEAR_M, NOBODY, Judge, Outcome, found_in
from edge.tools.setup.walktest.plan import checks_of

CELL_M = 0.5
MOST_CELLS, MOST_LOSSES = 4000, 200


class WalkTest:
    """The feed's thread observes, and the page's commands come on another."""

    def __init__(self, site: Site) -> None:
        self.checks, self._lock = checks_of(site), threading.RLock()
        shapes = [shape for each in site.crossings for shape in (shapely.Polygon(each.polygon), *each.waiting_areas)]
        self._watched = shapely.union_all(shapes)  # elsewhere, people just walk out of view
        self._clear()

    def command(self, word: Any, index: Any) -> None:
        """The technician's word: only they know that they stood where nobody was found."""
        with self._lock:
            if word == "clear":
                self._clear()
            elif not isinstance(index, int) or index not in range(len(self.checks)):
                raise InputError("there is no such check")
            elif word == "start":
                self._begin(index)
            elif index == self._current and word == "done":
                self._fail(index)
            elif index == self._current and word == "skip":
                self._end(index, Outcome("skipped"))

    def interrupt(self) -> None:
        """The pipeline starts afresh, and so do its ids and its clock."""
        with self._lock:
            self._last_m: dict[int, Any] = {}
            self._judge = None if self._current is None else Judge(self.checks[self._current])

    def observe(self, result: Result) -> None:
        with self._lock:
            if result.step is Step.FRAME:
                self._map(result)
            if self._judge and self._current is not None:
                self._outcomes[self._current] = outcome = self._judge.observe(result)
                if outcome.status != "running":
                    self._end(self._current, outcome)

    def report(self) -> Plain:
        with self._lock:
            checks = [
                {"title": check.title, "instruction": check.instruction, **vars(outcome)}
                | {"path_m": [check.start_m.tolist(), check.end_m.tolist()], "failures": failures}
                for check, outcome, failures in zip(self.checks, self._outcomes, self._failures)
            ]
            statuses = {outcome.status for outcome in self._outcomes}
            unfinished = statuses & {"to do", "running"} or "passed" not in statuses
            return {
                "verdict": "failed" if "failed" in statuses else "not finished" if unfinished else "passed",
                "skipped": sum(outcome.status == "skipped" for outcome in self._outcomes),
                "current": self._current,
                "checks": checks,
                "cell_m": CELL_M,
                "found_m": [[CELL_M * x, CELL_M * y] for x, y in self._found],
                "lost_m": list(self._lost_m),
            }

    def _clear(self) -> None:
        self._outcomes, self._failures = [Outcome("to do")] * len(self.checks), [0] * len(self.checks)
        self._found: set[tuple[int, int]] = set()
        self._lost_m: deque[list[float]] = deque(maxlen=MOST_LOSSES)
        self._current: int | None = None
        self.interrupt()

    def _begin(self, index: int) -> None:
        if self._current is not None:
            self._outcomes[self._current] = self._before
        self._before: Outcome = self._outcomes[index]
        self._current, self._outcomes[index], self._judge = index, Outcome("running"), Judge(self.checks[index])

    def _fail(self, index: int) -> None:
        check, note = self.checks[index], self._outcomes[index].note or "there was no picture"
        if check.kind == "wait" and note == NOBODY:
            note = "a blind spot, where nobody was found"
            self._lost_m.append(check.end_m.round(2).tolist())
        self._end(index, Outcome("failed", note))

    def _end(self, index: int, outcome: Outcome) -> None:
        """After a failure it waits, so that the technician sees it."""
        self._outcomes[index], self._current, self._judge = outcome, None, None
        self._failures[index] += outcome.status == "failed"
        left = [later for later in range(index, len(self.checks)) if self._outcomes[later].status == "to do"]
        if left and outcome.status != "failed":
            self._begin(left[0])

    def _map(self, result: Result) -> None:
        found = found_in(result)
        for number, xy_m in self._last_m.items():
            if number not in found and shapely.contains_xy(self._watched, *xy_m):
                self._lost_m.append(xy_m)
        seen = result.tracks[(result.tracks["id"] > 0) & (result.tracks["unseen_s"] == 0)]
        for track in seen:
            number, (x_m, y_m) = int(track["id"]), track["xy_m"].round(2).tolist()
            if number not in self._last_m:  # whoever has just been missed here has only changed their id
                for missed in self._last_m.keys() - set(seen["id"].tolist()):
                    if math.dist(self._last_m[missed], (x_m, y_m)) < NEAR_M:
                        del self._last_m[missed]
            self._last_m[number] = [x_m, y_m]
            if len(self._found) < MOST_CELLS:
                self._found.add((round(x_m / CELL_M), round(y_m / CELL_M)))
        self._last_m = {number: xy_m for number, xy_m in self._last_m.items() if number in found}
