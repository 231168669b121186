"""The tracker's loop."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from trackers.arrays import TRACK, Array, Detections
from trackers.ground.camera import Camera
from trackers.ground.scene import Scene
from trackers.ground.view import build_view
from trackers.multi import appearance, association, lifecycle
from trackers.multi.state import STATE, Tuning

MAX_TRACKS = 1024
START_JITTER, START_SAMPLES = 0.03, 10


class Tracker:
    """Follows people on the ground, causally. Call `predict`, then `update`, once for each frame."""

    def __init__(self, scene: Scene, tuning: Tuning | None = None) -> None:
        self.view = build_view(scene)
        self._tuning = (tuning or Tuning()).record()
        self._states = np.zeros(MAX_TRACKS, STATE)
        self._states["evidence"] = lifecycle.RETIRED
        self._live = np.empty(0, np.int64)
        self._tally = np.array([0, START_JITTER, START_SAMPLES])
        self._t_s = 0.0

    @classmethod
    def warm(cls) -> Array:
        """Compile or load every kernel, by following one person for one frame. Returns that track."""
        camera = Camera.fit([[30, 20], [70, 20], [90, 90], [10, 90]], [[0, 9], [5, 9], [5, 0], [0, 0]], (100, 100))
        tracker = cls(Scene(camera))
        tracker.predict(0.0)
        return tracker.update(Detections(camera.person_boxes([[2, 4]]), np.ones(1)), np.zeros((100, 100, 3), np.uint8))

    @property
    def people_seen(self) -> int:
        return int(self._tally[0])

    def predict(self, t_s: float) -> Array:
        """Where everyone is expected at a frame's capture time, as TRACK records."""
        lifecycle.predict(self.view, self._states, self._live, max(t_s - self._t_s, 0.0), self._tuning)
        self._t_s = t_s
        return self._tracks()

    def update(self, detections: Detections, image: Array | None = None) -> Array:
        """Take in that frame's detections, and its colours if there is a picture."""
        view, states, live, p = self.view, self._states, self._live, self._tuning
        rows = association.measure(view, _plain(detections.boxes_ltrb), _plain(detections.scores), self._tally[1], p)
        colours = appearance.NO_COLOURS
        if image is not None and len(rows):
            colours = appearance.describe(np.ascontiguousarray(image), image.shape[1] / view.width_px, rows)
        lifecycle.look(view, states, live, _plain(detections.looked_ltrb), _plain(detections.vehicles_ltrb))
        gains = association.gains(view, states, live, rows, colours, p)
        pairs = np.array(linear_sum_assignment(np.maximum(gains, 0), maximize=True))
        self._live = lifecycle.settle(view, states, live, rows, colours, gains, pairs, self._tally, p)
        return self._tracks()

    def _tracks(self) -> Array:
        tracks = np.empty(len(self._live), TRACK)
        lifecycle.report(self.view, self._states, self._live, tracks, self._tuning)
        return tracks


def _plain(array: Array) -> Array:
    """One dtype and layout, since any other would compile the kernels again in mid-run."""
    return np.ascontiguousarray(array, np.float64)
