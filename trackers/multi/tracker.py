"""The tracker's loop."""

from dataclasses import astuple

import numpy as np

from trackers.arrays import TRACK, Array, Detections
from trackers.ground.camera import Camera
from trackers.ground.occupancy import GroundMap, Occupancy
from trackers.ground.scene import Scene
from trackers.ground.view import build_view
from trackers.multi import appearance, association, births, geodesic, lifecycle, measurements
from trackers.multi.assignment import assign
from trackers.multi.state import CONTEXT, RETIRED, STATE, Tuning

MAX_TRACKS = 1024
THING_SCORE = 0.25  # a weaker detection does not keep its ground from being free
START_JITTER, START_SAMPLES = 0.03, 10


class Tracker:
    """Follows people on the ground, causally. Call `predict`, then `update`, once for each frame."""

    def __init__(self, scene: Scene, tuning: Tuning | None = None) -> None:
        self.people_seen = 0  # also the last id given
        self._context = np.zeros(1, CONTEXT)
        self._context["tuning"] = astuple(tuning or Tuning())
        self._states = np.zeros(MAX_TRACKS, STATE)
        self._live = np.empty(0, np.int64)  # the slots of `_states` in use
        self._jitter = np.array([START_JITTER, START_SAMPLES])
        self._t_s = 0.0
        self._detections, self._reported = Detections.not_looked(), np.empty(0, TRACK)  # of the last update
        self.set_scene(scene)

    def predict(self, t_s: float) -> Array:
        """Where everyone is expected at a frame's capture time, as TRACK records."""
        lifecycle.predict(self._context, self._states, self._live, max(t_s - self._t_s, 0.0))
        self._t_s = t_s
        # After an outage nobody is left, and their geodesics need not be worked out to show it.
        self._live = self._live[self._states["unseen_s"][self._live] <= lifecycle.SHELTERED_S]
        return self._tracks(as_detected=False)

    def foresee(self, t_s: float) -> Array:
        """What `predict` would give, with nothing changed."""
        states, tracks = self._states[self._live], np.empty(len(self._live), TRACK)
        lifecycle.predict(self._context, states, np.arange(len(states)), max(t_s - self._t_s, 0.0))
        lifecycle.report(self._context, states, np.arange(len(states)), tracks, False)
        return tracks[tracks["unseen_s"] <= lifecycle.SHELTERED_S]

    def guide(self, advice: Array) -> None:
        """After an update: where other cameras see some of the people, as TRACK records."""
        lifecycle.guide(self._context, self._states, self._live, advice)

    def update(self, detections: Detections) -> Array:
        """Take in that frame's detections."""
        context, states, live = self._context, self._states, self._live
        self._detections = detections
        scores = _plain(detections.scores)
        riding, foreground = _for_each(detections.riding, scores), _for_each(detections.foreground, scores)
        rows = measurements.measure(context, _plain(detections.boxes_ltrb), scores, riding, foreground, self._jitter[0])
        colours = appearance.NO_COLOURS
        if detections.colours is not None:
            colours = np.asarray(detections.colours, np.float32)[rows[:, measurements.INDEX].astype(int)]
            # People found in a picture are reported whole. Only bare boxes are answered as their maker drew them.
            rows[:, measurements.CLIPPED] = 0
        if len(detections.followed):
            lifecycle.nudge(context, states, live, _plain(detections.followed), self._jitter[0])
        lifecycle.look(context, states, live, _plain(detections.looked_ltrb), _plain(detections.vehicles_ltrb))

        gains = association.gains(context, states, live, rows, colours)
        owners = lifecycle.settle(context, states, live, rows, colours, gains, assign(gains), self._jitter)
        live = births.start_candidates(context, states, live, rows, colours, owners)

        hidden, candidates, gains = self._return_gains(live, rows, colours)
        if len(candidates):
            self.people_seen = births.confirm(
                context, states, hidden, candidates, gains, assign(gains), self.people_seen
            )
            live = live[states["evidence"][live] > RETIRED]
        self._live = live
        self._reported = self._tracks(as_detected=True)
        return self._reported

    def set_scene(self, scene: Scene) -> None:
        """Change the fixed things. Tracks stay, unless the calibration has changed the meaning of their positions."""
        view = build_view(scene)
        if np.array_equal(view["homography"], self._context["scene"]["homography"][0]):
            for learned in ("sizes", "sizes_covariance"):
                view[learned] = self._context["scene"][learned][0]
        else:
            self._live, self._reported = self._live[:0], self._reported[:0]
        self._scene, self._context["scene"] = scene, view

    def occupancy(self) -> Occupancy:
        """What the last frame showed of the ground."""
        found = self._detections
        things_ltrb = _plain(np.concatenate([found.boxes_ltrb[found.scores >= THING_SCORE], found.unexplained_ltrb]))
        views, tracks = self._context["scene"], self._reported
        return Occupancy(self._scene, views, _plain(found.looked_ltrb), things_ltrb, tracks, found.smallest_px)

    def geodesics(self) -> dict[int, GroundMap]:
        """Each hidden person's map, by id: the cost of the cheapest unseen path to each cell, infinite for none."""
        return {
            int(s["id"]): GroundMap(s["seen"][:2] - geodesic.CENTRE * s["cell_m"], float(s["cell_m"]), s["costs"])
            for s in self._states[self._live]
            if s["steps"]
        }

    @classmethod
    def warm(cls) -> "Tracker":
        """Compile or load every kernel, by following one person for one frame."""
        camera = Camera.fit([[30, 20], [70, 20], [90, 90], [10, 90]], [[0, 9], [5, 9], [5, 0], [0, 0]], (100, 100))
        tracker = cls(Scene(camera))
        tracker.predict(0.0)
        person = Detections(camera.person_boxes([[2, 4]]), np.ones(1), followed=np.zeros((1, 5)))
        tracker.update(appearance.with_colours(person, np.zeros((100, 100, 3), np.uint8), 100))
        return tracker

    def _return_gains(self, live: Array, rows: Array, colours: Array) -> tuple[Array, Array, Array]:
        return births.return_gains(self._context, self._states, live, rows, colours)

    def _tracks(self, as_detected: bool) -> Array:
        tracks = np.empty(len(self._live), TRACK)
        lifecycle.report(self._context, self._states, self._live, tracks, as_detected)
        return tracks


def _for_each(values: Array | None, scores: Array) -> Array:
    """An optional value for each box, as NaN where the detector gives none."""
    return _plain(values) if values is not None and values.shape == scores.shape else np.full(len(scores), np.nan)


def _plain(array: Array) -> Array:
    """One dtype and layout, since any other would compile the kernels again in mid-run."""
    return np.ascontiguousarray(array, np.float64)
