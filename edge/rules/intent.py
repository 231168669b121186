"""How likely each person is to want each crossing: the geometry's opinion, corrected by what the site has taught."""

import math
from typing import Annotated, Any, NamedTuple

import numpy as np

from edge.config import Site
from edge.config.places import Crossing
from edge.rules import routes
from edge.rules.geometry import Layout, depths_m
from edge.rules.goals import GOAL, REACH_M, gap_m, goal, weigh
from edge.rules.people import HIDDEN, SPEED, UNSEEN, VX, VY, X, Y
from trackers.arrays import Array
from trackers.jit import kernel
from trackers.records import dtype_of

FORMAT = 1
WALKING_MPS = 0.4
PACE_S = 1.0  # over which a velocity is averaged: noise and shuffling cancel out, and a walk does not
GUESS_S = 0.5  # unseen for longer, a course is only the tracker's guess
STRIDE_M, STRIDES = 0.3, 64  # the path kept for learning
SHARED_M = 0.5  # two crossings' kerbs that lie so close, on average, are one
AWAY_M = 1.0  # nearer to a kerb than this, nobody has walked away yet


class Path:
    """One person's record."""

    mean_mps: Annotated[Array, float, 2]  # their velocity of late
    frames: float  # in that mean, with the older counting for less
    strides: int  # ever taken; the trail holds the latest
    used: int  # the last kerb that they wanted, counted from 1
    trail: Annotated[Array, float, (STRIDES, 3)]  # x, y and heading


PATH = dtype_of(Path)


class Estimate(NamedTuple):
    """One row of `IntentModel.update`: of one person, for one crossing."""

    probability: float
    eta_s: float
    lingering: float  # 1 in a zone where people stand for reasons of their own


PROBABILITY, ETA, LINGERING = range(len(Estimate._fields))


class IntentModel:
    def __init__(self, site: Site) -> None:
        self._learns = site.intent.learn
        self._linger_m = [np.array(zone.polygon, np.float64) for zone in site.zones if zone.linger]
        self._kerbs: dict[str, slice] = {}  # each crossing's goals
        self._outlines = {crossing.name: outline(crossing) for crossing in site.crossings}
        goals: list[tuple[object, ...]] = []
        for index, crossing in enumerate(site.crossings):
            layout = Layout(crossing)
            self._kerbs[crossing.name] = slice(len(goals), len(goals) + len(crossing.kerbs))
            goals += [goal(layout, kerb, index) for kerb in range(len(crossing.kerbs))]
        self._goals = np.array(goals, GOAL)
        self._same_as = _shared(self._goals)
        self._frames, self._counts = routes.frames_round(self._goals), routes.no_counts(len(goals))
        self._tracks: list[float] = []
        self._paths = np.zeros(0, PATH)
        self._t_s, self._trusted = 0.0, False
        if goals:  # compiles now, not when the first person leaves
            routes.teach(self._counts[0], self._frames[0], np.empty((0, 3)), False)

    def update(self, t_s: float, rows: Array, tracks: list[float], trusted: bool) -> Array:
        """For each crossing and person, a row with the columns of `Estimate`."""
        self._trusted = trusted
        if tracks != self._tracks:
            self._line_up(tracks)
        estimates = np.zeros((len(self._kerbs), len(rows), len(Estimate._fields)))
        for polygon_m in self._linger_m:
            _mark_lingering(depths_m(polygon_m, rows), estimates)
        dt_s, self._t_s = t_s - self._t_s, t_s
        _estimate(rows, self._paths, dt_s, self._goals, self._same_as, self._counts, self._frames, estimates)
        return estimates

    def arrived(self, track: float, crossing: str, kerb: int) -> None:
        """Someone waits at a kerb or has stepped off it, so their path led there and to no other."""
        path = self._paths[self._tracks.index(track)]
        trail, reached = _trail(path), self._same_as[self._kerbs[crossing].start + kerb]
        for each in routes.passed(self._frames, trail):
            self._teach(each, trail, self._same_as[each] == reached)
        path["strides"], path["used"] = 0, reached + 1

    def learned(self) -> dict[str, Any]:
        crossings = {
            name: {"outline": self._outlines[name], **routes.pack(self._counts[kerbs])}
            for name, kerbs in self._kerbs.items()
        }
        return {"format": FORMAT, "crossings": crossings}

    def restore(self, state: Any) -> None:
        if not (self._learns and isinstance(state, dict) and state.get("format") == FORMAT):
            return
        crossings = state.get("crossings")
        for name, kerbs in self._kerbs.items():
            saved = crossings.get(name) if isinstance(crossings, dict) else None
            if isinstance(saved, dict) and saved.get("outline") == self._outlines[name]:
                counts = routes.unpack(saved, kerbs.stop - kerbs.start)
                if counts is not None:
                    self._counts[kerbs] = counts

    def _line_up(self, tracks: list[float]) -> None:
        """Keep one path for each row of people, and learn from those that have ended."""
        known = {track: index for index, track in enumerate(self._tracks)}
        were = np.array([known.pop(track, -1) for track in tracks], np.int64)
        paths = np.zeros(len(tracks), PATH)
        paths[were >= 0] = self._paths[were[were >= 0]]
        for index in known.values():
            self._ended(self._paths[index])
        self._tracks, self._paths = tracks, paths

    def _ended(self, path: np.void) -> None:
        """Only someone seen to walk away from a kerb did not want it. Anyone else may just have been lost."""
        trail = _trail(path)
        for kerb in routes.passed(self._frames, trail):
            heading, offsets_m = trail[-1, 2], self._goals["points_m"][kerb] - trail[-1, :2]
            receding = offsets_m.mean(0) @ (math.cos(heading), math.sin(heading)) < 0
            if (
                receding
                and np.linalg.norm(offsets_m, axis=1).min() > AWAY_M
                and self._same_as[kerb] + 1 != path["used"]
            ):
                self._teach(kerb, trail, False)

    def _teach(self, kerb: int, trail: Array, wanted: bool) -> None:
        if self._learns and self._trusted:
            routes.teach(self._counts[kerb], self._frames[kerb], trail, wanted)


def outline(crossing: Crossing) -> list[Any]:
    """What a crossing's routes were learned for, as JSON holds it."""
    return [[list(point) for point in line] for line in (crossing.polygon, *crossing.kerbs)]


def _shared(goals: Array) -> Array:
    """For each goal, the first that is the same kerb. No course tells which of its crossings a walker wants."""
    same_as = np.arange(len(goals))
    for k, points_m in enumerate(goals["points_m"]):
        gaps_m = np.linalg.norm(goals["points_m"][: k + 1, :, None] - points_m, axis=3)
        close = np.minimum(gaps_m.min(1).mean(1), gaps_m.min(2).mean(1)) < SHARED_M
        same_as[k] = same_as[np.argmax(close & (goals["normal"][: k + 1] @ goals["normal"][k] > 0))]
    return same_as


def _trail(path: np.void) -> Array:
    strides = int(path["strides"])
    return path["trail"][np.arange(max(strides - STRIDES, 0), strides) % STRIDES]


@kernel
def _mark_lingering(depths: Array, estimates: Array) -> None:
    for i in range(len(depths)):
        if depths[i] > 0:
            estimates[:, i, LINGERING] = 1.0


@kernel
def _estimate(
    rows: Array, paths: Array, dt_s: float, goals: Array, same_as: Array, counts: Array, frames: Array, estimates: Array
) -> None:
    for i in range(len(rows)):
        row = rows[i]
        pace_mps = _pace_mps(paths[i], row, dt_s)
        if row[SPEED] < WALKING_MPS or (row[HIDDEN] and row[UNSEEN] > GUESS_S):
            continue
        heading = math.atan2(row[VY], row[VX])
        if not row[HIDDEN]:
            _stride(paths[i], row, heading)
        by_kerb = np.zeros(len(goals))
        for k in range(len(goals)):
            if not routes.covers(frames[k], row[X], row[Y]):
                continue
            distance_m, estimate = gap_m(goals[k], row[X], row[Y]), estimates[goals[k]["crossing"], i]
            if distance_m < REACH_M and not estimate[LINGERING]:
                odds, walk_m = weigh(goals[k], row, heading, pace_mps, distance_m)
                odds = routes.recall(counts[k], frames[k], row[X], row[Y], heading, odds)
                by_kerb[same_as[k]] = max(by_kerb[same_as[k]], odds)
                estimate[PROBABILITY] += odds
                estimate[ETA] += odds * walk_m / row[SPEED]
        total = 1.0 + by_kerb.sum()  # the odds of "onward" are 1
        for estimate in estimates[:, i]:
            if estimate[PROBABILITY] > 0:
                estimate[ETA] /= estimate[PROBABILITY]
                estimate[PROBABILITY] = min(estimate[PROBABILITY] / total, 1.0)


@kernel
def _pace_mps(path: Path, row: Array, dt_s: float) -> float:
    """Add a frame to the mean velocity, and return how fast the person has been getting anywhere."""
    path.frames = 1 + path.frames * math.exp(-dt_s / PACE_S)
    path.mean_mps[0] += (row[VX] - path.mean_mps[0]) / path.frames
    path.mean_mps[1] += (row[VY] - path.mean_mps[1]) / path.frames
    return math.hypot(path.mean_mps[0], path.mean_mps[1])


@kernel
def _stride(path: Path, row: Array, heading: float) -> None:
    last = path.trail[(path.strides - 1) % STRIDES]
    if path.strides == 0 or math.hypot(row[X] - last[0], row[Y] - last[1]) >= STRIDE_M:
        step = path.trail[path.strides % STRIDES]
        step[0], step[1], step[2] = row[X], row[Y], heading
        path.strides += 1
