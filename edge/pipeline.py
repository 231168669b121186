"""The one path from a frame to a result, which every command shares. Nothing here depends on a clock."""

from collections.abc import Mapping, Set
from typing import Any

import cv2
import numpy as np

from edge.channel import Channel, CpuMeter, Sighting
from edge.config import Site
from edge.detectors import Detector
from edge.rules import Rules
from edge.rules.events import Event
from edge.rules.result import Result, Step
from edge.sources import Source
from edge.sources.frame import Frame
from edge.trust.faults import Fault
from edge.trust.stage import Trust
from edge.trust.verdict import Announcer, Faults
from trackers.arrays import TRACK, Detections
from trackers.multi.tracker import Tracker

NO_TRACKS, NOT_LOOKED = np.empty(0, TRACK), Detections.not_looked()


class Pipeline:
    """`recorded` holds the faults that a live run found, when its recording is replayed without the pictures."""

    def __init__(self, site: Site, detector: Detector | None, source: Source | None = None) -> None:
        cv2.setNumThreads(1)  # on small pictures, OpenCV's pool costs more CPU than it saves time
        self.site, self.cpu = site, CpuMeter()
        self.channel = Channel(site, source, detector)
        self._trust, self._announcer, self._rules = Trust(site), Announcer(), Rules(site)
        self._phases: dict[str, str | None] = {}
        self._t_s = 0.0
        self._held_at_stop: set[str] = set()

    def step(self, frame: Frame, recorded: Faults = frozenset()) -> Result:
        self.cpu.start()
        seen = self.channel.look(frame, self.cpu)
        t_s = self._advance(frame.t_s)
        verdict = self._trust.judge(t_s, seen.signs, seen.ground, seen.detections.watching, seen.tracks, recorded)
        self.cpu.charge("sight")
        events = self._rules.update(t_s, seen.tracks, seen.ground if verdict.sees else seen.ground.unseen(), verdict)
        result = self._result(Step.FRAME, self._announcer.events(t_s, verdict) + events, frame, seen)
        self.cpu.charge("rules")
        return result

    def wait(self, t_s: float, picture_age_s: float, recorded: Faults = frozenset()) -> Result:
        """Let time pass with no frame."""
        signs = self.channel.silence(picture_age_s)
        if not signs and not recorded:
            return self.last_word()
        t_s = self._advance(t_s)
        verdict = self._trust.judge_blind(t_s, signs, recorded)
        events = self._rules.update(t_s, NO_TRACKS, self.channel.tracker.occupancy().unseen(), verdict)
        return self._result(Step.NO_FRAME, self._announcer.events(t_s, verdict) + events)

    def last_word(self) -> Result:
        return self._result(Step.NOTHING, [])

    def reconfigure(self, site: Site) -> Result:
        self.site, t_s, held = site, self._t_s, self._rules.holding_unseen()
        self.channel.reconfigure(site)
        events = self._rules.reconfigure(site, t_s)
        events += self._announcer.events(t_s, self._trust.reconfigure(site))
        self._trust.owe(held - self._rules.holding_unseen())  # a new calibration makes the rules start afresh
        self.set_phases(self._phases)
        return self._result(Step.RELOAD, events)

    def finish(self) -> Result:
        """End all that is open. From here on nobody watches, so every crossing reads as a fault."""
        self._trust.stop()
        self._held_at_stop = self._rules.holding_unseen()
        return self._result(Step.STOP, self._rules.finish(self._t_s))

    def set_phases(self, phases: Mapping[str, str | None]) -> None:
        self._phases = dict(phases)
        for crossing, phase in phases.items():
            self._rules.set_phase(crossing, phase)

    def learned(self, lately_held: Set[str] = frozenset()) -> dict[str, Any]:
        """`lately_held` names further crossings at which someone may be out of sight when this is next read."""
        trust = self._trust.learned(self._held_at_stop | self._rules.holding_unseen() | set(lately_held))
        parts = {"channel": self.channel.learned(), "trust": trust, "rules": self._rules.learned()}
        return {"geometry": self.site.calibration.fingerprint, **parts}

    def restore(self, state: dict[str, Any]) -> None:
        """What was learned through another calibration is of another view. Whoever was hidden still is."""
        self._trust.restore(state["trust"])
        if state["geometry"] == self.site.calibration.fingerprint:
            self.channel.restore(dict(state["channel"]))
            self._rules.restore(state["rules"])

    def warm(self) -> None:
        """Compile or load every kernel, so that the first frames are not late."""
        tracks, ground = Tracker.warm(), self.channel.tracker.occupancy()
        verdict = Trust(self.site).judge(0.0, set(), ground, False, tracks, frozenset())
        ground.doubts([0, 0])  # for a site with no crossing yet
        Rules(self.site).update(0.0, tracks, ground, verdict)
        self.channel.warm()

    def _advance(self, t_s: float) -> float:
        """A frame can have been captured before the moment at which it was given up for missing."""
        self._t_s = max(float(t_s), self._t_s)
        return self._t_s

    def _result(
        self, step: Step, events: list[Event], frame: Frame | None = None, seen: Sighting | None = None
    ) -> Result:
        verdict, rules = self._trust.verdict, self._rules
        return Result(
            step=step,
            t_s=self._t_s,
            site=self.site,
            phases=self._phases,
            frame=frame,
            detections=seen.detections if seen else NOT_LOOKED,
            tracks=seen.tracks if seen else NO_TRACKS,
            verdict=verdict,
            events=events,
            states=rules.states(verdict),
            holding_unseen=rules.holding_unseen(),
            intents=rules.intents(),
            alarms=rules.alarms + [{"alarm": "nobody_seen"}] * (Fault.NOBODY_SEEN in verdict.unit),
        )
