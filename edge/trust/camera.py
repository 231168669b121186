"""Whether one camera can be believed."""

from collections.abc import Set
from typing import Any

from edge.trust.faults import Fault
from edge.trust.latch import Latch
from edge.trust.verdict import Faults
from trackers.arrays import Array

SAVED_STEP_S = 3600  # so that a street with people in it gives the disk nothing new to write


class CameraTrust:
    """`recorded` holds the faults that a live run found, when its recording is replayed without the pictures."""

    def __init__(self, nobody_seen_s: float) -> None:
        self.nobody_seen_s = nobody_seen_s
        self._latch = Latch(Fault.STARTING)
        self.faults = self._latch.faults
        self._nobody_s = 0.0  # of good sight since it saw anyone

    def judge(self, t_s: float, step_s: float, signs: Set[Fault], tracks: Array, recorded: Faults) -> None:
        """After a frame, which came `step_s` after the last."""
        if self._nobody_s and ((tracks["id"] > 0) & ~tracks["hidden"]).any():
            self._nobody_s = 0.0
        if self._nobody_s >= self.nobody_seen_s:  # likelier a blind camera than a deserted street
            signs = signs | {Fault.NOBODY_SEEN}
        self.faults = self._latch.update(t_s, signs) | recorded
        if not self.faults - {Fault.STARTING}:
            self._nobody_s += step_s

    def judge_blind(self, t_s: float, signs: Set[Fault], recorded: Faults) -> None:
        """With no frame, faults can begin but none can end."""
        self.faults = (self._latch.update(t_s, signs | self._latch.faults) if signs else self._latch.faults) | recorded

    def learned(self) -> float:
        limit_s = self.nobody_seen_s
        return limit_s if self._nobody_s >= limit_s else self._nobody_s // SAVED_STEP_S * SAVED_STEP_S

    def restore(self, nobody_s: Any) -> None:
        if isinstance(nobody_s, float) and nobody_s >= 0:
            self._nobody_s = nobody_s
