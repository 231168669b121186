"""The pipeline's inner state as the page draws it."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from edge.config import Site
from edge.detectors import create_detector
from edge.pipeline import Pipeline
from edge.rules.events import Event
from edge.rules.result import Result, Step
from edge.sources.corrected import straightener
from edge.sources.frame import Frame
from edge.tools.setup.board import encoded
from edge.tools.setup.draft import Plain
from edge.tools.setup.fits import plain
from edge.tools.setup.walktest.session import WalkTest
from edge.trust.verdict import names
from trackers.arrays import Array
from trackers.ground.occupancy import FREE, OCCUPIED, GroundMap, Occupancy
from trackers.ground.scene import Scene
from trackers.multi.tracker import Tracker

EVENTS_KEPT = 40
GEODESICS_SHOWN = 12
MAP_S = 0.25
FADE_S = 8.0  # the detector looks at part of each frame, so a cell stays free for the eye a while after
FREE_BGR, OCCUPIED_BGR, SHADOW_BGR, PATH_BGR = (150, 190, 45), (255, 255, 255), (250, 120, 170), (200, 122, 255)


class Maps:
    """One camera's shadows, occupancy and geodesics."""

    def __init__(self, scene: Scene) -> None:
        in_view, unshaded = (Occupancy.of_empty(each).grid() for each in (replace(scene, occluders=()), scene))
        self._shadows = _layer(in_view, SHADOW_BGR, 0.45 * ((in_view.cells == FREE) & (unshaded.cells != FREE)))
        self._free_s = np.full(in_view.cells.shape, -np.inf)
        self._layers: list[Plain] = []
        self._mapped_s = -np.inf

    def layers(self, tracker: Tracker, t_s: float) -> list[Plain]:
        grid = tracker.occupancy().grid()
        self._free_s[grid.cells == FREE] = t_s
        if t_s - self._mapped_s >= MAP_S:
            self._mapped_s, occupied = t_s, grid.cells == OCCUPIED
            opacity = np.where(occupied, 0.6, 0.3 * np.exp((self._free_s - t_s) / FADE_S))
            occupancy = _layer(grid, np.where(occupied[..., None], OCCUPIED_BGR, FREE_BGR), opacity)
            paths = list(tracker.geodesics().values())[:GEODESICS_SHOWN]
            self._layers = [occupancy, self._shadows, *(_layer(p, PATH_BGR, _likelihood(p.cells)) for p in paths)]
        return self._layers


class Observer:
    """Call `observe` after every step, and `report` before the next, when there is someone to see it."""

    def __init__(self, site: Site, with_maps: bool = True) -> None:
        self._maps = {name: Maps(view.ground) for name, view in site.views.items() if with_maps}
        self._events: deque[Event] = deque(maxlen=EVENTS_KEPT)
        self._result: Result | None = None
        self._people: list[Plain] = []

    def observe(self, result: Result) -> None:
        self._result = result
        self._events.extendleft(result.events)
        if result.step is not Step.NOTHING:
            self._people = [_person(track) for track in result.tracks[result.tracks["id"] > 0]]

    def report(self, pipeline: Pipeline) -> Plain:
        if (result := self._result) is None:
            return {}
        verdict, layers = result.verdict, []
        for name, maps in self._maps.items():
            if (channel := pipeline.channels[name]).sound:
                layers += maps.layers(channel.tracker, result.t_s)
        return {
            "watch": {
                "t_s": result.t_s,
                "people": self._people,
                "intents": list(result.intents),
                "states": result.states,
                "phases": dict(result.phases),
                "faults": {name: names(verdict.unit | own) for name, own in verdict.crossings.items()},
                "events": list(self._events),
                "layers": layers,
            }
        }


class WatchJob:
    """The draft site at work on the page's pictures. Nothing is published."""

    _kernels_loaded = False  # a job starts at each visit and each round of a recording, and warming is half of that

    def __init__(self, site: Site, cameras: Sequence[int], test: WalkTest | None = None) -> None:
        """`cameras` are the draft's numbers for the site's views."""
        self._pipeline, self._observer, self._test = Pipeline(site), Observer(site, test is None), test
        if not WatchJob._kernels_loaded:
            self._pipeline.warm()
            WatchJob._kernels_loaded = True
        for name, view in site.views.items():
            self._pipeline.channels[name].detector = detector = create_detector(view)
            detector.warm()
        self._names = dict(zip(cameras, site.views))
        self._straighten = {name: straightener(view.calibration) for name, view in site.views.items()}
        self._origin_s: float | None = None
        self._newest_s = 0.0
        if test:
            test.interrupt()

    def step(self, frames: Mapping[int, Frame]) -> None:
        named = {self._names[camera]: frame for camera, frame in frames.items() if camera in self._names}
        if not named:
            return
        if self._origin_s is None:
            self._origin_s = min(frame.t_s for frame in named.values())
        timed = [replace(each, t_s=max(each.t_s - self._origin_s, 0.0), camera=name) for name, each in named.items()]
        self._newest_s = max(frame.t_s for frame in timed)
        self._observe(self._pipeline.step(*(self._straighten[frame.camera](frame) for frame in timed)))

    def wait(self, now_s: float) -> None:
        if self._origin_s is not None:
            t_s = now_s - self._origin_s
            self._observe(self._pipeline.wait(t_s, t_s - self._newest_s))

    def report(self) -> Plain:
        return self._observer.report(self._pipeline) | ({"walk": self._test.report()} if self._test else {})

    def _observe(self, result: Result) -> None:
        self._observer.observe(result)
        if self._test and result.step is not Step.NOTHING:
            self._test.observe(result)


def _person(track: Array) -> Plain:
    return {"id": int(track["id"]), "hidden": bool(track["hidden"])} | {
        key: plain(track[key], 2) for key in ("xy_m", "velocity_mps", "box_ltrb")
    }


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
