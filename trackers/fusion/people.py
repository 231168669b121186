"""The fusion's loop: each camera's tracks in, one set of people out."""

from collections.abc import Sequence

import numpy as np

from trackers.arrays import TRACK, Array
from trackers.fusion import merge, names, pairs
from trackers.fusion.ground import JoinedMap, Sight
from trackers.fusion.members import MEMBER, line_up
from trackers.multi.tracker import Tracker

LOOK_S = 0.2  # the most that one look counts for
DOUBTED_S, GHOST_S = 0.45, 2.0  # of empty looks, from which a hidden person is not located, and is not there
LEAVING_S = 3.0  # whoever is lost so shortly before the area's edge has probably gone over it


class Fusion:
    """People keep one id from camera to camera. With one camera, they are its tracks as they are."""

    def __init__(self) -> None:
        self.people_seen = 0  # also the last id given
        self.tracks, self.members = np.empty(0, TRACK), np.empty(0, MEMBER)  # of the last update, row for row
        self._evidence, self._t_s = np.empty((0, 0), np.float32), 0.0
        self._people = np.empty(0, TRACK)

    def update(self, t_s: float, sights: Sequence[Sight]) -> Array:
        """Everyone at that time, as TRACK records. A box is that of the camera which saw them last."""
        step_s, self._t_s = t_s - self._t_s, t_s
        tracks, cameras, heeded = _gather(t_s, sights)
        members = line_up(tracks, cameras, heeded, self.members, step_s)
        self._evidence = pairs.weigh(tracks, members, self._evidence, step_s)
        self.people_seen = names.name(tracks, members, pairs.group(members, self._evidence), self.people_seen)
        people = np.empty(len(tracks), TRACK)
        speakers = merge.merge(tracks, members, people)
        self.tracks, self.members, self._people = tracks, members, people[: len(speakers)]
        return self._without_ghosts(sights, speakers) if len(sights) > 1 else self._people

    def tracks_of(self, camera: int) -> Array:
        """One camera's own tracks, under the ids of their people."""
        own = self.members["camera"] == camera
        tracks = self.tracks[own]
        tracks["id"] = self.members["person"][own]
        return tracks

    def advice(self, camera: int, t_s: float) -> Array:
        """Where other cameras, too, see this one's people: TRACK records, under its own ids and at its time."""
        advice = np.empty(len(self.tracks), TRACK)
        return advice[: merge.advise(camera, self._t_s - t_s, self.tracks, self.members, self._people, advice)]

    @classmethod
    def warm(cls) -> Array:
        """Compile or load every kernel, by joining two cameras' tracks of one person. Returns that person."""
        tracker, fusion = Tracker.warm(), cls()
        ground = JoinedMap.of(tracker.occupancy(), tracker.occupancy())
        ground.doubts([0, 0])
        people = fusion.update(0.0, ground.sights)
        tracker.guide(fusion.advice(0, 0.0))
        return people

    def _without_ghosts(self, sights: Sequence[Sight], speakers: Array) -> Array:
        """A camera's guess at a hidden person lasts only until the cameras, together, have seen that ground empty."""
        people, empty_s = self._people, self.members["empty_s"]
        hidden = people["hidden"]
        empty_s[~self.tracks["hidden"]] = empty_s[speakers[~hidden]] = 0.0
        if not hidden.any():
            return people
        guessed_m = people["xy_m"][hidden]
        for sight in sights:
            if sight.believed and sight.step_s:
                empty_s[speakers[hidden]] += min(sight.step_s, LOOK_S) * (sight.ground.doubts(guessed_m) == 0)
        staying = sights[0].ground.scene.in_area(guessed_m + LEAVING_S * people["velocity_mps"][hidden])
        people["located"][hidden] &= staying & (empty_s[speakers[hidden]] < DOUBTED_S)
        return people[empty_s[speakers] < GHOST_S]


def _gather(t_s: float, sights: Sequence[Sight]) -> tuple[Array, Array, Array]:
    """All the cameras' tracks at one time; and for each, its camera and whether that is heeded."""
    count = sum(len(sight.ground.tracks) for sight in sights)
    tracks, cameras, heeded = np.empty(count, TRACK), np.empty(count, np.int64), np.empty(count, bool)
    end = 0
    for sight in sights:
        start, end = end, end + len(sight.ground.tracks)
        merge.walk_on(sight.ground.tracks, t_s - sight.t_s, tracks[start:end])
        cameras[start:end], heeded[start:end] = sight.camera, sight.heeded
    return tracks, cameras, heeded
