"""Runs each check when it is due, and gathers their signs."""

from math import inf
from typing import Any

import numpy as np

from edge.config import Site
from edge.trust.faults import Fault
from edge.trust.picture.freeze import FreezeWatch
from edge.trust.picture.knock import KnockWatch
from edge.trust.picture.lens import LensWatch
from edge.trust.picture.probes import Probes
from trackers.arrays import TRACK, Array

VERSION = 1  # of the learned state
LOOK_S = 0.4  # the least time between looks at the picture


class PictureChecks:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._probes = Probes(site, site.calibration.image_size)
        self._lens, self._freeze, self._knock = LensWatch(self._probes.regions), FreezeWatch(), KnockWatch()
        self._look_s = -inf
        self._signs: frozenset[Fault] = frozenset()

    def warm(self) -> None:
        """Compile or load the kernels, leaving the state as it is."""
        spare = PictureChecks(self._site)
        spare.update(0.0, np.zeros((36, 64, 3), np.uint8), np.empty(0, TRACK))
        KnockWatch.warm()

    def update(self, t_s: float, image: Array, tracks: Array) -> frozenset[Fault]:
        """The signs as of this frame. It is for the caller's latch to make them last."""
        if t_s - self._look_s >= LOOK_S - 1e-6:
            self._look_s, self._signs = t_s, frozenset(map(Fault, self._look(t_s, image, tracks)))
        return self._signs

    def reconfigure(self, site: Site) -> None:
        """Keeps every sign in force, and all that is known but what a new calibration outdates."""
        old, self._site = self._site, site
        if site.calibration.fingerprint != old.calibration.fingerprint:
            self._knock = KnockWatch()
        self._probes = Probes(site, self._probes.size_px)
        self._lens.set_regions(self._probes.regions)

    def learned(self) -> dict[str, Any]:
        return {"version": VERSION, "view": self._knock.learned()}

    def restore(self, state: dict[str, Any]) -> None:
        """Damaged state is ignored. The caller vouches that it is from this calibration."""
        if isinstance(state, dict) and state.get("version") == VERSION:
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
