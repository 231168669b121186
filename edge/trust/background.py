"""Whether a detector that sees only change may have taken someone who waits for part of the street.

Whoever stands on the ground makes an edge that runs up the picture for most of their height, as kerbs and road
markings do not. So when such a detector takes a new background, each upright edge in a waiting area may be a person,
unless it is known to be a fixture. What is remembered is the place and strength of those edges, and no picture.
"""

import math
from typing import Any

import numpy as np
import shapely

from edge.config import CameraSite
from edge.trust.faults import Fault
from edge.trust.latch import SERVED_S
from edge.trust.places import spread_over
from trackers.arrays import Array

SPACING_M, MOST_PLACES = 0.15, 1500  # for each crossing
HEIGHTS_M = np.linspace(0.15, 1.05, 7)  # so that a child or a seated person counts
ACROSS_M = 0.12  # each way from the edge
LEAST_CONTRAST = 15.0  # grey levels: the detector itself sees no less
FAINT_CONTRAST = LEAST_CONTRAST / 2  # so that noise acquits nobody
LIGHT_SHARE = 0.25  # by which a change of light may alter a fixture's edge
UPRIGHT_HEIGHTS = 5  # of those, that an upright edge reaches
CHECK_S = 1.0
MEMORY_S = 600.0  # of each edge's usual strength


class BackgroundCheck:
    _usual: Array  # each place's edge in the empty street; NaN where that is not known

    def __init__(self, site: CameraSite) -> None:
        self._site = site
        self._taken_s: float | None = None  # when the background was; never, for a network
        self._checked_s = -math.inf
        self._lay_out(_waiting_places(site))

    def update(self, t_s: float, image: Array, new_background: bool) -> set[Fault]:
        if new_background:
            self._taken_s = self._checked_s = t_s
            self._suspects = self._strangers(*self._edges(image), LEAST_CONTRAST)
        elif self._taken_s is not None and t_s - self._checked_s >= CHECK_S:
            self._checked_s = t_s
            contrasts, strengths = self._edges(image)
            self._suspects &= self._strangers(contrasts, strengths, FAINT_CONTRAST)
            if self._suspects.any() and t_s - self._taken_s >= SERVED_S:
                self._usual[self._suspects], self._suspects = np.nan, np.zeros_like(self._suspects)
            if not self._suspects.any():
                self._usual = np.where(np.isnan(self._usual), strengths, self._usual)
                self._usual += (strengths - self._usual) * CHECK_S / MEMORY_S
                self._fixtures = contrasts > FAINT_CONTRAST
        return {Fault.NO_BACKGROUND} if self._suspects.any() else set()

    def reconfigure(self, site: CameraSite) -> None:
        """Tracks and the detector's background outlive a reload, so only what is still in doubt stays so."""
        places_m, moved = _waiting_places(site), site.calibration.fingerprint != self._site.calibration.fingerprint
        in_doubt, self._site = self._suspects.any(), site
        if site.detector.model != "foreground":
            self._taken_s = None
            self._lay_out(places_m)
        elif moved or not np.array_equal(places_m, self._places_m):
            self._lay_out(places_m)
            self._suspects[:] = in_doubt

    def learned(self) -> list[list[float]]:
        return np.c_[self._places_m.round(2), self._usual.round()][self._fixtures].tolist()

    def restore(self, state: Any) -> None:
        try:
            usual = {(x_m, y_m): float(strength) for x_m, y_m, strength in state}
        except (TypeError, ValueError, OverflowError):
            return
        self._usual = np.array([usual.get(tuple(place), np.nan) for place in self._places_m.round(2).tolist()])
        self._fixtures = np.isfinite(self._usual)

    def _lay_out(self, places_m: Array) -> None:
        self._places_m = places_m
        self._usual = np.full(len(places_m), np.nan)
        self._suspects, self._fixtures = np.zeros((2, len(places_m)), bool)
        self._samples: tuple[tuple[int, ...], Array] | None = None

    def _strangers(self, contrasts: Array, strengths: Array, least_contrast: float) -> Array:
        familiar = np.abs(strengths - self._usual) < FAINT_CONTRAST + LIGHT_SHARE * np.abs(self._usual)
        return (contrasts > least_contrast) & ~familiar

    def _edges(self, image: Array) -> tuple[Array, Array]:
        """For each place: the contrast that most heights have, and how much brighter the left side is."""
        if self._samples is None or self._samples[0] != image.shape:
            self._samples = image.shape, self._sample_pixels(image.shape[1], image.shape[0])
        pixels = self._samples[1]
        left, right = image[pixels[..., 1], pixels[..., 0]].astype(np.float32)
        contrasts = np.sort(np.sqrt(np.square(left - right).mean(-1)))[:, -UPRIGHT_HEIGHTS]
        return contrasts, (left - right).mean((1, 2))

    def _sample_pixels(self, width: int, height: int) -> Array:
        """By side, place and height. Outside the picture both sides are one pixel, which shows no edge."""
        camera = self._site.ground.camera.scaled((width, height))
        pixels = camera.to_pixel(self._places_m[:, None], HEIGHTS_M)
        across_px = ACROSS_M * camera.pixels_per_metre(camera.to_pixel(self._places_m))[:, None, None] * (1, 0)
        sides = np.stack([pixels - across_px, pixels + across_px])
        in_picture: Array = np.all((sides >= 0) & (sides < (width, height)), axis=(0, 3))
        return np.where(in_picture[..., None], sides, 0).astype(np.intp)


def _waiting_places(site: CameraSite) -> Array:
    areas = [shapely.union_all(crossing.waiting_areas) for crossing in site.crossings]
    return np.vstack([np.empty((0, 2)), *(spread_over(area, SPACING_M, MOST_PLACES)[0] for area in areas)])
