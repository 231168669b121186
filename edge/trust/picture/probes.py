"""A few hundred small crosses of pixels stand for the picture, whatever its resolution."""

from typing import NamedTuple

import numpy as np
import shapely

from edge.config import CameraSite
from trackers.arrays import Array
from trackers.boxes import within_any
from trackers.ground.camera import PERSON_HEIGHT_M, Camera
from trackers.jit import kernel
from trackers.records import dtype_of

GRID = (20, 14)  # of probes over the whole picture
STRETCH_M = 2.0  # of kerb that is judged by itself, where there are no more than MAX_STRETCHES
MAX_STRETCHES = 8
STRETCH_PROBES = 40
SPARE = 4  # times as many are tried, so that a stretch is judged if a quarter of it is in view
KERB_MARGIN_M = 0.4
FINE_STEP = 1 / 25  # of a person's height: half the width of a leg
LEAST_STEP_PX = 2  # below it, even a sharp camera is soft
COARSE = 4  # fine steps
CROSS = np.array([(0, 0), (-1, 0), (1, 0), (0, -1), (0, 1), (-COARSE, 0), (COARSE, 0), (0, -COARSE), (0, COARSE)])
WHITE = 245.0
LEFT_OUT = 1e9

# What is measured in each region, in grey levels. Detail is the RMS second difference, less the noise's part.


class Measure:
    level: float
    burnt_share: float
    noise: float
    fine_detail: float
    detail: float
    detail_across: float
    detail_down: float


MEASURE = dtype_of(Measure)


class Reading(NamedTuple):
    measures: Array  # a MEASURE for each region
    grid: Array  # the samples of the probes that span the picture
    grid_before: Array


class Probes:
    """Region 0 is the whole picture. The others are where people must be seen: the kerbs, or else the area."""

    def __init__(self, site: CameraSite, size_px: tuple[int, int]) -> None:
        camera = site.ground.camera.scaled(size_px)
        grid_px = (np.indices(GRID[::-1])[::-1].reshape(2, -1).T + 0.5) / GRID * size_px
        watched_px = grid_px[site.ground.in_area(camera.to_ground(grid_px))]
        watched_px = watched_px if len(watched_px) >= STRETCH_PROBES / 2 else grid_px
        heights_px = camera.person_height_px(watched_px)
        person_px = np.median(heights_px[np.isfinite(heights_px)]) if np.isfinite(heights_px).any() else 0.0
        regions = [(grid_px, person_px), *(_kerb_stretches(site, camera) or [(watched_px, person_px)])]
        crosses = np.concatenate([_crosses(centres, height_px, camera) for centres, height_px in regions])
        self._columns, self._rows = (np.ascontiguousarray(crosses[..., axis]) for axis in (0, 1))
        self._starts = np.cumsum([0, *(len(centres) for centres, _ in regions)])
        self._greys = np.zeros(crosses.shape[:2], np.float32)
        self._first, self._places = True, [np.ascontiguousarray(centres / size_px) for centres, _ in regions]
        self.size_px, self.regions = size_px, len(regions)

    def read(self, image: Array) -> Reading:
        before, self._greys = self._greys, _sample(image, self._rows, self._columns)
        before, self._first = self._greys if self._first else before, False
        grid = slice(GRID[0] * GRID[1])
        measures = np.empty(self.regions, MEASURE)
        _measure(self._greys, before, self._starts, measures)
        return Reading(measures, self._greys[grid], before[grid])

    def regions_behind(self, boxes: Array) -> list[int]:
        """The places that lie mostly within boxes, which are in shares of the picture."""
        regions = range(1, self.regions if len(boxes) else 0)
        places = self._places
        return [each for each in regions if 2 * np.count_nonzero(within_any(places[each], boxes)) > len(places[each])]


def _kerb_stretches(site: CameraSite, camera: Camera) -> list[tuple[Array, float]]:
    """For each stretch in view, pixels on and above it up to the chest, and a person's height there."""
    kerbs = [shapely.LineString(kerb) for crossing in site.crossings for kerb in crossing.kerbs]
    stretch_m = max(STRETCH_M, sum(kerb.length for kerb in kerbs) / MAX_STRETCHES)
    # Multiples of irrational numbers spread evenly, and are the same in every release of numpy.
    along, aside_x, aside_y, up = (np.outer(np.sqrt([2, 3, 5, 7]), np.arange(1, SPARE * STRETCH_PROBES + 1))) % 1
    aside_m = KERB_MARGIN_M * (2 * np.c_[aside_x, aside_y] - 1)
    stretches = []
    for kerb in kerbs:
        count = max(round(kerb.length / stretch_m), 1)
        for index in range(count):
            on_kerb = shapely.line_interpolate_point(kerb, (index + along) / count, normalized=True)
            feet_m = shapely.get_coordinates(on_kerb) + aside_m
            pixels = camera.to_pixel(feet_m, 0.75 * PERSON_HEIGHT_M * up**2)
            heights_px = camera.person_height_px(camera.to_pixel(feet_m))
            seen = ((pixels >= 0) & (pixels < camera.image_size)).all(1) & np.isfinite(heights_px)
            if seen.sum() >= STRETCH_PROBES:
                stretches.append((pixels[seen][:STRETCH_PROBES], float(np.median(heights_px[seen]))))
    return stretches


def _crosses(centres_px: Array, person_px: float, camera: Camera) -> Array:
    down_px = min(FINE_STEP * person_px, camera.image_size[0] * camera.pixel_aspect / 100)
    step_px = np.maximum(np.rint([down_px / camera.pixel_aspect, down_px]), LEAST_STEP_PX)
    last_px, reach_px = np.subtract(camera.image_size, 1), COARSE * step_px
    # The arms stay within the region, or the rim of a cover would count as detail.
    centres_px = np.rint(np.clip(centres_px, centres_px.min(0) + reach_px, centres_px.max(0) - reach_px))
    return np.clip(centres_px[:, None] + step_px * CROSS, 0, last_px).astype(np.uint32)


@kernel
def _sample(image: Array, rows: Array, columns: Array) -> Array:
    greys = np.empty(rows.shape, np.float32)
    for i in range(rows.shape[0]):
        for k in range(rows.shape[1]):
            v, u = rows[i, k], columns[i, k]
            greys[i, k] = 0.25 * (np.int32(image[v, u, 0]) + 2 * np.int32(image[v, u, 1]) + np.int32(image[v, u, 2]))
    return greys


@kernel
def _measure(greys: Array, before: Array, starts: Array, measures: Array) -> None:
    for region, out in enumerate(measures):
        first, count = starts[region], starts[region + 1] - starts[region]
        flicker, fine = np.empty((count, 9), np.float32), np.empty((count, 2), np.float32)
        level = burnt = fine_sq = across_sq = down_sq = steady_sq = 0.0
        for i in range(count):
            p = first + i
            for k in range(9):
                flicker[i, k] = abs(greys[p, k] - before[p, k])
                level += greys[p, k]
                burnt += greys[p, k] >= WHITE
            twice = 2 * greys[p, 0]
            fine[i, 0], fine[i, 1] = abs(greys[p, 1] + greys[p, 2] - twice), abs(greys[p, 3] + greys[p, 4] - twice)
            fine_sq += (fine[i, 0] ** 2 + fine[i, 1] ** 2) / 2
            across, down = greys[p, 5] + greys[p, 6] - twice, greys[p, 7] + greys[p, 8] - twice
            across_sq, down_sq = across_sq + across**2, down_sq + down**2
            steady_sq += (across + before[p, 5] + before[p, 6] - 2 * before[p, 0]) ** 2 / 8
            steady_sq += (down + before[p, 7] + before[p, 8] - 2 * before[p, 0]) ** 2 / 8
            if not 0 < greys[p, 0] < 255:  # clipping hides the noise
                flicker[i], fine[i] = LEFT_OUT, LEFT_OUT
        # Noise differs both from look to look and from pixel to pixel. Movement does only one, and gravel the other.
        noise = min(_spread(flicker.ravel()) / np.sqrt(2), _spread(fine.ravel()) / np.sqrt(6))
        out.level, out.burnt_share, out.noise = level / (9 * count), burnt / (9 * count), noise
        out.fine_detail = _beyond(fine_sq / count, 6 * noise**2)
        out.detail_across = _beyond(across_sq / count, 6 * noise**2)
        out.detail_down = _beyond(down_sq / count, 6 * noise**2)
        # The mean of two looks has half the noise, which tells a cover from bare asphalt in poorer light.
        steady = _beyond(steady_sq / count, 3 * noise**2)
        out.detail = min(_beyond((across_sq + down_sq) / 2 / count, 6 * noise**2), steady)


@kernel
def _beyond(mean_sq: float, noise_sq: float) -> float:
    return float(np.sqrt(max(mean_sq - noise_sq, 0.0)))


@kernel
def _spread(sizes: Array) -> float:
    """The standard deviation of the Gaussian among these absolute values, leaving out edges and passers-by."""
    mean = np.float32(1e6)
    for _ in range(5):
        limit, total, count = np.float32(3.5 * mean + 0.5), np.float32(0), np.float32(0)
        for i in range(len(sizes)):
            kept = np.float32(sizes[i] <= limit)
            total += kept * sizes[i]
            count += kept
        mean = total / max(count, np.float32(1))
    return float(mean / 0.78)
