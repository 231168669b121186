"""Runs each check when it is due, and turns passing signs into lasting faults."""

import hashlib
from collections import deque
from math import inf
from typing import Any

import numpy as np

from edge.config import Site
from edge.trust.picture.freeze import FreezeWatch
from edge.trust.picture.knock import KnockWatch
from edge.trust.picture.lens import LensWatch
from edge.trust.picture.probes import Probes
from trackers.arrays import TRACK, Array

VERSION = 1  # of the learned state
LOOK_S = 0.4  # the least time between looks at the picture
LEAST_FPS = 1.9  # so that 2 fps passes, jitter and all
RATE_INTERVALS = 4
SETTLE_S = 2.0  # of good frames before a fault ends, in which those who came meanwhile are found


class PictureChecks:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._probes = Probes(site, site.calibration.image_size)
        self._lens, self._freeze, self._knock = LensWatch(self._probes.regions), FreezeWatch(), KnockWatch()
        self._times_s: deque[float] = deque(maxlen=RATE_INTERVALS + 1)
        self._look_s = -inf
        self._ends_s: dict[str, float] = {}
        self._seen: set[str] = set()

    def warm(self) -> None:
        """Compile or load the kernels, leaving the state as it is."""
        spare = PictureChecks(self._site)
        spare.update(0.0, np.zeros((36, 64, 3), np.uint8), np.empty(0, TRACK))
        KnockWatch.warm()

    def update(self, t_s: float, image: Array | None, tracks: Array) -> frozenset[str]:
        """The faults as of this frame. One with no picture is judged by its time alone."""
        self._times_s.append(t_s)
        if t_s - self._times_s[0] > RATE_INTERVALS / LEAST_FPS:
            self._ends_s["low_frame_rate"] = t_s + SETTLE_S
        if image is None:
            self._seen = set()
        elif t_s - self._look_s >= LOOK_S - 1e-6:
            self._look_s, self._seen = t_s, self._look(t_s, image, tracks)
        if self._seen or self._ends_s:
            self._ends_s.update(dict.fromkeys(self._seen, t_s + SETTLE_S))
            self._ends_s = {fault: end_s for fault, end_s in self._ends_s.items() if t_s < end_s}
        return frozenset(self._ends_s)

    def learned(self) -> dict[str, Any]:
        return {"version": VERSION, "geometry": self._digest(), "view": self._knock.learned()}

    def restore(self, state: dict[str, Any]) -> None:
        """State that is damaged, or from another calibration, is ignored."""
        if isinstance(state, dict) and (state.get("version"), state.get("geometry")) == (VERSION, self._digest()):
            self._knock.restore(state.get("view"))

    def _look(self, t_s: float, image: Array, tracks: Array) -> set[str]:
        if (size_px := (image.shape[1], image.shape[0])) != self._probes.size_px:
            self._probes = Probes(self._site, size_px)
        reading = self._probes.read(image)
        faults = self._lens.update(t_s, reading)
        if self._freeze.update(t_s, reading.changes, tracks) and not faults:  # black and white do not change either
            faults.add("frozen")
        if not faults and self._lens.clear:
            self._knock.update(t_s, image)
        if self._knock.moved:
            faults.add("camera_moved")
        return faults

    def _digest(self) -> str:
        calibration = self._site.calibration
        numbers = np.r_[calibration.image_size, calibration.pixels.ravel(), calibration.ground_m.ravel()]
        return hashlib.sha256(numbers.astype("<f8").tobytes()).hexdigest()[:16]
