"""Where someone who is out of sight could be. Hidden is never free: a place is ruled out only by being seen empty.

They start near their last sighting, and spread from there at a walk through whatever hides people. They do not spread
over open ground, where the detector would notice them, unless the unit is blind.
"""

import numpy as np

from edge.rules.grid import Grid
from edge.rules.people import SAME_PERSON_M, Person
from trackers.arrays import Array
from trackers.fusion.ground import JoinedMap
from trackers.ground.occupancy import (
    BEHIND_OCCLUDER,
    BEHIND_VEHICLE,
    IN_FOOTPRINT,
    NEVER_SEEN,
    NOT_LOOKED_AT,
    SOMETHING_THERE,
)
from trackers.jit import kernel

START_M, START_S = 1.0, 1.0  # round the last sighting, and round where so much more walking would have led
WALK_MPS = 2.0  # along the grid's axes, which makes 1.4 on the diagonal
BEHIND_TRAFFIC_S = 15.0  # after that, the shadows of passing vehicles only carry a guess ever further
STRAY_M = 6.0  # during a fault: enough to reach all of one kerb's waiting area
EMPTY_S = 2.0  # of looks that find nothing, to rule a place out; a detector's misses come in runs
MOST_EMPTY_S = 10.0  # and more where something kept being found
STAYS_S = 1.5
LOOK_S = 1.0  # the most that one look counts for
MOST_STEPS = 16  # in one frame, which bounds the work after a gap

CELL = np.dtype(
    [
        ("to_rule_out_s", np.float32),  # 0 where they cannot be
        ("looked_s", np.float32),  # since the search began
        ("doubts", np.uint16),  # as of the last look
        ("lost_here", np.bool_),  # near the last sighting, and not once seen empty since
    ],
    align=True,
)


class Whereabouts:
    def __init__(self, grid: Grid, t_s: float, seen: Person) -> None:
        self.may_have_crossed = False  # they could have reached an end of the crossing unseen
        self.may_have_gone = False  # or the edge of the grid
        self.blind_s = -np.inf  # when the unit last could not see
        self._seen, self._strayed_m = seen, 0.0
        self._grid, self._began_s, self._spread_s = grid, t_s, t_s
        self._state = np.zeros(len(grid.centres_m), CELL)
        self._cells = np.empty(0, np.int64)
        ahead = seen.x_m + START_S * seen.vx_mps, seen.y_m + START_S * seen.vy_mps
        self._add(np.union1d(grid.within(seen.x_m, seen.y_m, START_M), grid.within(*ahead, START_M)), t_s)
        self._state["lost_here"][self._cells] = True
        self.lost_at_an_end = self.may_have_crossed

    def update(self, t_s: float, ground: JoinedMap, blind: bool) -> None:
        """While the unit is blind, nothing on `ground` counts as looked at."""
        step_s = self._grid.cell_m / WALK_MPS
        steps = int((t_s - self._spread_s) / step_s)
        self._spread_s += steps * step_s
        if blind:
            self.blind_s = t_s
            self._stray(t_s, ground, steps * self._grid.cell_m)
        for _ in range(min(steps, MOST_STEPS)):
            if not self._spread(t_s, ground):
                break
        if len(self._cells):
            doubts = ground.doubts(self._grid.centres_m[self._cells])
            self._cells = _review(self._state, self._cells, doubts, self._grid.behind_post, t_s - self._began_s)

    def on(self, grid: Grid, t_s: float) -> "Whereabouts":
        """The same places on another grid."""
        moved = Whereabouts(grid, self._began_s, self._seen)
        moved.may_have_gone |= self.may_have_gone
        moved._add(np.unique(grid.at(self._grid.centres_m[self._cells])), t_s)
        return moved

    def include(self, t_s: float, x_m: float, y_m: float) -> None:
        self._add(self._grid.within(x_m, y_m, START_M / 2), t_s)

    def any_in(self, area: Array, doubts: int | None = None) -> bool:
        """Whether they could be in an area of the grid; and if `doubts` are given, for one of those reasons."""
        cells = self._cells[area[self._cells]]
        return bool(len(cells) if doubts is None else (self._state["doubts"][cells] & doubts).any())

    def still_covered(self, area: Array, doubts: int) -> bool:
        """Whether the very place at which they were lost has yet to be seen, for one of those reasons."""
        cells = self._state[self._cells[area[self._cells]]]
        return bool((cells["doubts"][cells["lost_here"]] & doubts).any())

    def something_s(self, area: Array) -> float:
        """For how long something has been found at a place where they could be, up to a limit."""
        return float(self._state["to_rule_out_s"][self._cells[area[self._cells]]].max(initial=EMPTY_S)) - EMPTY_S

    def hidden_near(self, person: Person) -> bool:
        """Whether they could be behind something, or out of the picture, close to that position."""
        near = self._state[self._grid.within(person.x_m, person.y_m, SAME_PERSON_M)]
        return bool((near["doubts"][near["to_rule_out_s"] > 0] & (NEVER_SEEN | BEHIND_VEHICLE)).any())

    def _stray(self, t_s: float, ground: JoinedMap, step_m: float) -> None:
        """While nothing is seen, they can walk over open ground to any hiding place where people wait."""
        if step_m and self._strayed_m < STRAY_M:
            self._strayed_m = min(self._strayed_m + step_m, STRAY_M)
            cells = self._grid.within(self._seen.x_m, self._seen.y_m, START_M + self._strayed_m)
            self._add(self._hidden(cells[self._grid.waiting[cells]], ground, NEVER_SEEN | BEHIND_VEHICLE), t_s)

    def _spread(self, t_s: float, ground: JoinedMap) -> bool:
        """By one cell. Returns whether there was anywhere to go."""
        cover = NEVER_SEEN | SOMETHING_THERE | (BEHIND_VEHICLE if t_s - self._began_s < BEHIND_TRAFFIC_S else 0)
        cells = self._hidden(_neighbours(self._state, self._cells, self._grid.shape[1]), ground, cover)
        if not len(cells):
            return False
        self.may_have_gone |= bool(self._grid.border[cells].any())
        return self._add(cells[~self._grid.border[cells]], t_s)

    def _hidden(self, cells: Array, ground: JoinedMap, cover: int) -> Array:
        if not len(cells):
            return cells
        return _covered(cells, ground.doubts(self._grid.centres_m[cells]), self._grid.behind_post, cover)

    def _add(self, cells: Array, t_s: float) -> bool:
        cells = cells[self._state["to_rule_out_s"][cells] == 0]
        self._state[cells] = (EMPTY_S, t_s - self._began_s, NOT_LOOKED_AT, False)
        self._cells = np.concatenate([self._cells, cells])
        self.may_have_crossed |= bool(self._grid.past_an_end[cells].any())
        return len(cells) > 0


def warm(grid: Grid) -> None:
    """Compiles now, not when the first person is lost."""
    state, cells, doubts = np.zeros(0, CELL), np.empty(0, np.int64), np.empty(0, np.uint16)
    _review(state, cells, doubts, grid.behind_post, 0.0)
    _covered(_neighbours(state, cells, 1), doubts, grid.behind_post, 0)


@kernel
def _real(doubts: int, behind_post: bool) -> int:
    return doubts & ~BEHIND_OCCLUDER if behind_post else doubts


@kernel
def _review(state: Array, cells: Array, doubts: Array, behind_post: Array, t_s: float) -> Array:
    """Take in one frame's doubts about the cells. Returns those that are not ruled out."""
    kept, count = np.empty_like(cells), 0
    for i in range(len(cells)):
        cell, now = state[cells[i]], _real(int(doubts[i]), behind_post[cells[i]])
        if now & IN_FOOTPRINT:
            cell.to_rule_out_s = 0.0
        elif now & (NEVER_SEEN | SOMETHING_THERE) or not now & NOT_LOOKED_AT:
            look_s, cell.looked_s, cell.doubts = min(t_s - cell.looked_s, LOOK_S), t_s, now
            if now & SOMETHING_THERE:
                cell.to_rule_out_s = min(cell.to_rule_out_s + look_s, MOST_EMPTY_S)
            elif now == 0:
                cell.to_rule_out_s, cell.lost_here = max(cell.to_rule_out_s - look_s, 0.0), False
        elif cell.doubts & NOT_LOOKED_AT:  # a change that was noticed between looks has gone again
            cell.doubts = now
        if cell.to_rule_out_s > 0:
            kept[count] = cells[i]
            count += 1
    return kept[:count]


@kernel
def _neighbours(state: Array, cells: Array, columns: int) -> Array:
    """The cells next to those from which they could walk on unseen.

    Something that stays in a place may be them, and is followed if it crawls on. Passing clutter leads nowhere.
    """
    found, listed, count = np.empty(4 * len(cells), np.int64), np.zeros(len(state), np.bool_), 0
    for cell in cells:
        stays = state[cell].doubts & SOMETHING_THERE and state[cell].to_rule_out_s >= EMPTY_S + STAYS_S
        if stays or state[cell].doubts & (NEVER_SEEN | BEHIND_VEHICLE | NOT_LOOKED_AT):
            for other in (cell - 1, cell + 1, cell - columns, cell + columns):
                if state[other].to_rule_out_s == 0 and not listed[other]:
                    found[count], listed[other] = other, True
                    count += 1
    return found[:count]


@kernel
def _covered(cells: Array, doubts: Array, behind_post: Array, cover: int) -> Array:
    kept, count = np.empty_like(cells), 0
    for i in range(len(cells)):
        if _real(int(doubts[i]), behind_post[cells[i]]) & cover and not doubts[i] & IN_FOOTPRINT:
            kept[count] = cells[i]
            count += 1
    return kept[:count]
