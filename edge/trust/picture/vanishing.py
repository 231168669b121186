"""Finds a cover of any shape or pattern, by the people who vanish behind it.

A cover that is too small for the other checks has ground in view round it, so whoever it hides was seen going in.
Someone whom the detector merely loses goes on stirring the picture. Behind a cover, the picture is still just where
they should be. It is then not known that nobody waits there, until someone comes out.
"""

from collections import deque
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import shapely

from edge.config import CameraSite
from edge.trust.latch import SERVED_S
from edge.trust.picture.tiles import CONTROLS, Tiles
from trackers.arrays import TRACK, Array
from trackers.boxes import grown, within_any
from trackers.ground.shadows import NOTHING, fixed_fronts

LEAST_AGE_S = 1.0
WALKING_MPS, RUNNING_MPS = 0.5, 2.2  # nobody stops from the second behind so small a thing
LEAD_S = 0.4  # the detector loses someone who is half hidden, and they go on for a step
FOLLOW_S = 2.0  # for which they are followed by what they stir, if it lost them sooner
STILL_S = 2.0  # for which the picture must not stir there
GONE_IN_S, BESIDE = 0.7, (0.4, 1.0)  # by when their back has followed them in; and, in their heights, where it was
STIRRED_SHARE = 0.4  # of the tiles round a walker. One who stirs fewer is too faint for stillness to tell anything.
CHANGED_LEVELS = 10.0  # by something that falls over someone who stands
LOOKS = 4  # that are kept, since the detector may take a second to miss someone
REACH = 2.0  # of a person's height: the widest such cover, and a stride or two in which they are found again
MOST_PLACES = 16


class Look(NamedTuple):
    levels: Array  # of each tile
    stirred: Array


@dataclass
class Place:
    """Where someone should be. Lengths are shares of the picture."""

    middle: Array
    height: Array  # theirs, as a length across and down
    track: int = 0
    still_s: float = STILL_S
    pace: Array | float = 0.0  # a second
    followed_s: float = 0.0
    stirs_beside: int = 0

    @property
    def hides(self) -> bool:
        return self.still_s >= STILL_S - 1e-3


class VanishWatch:
    def __init__(self, site: CameraSite, tiles: Tiles) -> None:
        self._camera, self._tiles = site.ground.camera, tiles
        self._waiting = shapely.union_all([area for crossing in site.crossings for area in crossing.waiting_areas])
        self._occluded = fixed_fronts(site.ground) != NOTHING
        self.places: list[Place] = []
        self._seen, self._newest_id = np.empty(0, TRACK), 0
        self._looks: deque[Look] = deque(maxlen=LOOKS)

    @property
    def hiding(self) -> bool:
        return any(place.hides for place in self.places)

    def update(self, step_s: float, tracks: Array, levels: Array, stirred: Array, vehicles: Array) -> None:
        """`vehicles` are boxes, in shares of the picture."""
        if self._waiting.is_empty and not self.places:
            return
        before, self._seen = self._seen, tracks[(tracks["id"] > 0) & ~tracks["hidden"]]
        self._looks.append(Look(levels, stirred.copy()))
        ids = self._seen["id"].tolist()
        if self.places:
            self._let_out(ids)
            self.places = [place for place in self.places if self._lasts(place, step_s, vehicles)]
        self._newest_id = max([self._newest_id, *ids])
        for row, track_id in enumerate(before["id"].tolist()):
            if track_id not in ids and (place := self._place_of(before[row], step_s, vehicles)):
                self.places = [*self.places[1 - MOST_PLACES :], place]

    def inherit(self, other: "VanishWatch") -> None:
        self.places, self._newest_id = other.places, other._newest_id

    def learned(self) -> list[list[float]]:
        return [np.r_[place.middle, place.height].round(3).tolist() for place in self.places if place.hides]

    def restore(self, state: Any) -> None:
        try:
            rows = np.array(state, float)
        except (TypeError, ValueError, OverflowError):
            return
        if rows.shape[1:] == (4,) and ((rows > 0) & (rows < 10)).all():
            self.places = [Place(row[:2], row[2:]) for row in rows[:MOST_PLACES]]

    def _place_of(self, track: np.void, step_s: float, vehicles: Array) -> Place | None:
        """None unless the picture bears out that someone was there, in a waiting area."""
        camera, speed_mps = self._camera, np.hypot(*track["velocity_mps"])
        ahead_m = track["xy_m"] + LEAD_S * track["velocity_mps"]
        if track["age_s"] < LEAST_AGE_S or speed_mps > RUNNING_MPS or not shapely.contains_xy(self._waiting, *ahead_m):
            return None
        corners, (feet_px, ahead_px) = track["box_ltrb"].reshape(2, 2), camera.to_pixel([track["xy_m"], ahead_m])
        height = (corners[1, 1] - corners[0, 1]) / np.array([camera.pixel_aspect, 1]) / camera.image_size
        was, pace = corners.mean(0) / camera.image_size, (ahead_px - feet_px) / camera.image_size / LEAD_S
        place = Place(was + LEAD_S * pace, height, int(track["id"]), 0.0, pace)
        if not self._in_the_open(place) or self._has_new_id(place):
            return None
        if speed_mps < WALKING_MPS:
            changes = np.abs(self._looks[-1].levels - self._looks[0].levels)[self._tiles_at(place.middle)]
            return place if changes.mean() > CHANGED_LEVELS else None
        round_them = (np.abs(self._tiles.places - was) < height * (0.3, 0.5)).all(1)
        plain = max(look.stirred[round_them].sum() for look in self._looks) > STIRRED_SHARE * round_them.sum()
        return place if plain and self._lasts(place, step_s, vehicles) else None

    def _lasts(self, place: Place, step_s: float, vehicles: Array) -> bool:
        if place.hides:
            place.still_s += step_s
            return place.still_s < SERVED_S
        stirred = self._looks[-1].stirred[self._tiles_at(place.middle)].any()
        if within_any(place.middle[None], vehicles)[0]:  # or the network has taken the cover for one, for a moment
            place.followed_s += np.inf if stirred else step_s
        elif stirred:
            place.middle, place.still_s = place.middle + step_s * place.pace, 0.0
            place.followed_s += step_s
        else:
            place.still_s += step_s
        place.stirs_beside += place.still_s >= GONE_IN_S and self._stirs_beside(place, vehicles)
        return place.followed_s <= FOLLOW_S and place.stirs_beside < 2 and self._in_the_open(place)

    def _let_out(self, ids: list[int]) -> None:
        """Whoever is found again, and one place for each stranger who appears beside it."""
        self.places = [place for place in self.places if place.track not in ids]
        for track_id, box in zip(ids, self._boxes()):
            if track_id > self._newest_id:
                middle = box.reshape(2, 2).mean(0)
                near = [
                    n
                    for n, place in enumerate(self.places)
                    if np.hypot(*(middle - place.middle) / place.height) < REACH
                ]
                if near:
                    del self.places[near[-1]]

    def _has_new_id(self, place: Place) -> bool:
        """Whether a track has just begun beside it, as when someone sets off or turns too sharply for their old one."""
        middles = self._boxes()[self._seen["age_s"] < LEAST_AGE_S].reshape(-1, 2, 2).mean(1)
        return bool((np.hypot(*((middles - place.middle) / place.height).T) < BESIDE[1]).any())

    def _in_the_open(self, place: Place) -> bool:
        """The rules know who may be out of the picture, or behind an occluder or another person."""
        if not (np.abs(place.middle - 0.5) < 0.5 - place.height / 4).all() or not len(self._tiles_at(place.middle)):
            return False
        column, row = (place.middle * self._occluded.shape[::-1]).astype(int)
        return not (self._occluded[row, column] or within_any(place.middle[None], self._boxes())[0])

    def _stirs_beside(self, place: Place, vehicles: Array) -> bool:
        """As when they have turned aside, or come out beyond, and are still missed."""
        across, down = (np.abs(self._tiles.places - place.middle) / place.height).T
        beside = self._tiles.places[
            self._looks[-1].stirred & (across > BESIDE[0]) & (across < BESIDE[1]) & (down < 0.5)
        ]
        return not within_any(beside, grown(np.vstack([vehicles, self._boxes()]), 0.3, 0.1)).all()

    def _boxes(self) -> Array:
        return np.asarray(self._seen["box_ltrb"] / (self._camera.image_size * 2))

    def _tiles_at(self, middle: Array) -> Array:
        """The one that holds it, and the nearer of those above and below."""
        tiles = self._tiles
        return CONTROLS + np.flatnonzero((np.abs(tiles.places - middle) <= tiles.sizes * (0.5, 1))[CONTROLS:].all(1))
