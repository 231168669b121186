"""Whether two cameras find the same walkers in the ground that both see."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trackers.arrays import Array
from trackers.fusion.ground import Sight
from trackers.ground.occupancy import NOT_LOOKED_AT

CHECK_S = 0.5
WALKING_MPS, SETTLED_S = 0.5, 2.0  # no poster walks, and by that age every camera has had time to find them
LEAST_CHECKS, MOST_CHECKS = 60, 240  # of one walker each: a few people's way through the shared ground, and a dozen's
DISAGREE_SHARE, AGREE_SHARE = 1 / 3, 1 / 2  # of those checks, in which both cameras had the walker


@dataclass
class _Tally:
    checks: int = 0
    shared: float = 0.0  # a running mean


class Agreement:
    def __init__(self) -> None:
        self.at_odds: set[tuple[int, int]] = set()  # pairs of cameras
        self._tallies: dict[tuple[int, int], _Tally] = {}
        self._checked_s = -np.inf

    def update(self, t_s: float, sights: Sequence[Sight], tracks: Array, members: Array) -> None:
        """`tracks` and `members` are the fusion's."""
        if len(sights) < 2 or t_s - self._checked_s < CHECK_S:
            return
        self._checked_s = t_s
        walks = (np.hypot(*tracks["velocity_mps"].T) > WALKING_MPS) & (members["current_s"] > SETTLED_S)
        walks &= ~tracks["hidden"]
        for sight in (sight for sight in sights if sight.believed and walks.any()):
            own = members["camera"] == sight.camera
            theirs, places_m = members[walks & ~own], tracks["xy_m"][walks & ~own]
            shared = np.isin(theirs["person"], members["person"][own & members["current"]])
            in_plain_view = sight.ground.doubts(places_m) | NOT_LOOKED_AT == NOT_LOOKED_AT
            for camera, found in zip(theirs["camera"][shared | in_plain_view], shared[shared | in_plain_view]):
                self._count((min(int(camera), sight.camera), max(int(camera), sight.camera)), bool(found))

    def forget(self, camera: int) -> None:
        self._tallies = {pair: tally for pair, tally in self._tallies.items() if camera not in pair}
        self.at_odds &= self._tallies.keys()

    def _count(self, pair: tuple[int, int], found: bool) -> None:
        tally = self._tallies.setdefault(pair, _Tally())
        tally.checks += 1
        tally.shared += (found - tally.shared) / min(tally.checks, MOST_CHECKS)
        if tally.checks >= LEAST_CHECKS and tally.shared < DISAGREE_SHARE:
            self.at_odds.add(pair)
        elif tally.shared > AGREE_SHARE:
            self.at_odds.discard(pair)
