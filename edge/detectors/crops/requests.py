"""The crops that tracks, blobs and vehicles ask for. See mosaic.py for what a crop is."""

import numpy as np

from trackers.arrays import Array
from trackers.boxes import area, shared_area
from trackers.jit import kernel

# The network sees a person at least `person_px` tall, and up to so many times that where the picture has the detail.
KNOWN_SIZE, DOUBTFUL_SIZE = 1.3, 1.65
DETAIL = 0.6  # network pixels for each of the picture's, beyond which more add little
VEHICLE_PX = 112.0  # its length
MOST_ZOOM = 2.0
MARGIN_ACROSS, MARGIN_DOWN = 0.14, 0.12  # of a person's height
DOUBT_MARGIN = 0.15  # more for a newcomer, and for each second unseen up to one
LEAST_BLOB = 0.025  # of a person's height, squared
LARGE_BLOB = 2.2  # heights: a vehicle, a crowd or a change of light
CANDIDATE_S, WALKER_S, STILL_S = 0.09, 0.4, 1.0  # between looks
NEW_S, UNDECIDED_S = 0.6, 2.5  # a candidate's age: looked at off the beat, then on every beat
YOUNG_S = 1.0  # a person's velocity is still a guess
STILL_MPS = 0.25


@kernel
def round_tracks(tracks: Array, beat: bool, approaches_ltrb: Array, person_px: float) -> Array:
    """For those who are due, the longest overdue first. Off the beat, only new candidates are."""
    crops, overdue_s = np.empty((len(tracks), 5)), np.full(len(tracks), -1.0)
    for i in range(len(tracks)):
        track, box = tracks[i], tracks[i].box_ltrb
        if track.id == 0 and track.age_s < NEW_S:
            overdue_s[i] = track.unlooked_s - CANDIDATE_S
        elif beat:
            overdue_s[i] = track.unlooked_s - _patience_s(tracks, i, approaches_ltrb)
        doubt = DOUBT_MARGIN * (min(track.unseen_s, 1.0) + (track.id == 0))
        most = DOUBTFUL_SIZE if track.id == 0 or track.hidden else KNOWN_SIZE
        _round_person(crops[i], box, box[3] - box[1], doubt, person_px, most)
    return crops[np.argsort(-overdue_s, kind="mergesort")[: (overdue_s >= 0).sum()]]


@kernel
def _patience_s(tracks: Array, i: int, approaches_ltrb: Array) -> float:
    """How long a person can go without a look; 0 is every beat."""
    track, box = tracks[i], tracks[i].box_ltrb
    u, height = (box[0] + box[2]) / 2, box[3] - box[1]
    if track.age_s < (YOUNG_S if track.id else UNDECIDED_S):
        return 0.0
    if np.hypot(track.velocity_mps[0], track.velocity_mps[1]) < STILL_MPS or track.unseen_s > 2:
        return STILL_S  # motion will tell if they move off or come back
    for region in approaches_ltrb:  # a call may hang on their next step
        if region[0] < u < region[2] and region[1] < box[3] < region[3]:
            return 0.0
    for j in range(len(tracks)):  # one is about to hide the other
        other = tracks[j].box_ltrb
        if j != i and abs((other[0] + other[2]) / 2 - u) < 0.7 * height and abs(other[3] - box[3]) < height:
            return 0.0
    return WALKER_S


@kernel
def round_blobs(blobs: Array, sizes_px: Array, cell_px: float, person_px: float) -> tuple[Array, Array]:
    """For blobs of about a person's size, and for the larger."""
    crops, small, large = np.empty((len(blobs), 5)), np.zeros(len(blobs), np.bool_), np.zeros(len(blobs), np.bool_)
    for i in range(len(blobs)):
        blob = blobs[i]
        size = _size_at(blob, sizes_px, cell_px)
        _round_person(crops[i], blob, size, DOUBT_MARGIN, person_px, DOUBTFUL_SIZE)
        if blob[4] >= LEAST_BLOB * size * size:
            large[i] = max(blob[2] - blob[0], blob[3] - blob[1]) > LARGE_BLOB * size
            small[i] = not large[i]
    return crops[small], crops[large]


@kernel
def round_glimpses(boxes_ltrb: Array, known_ltrb: Array, sizes_px: Array, cell_px: float, person_px: float) -> Array:
    """For those that are not mostly within a known box."""
    crops, wanted = np.empty((len(boxes_ltrb), 5)), np.ones(len(boxes_ltrb), np.bool_)
    for i in range(len(crops)):
        box = boxes_ltrb[i]
        size = max(box[3] - box[1], _size_at(box, sizes_px, cell_px))
        _round_person(crops[i], box, size, DOUBT_MARGIN, person_px, DOUBTFUL_SIZE)
        for known in known_ltrb:
            wanted[i] &= shared_area(box, known) < 0.6 * area(box)
    return crops[wanted]


@kernel
def round_vehicles(boxes_ltrb: Array) -> Array:
    crops = np.empty((len(boxes_ltrb), 5))
    for i in range(len(crops)):
        box = boxes_ltrb[i]
        length = max(box[2] - box[0], box[3] - box[1])
        _grow(crops[i], box, 0.2 * length, 0.15 * length, min(VEHICLE_PX / length, 1.0))
    return crops


@kernel
def parts_of_tiles(tiles: Array, boxes_ltrb: Array) -> Array:
    """Of each tile, the part that spans the boxes in it."""
    parts = tiles.copy()
    for i in range(len(tiles)):
        tile, part = tiles[i], parts[i]
        part[0], part[1], part[2], part[3] = tile[2], tile[3], tile[0], tile[1]
        for box in boxes_ltrb:
            for k in range(2 if shared_area(box, tile) > 0 else 0):
                part[k] = min(part[k], max(box[k], tile[k]))
                part[k + 2] = max(part[k + 2], min(box[k + 2], tile[k + 2]))
    return parts[parts[:, 2] > parts[:, 0]]


@kernel
def touched(tiles: Array, boxes_ltrb: Array) -> Array:
    hits = np.zeros(len(tiles), np.bool_)
    for i in range(len(tiles)):
        for box in boxes_ltrb:
            hits[i] |= shared_area(tiles[i], box) > 0
    return hits


@kernel
def _round_person(crop: Array, box: Array, height_px: float, doubt: float, person_px: float, most: float) -> None:
    """Room for a whole person, of whom the box may be any part."""
    across = max(0.3 * height_px - (box[2] - box[0]), 0.0) + (MARGIN_ACROSS + doubt) * height_px
    down = 0.7 * max(height_px - (box[3] - box[1]), 0.0) + (MARGIN_DOWN + 0.6 * doubt) * height_px
    shown_px = min(max(DETAIL * height_px, person_px), most * person_px)
    _grow(crop, box, across, down, min(shown_px / height_px, MOST_ZOOM))


@kernel
def _grow(crop: Array, box: Array, across: float, down: float, zoom: float) -> None:
    crop[0], crop[1], crop[2], crop[3], crop[4] = box[0] - across, box[1] - down, box[2] + across, box[3] + down, zoom


@kernel
def _size_at(box: Array, sizes_px: Array, cell_px: float) -> float:
    rows, columns = sizes_px.shape
    return sizes_px[min(int(box[3] / cell_px), rows - 1), min(int((box[0] + box[2]) / 2 / cell_px), columns - 1)]
