"""Tiles about 0.35 m across, that cover the part of the picture in which people wait, and what each of them shows."""

import numpy as np
import shapely

from edge.config import CameraSite
from trackers.arrays import Array
from trackers.ground.camera import PERSON_HEIGHT_M, Camera
from trackers.ground.shadows import NOTHING, fixed_fronts
from trackers.jit import kernel
from trackers.records import Single, dtype_of

SIDE = 8  # samples, each the mean of four pixels
SAMPLES_A_PERSON = 40  # in their height
MOST_TILES = 600  # beyond it, they grow
CONTROL_GRID = (8, 6)  # of tiles spread over the picture, which show what has befallen all of it
CONTROLS = CONTROL_GRID[0] * CONTROL_GRID[1]
TEXTURE_SPAN = 2  # samples
CRISP_LEVELS = 5.0

# In grey levels. Texture is the mixed second difference, which a blur, a mosaic and a slope of light all lack.


class TileView:
    """What a tile shows in one look."""

    level: Single
    span: Single  # from the darkest sample to the brightest
    steepest: Single  # step between neighbouring samples
    slope: Single  # from the left to the right
    texture_sq: Single  # that this look shares with the last, which leaves out the noise
    crisp_share: Single  # of the samples, at which there is fine detail that no blur or mosaic lets through
    change: Single  # the mean, since the last look


VIEW = dtype_of(TileView)


class Tiles:
    """The controls come first. A tile's `neighbours` are its square of nine, by columns, with -1 for each gap."""

    def __init__(self, site: CameraSite, size_px: tuple[int, int]) -> None:
        camera = site.ground.camera.scaled(size_px)
        bands = _bands(site, camera)
        coarseness = 1.0
        while sum(_count(pixels, _step_px(camera, coarseness * person_px)) for pixels, _, person_px in bands) > max(
            MOST_TILES, 4 * len(bands)
        ):
            coarseness *= 1.2
        grids = [_grid(pixels, _step_px(camera, coarseness * person_px)) for pixels, _, person_px in bands]
        step_px = grids[0][1][0] if grids else np.ones(2)
        spread = (np.indices(CONTROL_GRID[::-1])[::-1].reshape(2, -1).T + 0.5) / CONTROL_GRID * size_px
        corners, steps, neighbours = [spread], [np.broadcast_to(step_px, spread.shape)], [np.full((len(spread), 9), -1)]
        on_pavement = [np.zeros(CONTROLS, bool)]
        for (corners_px, steps_px, around), (_, feet_px, _) in zip(grids, bands):
            on_pavement.append(_holds_any(corners_px, SIDE * steps_px[0], feet_px))
            neighbours.append(np.where(around < 0, -1, around + sum(map(len, corners))))
            corners.append(corners_px)
            steps.append(steps_px)
        corners_px, steps_px = np.concatenate(corners), np.concatenate(steps)
        # Two pixels for each sample, along each axis.
        pixels = corners_px[..., None] + steps_px[..., None] * np.arange(2 * SIDE) / 2
        self._columns, self._rows = (pixels[:, axis].clip(0, size_px[axis] - 1).astype(np.uint32) for axis in (0, 1))
        self.neighbours = np.concatenate(neighbours)
        # The index, middle and size in pixels of each tile that shows some of the pavement.
        places_px = np.c_[np.arange(len(pixels)), self._columns[:, SIDE], self._rows[:, SIDE], SIDE * steps_px]
        self.on_pavement = places_px[np.concatenate(on_pavement)].astype(np.int64, order="C")
        self.sizes = SIDE * steps_px / size_px  # these two as shares of the picture
        self.places = np.ascontiguousarray(corners_px / size_px + self.sizes / 2)
        self.samples: Array = np.empty((SIDE, SIDE, 0), np.float32)  # tiles last, so that kernels take many at once

    def read(self, image: Array) -> Array:
        before, self.samples = self.samples, _sample(image, self._rows, self._columns)
        views = np.empty(len(self.places), VIEW)
        _describe(self.samples, before if before.size else self.samples, views)
        return views


def _bands(site: CameraSite, camera: Camera) -> list[tuple[Array, Array, float]]:
    """For each waiting area, the pixels of those who might wait there, those of their feet, and their height.

    Feet behind a declared occluder are left out, since that may be as plain and square as any mask.
    """
    bands, occluded = [], fixed_fronts(site.ground) != NOTHING
    for crossing in site.crossings:
        for pavement in crossing.waiting_areas:
            if pavement.is_empty:
                continue
            left, near, right, far = pavement.bounds
            pitch_m = max(0.2, max(right - left, far - near) / 200)
            feet_m = np.mgrid[left:right:pitch_m, near:far:pitch_m].reshape(2, -1).T
            feet_m = feet_m[shapely.contains_xy(pavement, *feet_m.T)]
            heights_px = camera.person_height_px(camera.to_pixel(feet_m))
            pixels = np.stack([camera.to_pixel(feet_m, z_m) for z_m in np.linspace(0.1, PERSON_HEIGHT_M, 8)])
            seen = ((pixels >= 0) & (pixels < camera.image_size)).all(2) & np.isfinite(heights_px)
            if seen.any():
                feet_px = pixels[0, seen[0]]
                column, row = (feet_px / camera.image_size * occluded.shape[::-1]).astype(int).T
                bands.append((pixels[seen], feet_px[~occluded[row, column]], float(np.median(heights_px[seen.any(0)]))))
    return bands


def _step_px(camera: Camera, person_px: float) -> Array:
    return np.maximum(person_px / SAMPLES_A_PERSON / np.array([camera.pixel_aspect, 1.0]), 1.0)


def _count(pixels: Array, step_px: Array) -> int:
    across, down = (pixels // (SIDE * step_px)).astype(int).T
    return int(np.count_nonzero(np.bincount(across * (down.max() + 1) + down)))


def _grid(pixels: Array, step_px: Array) -> tuple[Array, Array, Array]:
    """The corners, steps and neighbours of the tiles that hold these pixels."""
    cells = np.unique((pixels // (SIDE * step_px)).astype(int), axis=0)
    index = np.full(cells.max(0) + 2, -1)  # the spare row and column serve for -1 too
    index[cells[:, 0], cells[:, 1]] = np.arange(len(cells))
    around = cells[:, None] + np.indices((3, 3)).reshape(2, -1).T - 1
    return cells * SIDE * step_px, np.broadcast_to(step_px, cells.shape), index[around[..., 0], around[..., 1]]


def _holds_any(corners_px: Array, size_px: Array, pixels: Array) -> Array:
    held = set(map(tuple, (pixels // size_px).tolist()))
    return np.array([tuple(cell) in held for cell in np.rint(corners_px / size_px).tolist()])


@kernel
def _sample(image: Array, rows: Array, columns: Array) -> Array:
    samples = np.empty((SIDE, SIDE, len(rows)), np.float32)
    for tile in range(len(rows)):
        for down in range(SIDE):
            upper, lower = image[rows[tile, 2 * down]], image[rows[tile, 2 * down + 1]]
            for across in range(SIDE):
                left, right = columns[tile, 2 * across], columns[tile, 2 * across + 1]
                total = np.int32(upper[left, 1]) + upper[right, 1] + lower[left, 1] + lower[right, 1]
                samples[down, across, tile] = np.float32(0.25) * np.float32(total)
    return samples


@kernel
def _describe(now: Array, before: Array, views: Array) -> None:
    tiles = len(views)
    level, change, steepest = np.zeros(tiles, np.float32), np.zeros(tiles, np.float32), np.zeros(tiles, np.float32)
    texture, crisp = np.zeros(tiles, np.float32), np.zeros(tiles, np.float32)
    darkest, brightest = now[0, 0].copy(), now[0, 0].copy()
    for v in range(SIDE):
        for u in range(SIDE):
            here, was = now[v, u], before[v, u]
            for i in range(tiles):
                level[i] += here[i]
                change[i] += abs(here[i] - was[i])
            for i in range(tiles):
                darkest[i], brightest[i] = min(darkest[i], here[i]), max(brightest[i], here[i])
            if max(v, u) + 1 < SIDE:
                right, below, across = now[v, u + 1], now[v + 1, u], now[v + 1, u + 1]
                for i in range(tiles):
                    steepest[i] = max(steepest[i], abs(right[i] - here[i]), abs(below[i] - here[i]))
                    crisp[i] += np.float32(abs(here[i] - right[i] - below[i] + across[i]) > CRISP_LEVELS)
            if max(v, u) + TEXTURE_SPAN < SIDE:
                far_v, far_u = v + TEXTURE_SPAN, u + TEXTURE_SPAN
                for i in range(tiles):
                    mixed = here[i] - now[v, far_u, i] - now[far_v, u, i] + now[far_v, far_u, i]
                    texture[i] += mixed * (was[i] - before[v, far_u, i] - before[far_v, u, i] + before[far_v, far_u, i])
    for i, view in enumerate(views):
        view.level, view.change, view.slope = level[i] / SIDE**2, change[i] / SIDE**2, 0.0
        view.span, view.steepest = brightest[i] - darkest[i], steepest[i]
        view.texture_sq, view.crisp_share = texture[i] / (SIDE - TEXTURE_SPAN) ** 2, crisp[i] / (SIDE - 1) ** 2
        for v in range(SIDE):
            view.slope += (now[v, SIDE - 1, i] - now[v, 0, i]) / SIDE
