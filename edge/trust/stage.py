"""The stage that gives each crossing its verdict."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

from edge.config import Site
from edge.trust.coverage import Coverage, Look
from edge.trust.faults import Fault
from edge.trust.latch import SERVED_S
from edge.trust.verdict import UNANNOUNCED, Faults, Verdict
from trackers.arrays import Array
from trackers.fusion.ground import JoinedMap


class Trust:
    """`cameras` always holds each camera's faults, by its name."""

    def __init__(self, site: Site, cameras: Mapping[str, Faults]) -> None:
        self._site = site
        self._crossings = {crossing.name: Coverage(crossing) for crossing in site.crossings}
        self._t_s: float | None = None
        self.verdict = self.judge_blind(cameras)

    def judge(
        self, t_s: float, cameras: Mapping[str, Faults], ground: JoinedMap, tracks: Array, watching: bool
    ) -> Verdict:
        step_s, self._t_s = 0.0 if self._t_s is None else t_s - self._t_s, t_s
        down = Fault.CAMERA_DOWN if any(faults - UNANNOUNCED for faults in cameras.values()) else Fault.STARTING
        look = Look(t_s, step_s, ground, tracks, watching, down)
        for coverage in self._crossings.values():
            coverage.update(look, self._site.signal.hidden_kerb_s)
        return self.judge_blind(cameras)

    def judge_blind(self, cameras: Mapping[str, Faults]) -> Verdict:
        """With no news of the ground. While one camera is sound, the others' faults are not the unit's."""
        unit = frozenset[Fault]().union(*cameras.values()) if all(cameras.values()) else frozenset()
        crossings = {name: coverage.latch.faults for name, coverage in self._crossings.items()}
        self.verdict = Verdict(unit, crossings, cameras)
        return self.verdict

    def reconfigure(self, site: Site, cameras: Mapping[str, Faults]) -> Verdict:
        """Every fault in force stays. A crossing that is new, or lies elsewhere in a picture, starts again."""
        old_views, new_views = self._site.fingerprints, site.fingerprints
        moved = bool(old_views - new_views and new_views - old_views)  # not for a camera that only comes or goes
        before, self._site, self._crossings = self._crossings, site, {}
        for crossing in site.crossings:
            old = before.get(crossing.name)
            unchanged = old and old.crossing == crossing and not moved
            new = self._crossings[crossing.name] = old if old and unchanged else Coverage(crossing)
            new.owed_s = old.owed_s if old else 0.0
        return self.judge_blind(cameras)

    def owe(self, crossings: Iterable[str]) -> None:
        """Someone was out of sight at each, and nothing knows any longer where. Only a walk phase settles that."""
        for name in self._crossings.keys() & crossings:
            self._crossings[name].owed_s = SERVED_S

    def learned(self, holding_unseen: Set[str]) -> dict[str, Any]:
        """`holding_unseen` names the crossings that the rules hold for someone out of sight."""
        owed = {name for name, coverage in self._crossings.items() if coverage.owed_s > 0}
        unseen = {name: ends for name, each in self._crossings.items() if (ends := each.footfall.unseen_ends)}
        return {"someone_hidden": sorted(owed | set(holding_unseen)), "nobody_at_kerb": unseen}

    def restore(self, state: Any) -> None:
        if isinstance(state, dict) and isinstance(hidden := state.get("someone_hidden"), list):
            self.owe(name for name in self._crossings if name in hidden)
        if isinstance(state, dict) and isinstance(unseen := state.get("nobody_at_kerb"), dict):
            for name in self._crossings.keys() & unseen.keys():
                self._crossings[name].footfall.restore(unseen[name])
