"""Whether a crossing's waiting areas and roadway were looked at lately, and seen."""

from typing import NamedTuple

import numpy as np

from edge.config.places import Crossing
from edge.trust.faults import Fault
from edge.trust.footfall import Footfall
from edge.trust.latch import SETTLE_S, Latch
from edge.trust.places import Part, parts_of
from trackers.arrays import Array
from trackers.fusion.ground import JoinedMap
from trackers.ground.occupancy import BEHIND_VEHICLE, CAMERA_DOWN, IN_FOOTPRINT, NEVER_SEEN, NOT_LOOKED_AT
from trackers.jit import kernel

# How long a look holds. A detector that watches for change looks again as soon as anyone comes.
LOOK_HOLDS_S = SETTLE_S
WATCHED_KERB_HOLDS_S, WATCHED_ROADWAY_HOLDS_S = 10.0, 30.0
HIDDEN_ROADWAY_S = 30.0  # by when a queue has moved off it
LONGEST_STEP_S = 1.0  # a gap between frames says nothing of what stood there


class Look(NamedTuple):
    """What the cameras together have just shown."""

    t_s: float
    step_s: float  # since the last
    ground: JoinedMap
    tracks: Array
    watching: bool  # the detectors watch for change between looks
    down: Fault  # what to call ground that only a camera which is not believed could see


class Coverage:
    def __init__(self, crossing: Crossing) -> None:
        self.crossing = crossing
        self.latch = Latch(Fault.STARTING)
        self.owed_s = 0.0  # of calling, to someone who was out of sight before a restart or a new calibration
        self.footfall = Footfall(crossing)
        self._parts = [_PartCoverage(part) for part in parts_of(crossing)]

    def update(self, look: Look, hidden_kerb_s: float) -> None:
        signs = [part.sign(look, hidden_kerb_s) for part in self._parts]
        self.footfall.update(look.step_s, look.tracks)
        if self.footfall.unseen_ends:
            signs.append(Fault.NOBODY_AT_KERB)
        if self.owed_s > 0:
            self.owed_s -= look.step_s
            signs.append(Fault.SOMEONE_HIDDEN)
        self.latch.update(look.t_s, filter(None, signs))


class _PartCoverage:
    def __init__(self, part: Part) -> None:
        self._part = part
        self._unlooked_s = np.full(len(part.places_m), np.inf)
        self._age_s = self._hidden_s = 0.0
        self._has_shown = False
        self._hidden = Latch()  # a glimpse between two buses, or a frame that misses one, is no fresh start

    def sign(self, look: Look, hidden_kerb_s: float) -> Fault | None:
        part, t_s, step_s = self._part, look.t_s, look.step_s
        if part.is_roadway:
            unwatched, hidden_fault = Fault.ROADWAY_UNWATCHED, Fault.ROADWAY_HIDDEN
            holds_s, may_hide_s = WATCHED_ROADWAY_HOLDS_S, max(hidden_kerb_s, HIDDEN_ROADWAY_S)
        else:
            unwatched, hidden_fault = Fault.KERB_UNWATCHED, Fault.KERB_HIDDEN
            holds_s, may_hide_s = WATCHED_KERB_HOLDS_S, hidden_kerb_s
        holds_s = holds_s if look.watching else LOOK_HOLDS_S
        doubts = look.ground.doubts(part.places_m)
        never_seen, down, overdue, behind_vehicles = _count(doubts, self._unlooked_s, step_s, holds_s)
        blind = never_seen + down

        self._age_s += step_s
        hidden = blind + behind_vehicles >= part.too_many_hidden
        if not self._hidden.update(t_s, [hidden_fault] if hidden else []):
            self._hidden_s = 0.0
        elif hidden:
            self._hidden_s += min(step_s, LONGEST_STEP_S)

        if blind >= part.too_many_missed:
            return unwatched if never_seen >= part.too_many_missed else look.down
        if blind + overdue >= part.too_many_missed:
            return Fault.STARTING if self._age_s < holds_s else Fault.NOT_LOOKED_AT
        if hidden and self._hidden_s >= may_hide_s:
            return hidden_fault
        self._has_shown |= part.is_roadway or not hidden  # until then, someone may wait who was never seen to come
        return None if self._has_shown else Fault.STARTING


@kernel
def _count(doubts: Array, unlooked_s: Array, step_s: float, holds_s: float) -> tuple[int, int, int, int]:
    """Ages each place's last look. Counts those never seen, left to a camera that is down, overdue, and hidden."""
    never_seen = down = overdue = behind_vehicles = 0
    for i in range(len(doubts)):
        unlooked_s[i] = unlooked_s[i] + step_s if doubts[i] & NOT_LOOKED_AT else 0.0
        if doubts[i] & IN_FOOTPRINT:
            continue
        if doubts[i] & CAMERA_DOWN:
            down += 1
        elif doubts[i] & NEVER_SEEN:
            never_seen += 1
        else:
            overdue += unlooked_s[i] > holds_s
            behind_vehicles += doubts[i] & BEHIND_VEHICLE > 0
    return never_seen, down, overdue, behind_vehicles
