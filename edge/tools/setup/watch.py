"""The pipeline's inner state as the page draws it."""

from collections import deque
from dataclasses import replace

import numpy as np

from edge.config import CameraSite
from edge.detectors import create_detector
from edge.pipeline import Pipeline
from edge.rules.events import Event
from edge.rules.result import Result
from edge.sources.corrected import straightener
from edge.sources.frame import Frame
from edge.tools.setup.board import encoded
from edge.tools.setup.draft import Plain
from edge.tools.setup.review import plain
from edge.trust.verdict import names
from trackers.arrays import Array
from trackers.ground.occupancy import FREE, OCCUPIED, GroundMap, Occupancy
from trackers.ground.scene import Scene
from trackers.multi.tracker import Tracker

EVENTS_KEPT = 40
GEODESICS_SHOWN = 12
MAP_S = 0.25
FADE_S = 8.0  # the detector looks at part of each frame, so a cell stays free for the eye a while after
FREE_BGR, OCCUPIED_BGR, SHADOW_BGR, PATH_BGR = (150, 190, 45), (255, 255, 255), (250, 120, 170), (40, 180, 255)


class Observer:
    """Call `observe` after every frame, and `report` when there is someone to see it."""

    def __init__(self, scene: Scene) -> None:
        in_view, unshaded = (Occupancy.of_empty(each).grid() for each in (replace(scene, occluders=()), scene))
        shadows = (in_view.cells == FREE) & (unshaded.cells != FREE)
        self._free_s = np.full(in_view.cells.shape, -np.inf)
        self._events: deque[Event] = deque(maxlen=EVENTS_KEPT)
        self._result: Result | None = None
        self._maps: Plain = {"shadows": _layer(in_view, SHADOW_BGR, 0.45 * shadows)}
        self._mapped_s = -np.inf

    def observe(self, result: Result) -> None:
        self._result = result
        self._events.extendleft(result.events)

    def report(self, pipeline: Pipeline) -> Plain:
        assert self._result is not None
        result, t_s, tracks = self._result, self._result.t_s, self._result.tracks
        self._update_maps(next(iter(pipeline.channels.values())).tracker, t_s)
        people = [
            {"id": int(track["id"]), "hidden": bool(track["hidden"])}
            | {key: plain(track[key], 2) for key in ("xy_m", "velocity_mps", "box_ltrb")}
            for track in tracks[tracks["id"] > 0]
        ]
        return {
            "watch": {
                "t_s": t_s,
                "people": people,
                "intents": list(result.intents),
                "states": result.states,
                "faults": names(result.verdict.unit.union(*result.verdict.crossings.values())),
                "events": list(self._events),
                **self._maps,
            }
        }

    def _update_maps(self, tracker: Tracker, t_s: float) -> None:
        grid = tracker.occupancy().grid()
        self._free_s[grid.cells == FREE] = t_s
        if t_s - self._mapped_s < MAP_S:
            return
        self._mapped_s, occupied = t_s, grid.cells == OCCUPIED
        opacity = np.where(occupied, 0.6, 0.3 * np.exp((self._free_s - t_s) / FADE_S))
        self._maps["occupancy"] = _layer(grid, np.where(occupied[..., None], OCCUPIED_BGR, FREE_BGR), opacity)
        paths = list(tracker.geodesics().values())[:GEODESICS_SHOWN]
        self._maps["geodesics"] = [_layer(path, PATH_BGR, _likelihood(path.cells)) for path in paths]


class WatchJob:
    """The draft site at work on the page's pictures. Nothing is published."""

    def __init__(self, site: CameraSite) -> None:
        self._pipeline = Pipeline(site, create_detector(site))
        self._pipeline.warm()
        self._observer = Observer(site.ground)
        self._straighten = straightener(site.calibration)

    def step(self, frame: Frame) -> None:
        self._observer.observe(self._pipeline.step(self._straighten(frame)))

    def report(self) -> Plain:
        return self._observer.report(self._pipeline)


def _likelihood(costs: Array) -> Array:
    """The cheapest cells are the boldest."""
    reached = np.isfinite(costs)
    if not reached.any():
        return reached
    above = np.where(reached, costs - costs[reached].min(), 0)
    return reached * (0.15 + 0.7 * (1 - above / max(above.max(), 1e-9)) ** 2)


def _layer(grid: GroundMap, colour_bgr: Array | tuple[int, int, int], opacity: Array) -> Plain:
    """A picture whose rows run along x."""
    image = np.empty((*grid.cells.shape, 4), np.uint8)
    image[..., :3], image[..., 3] = colour_bgr, 255 * opacity
    return {"origin_m": grid.origin_m.tolist(), "cell_m": grid.cell_m, "png": encoded(image, ".png")}
