"""Finds a drop, smear or mask over part of a waiting area.

Either of two things shows one. The ground's own texture goes from a patch of tiles, though nothing came to stand there.
Or, where there was no texture to lose, a figure stands there with no sharp edge, or made of blocks. A tile that is
obscured stays so until the ground is back as it was, or until it shows something crisp.
"""

from math import inf
from typing import Any

import numpy as np

from edge.config import CameraSite
from edge.trust.picture.masks import MaskWatch
from edge.trust.picture.mosaic import is_mosaic
from edge.trust.picture.suspicion import (
    FIGURE_HOLD_S,
    FIGURE_SPAN,
    FIRST_LOOKS,
    RECENT_S,
    TILE,
    clear_if_seen,
    expected_texture,
    learn,
    level_as_usual,
    long_lost,
    release,
    texture,
    time_figure,
    time_loss,
    wiped_out,
)
from edge.trust.picture.tiles import CONTROLS, Tiles
from edge.trust.picture.vanishing import VanishWatch
from trackers.arrays import Array
from trackers.boxes import within_any
from trackers.jit import kernel

LONGEST_STEP_S = 0.7
LOST_TILES, SOFT_TILES, KEPT_TILES = 5, 4, 3  # of nine: to find a patch, to find a soft figure, and to keep either
LEAST_TEXTURE = 2.0  # grey levels that can be missed, if the noise is less
STIRRED_LEVELS = 6.0
SMOOTHING = 0.5
UPHEAVAL_SHARE = 1 / 3  # of the controls, that take another level at once
# An edge's width, in samples, is its span over its steepest step: under 2 where it is sharp.
SOFT_WIDTH, SOFT_OVER_USUAL = 3.2, 1.5
SIDE_SLOPE = 0.3  # of the span


class PatchWatch:
    def __init__(self, site: CameraSite, size_px: tuple[int, int]) -> None:
        self.obscured = False
        self._tiles = Tiles(site, size_px)
        self._states = np.zeros(len(self._tiles.places), TILE)
        self._states["traffic_s"] = RECENT_S
        self.masks, self.vanishings, self._t_s = MaskWatch(self._tiles), VanishWatch(site, self._tiles), -inf

    @property
    def covered(self) -> bool:
        return self.obscured or self.masks.masked or self.vanishings.hiding

    def update(
        self, t_s: float, image: Array, noise_levels: float, picture_clear: bool, vehicles: Array, tracks: Array
    ) -> None:
        """Nothing is learned, raised or ended while the whole picture is spoilt, nor in the boxes of `vehicles`.

        Those are in shares of the picture.
        """
        step_s, first, self._t_s = min(t_s - self._t_s, LONGEST_STEP_S), self._t_s == -inf, t_s
        tiles, views = self._tiles, self._tiles.read(image)
        if picture_clear and not first:  # it takes two looks to tell texture from noise
            self._states["behind_vehicle"] = behind_vehicles = within_any(tiles.places, vehicles)
            _follow(self._states, views, tiles.neighbours, noise_levels, step_s)
            if self.masks.masked:  # where it is taken away, its pattern must not be missed as the ground's
                states = self._states
                states["looks"][states["stirred"] & (states["traffic_s"] >= RECENT_S) & ~states["obscured"]] = -1
            _judge(self._states, views, noise_levels, step_s)
            self.obscured = _gather(self._states, views, tiles.samples, tiles.neighbours, noise_levels)
            self.masks.update(image, views, step_s, behind_vehicles)
            self.vanishings.update(step_s, tracks, views["level"], self._states["stirred"], vehicles)

    def inherit(self, other: "PatchWatch") -> None:
        """Take over what was known of the same parts of the picture."""
        self.masks.restore(other.masks.masked)
        self.vanishings.inherit(other.vanishings)
        if np.array_equal(self._tiles.places, other._tiles.places):
            self._states, self.obscured = other._states, other.obscured
        else:
            self.restore(other.learned())

    def learned(self) -> list[list[float]]:
        """The obscured tiles alone: each one's place, and the contrast and span that would show it to be clear."""
        states, places = (each[self._states["obscured"]] for each in (self._states, self._tiles.places))
        return list(np.c_[places, states["usual_contrast"], states["usual_span"]].round(4).tolist())

    def restore(self, state: Any) -> None:
        try:
            rows = np.array(state, float)
        except (TypeError, ValueError, OverflowError):
            return
        if rows.shape[1:] != (4,) or not ((rows >= 0) & (rows < 256)).all():
            return
        # The tiles may be laid otherwise now, so each takes after the nearest that overlapped it.
        apart = (np.abs(self._tiles.places[:, None] - rows[:, :2]) / self._tiles.sizes[:, None]).max(2)
        under = np.flatnonzero(apart.min(1) < 0.75)
        under = under[under >= CONTROLS]
        states, nearest = self._states, rows[apart.argmin(1)[under]]
        states["obscured"][under], states["looks"][under] = True, FIRST_LOOKS
        states["calm_looks"][under] = FIRST_LOOKS
        states["usual_contrast"][under], states["usual_span"][under] = nearest[:, 2:].T
        self.obscured = len(under) > 0


@kernel
def _follow(states: Array, views: Array, neighbours: Array, noise_levels: float, step_s: float) -> None:
    """What is put on the glass changes the picture once. What moves changes it look after look."""
    stirred_levels = STIRRED_LEVELS + 2 * noise_levels
    for tile in states:
        tile.traffic_s = min(tile.traffic_s + step_s, RECENT_S)
    for index, view in enumerate(views):
        if view.change <= stirred_levels:
            continue
        moving = False
        for other in neighbours[index]:
            moving |= other >= 0 and states[other].stirred
        for other in neighbours[index]:
            if moving and other >= 0:
                states[other].traffic_s = 0
    for index, tile in enumerate(states):
        view, afresh = views[index], tile.stirred or tile.looks <= 0
        tile.texture_sq += (view.texture_sq - tile.texture_sq) * (1.0 if afresh else SMOOTHING)
        tile.stirred = view.change > stirred_levels


@kernel
def _judge(states: Array, views: Array, noise_levels: float, step_s: float) -> None:
    least_texture = max(LEAST_TEXTURE, noise_levels)
    # The controls say how much texture the light, sway and encoder have left, and how sharp this camera is.
    kept_shares, widths = np.full(CONTROLS, np.nan), np.full(CONTROLS, np.nan)
    upset = 0
    for index in range(CONTROLS):
        tile, view = states[index], views[index]
        upset += tile.stirred and not level_as_usual(tile, view)
        expected = expected_texture(tile, view)
        if expected >= least_texture:
            kept_shares[index] = min(texture(tile) / expected, 1.0)
        if view.span >= FIGURE_SPAN:
            widths[index] = view.span / max(view.steepest, 1.0)
    kept_share, soft_width = _quantile(kept_shares, 1 / 3), max(SOFT_WIDTH, SOFT_OVER_USUAL * _quantile(widths, 1 / 2))

    for index, tile in enumerate(states):
        view = views[index]
        if tile.behind_vehicle:
            tile.lost_s, tile.figure_s, tile.traffic_s = 0.0, 0.0, 0.0
            tile.soft_s *= tile.obscured
            continue
        if tile.obscured:
            clear_if_seen(tile, view, soft_width, noise_levels)
            continue
        if upset >= UPHEAVAL_SHARE * CONTROLS:  # other light, or another view
            release(tile, True)
        if index >= CONTROLS and tile.looks >= FIRST_LOOKS:
            time_loss(tile, view, kept_share, least_texture, step_s)
            time_figure(tile, view, soft_width, step_s)
        learn(tile, view, least_texture, step_s)


@kernel
def _gather(states: Array, views: Array, samples: Array, neighbours: Array, noise_levels: float) -> bool:
    """Marks the tiles that are suspect together, and says whether a patch of them is obscured."""
    found = False
    for index in range(CONTROLS, len(states)):
        lost = wiped = obscured = figure = soft = rising = falling = 0
        for other in neighbours[index]:
            if other >= 0:
                tile, view = states[other], views[other]
                lost, obscured = lost + long_lost(tile), obscured + tile.obscured
                wiped += wiped_out(tile, view)
                figure += tile.figure_s >= FIGURE_HOLD_S and not tile.obscured
                if tile.soft_s >= FIGURE_HOLD_S:
                    soft += 1
                    rising += view.slope > SIDE_SLOPE * view.span
                    falling += view.slope < -SIDE_SLOPE * view.span
        blank = wiped >= KEPT_TILES or (lost > 0 and lost + obscured >= LOST_TILES)
        blurred = soft >= SOFT_TILES and rising > 0 and falling > 0  # with a side to the left and one to the right
        blocky = figure >= KEPT_TILES and is_mosaic(samples, neighbours[index], noise_levels)
        found |= blank or blurred or blocky or obscured >= KEPT_TILES
        if blank or blurred or blocky:
            for other in neighbours[index]:
                if other >= 0:
                    tile = states[other]
                    tile.obscured |= long_lost(tile) or tile.soft_s > 0 or (blocky and tile.figure_s > 0)
    for tile in states:
        if tile.obscured and not found:
            release(tile, True)
    return found


@kernel
def _quantile(values: Array, share: float) -> float:
    """Of the few values that are not NaN, or 1 if there is none. numba is slow to compile a sort."""
    count, least = 0, np.inf
    for value in values:
        count += not np.isnan(value)
    for value in values:
        at_most = 0
        for other in values:
            at_most += other <= value
        if at_most > share * count:
            least = min(least, value)
    return least if count else 1.0
