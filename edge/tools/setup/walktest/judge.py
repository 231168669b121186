"""Whether one check has been done, and what the signal was told meanwhile. A call for a fault proves nothing."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from edge.rules.result import Result
from edge.tools.setup.walktest.plan import WAIT_S, Check
from trackers.arrays import Array

NEAR_M = 1.25  # to a spot, given a calibration's errors
LEAST_APPROACH_M, LEAST_ALIGNMENT = 2.0, 0.75  # the second is a cosine
PATIENCE_S = 4.0  # for a call, once someone stands at the kerb
STILL_MPS = 0.5
FRESH_S = 1.5  # someone who is missed for longer is lost
GAP_S = 0.5  # of no call, or of an empty roadway, which fails a check
NOBODY = "nobody has been found there"


@dataclass(frozen=True)
class Outcome:
    status: Literal["to do", "running", "passed", "failed", "skipped"]
    note: str = ""


def found_in(result: Result) -> dict[int, Array]:
    """The tracks of the people who are really seen, and not only believed to be there."""
    tracks = result.tracks
    lost = tracks["hidden"] & (tracks["unseen_s"] > FRESH_S)
    return {int(each["id"]): each for each in tracks[(tracks["id"] > 0) & ~lost]}


class Judge:
    def __init__(self, check: Check) -> None:
        self._check = check
        self._start_over()

    def _start_over(self) -> None:
        self._walkers: set[int] = set()  # those who have begun it properly
        self._arrived_s: dict[int, float] = {}
        self._called_s: dict[int, float] = {}
        self._held_s = self._gap_s = 0.0
        self._share = 0.0  # of the way across, where the crosser was last found
        self._last_m: Array | None = None  # likewise
        self._t_s: float | None = None

    def observe(self, result: Result) -> Outcome:
        step_s, self._t_s = result.t_s - (result.t_s if self._t_s is None else self._t_s), result.t_s
        state, found = result.states[f"crossing/{self._check.crossing}"], found_in(result)
        if state["reason"] == "fault":
            self._start_over()
            return Outcome("running", "the crossing has a fault, so it calls whoever is there")
        if self._check.kind == "cross":
            return self._cross(found, bool(state["on_crossing"]), step_s)
        callers = {
            each["track"] for each in result.intents if each["crossing"] == self._check.crossing and each["calling"]
        }
        if self._check.kind == "wait":
            return self._wait(found, callers, bool(state["call"]), step_s)
        return self._approach(found, callers, result.t_s)

    def _approach(self, found: Mapping[int, Array], callers: set[int], t_s: float) -> Outcome:
        start_m, end_m = self._check.start_m, self._check.end_m
        way = (start_m - end_m) / np.linalg.norm(start_m - end_m)
        self._walkers &= found.keys() | callers
        self._called_s = {each: self._called_s.get(each, t_s) for each in callers}
        for number, track in found.items():
            distance_m = float(np.linalg.norm(offset_m := track["xy_m"] - end_m))
            if distance_m > LEAST_APPROACH_M and offset_m @ way > LEAST_ALIGNMENT * distance_m:
                self._walkers.add(number)
        there = self._walkers & self._near(found, end_m)
        self._arrived_s = {each: self._arrived_s.get(each, t_s) for each in there}
        for number, arrived_s in self._arrived_s.items():
            if number in callers:
                lead_s = arrived_s - self._called_s[number]
                return Outcome("passed", f"called {abs(lead_s):.1f} s {'before' if lead_s >= 0 else 'after'} arriving")
            if t_s - arrived_s > PATIENCE_S:
                return Outcome("failed", f"found at the kerb, but no call in {PATIENCE_S:g} s")
        return Outcome("running", "found on the way, but not at the kerb" if self._walkers else NOBODY)

    def _wait(self, found: Mapping[int, Array], callers: set[int], call: bool, step_s: float) -> Outcome:
        near = self._near(found, self._check.end_m)
        standing = {each for each in near if np.linalg.norm(found[each]["velocity_mps"]) < STILL_MPS}
        self._walkers = (self._walkers | standing) - (found.keys() - near)  # less whoever was seen to walk off
        if not self._walkers:
            self._held_s = self._gap_s = 0.0
            return Outcome("running", NOBODY)
        if not self._walkers & near:  # a call may be held for them for a while, but they stand in a blind spot
            return Outcome("failed", "a blind spot, where someone standing was found and then lost")
        if call and self._walkers & callers:
            self._held_s, self._gap_s = self._held_s + step_s, 0.0
        else:
            self._gap_s += step_s
        if self._held_s and self._gap_s > GAP_S:
            return Outcome("failed", f"the call dropped after {self._held_s:.0f} s")
        if self._gap_s > PATIENCE_S:
            return Outcome("failed", f"found, but no call in {PATIENCE_S:g} s")
        if self._held_s >= WAIT_S:
            return Outcome("passed", f"called for {WAIT_S:g} s with no break")
        return Outcome("running", f"found, and called for {self._held_s:.0f} of {WAIT_S:g} s")

    def _cross(self, found: Mapping[int, Array], occupied: bool, step_s: float) -> Outcome:
        start_m, way_m = self._check.start_m, self._check.end_m - self._check.start_m
        shares = {number: float((each["xy_m"] - start_m) @ way_m / (way_m @ way_m)) for number, each in found.items()}
        if self._share < 0.2:  # nobody is properly on the way yet
            self._walkers = self._near(found, start_m, 2 * NEAR_M) | (self._walkers & found.keys())
        elif not self._walkers & found.keys() and self._last_m is not None:  # found anew, under another id
            self._walkers |= self._near(found, self._last_m, 2 * NEAR_M)
        if leaders := self._walkers & found.keys():
            leader = max(leaders, key=shares.__getitem__)
            self._share, self._last_m = shares[leader], found[leader]["xy_m"].copy()
        if self._share < 0.2:
            return Outcome("running", "found at the kerb, but not on the roadway" if self._walkers else NOBODY)
        if self._share > 0.9:
            return Outcome("passed", "on the crossing all the way")
        self._gap_s = 0.0 if occupied else self._gap_s + step_s
        if self._gap_s > GAP_S:
            return Outcome("failed", f"the crossing read as empty, {self._share:.0%} of the way across")
        return Outcome("running", f"followed for {self._share:.0%} of the way")

    @staticmethod
    def _near(found: Mapping[int, Array], spot_m: Array, reach_m: float = NEAR_M) -> set[int]:
        return {number for number, track in found.items() if np.linalg.norm(track["xy_m"] - spot_m) < reach_m}
