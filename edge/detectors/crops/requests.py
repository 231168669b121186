"""The crops that tracks, blobs and vehicles ask for. See mosaic.py for what a crop is."""

from typing import NamedTuple

import numpy as np

from trackers.arrays import Array, Track
from trackers.boxes import area, shared_area
from trackers.jit import kernel

DETAIL = 0.65  # network pixels for each of the picture's, beyond which more add little
VEHICLE_PX = 112.0  # its length
MOST_ZOOM = 2.0

# Margins, in a person's heights. The network tells a doubtful figure by its surroundings, so the crossings get them.
TIGHT_ACROSS, TIGHT_DOWN = 0.14, 0.12
WIDE_ACROSS, WIDE_DOWN = 0.8, 0.45
DOUBT_MARGIN = 0.15  # more for a newcomer, and for each second unseen up to one

LEAST_BLOB = 0.025  # of a person's height, squared
LARGE_BLOB = 2.2  # heights: a vehicle, a crowd or a change of light
CANDIDATE_S, STILL_S = 0.09, 1.0  # between looks
NEW_S, UNDECIDED_S = 0.6, 2.5  # a candidate's age: looked at off the beat, then on every beat
GLANCE_S = 0.15  # the same for a faint one, who gets one closer look at once
YOUNG_S = 1.0  # a person's velocity is still a guess
STILL_MPS = 0.25
SEARCH_S = 2.0  # for someone who was missed


class Chart(NamedTuple):
    """A grid over the picture, by where someone's feet are, and the heights at which the network is shown people."""

    heights_px: Array  # of an adult
    near_crossing: Array
    cell_px: float
    person_px: float
    close_px: float


@kernel
def round_tracks(tracks: Array, beat: bool, chart: Chart) -> Array:
    """For those who are due, the longest overdue first. Off the beat, only new candidates are."""
    crops, overdue_s = np.empty((len(tracks), 5)), np.full(len(tracks), -1.0)
    for i in range(len(tracks)):
        track, box = tracks[i], tracks[i].box_ltrb
        near, height_px = chart.near_crossing[_cell(box, 0.0, chart)], box[3] - box[1]
        if track.id == 0 and track.age_s < (GLANCE_S if track.faint else NEW_S):
            overdue_s[i] = track.unlooked_s - CANDIDATE_S
        elif beat and (near or not track.faint or track.age_s < NEW_S):
            overdue_s[i] = track.unlooked_s - _patience_s(track)
        doubt = DOUBT_MARGIN * (min(track.unseen_s, 1.0) + (track.id == 0))
        if near:  # a box of a part of someone must not set the zoom
            height_px = max(height_px, 0.8 * chart.heights_px[_cell(box, 0.0, chart)])
        _round_person(crops[i], box, height_px, doubt, near, track.id == 0 or track.hidden, chart)
    return crops[np.argsort(-overdue_s, kind="mergesort")[: (overdue_s >= 0).sum()]]


@kernel
def _patience_s(track: Track) -> float:
    """How long someone can go without a look; 0 is every beat. Motion will tell if they move off or come back."""
    settled = track.age_s >= (YOUNG_S if track.id else UNDECIDED_S)
    still = np.hypot(track.velocity_mps[0], track.velocity_mps[1]) < STILL_MPS and not (track.id and track.hidden)
    return STILL_S if settled and (still or track.unseen_s > SEARCH_S) else 0.0


@kernel
def round_blobs(blobs: Array, chart: Chart) -> tuple[Array, Array]:
    """For blobs of about a person's size, and for the larger."""
    crops, small, large = np.empty((len(blobs), 5)), np.zeros(len(blobs), np.bool_), np.zeros(len(blobs), np.bool_)
    for i in range(len(blobs)):
        blob = blobs[i]
        size = chart.heights_px[_cell(blob, 0.0, chart)]
        _round_person(crops[i], blob, size, DOUBT_MARGIN, _may_be_near(blob, size, chart), False, chart)
        if blob[4] >= LEAST_BLOB * size * size:
            large[i] = max(blob[2] - blob[0], blob[3] - blob[1]) > LARGE_BLOB * size
            small[i] = not large[i]
    return crops[small], crops[large]


@kernel
def round_glimpses(boxes_ltrb: Array, known_ltrb: Array, chart: Chart) -> Array:
    """For those that are not mostly within a known box."""
    crops, wanted = np.empty((len(boxes_ltrb), 5)), np.ones(len(boxes_ltrb), np.bool_)
    for i in range(len(crops)):
        box = boxes_ltrb[i]
        size = max(box[3] - box[1], chart.heights_px[_cell(box, 0.0, chart)])
        _round_person(crops[i], box, size, DOUBT_MARGIN, _may_be_near(box, size, chart), True, chart)
        for known in known_ltrb:
            wanted[i] &= shared_area(box, known) < 0.6 * area(box)
    return crops[wanted]


@kernel
def round_vehicles(boxes_ltrb: Array) -> Array:
    crops = np.empty((len(boxes_ltrb), 5))
    for i in range(len(crops)):
        box = boxes_ltrb[i]
        length = max(box[2] - box[0], box[3] - box[1])
        _grow(crops[i], box, 0.3 * length, 0.25 * length, min(VEHICLE_PX / length, 1.0))
    return crops


@kernel
def near_crossing(people_ltrb: Array, chart: Chart) -> Array:
    near = np.zeros(len(people_ltrb), np.bool_)
    for i in range(len(near)):
        near[i] = chart.near_crossing[_cell(people_ltrb[i], 0.0, chart)]
    return near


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
def _round_person(
    crop: Array, box: Array, height_px: float, doubt: float, near: bool, closely: bool, chart: Chart
) -> None:
    """Room for a whole person, of whom the box may be any part."""
    across, down = (WIDE_ACROSS, WIDE_DOWN) if near else (TIGHT_ACROSS, TIGHT_DOWN)
    across = max(0.3 * height_px - (box[2] - box[0]), 0.0) + (across + doubt) * height_px
    down = 0.7 * max(height_px - (box[3] - box[1]), 0.0) + (down + 0.6 * doubt) * height_px
    shown_px = chart.close_px if near or closely or DETAIL * height_px > chart.close_px else chart.person_px
    _grow(crop, box, across, down, min(shown_px / height_px, MOST_ZOOM))


@kernel
def _grow(crop: Array, box: Array, across: float, down: float, zoom: float) -> None:
    crop[0], crop[1], crop[2], crop[3], crop[4] = box[0] - across, box[1] - down, box[2] + across, box[3] + down, zoom


@kernel
def _may_be_near(part: Array, height_px: float, chart: Chart) -> bool:
    """Whether someone whose feet, or only whose head, the box shows is near a crossing."""
    below_px = max(height_px - (part[3] - part[1]), 0.0)
    return chart.near_crossing[_cell(part, 0.0, chart)] or chart.near_crossing[_cell(part, below_px, chart)]


@kernel
def _cell(box: Array, below_px: float, chart: Chart) -> tuple[int, int]:
    """Of the middle of a box's foot, or of a pixel below that."""
    rows, columns = chart.heights_px.shape
    row, column = int((box[3] + below_px) / chart.cell_px), int((box[0] + box[2]) / 2 / chart.cell_px)
    return min(max(row, 0), rows - 1), min(max(column, 0), columns - 1)
