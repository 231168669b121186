"""Whether a detector that sees only change may have taken someone who waits for part of the street.

Whoever stands on the ground makes an edge that runs up the picture for most of their height, as kerbs and road
markings do not. So when such a detector takes a new background, each upright edge in a waiting area may be a person,
unless it is known to be a fixture. What is remembered is which places have a fixture, and no picture.
"""

import math
from typing import Any

import numpy as np
import shapely

from edge.config import Site
from edge.trust.faults import Fault
from edge.trust.places import spread_over
from trackers.arrays import Array

SPACING_M, MOST_PLACES = 0.15, 1500  # for each crossing
HEIGHTS_M = np.linspace(0.15, 1.05, 7)  # so that a child or a seated person counts
ACROSS_M = 0.12  # each way from the edge
LEAST_CONTRAST = 15.0  # grey levels: the detector itself sees no less
UPRIGHT_SHARE = 0.7  # of the heights
CHECK_S = 1.0
SERVED_S = 300.0  # a call that lasts so long has had a walk phase from any signal
MEMORY_S, FIXTURE_SHARE = 600.0, 0.9  # an edge that is there for that share of the time is a fixture


class BackgroundCheck:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._places_m = _waiting_places(site)
        self._usual = np.zeros(len(self._places_m))  # the share of late for which each place has had an upright
        self._suspects = np.zeros(len(self._places_m), bool)
        self._taken_s: float | None = None  # when the background was; never, for a network
        self._checked_s = -math.inf
        self._samples: tuple[tuple[int, ...], Array] | None = None

    def update(self, t_s: float, image: Array, new_background: bool) -> set[Fault]:
        if new_background:
            self._taken_s = t_s
            self._suspects = self._uprights(image) & (self._usual < FIXTURE_SHARE)
        elif self._taken_s is not None and t_s - self._checked_s >= CHECK_S:
            self._checked_s, uprights = t_s, self._uprights(image)
            self._suspects &= self._uprights(image, LEAST_CONTRAST / 2)  # noise must not acquit anyone
            if t_s - self._taken_s >= SERVED_S:
                self._usual[self._suspects], self._suspects = 1.0, np.zeros_like(uprights)
            self._usual += (uprights - self._usual) * CHECK_S / MEMORY_S
        return {Fault.NO_BACKGROUND} if self._suspects.any() else set()

    def reconfigure(self, site: Site) -> None:
        """Where the waiting areas have changed, nothing is known of them: the next picture is searched afresh."""
        places_m, moved = _waiting_places(site), site.calibration.fingerprint != self._site.calibration.fingerprint
        if site.detector.model != "foreground":
            self._taken_s, self._suspects = None, np.zeros_like(self._suspects)
        if moved or not np.array_equal(places_m, self._places_m):
            self._places_m, self._usual, self._samples = places_m, np.zeros(len(places_m)), None
            self._suspects = np.full(len(places_m), self._taken_s is not None)
            self._taken_s = None if self._taken_s is None else max(self._taken_s, self._checked_s)
        self._site = site

    def learned(self) -> list[list[float]]:
        return self._places_m[self._usual >= FIXTURE_SHARE].round(2).tolist()

    def restore(self, state: Any) -> None:
        try:
            fixtures = set(map(tuple, state))
        except TypeError:
            return
        self._usual = np.array([tuple(place) in fixtures for place in self._places_m.round(2).tolist()], float)

    def _uprights(self, image: Array, contrast: float = LEAST_CONTRAST) -> Array:
        if self._samples is None or self._samples[0] != image.shape:
            self._samples = image.shape, self._sample_pixels(image.shape[1], image.shape[0])
        left, right = image[self._samples[1][..., 1], self._samples[1][..., 0]].astype(np.float32)
        differs = np.square(left - right).mean(-1) > contrast**2
        return differs.mean(-1) >= UPRIGHT_SHARE

    def _sample_pixels(self, width: int, height: int) -> Array:
        """By side, place and height. Outside the picture both sides are one pixel, which shows no edge."""
        camera = self._site.ground.camera.scaled((width, height))
        pixels = camera.to_pixel(self._places_m[:, None], HEIGHTS_M)
        across_px = ACROSS_M * camera.pixels_per_metre(camera.to_pixel(self._places_m))[:, None, None] * (1, 0)
        sides = np.stack([pixels - across_px, pixels + across_px])
        in_picture: Array = np.all((sides >= 0) & (sides < (width, height)), axis=(0, 3))
        return np.where(in_picture[..., None], sides, 0).astype(np.intp)


def _waiting_places(site: Site) -> Array:
    areas = [shapely.union_all(crossing.waiting_areas) for crossing in site.crossings]
    return np.vstack([np.empty((0, 2)), *(spread_over(area, SPACING_M, MOST_PLACES)[0] for area in areas)])
