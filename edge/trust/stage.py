"""The stage that gives each crossing its verdict."""

from collections.abc import Iterable, Set
from typing import Any

from edge.config import Site
from edge.trust.coverage import Coverage
from edge.trust.faults import Fault
from edge.trust.latch import SERVED_S, Latch
from edge.trust.verdict import Faults, Verdict
from trackers.arrays import Array
from trackers.ground.occupancy import Occupancy

SAVED_STEP_S = 3600  # so that a street with people in it gives the disk nothing new to write


class Trust:
    """`recorded` holds the faults that a live run found, when its recording is replayed without the pictures."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._unit = Latch(Fault.STARTING)
        self._crossings = {crossing.name: Coverage(crossing) for crossing in site.crossings}
        self._t_s: float | None = None
        self._nobody_s = 0.0  # of good sight since anyone was seen
        self.verdict = self._conclude(self._unit.faults)

    def judge(
        self, t_s: float, signs: Set[Fault], ground: Occupancy, watching: bool, tracks: Array, recorded: Faults
    ) -> Verdict:
        """After a frame. `signs` are those of its camera."""
        step_s, self._t_s = 0.0 if self._t_s is None else t_s - self._t_s, t_s
        if ((tracks["id"] > 0) & ~tracks["hidden"]).any():
            self._nobody_s = 0.0
        if self._nobody_s >= self._site.signal.nobody_seen_s:  # likelier a blind unit than a deserted street
            signs = signs | {Fault.NOBODY_SEEN}
        faults = self._unit.update(t_s, signs) | recorded

        if not faults - {Fault.STARTING}:
            self._nobody_s += step_s
        for coverage in self._crossings.values():
            coverage.update(t_s, step_s, ground, watching, self._site.signal.hidden_kerb_s)
        return self._conclude(faults)

    def judge_blind(self, t_s: float, signs: Set[Fault], recorded: Faults) -> Verdict:
        """With no frame, faults can begin but none can end."""
        return self._conclude(self._unit.update(t_s, signs | self._unit.faults) | recorded)

    def stop(self) -> Verdict:
        return self._conclude(frozenset({Fault.STOPPED}))

    def reconfigure(self, site: Site) -> Verdict:
        """Every fault in force stays. A crossing that is new, or lies elsewhere in the picture, starts again."""
        moved = site.calibration.fingerprint != self._site.calibration.fingerprint
        before, self._site, self._crossings = self._crossings, site, {}
        for crossing in site.crossings:
            old = before.get(crossing.name)
            unchanged = old and old.crossing == crossing and not moved
            new = self._crossings[crossing.name] = old if old and unchanged else Coverage(crossing)
            new.owed_s = old.owed_s if old else 0.0
        return self._conclude(self.verdict.unit)

    def owe(self, crossings: Iterable[str]) -> None:
        """Someone was out of sight at each, and nothing knows any longer where. Only a walk phase settles that."""
        for name in self._crossings.keys() & crossings:
            self._crossings[name].owed_s = SERVED_S

    def learned(self, holding_unseen: Set[str]) -> dict[str, Any]:
        """`holding_unseen` names the crossings that the rules hold for someone out of sight."""
        limit_s = self._site.signal.nobody_seen_s
        nobody_s = limit_s if self._nobody_s >= limit_s else self._nobody_s // SAVED_STEP_S * SAVED_STEP_S
        owed = {name for name, coverage in self._crossings.items() if coverage.owed_s > 0}
        return {"nobody_s": nobody_s, "someone_hidden": sorted(owed | set(holding_unseen))}

    def restore(self, state: Any) -> None:
        if not isinstance(state, dict):
            return
        if isinstance(nobody_s := state.get("nobody_s"), float) and nobody_s >= 0:
            self._nobody_s = nobody_s
        if isinstance(hidden := state.get("someone_hidden"), list):
            self.owe(name for name in self._crossings if name in hidden)

    def _conclude(self, unit: Faults) -> Verdict:
        self.verdict = Verdict(unit, {name: coverage.latch.faults for name, coverage in self._crossings.items()})
        return self.verdict
