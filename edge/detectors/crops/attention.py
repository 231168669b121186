"""Decides where the network looks in each frame: at people who are due, at what moved, and slowly at everything."""

from collections.abc import Sequence

import numpy as np
import shapely

from edge.detectors.crops import mosaic, requests
from edge.detectors.crops.motion import Motion
from edge.detectors.crops.parked import Vehicles
from edge.detectors.crops.survey import Survey
from edge.detectors.network import Traits
from trackers.arrays import Array, Detections
from trackers.boxes import area, shared_area
from trackers.ground.scene import Scene
from trackers.jit import kernel

BEAT_S = 0.26  # looks are gathered into beats, since each pass has a fixed cost
SWEEP_SIZE, SWEEP_S = 0.5, 40.0  # sizes are multiples of the height at which the network finds people best
PLACE_SIZE, PLACE_SWEEP_S = 0.8, 5.0
APPROACH_M = 1.0  # round a place
LATE_S = 1.0  # a tile this overdue goes first, so that no crowd starves the sweep
MOST_PIXELS = 200_000  # in one pass
STRIDE_PX = 32  # a pass's sides are multiples of it
MOST_PASSES = 4  # in one frame. After the first frame, only the crossings get more than one.
CLOSE_SIZE = 0.9  # of the height at which it follows people: anyone smaller to it has only been glimpsed
GLIMPSE_SCORE, PERSON_SCORE = 0.15, 0.3
NONE = np.empty((0, 5))


class Attention:
    def __init__(self, scene: Scene, places_m: Sequence[shapely.Geometry], traits: Traits) -> None:
        """`places_m` holds the ground on which each crossing's state depends."""
        survey = Survey(scene, places_m, traits.least_px)
        self.vehicles = Vehicles()
        self.behind = False  # whether the last frame asked for more than its passes hold
        self.routine = False  # whether it asked only for people, away from the crossings
        self._quick_stride_px = traits.quick_stride_px
        self._size_px = np.array(scene.camera.image_size, float)
        approaches_m = [place.buffer(APPROACH_M) for place in places_m]
        near = survey.cells_within(approaches_m)
        self.chart = requests.Chart(survey.sizes_px, near, survey.cell_px, traits.person_px, traits.close_px)
        self._urgent_ltrb = survey.feet_within(approaches_m)
        self._motion = Motion(survey.watched(), scene.camera.image_size)
        self._fine = np.vstack(
            [NONE, *(survey.tiles(PLACE_SIZE * traits.close_px, MOST_PIXELS / 2, place) for place in places_m)]
        )
        self._coarse = survey.tiles(SWEEP_SIZE * traits.close_px, MOST_PIXELS / 3)
        self._tiles = np.vstack([self._fine, self._coarse])
        self._is_fine = np.arange(len(self._tiles)) < len(self._fine)
        self._periods_s = np.where(self._is_fine, PLACE_SWEEP_S, SWEEP_S)
        # All tiles are due at once, and after that they take turns.
        self._due_s = np.zeros(len(self._tiles))
        self._waits_s = self._periods_s * np.linspace(0.5, 1, len(self._tiles))
        self._beat_s, self._begun = -np.inf, False
        self._glimpses = NONE

    def plan(self, image: Array, t_s: float, expected: Array) -> list[mosaic.Plan]:
        since_s = t_s - self._beat_s
        beat = since_s >= BEAT_S
        people, scenery, first = [requests.round_tracks(expected, beat, self.chart), self._glimpses], [], NONE
        if beat:
            self._beat_s = t_s
            tracked = (expected["unseen_s"] < 1.5) & ~expected["faint"]
            blobs = self._motion.changes(image, since_s, expected["box_ltrb"][tracked])
            small, large = self._round_changes(t_s, blobs)
            people.append(small)
            scenery += [large, self.vehicles.due(t_s, blobs)]
        if beat or self.behind:
            first, others = self._due_tiles(t_s)
            scenery.append(others)
        if not len(first) + sum(map(len, people + scenery)):
            self.behind = False
            return []
        crops = mosaic.clip(np.concatenate(people + scenery), self._size_px)
        urgent = requests.touched(crops, self._urgent_ltrb)
        self.routine = not (len(first) or urgent.any() or any(map(len, scenery)))
        return self._passes(np.concatenate([first, crops[urgent]]), crops[~urgent])

    def _due_tiles(self, t_s: float) -> tuple[Array, Array]:
        """Those that go ahead of all else, and those that can wait."""
        due = np.argsort(self._due_s, kind="stable")[: np.count_nonzero(self._due_s <= t_s)]
        if not len(due):
            return NONE, NONE
        fine, coarse = due[self._is_fine[due]], due[~self._is_fine[due]]
        late = int(len(coarse) > 0 and t_s - self._due_s[coarse[0]] > LATE_S)
        return self._tiles[np.append(fine, coarse[:late])], self._tiles[coarse[late:]]

    def _passes(self, urgent: Array, others: Array) -> list[mosaic.Plan]:
        plans: list[mosaic.Plan] = []
        crops = np.concatenate([urgent, others])
        stride_px = self._quick_stride_px if self.routine else STRIDE_PX
        while len(crops) and (not plans or len(crops) > len(others) or not self._begun) and len(plans) < MOST_PASSES:
            merged, places, height, width, count = mosaic.fit(crops, float(MOST_PIXELS), stride_px)
            mosaic.fill(merged, places, height, width, self._size_px)
            plans.append(mosaic.Plan(merged, places, height, width))
            crops = crops[count:]
        self.behind, self._begun = len(crops) > 0, True
        return plans

    def looked(self, t_s: float, crops: Array, found: Detections, cut_ltrb: Array, expected: Array) -> None:
        """Take note of what a frame's passes found, and of the people that a crop's side cut."""
        people, scores = found.boxes_ltrb, found.scores
        if t_s == self._beat_s:
            self._motion.absorb(crops[:, :4], people[scores > PERSON_SCORE])
        done = (self._due_s <= t_s) & mosaic.covered(self._tiles, crops)
        self._due_s[done], self._waits_s[done] = t_s + self._waits_s[done], self._periods_s[done]
        # Someone only glimpsed earns a proper look as soon as there is room.
        self._glimpses = self._glimpses[~mosaic.covered(self._glimpses, crops)] if self.behind else NONE
        close = _seen_closely(people, crops, CLOSE_SIZE * self.chart.person_px)
        if (t_s == self._beat_s or done.any()) and (len(cut_ltrb) or not close.all()):
            glimpsed = np.vstack([people[~close & (scores > GLIMPSE_SCORE)], cut_ltrb])
            known = np.vstack([people[close & (scores > PERSON_SCORE)], expected["box_ltrb"][~expected["faint"]]])
            more = mosaic.clip(requests.round_glimpses(glimpsed, known, self.chart), self._size_px)
            self._glimpses = np.vstack([self._glimpses, more])[-mosaic.MOST_CROPS :]

    def _round_changes(self, t_s: float, blobs: Array) -> tuple[Array, Array]:
        """Crops for those of a person's size, and for the larger."""
        if not len(blobs):
            return NONE, NONE
        small, large = requests.round_blobs(blobs, self.chart)
        # A large change may be a group, so on a crossing it is looked at as closely as one person would be.
        parts = [requests.parts_of_tiles(tiles, large) for tiles in (self._fine, self._coarse)]
        large = np.vstack([*parts, requests.round_vehicles(large)])
        crops = mosaic.clip(np.vstack([small, large]), self._size_px)
        if len(crops) < mosaic.MOST_CROPS and sum(map(mosaic.pixels, mosaic.merge(crops))) < 2 * MOST_PIXELS:
            return small, large
        # Rain, a shaking camera or new light: the tiles cost less, and take turns where they do not all fit.
        self._due_s = np.where(requests.touched(self._tiles, crops), np.minimum(self._due_s, t_s), self._due_s)
        return NONE, NONE


@kernel
def _seen_closely(people_ltrb: Array, crops: Array, close_px: float) -> Array:
    close = np.zeros(len(people_ltrb), np.bool_)
    for i in range(len(close)):
        box = people_ltrb[i]
        for crop in crops:
            large = (box[3] - box[1]) * crop[mosaic.ZOOM] >= close_px or crop[mosaic.ZOOM] > 0.8 * requests.MOST_ZOOM
            close[i] |= large and shared_area(box, crop) > 0.9 * area(box)
    return close
