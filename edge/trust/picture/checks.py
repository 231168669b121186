"""Runs each check when it is due, and gathers their signs."""

from math import inf
from typing import Any

import numpy as np

from edge.config import CameraSite
from edge.trust.faults import Fault
from edge.trust.picture.freeze import FreezeWatch
from edge.trust.picture.knock import KnockWatch
from edge.trust.picture.lens import LensWatch
from edge.trust.picture.patches import PatchWatch
from edge.trust.picture.probes import Probes
from edge.trust.picture.signs import needs_of
from trackers.arrays import TRACK, Array
from trackers.arrivals import Arrivals
from trackers.ground.occupancy import NO_BOXES

VERSION = 1  # of the learned state, in which every other key may be missing
LOOK_S = 0.4  # the least time between looks at the picture


class PictureChecks:
    def __init__(self, site: CameraSite) -> None:
        self._site, self._needs, size_px = site, needs_of(site), site.calibration.image_size
        self._probes, self._patches = Probes(site, size_px), PatchWatch(site, size_px)
        self._lens, self._freeze, self._knock = LensWatch(), FreezeWatch(size_px), KnockWatch()
        self._lens.lay_regions(self._probes.regions)
        self._look_s, self._frozen, self._arrivals = -inf, False, Arrivals()
        self._spoilt: frozenset[Fault] = frozenset()

    @property
    def freeze_findable(self) -> bool:
        return self._freeze.findable

    def warm(self) -> None:
        """Compile or load the kernels, leaving the state as it is."""
        spare, image = PictureChecks(self._site), np.zeros((36, 64, 3), np.uint8)
        spare.update(0.0, image, np.empty(0, TRACK))
        spare._patches.update(LOOK_S, image, 0.0, True, NO_BOXES, np.empty(0, TRACK))
        FreezeWatch.warm()
        KnockWatch.warm()

    def update(
        self, t_s: float, image: Array, tracks: Array, key_frame: Array | None = None, vehicles_ltrb: Array = NO_BOXES
    ) -> frozenset[Fault]:
        """The signs as of this frame. It is for the caller's latch to make them last."""
        image = np.ascontiguousarray(image)
        if t_s - self._look_s >= LOOK_S - 1e-6:
            self._look_s, self._spoilt = t_s, self._look(t_s, image, tracks, vehicles_ltrb)
        if self._lens.picture_clear:  # black and white do not change either
            self._frozen = self._freeze.update(t_s, image, tracks, key_frame)
        signs = self._spoilt | {Fault.FROZEN} if self._frozen else self._spoilt
        if self._knock.moved:
            signs |= {Fault.CAMERA_MOVED}
        if self._knock.no_landmarks:
            signs |= {Fault.NO_LANDMARKS}
        return signs

    def reconfigure(self, site: CameraSite) -> None:
        """Keeps every sign in force, and all that is known but what a new calibration outdates."""
        old, self._site, self._needs = self._site, site, needs_of(site)
        recalibrated = site.calibration.fingerprint != old.calibration.fingerprint
        if recalibrated:
            self._knock = KnockWatch()
        if recalibrated or (site.crossings, site.area) != (old.crossings, old.area):
            self._lay_out(self._probes.size_px)

    def learned(self) -> dict[str, Any]:
        return {
            "version": VERSION,
            "view": self._knock.learned(),
            "mist": self._lens.mist.learned(),
            "patches": self._patches.learned(),
            "masked": self._patches.masks.masked,
            "vanished": self._patches.vanishings.learned(),
            "frozen": self._frozen,
        }

    def restore(self, state: dict[str, Any]) -> None:
        """Damaged state is ignored. The caller vouches that it is from this calibration."""
        if isinstance(state, dict) and state.get("version") == VERSION:
            self._knock.restore(state.get("view"))
            self._lens.mist.restore(state.get("mist"))
            self._patches.restore(state.get("patches"))
            self._patches.masks.restore(state.get("masked") is True)
            self._patches.vanishings.restore(state.get("vanished"))
            self._frozen = self._freeze.caught = state.get("frozen") is True

    def _lay_out(self, size_px: tuple[int, int]) -> None:
        former, self._patches = self._patches, PatchWatch(self._site, size_px)
        self._patches.inherit(former)
        self._probes = Probes(self._site, size_px)
        self._lens.lay_regions(self._probes.regions)

    def _look(self, t_s: float, image: Array, tracks: Array, vehicles_ltrb: Array) -> frozenset[Fault]:
        if (size_px := (image.shape[1], image.shape[0])) != self._probes.size_px:
            self._lay_out(size_px)
        reading = self._probes.read(image)
        noise_levels = float(reading.measures["noise"][0])
        # The plain side of a bus says nothing against the glass. The ground behind it is hidden, and judged as such.
        if self._site.detector.model == "foreground":  # which would take a large drop for one
            vehicles_ltrb = vehicles_ltrb[self._arrivals.update(t_s, vehicles_ltrb)]
        vehicles = np.ascontiguousarray(vehicles_ltrb / (self._site.calibration.image_size * 2))
        signs = self._lens.update(t_s, reading, self._needs, self._probes.regions_behind(vehicles))
        self._patches.update(t_s, image, noise_levels, self._lens.picture_clear, vehicles, tracks)
        if self._patches.covered and not signs:
            signs = {Fault.COVERED}
        if self._lens.clear and not self._frozen:
            self._knock.update(t_s, image, noise_levels)
        return frozenset(signs)
