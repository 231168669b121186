"""Decides where the network looks in each frame: at people who are due, at what moved, and slowly at everything."""

import numpy as np

from edge.detectors import mosaic
from edge.detectors.motion import Motion
from edge.detectors.survey import Survey
from trackers.arrays import Array
from trackers.ground.scene import Scene
from trackers.jit import kernel

PERSON_PX = 76  # how tall the network sees a person
SWEEP_PERSON_PX = 36
SWEEP_S = 24.0
BEAT_S = 0.28  # looks are gathered into beats, since each pass has a fixed cost
WALKER_S = 0.4
STILL_S = 1.0
LEAST_BLOB = 0.025  # of a person's height squared
MARGIN_ACROSS, MARGIN_DOWN = 0.14, 0.12


class Attention:
    def __init__(self, scene: Scene) -> None:
        survey = Survey(scene)
        self._size_px = np.array(scene.camera.image_size, float)
        self._sizes_px = survey.sizes_px
        self._motion = Motion(survey.watched(), scene.camera.image_size)
        self._tiles = survey.tiles(SWEEP_PERSON_PX)
        self._tiles_due_s = np.full(len(self._tiles), -np.inf)
        self._beat_s = -np.inf

    def plan(self, image: Array, t_s: float, expected: Array) -> Array:
        """This frame's crops."""
        since_s = t_s - self._beat_s
        beat = since_s >= BEAT_S
        crops = _track_crops(expected, beat)
        if beat:
            self._beat_s = t_s
            blobs = self._motion.changes(image, since_s, expected["box_ltrb"][expected["unseen_s"] < 1.5])
            crops = np.concatenate([crops, _blob_crops(blobs, self._sizes_px, self._size_px[1]), self._sweep(t_s)])
        return mosaic.merge(_within(crops, self._size_px)) if len(crops) else crops

    def looked(self, t_s: float, looked_ltrb: Array, people_ltrb: Array) -> None:
        if t_s == self._beat_s:
            self._motion.absorb(looked_ltrb, people_ltrb)

    def _sweep(self, t_s: float) -> Array:
        due = np.flatnonzero(self._tiles_due_s <= t_s)
        # After the first pass, the tiles take turns.
        self._tiles_due_s[due] = t_s + SWEEP_S * (np.arange(len(due)) + 1) / max(len(due), 1)
        return self._tiles[due]


@kernel
def _track_crops(tracks: Array, beat: bool) -> Array:
    crops, count = np.empty((len(tracks), 5)), 0
    for track in tracks:
        box = track.box_ltrb
        height = box[3] - box[1]
        if track.id == 0 and track.age_s < 0.6:
            due = track.unlooked_s >= 0.1
        else:
            crowded = False
            for other in tracks:
                near = other.box_ltrb
                if other.id != track.id and abs(near[0] + near[2] - box[0] - box[2]) < 1.4 * height:
                    crowded |= abs(near[3] - box[3]) < height
            still = np.hypot(track.velocity_mps[0], track.velocity_mps[1]) < 0.25 or track.unseen_s > 2
            due = beat and track.unlooked_s >= (STILL_S if still else 0.0 if crowded or track.age_s < 1 else WALKER_S)
        if due:
            across, down = MARGIN_ACROSS * height, MARGIN_DOWN * height
            crop = crops[count]
            crop[0], crop[1], crop[2], crop[3] = box[0] - across, box[1] - down, box[2] + across, box[3] + down
            crop[0], crop[2] = (
                crop[0] - 0.15 * height * min(track.unseen_s, 1),
                crop[2] + 0.15 * height * min(track.unseen_s, 1),
            )
            crop[4] = PERSON_PX / height
            count += 1
    return crops[:count]


@kernel
def _blob_crops(blobs: Array, sizes_px: Array, height_px: float) -> Array:
    """Round each blob, room for a whole person of whom it may be any part."""
    crops, count, cells = np.empty((len(blobs), 5)), 0, len(sizes_px) / height_px
    for left, top, right, bottom, area in blobs:
        size = sizes_px[min(int(bottom * cells), len(sizes_px) - 1), int((left + right) / 2 * cells)]
        if area >= LEAST_BLOB * size * size:
            across, down = (
                max(0.45 * size - (right - left), 0.0) + MARGIN_ACROSS * size,
                max(size - (bottom - top), 0.0) * 0.7 + MARGIN_DOWN * size,
            )
            crop = crops[count]
            crop[0], crop[1], crop[2], crop[3] = left - across, top - down, right + across, bottom + down
            crop[4] = PERSON_PX / size
            count += 1
    return crops[:count]


@kernel
def _within(crops: Array, size_px: Array) -> Array:
    for crop in crops:
        for k in range(4):
            crop[k] = min(max(crop[k], 0.0), size_px[k % 2])
        crop[4] = min(crop[4], 2.0)
    return crops[np.minimum(crops[:, 2] - crops[:, 0], crops[:, 3] - crops[:, 1]) * crops[:, 4] >= 12]
