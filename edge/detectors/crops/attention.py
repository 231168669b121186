"""Decides where the network looks in each frame: at people who are due, at what moved, and slowly at everything."""

from collections.abc import Sequence

import numpy as np

from edge.detectors.crops import mosaic, requests
from edge.detectors.crops.motion import Motion
from edge.detectors.crops.parked import Vehicles
from edge.detectors.crops.survey import Survey
from trackers.arrays import Array
from trackers.boxes import area, shared_area
from trackers.ground.scene import Scene
from trackers.jit import kernel

BEAT_S = 0.26  # looks are gathered into beats, since each pass has a fixed cost
SWEEP_PERSON_PX, SWEEP_S = 36.0, 24.0
KERB_PERSON_PX, KERB_SWEEP_S = 60.0, 6.0
KERB_REACH_M, APPROACH_M = 2.0, 4.0
LATE_S = 1.0  # a tile this overdue goes first, so that no crowd starves the sweep
MOST_PIXELS = 200_000  # in one frame's pass; also never more than the picture has
CLOSE_PX = 48.0  # a person who is smaller than this to the network has only been glimpsed
GLIMPSE_SCORE, PERSON_SCORE = 0.15, 0.3
NONE = np.empty((0, 5))


class Attention:
    def __init__(self, scene: Scene, crossings_m: Sequence[Array], kerbs_m: Sequence[Array]) -> None:
        survey = Survey(scene)
        self.vehicles = Vehicles()
        self.behind = False  # whether the last frame asked for more than one pass holds
        self._size_px = np.array(scene.camera.image_size, float)
        self._most_pixels = float(min(MOST_PIXELS, self._size_px.prod()))
        self._sizes = survey.sizes_px, survey.cell_px
        self._approaches_ltrb = survey.feet_near(kerbs_m, APPROACH_M)
        self._urgent_ltrb = survey.feet_near([*kerbs_m, *crossings_m], APPROACH_M)
        self._motion = Motion(survey.watched(), scene.camera.image_size)
        self._coarse = survey.tiles(SWEEP_PERSON_PX, self._most_pixels / 3)
        kerbs = [survey.tiles(KERB_PERSON_PX, self._most_pixels / 3, kerb, KERB_REACH_M) for kerb in kerbs_m]
        self._tiles = np.vstack([*kerbs, self._coarse])
        self._periods_s = np.where(np.arange(len(self._tiles)) < sum(map(len, kerbs)), KERB_SWEEP_S, SWEEP_S)
        # All tiles are due at once, and after that they take turns.
        self._due_s = np.zeros(len(self._tiles))
        self._waits_s = self._periods_s * np.linspace(0.5, 1, len(self._tiles))
        self._beat_s = -np.inf
        self._glimpses = NONE

    def plan(self, image: Array, t_s: float, expected: Array) -> mosaic.Plan | None:
        since_s, late = t_s - self._beat_s, NONE
        beat, behind = since_s >= BEAT_S, self.behind
        wanted = [requests.round_tracks(expected, beat, self._approaches_ltrb), self._glimpses]
        self.behind = False
        if beat:
            self._beat_s = t_s
            blobs = self._motion.changes(image, since_s, expected["box_ltrb"][expected["unseen_s"] < 1.5])
            wanted += [self._round_changes(t_s, blobs), self.vehicles.due(t_s, blobs)]
        if beat or behind:
            due = np.argsort(self._due_s, kind="stable")[: np.count_nonzero(self._due_s <= t_s)]
            wanted.append(self._tiles[due])
            if len(due) and t_s - self._due_s[due[0]] > LATE_S:
                late = self._tiles[due[:1]]
        if not any(map(len, wanted)):
            return None
        crops = np.concatenate([late, _urgent_first(np.concatenate(wanted), self._urgent_ltrb)])
        crops, places, height, width, self.behind = mosaic.fit(mosaic.clip(crops, self._size_px), self._most_pixels)
        return mosaic.Plan(crops, places, height, width) if len(crops) else None

    def looked(self, t_s: float, crops: Array, people: Array, scores: Array, cut: Array, expected: Array) -> None:
        """Take note of a pass: the boxes of the people it found, and of those that a crop's side cut."""
        if t_s == self._beat_s:
            self._motion.absorb(crops[:, :4], people[scores > PERSON_SCORE])
        done = (self._due_s <= t_s) & mosaic.covered(self._tiles, crops)
        self._due_s[done], self._waits_s[done] = t_s + self._waits_s[done], self._periods_s[done]
        # Someone only glimpsed earns a proper look as soon as there is room.
        self._glimpses = self._glimpses[~mosaic.covered(self._glimpses, crops)] if self.behind else NONE
        close = _seen_closely(people, crops)
        if (t_s == self._beat_s or done.any()) and (len(cut) or not close.all()):
            glimpsed = np.vstack([people[~close & (scores > GLIMPSE_SCORE)], cut])
            known = np.vstack([people[close & (scores > PERSON_SCORE)], expected["box_ltrb"]])
            more = mosaic.clip(requests.round_glimpses(glimpsed, known, *self._sizes), self._size_px)
            self._glimpses = np.vstack([self._glimpses, more])[-mosaic.MOST_CROPS :]

    def _round_changes(self, t_s: float, blobs: Array) -> Array:
        if not len(blobs):
            return NONE
        small, large = requests.round_blobs(blobs, *self._sizes)
        crops = mosaic.clip(np.vstack([small, requests.parts_of_tiles(self._coarse, large)]), self._size_px)
        if len(crops) < mosaic.MOST_CROPS and sum(map(mosaic.pixels, mosaic.merge(crops))) < 0.7 * self._most_pixels:
            return crops
        # Rain, a shaking camera or new light: the tiles cost less, and take turns where they do not all fit.
        self._due_s = np.where(requests.touched(self._tiles, crops), np.minimum(self._due_s, t_s), self._due_s)
        return NONE


@kernel
def _urgent_first(crops: Array, urgent_ltrb: Array) -> Array:
    later = np.ones(len(crops))
    for i in range(len(crops)):
        for region in urgent_ltrb:
            later[i] *= shared_area(crops[i], region) == 0
    return crops[np.argsort(later, kind="mergesort")]


@kernel
def _seen_closely(people_ltrb: Array, crops: Array) -> Array:
    close = np.zeros(len(people_ltrb), np.bool_)
    for i in range(len(close)):
        box = people_ltrb[i]
        for crop in crops:
            large = (box[3] - box[1]) * crop[mosaic.ZOOM] >= CLOSE_PX or crop[mosaic.ZOOM] > 0.8 * requests.MOST_ZOOM
            close[i] |= large and shared_area(box, crop) > 0.9 * area(box)
    return close
