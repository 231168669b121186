"""Remembers the person-sized changes that nothing explains, so that they are not learned as street."""

from dataclasses import dataclass

import numpy as np

from edge.detectors.witness.changes import GHOST, Changes
from trackers.arrays import Array
from trackers.boxes import grown, most_shared, shares

LASTING_S = 0.5
KEPT_S = 60.0  # a thing where nobody was lost is a bin or a patch of sun by then
LOST_S = 3.0  # after a person's track has ended, a thing at their place is still taken for them
REACH = 0.5  # of their height: how far from where they last stood they may lie
CLEAR, CLEAR_S = 0.25, 0.5  # the foreground under which the ground looks as before, and for how long it must
PLAIN_GHOST = 0.6  # it takes more to dismiss what may be someone lying on the bars
MOST_THINGS = 32


@dataclass
class _Thing:
    box_ltrb: Array
    first_s: float
    last_s: float
    is_someone: bool = False  # it lies where a person was lost


class Things:
    def __init__(self) -> None:
        self._things: list[_Thing] = []
        self._last_seen: dict[int, tuple[Array, float]] = {}  # for each id, a box and when the track last existed

    @property
    def boxes_ltrb(self) -> Array:
        return _boxes(self._things)

    def lasting_ltrb(self, t_s: float) -> Array:
        return _boxes([thing for thing in self._things if thing.is_someone or t_s - thing.first_s >= LASTING_S])

    def update(self, t_s: float, blobs_ltrb: Array, people: Array, changes: Changes) -> None:
        """`blobs_ltrb` holds this picture's unexplained changes of a person's size."""
        lost_ltrb, before = self._lost_places(t_s, people), self._things
        touching = shares(blobs_ltrb, self.boxes_ltrb) > 0.3
        where_lost = most_shared(blobs_ltrb, grown(lost_ltrb, REACH, REACH)) > 0.5
        things = []
        for box, same, lost, ghostly in zip(blobs_ltrb, touching, where_lost, changes.ghostly(blobs_ltrb)):
            earlier = [before[i] for i in np.flatnonzero(same)]
            first_s = min((thing.first_s for thing in earlier), default=t_s)
            is_someone = bool(lost) or any(thing.is_someone for thing in earlier)
            if ghostly < PLAIN_GHOST if is_someone else ghostly < GHOST and t_s - first_s < KEPT_S:
                things.append(_Thing(box, first_s, t_s, is_someone))

        # Someone on the ground is no blob of their own while a helper bends over them, or a car passes in front.
        merged = [thing for thing, found in zip(before, np.any(touching, axis=0)) if thing.is_someone and not found]
        for thing, foreground in zip(merged, changes.foreground(_boxes(merged))):
            thing.last_s = t_s if foreground > CLEAR else thing.last_s
            if t_s - thing.last_s < CLEAR_S:
                things.append(thing)
        self._things = sorted(things, key=lambda thing: (not thing.is_someone, thing.first_s))[:MOST_THINGS]

    def _lost_places(self, t_s: float, people: Array) -> Array:
        """Where those who are now hidden, or lately gone, were last seen. Their tracks have coasted on from there."""
        for person in people:
            track = int(person["id"])
            if not person["hidden"] or track not in self._last_seen:
                self._last_seen[track] = person["box_ltrb"].copy(), t_s
            self._last_seen[track] = self._last_seen[track][0], t_s
        self._last_seen = {track: seen for track, seen in self._last_seen.items() if t_s - seen[1] < LOST_S}
        in_view = set(people["id"][~people["hidden"]].tolist())
        return np.reshape([box for track, (box, _) in self._last_seen.items() if track not in in_view], (-1, 4))


def _boxes(things: list[_Thing]) -> Array:
    return np.reshape([thing.box_ltrb for thing in things], (-1, 4))
