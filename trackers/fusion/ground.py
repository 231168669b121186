"""Several cameras' occupancy maps as one: free if any camera sees it free, hidden only if hidden from all."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from numpy.typing import ArrayLike

from trackers.arrays import Array
from trackers.ground.occupancy import (
    BEHIND_PERSON,
    BEHIND_VEHICLE,
    CAMERA_DOWN,
    NEVER_SEEN,
    NOT_LOOKED_AT,
    SOMETHING_THERE,
    Occupancy,
)
from trackers.ground.scene import Scene
from trackers.jit import kernel


class Sight(NamedTuple):
    """One camera's last word."""

    camera: int
    t_s: float  # of its newest frame
    step_s: float  # since the frame before, if this one is new; else 0
    ground: Occupancy  # with its tracks
    believed: bool = True  # when it shows empty ground
    heeded: bool = True  # when it finds someone or something


@dataclass(frozen=True)
class JoinedMap:
    sights: tuple[Sight, ...]

    @classmethod
    def of(cls, *maps: Occupancy) -> "JoinedMap":
        return cls(tuple(Sight(camera, 0.0, 0.0, ground) for camera, ground in enumerate(maps)))

    @classmethod
    def of_empty(cls, scenes: Iterable[Scene]) -> "JoinedMap":
        """The most that can ever be seen."""
        return cls.of(*map(Occupancy.of_empty, scenes))

    def unseen(self) -> "JoinedMap":
        """The same, when no look behind it can be believed."""
        return replace(self, sights=tuple(sight._replace(ground=sight.ground.unseen()) for sight in self.sights))

    def doubts(self, xy_m: ArrayLike) -> Array:
        """For each place, the doubts of the camera that knows it best."""
        best = None
        for sight in self.sights:
            doubts = sight.ground.doubts(xy_m)
            if not sight.believed:
                doubts[doubts & NEVER_SEEN == 0] |= CAMERA_DOWN | NOT_LOOKED_AT
            best = doubts if best is None else _lesser(best, doubts)
        assert best is not None
        return best


@kernel
def _lesser(ours: Array, theirs: Array) -> Array:
    for i in range(len(ours)):
        # Someone who lies on the ground is easily missed, so no camera overrules what another finds in plain view.
        found = SOMETHING_THERE in (ours[i] & ~NOT_LOOKED_AT, theirs[i] & ~NOT_LOOKED_AT)
        if _ignorance(theirs[i]) < _ignorance(ours[i]):
            ours[i] = theirs[i]
        if found:
            ours[i] |= SOMETHING_THERE
    return ours


@kernel
def _ignorance(doubts: int) -> int:
    if doubts & NEVER_SEEN:
        return 4 if doubts & CAMERA_DOWN else 5
    if doubts & BEHIND_VEHICLE:
        return 3
    if doubts & NOT_LOOKED_AT:
        return 2
    return 1 if doubts & BEHIND_PERSON else 0
