"""How likely each person is to want each crossing: the geometry's opinion, corrected by what the site has taught."""

import hashlib
import math
from typing import Any

import numpy as np

from edge.config import Site
from edge.rules import routes
from edge.rules.geometry import Layout, depths_m
from edge.rules.goals import POINTS, STAND_OFF_M, WALKING_MPS, infer
from edge.rules.people import HIDDEN, POSITION_VARIANCE, SPEED, UNSEEN, VELOCITY_VARIANCE, VX, VY, X, Y
from trackers.arrays import Array
from trackers.jit import kernel

FORMAT = 1
COURSE_S = 1.0  # over which the course so far is remembered
TURN_GAIN = 1.0  # someone who is turning is expected to turn this much again
GUESS_S = 0.5  # unseen for longer, a course is only the tracker's guess
STRIDE_M, STRIDES = 0.3, 64  # the path kept for learning
RECEDED_M, AWAY_M = 1.0, 2.5  # whoever is this much further from a kerb than they were, and this far, walked away
SLOWEST_MPS = 0.5  # for the time to the kerb

PATH = np.dtype(
    [
        ("course_mps", np.float64, (2,)),
        ("strides", np.int64),  # ever taken; the trail holds the latest
        ("trail", np.float64, (STRIDES, 3)),  # x, y and heading
    ],
    align=True,
)


class IntentModel:
    def __init__(self, site: Site) -> None:
        self._learns = site.intent.learn
        self._linger_m = [np.array(zone.polygon, np.float64) for zone in site.zones if zone.linger]
        goals, self._kerbs, self._digests = [], {}, {}
        for crossing in site.crossings:
            layout = Layout(crossing.polygon, crossing.kerbs)
            self._kerbs[crossing.name] = slice(len(goals), len(goals) + len(crossing.kerbs))
            goals += [np.hstack(layout.waiting_places(k, STAND_OFF_M, POINTS)) for k in range(len(crossing.kerbs))]
            geometry = site.calibration.model_dump_json(), crossing.polygon, crossing.kerbs
            self._digests[crossing.name] = hashlib.sha256(repr(geometry).encode()).hexdigest()[:16]
        self._goals = np.ascontiguousarray(np.reshape(goals, (-1, POINTS, 4)))
        self._owners = np.repeat(np.arange(len(site.crossings)), [len(each.kerbs) for each in site.crossings])
        self._frames, self._counts = routes.frames_round(self._goals), routes.no_counts(len(goals))
        self._tracks: list[float] = []
        self._paths = np.zeros(0, PATH)
        self._t_s, self._trusted = 0.0, False
        if goals:  # compiles now, not when the first person leaves
            routes.teach(self._counts[0], self._frames[0], np.empty((0, 3)), False)

    def update(self, t_s: float, rows: Array, tracks: list[float], trusted: bool) -> Array:
        """For each crossing and person: the probability, the seconds to the kerb, and 1 in a place to linger."""
        self._trusted = trusted
        if tracks != self._tracks:
            self._line_up(tracks)
        estimates = np.zeros((len(self._kerbs), len(rows), 3))
        for polygon_m in self._linger_m:
            _mark_lingering(depths_m(polygon_m, rows), estimates)
        dt_s, self._t_s = t_s - self._t_s, t_s
        _estimate(rows, self._paths, dt_s, self._goals, self._owners, self._counts, self._frames, estimates)
        return estimates

    def arrived(self, track: float, crossing: str, kerb: int) -> None:
        """Someone waits at a kerb or has stepped off it, so their path led there and to no other."""
        path = self._paths[self._tracks.index(track)]
        trail, reached = _trail(path), self._kerbs[crossing].start + kerb
        for each in range(len(self._goals)):
            self._teach(each, trail, each == reached)
        path["strides"] = 0

    def learned(self) -> dict[str, Any]:
        crossings = {
            name: {"geometry": self._digests[name], **routes.pack(self._counts[kerbs])}
            for name, kerbs in self._kerbs.items()
        }
        return {"format": FORMAT, "crossings": crossings}

    def restore(self, state: Any) -> None:
        if not (self._learns and isinstance(state, dict) and state.get("format") == FORMAT):
            return
        crossings = state.get("crossings")
        for name, kerbs in self._kerbs.items():
            saved = crossings.get(name) if isinstance(crossings, dict) else None
            if isinstance(saved, dict) and saved.get("geometry") == self._digests[name]:
                counts = routes.unpack(saved, kerbs.stop - kerbs.start)
                if counts is not None:
                    self._counts[kerbs] = counts

    def _line_up(self, tracks: list[float]) -> None:
        """Keep one path for each row of people, and learn from those that have ended."""
        known = {track: index for index, track in enumerate(self._tracks)}
        paths = np.zeros(len(tracks), PATH)
        for index, track in enumerate(tracks):
            if track in known:
                paths[index] = self._paths[known.pop(track)]
        for index in known.values():
            self._ended(_trail(self._paths[index]))
        self._tracks, self._paths = tracks, paths

    def _ended(self, trail: Array) -> None:
        """Only someone seen to walk away from a kerb did not want it. Anyone else may just have been lost."""
        if len(trail):
            gaps_m = np.linalg.norm(self._goals[:, None, :, :2] - trail[:, None, :2], axis=-1).min(-1)
            for kerb in np.flatnonzero(gaps_m[:, -1] > np.maximum(gaps_m.min(1) + RECEDED_M, AWAY_M)):
                self._teach(int(kerb), trail, False)

    def _teach(self, kerb: int, trail: Array, wanted: bool) -> None:
        if self._learns and self._trusted and len(trail):
            routes.teach(self._counts[kerb], self._frames[kerb], trail, wanted)


def _trail(path: Any) -> Array:
    strides = int(path["strides"])
    return path["trail"][np.arange(max(strides - STRIDES, 0), strides) % STRIDES]


@kernel
def _mark_lingering(depths: Array, estimates: Array) -> None:
    for i in range(len(depths)):
        if depths[i] > 0:
            estimates[:, i, 2] = 1.0


@kernel
def _estimate(
    rows: Array, paths: Array, dt_s: float, goals: Array, owners: Array, counts: Array, frames: Array, estimates: Array
) -> None:
    kerbs = np.empty((len(goals), 2))
    for i in range(len(rows)):
        row = rows[i]
        turn = _follow(paths[i], row, dt_s)
        if row[SPEED] < WALKING_MPS or (row[HIDDEN] and row[UNSEEN] > GUESS_S):
            continue
        heading, doubt = math.atan2(row[VY], row[VX]), row[VELOCITY_VARIANCE] / row[SPEED] ** 2
        if not row[HIDDEN]:
            _stride(paths[i], row, heading)
        infer(goals, row[X], row[Y], heading + TURN_GAIN * turn, doubt, row[POSITION_VARIANCE], kerbs)
        for k in range(len(goals)):
            estimate = estimates[owners[k], i]
            probability = routes.recall(counts[k], frames[k], row[X], row[Y], heading, kerbs[k, 0])
            if probability > estimate[0] and not estimate[2]:
                estimate[0], estimate[1] = probability, kerbs[k, 1] / max(row[SPEED], SLOWEST_MPS)


@kernel
def _follow(path: Any, row: Array, dt_s: float) -> float:
    """Update the course so far, and return the angle by which the person has turned from it."""
    course, rate = path["course_mps"], 1 - math.exp(-dt_s / COURSE_S)
    course[0] += rate * (row[VX] - course[0])
    course[1] += rate * (row[VY] - course[1])
    return math.atan2(course[0] * row[VY] - course[1] * row[VX], course[0] * row[VX] + course[1] * row[VY])


@kernel
def _stride(path: Any, row: Array, heading: float) -> None:
    last = path["trail"][(path["strides"] - 1) % STRIDES]
    if path["strides"] == 0 or math.hypot(row[X] - last[0], row[Y] - last[1]) >= STRIDE_M:
        step = path["trail"][path["strides"] % STRIDES]
        step[0], step[1], step[2] = row[X], row[Y], heading
        path["strides"] += 1
