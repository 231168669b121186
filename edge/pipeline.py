"""The one path from frames to a result, which every command shares. Nothing here depends on a clock."""

from collections.abc import Mapping, Set
from types import MappingProxyType
from typing import Any

import cv2
import numpy as np

from edge.channel import CpuMeter
from edge.channels import Channels
from edge.config import Site
from edge.rules import Rules
from edge.rules.events import Event
from edge.rules.result import Result, Sighting, Step
from edge.sources.frame import Frame
from edge.trust.announcer import Announcer
from edge.trust.faults import Fault
from edge.trust.stage import Trust
from edge.trust.verdict import Faults
from trackers.arrays import TRACK, Array
from trackers.fusion.ground import JoinedMap
from trackers.fusion.people import Fusion

NO_TRACKS = np.empty(0, TRACK)
NOTHING: Mapping[str, Any] = MappingProxyType({})


class Pipeline:
    def __init__(self, site: Site) -> None:
        cv2.setNumThreads(1)  # on small pictures, OpenCV's pool costs more CPU than it saves time
        self.site, self.cpu, self.channels, self.fusion = site, CpuMeter(), Channels(site), Fusion()
        self._trust, self._announcer, self._rules = Trust(site, self.channels.faults), Announcer(), Rules(site)
        self._t_s = 0.0
        self._phases: dict[str, str | None] = {}
        self._held_at_stop: set[str] = set()

    def step(self, *frames: Frame, recorded: Mapping[str, Faults] = NOTHING) -> Result:
        """Take in the frames that have come: one or more, each of another camera."""
        t_s, now_s = max(each.t_s for each in frames), max(each.t_s + each.delay_s for each in frames)
        return self._step(t_s, max(now_s, self._t_s), {frame.camera: frame for frame in frames}, recorded)

    def wait(self, t_s: float, picture_age_s: float, recorded: Mapping[str, Faults] = NOTHING) -> Result:
        """Let time pass with no frame. The newest picture, of whichever camera, is that old."""
        now_s = max(channel.t_s for channel in self.channels.values()) + picture_age_s
        overdue = any(each.is_overdue(now_s - each.t_s) for each in self.channels.values())
        return self._step(t_s, now_s, {}, recorded) if recorded or overdue else self.last_word()

    def _step(self, t_s: float, now_s: float, frames: Mapping[str, Frame], recorded: Mapping[str, Faults]) -> Result:
        # A frame can have been captured before another camera's, or before it was given up for missing.
        t_s = self._t_s = max(float(t_s), self._t_s)
        channels, fusion = self.channels, self.fusion
        self.cpu.start()
        frames = channels.look(t_s, now_s, frames, recorded, self.cpu)

        sights = channels.sights()
        tracks = fusion.update(t_s, sights)
        seen = {name: channels.sighting(name, frame, tracks, fusion) for name, frame in frames.items()}
        self.cpu.charge("track")

        ground = JoinedMap(sights)
        channels.compare(t_s, sights, fusion)
        if seen or channels.any_sound:
            verdict = self._trust.judge(t_s, channels.faults, ground, tracks, channels.watching)
        else:
            verdict = self._trust.judge_blind(channels.faults)
        self.cpu.charge("sight")

        events = self._announcer.events(t_s, verdict)
        events += self._rules.update(t_s, tracks, ground if verdict.sees else ground.unseen(), verdict)
        result = self._result(Step.FRAME if seen else Step.NO_FRAME, events, seen, tracks)
        self.cpu.charge("rules")
        return result

    def last_word(self) -> Result:
        return self._result(Step.NOTHING, [])

    def reconfigure(self, site: Site) -> Result:
        self.site, t_s, held = site, self._t_s, self._rules.holding_unseen()
        self.channels.reconfigure(site, t_s)
        events = self._rules.reconfigure(site, t_s)
        events += self._announcer.events(t_s, self._trust.reconfigure(site, self.channels.faults))
        self._trust.owe(held - self._rules.holding_unseen())  # new calibrations make the rules start afresh
        self.set_phases(self._phases)
        return self._result(Step.RELOAD, events)

    def finish(self) -> Result:
        """End all that is open. From here on nobody watches, so every crossing reads as a fault."""
        self._trust.judge_blind(dict.fromkeys(self.channels, frozenset({Fault.STOPPED})))
        self._held_at_stop = self._rules.holding_unseen()
        return self._result(Step.STOP, self._rules.finish(self._t_s))

    def set_phases(self, phases: Mapping[str, str | None]) -> None:
        self._phases = dict(phases)
        for crossing, phase in phases.items():
            self._rules.set_phase(crossing, phase)

    def learned(self, lately_held: Set[str] = frozenset()) -> dict[str, Any]:
        """`lately_held` names further crossings at which someone may be out of sight when this is next read."""
        held = self._held_at_stop | self._rules.holding_unseen() | set(lately_held)
        return {"views": self.channels.learned(), "trust": self._trust.learned(held), "rules": self._rules.learned()}

    def restore(self, state: dict[str, Any]) -> None:
        """Whoever was hidden still is, through whatever calibration."""
        views = dict(state["views"])
        self._trust.restore(state["trust"])
        self.channels.restore(views)
        if self.site.fingerprints & views.keys():
            self._rules.restore(state["rules"])

    def warm(self) -> None:
        """Compile or load every kernel, so that the first frames are not late."""
        tracks, faults = Fusion.warm(), self.channels.faults
        ground = JoinedMap.of_empty(view.ground for view in self.site.views.values())
        ground.doubts([0, 0])  # for a site with no crossing yet
        Rules(self.site).update(0.0, tracks, ground, Trust(self.site, faults).judge(0.0, faults, ground, tracks, False))
        for channel in self.channels.values():
            channel.warm()

    def _result(
        self, step: Step, events: list[Event], seen: Mapping[str, Sighting] = NOTHING, tracks: Array = NO_TRACKS
    ) -> Result:
        verdict, rules = self._trust.verdict, self._rules
        return Result(
            step=step,
            t_s=self._t_s,
            site=self.site,
            phases=self._phases,
            sightings=seen,
            tracks=tracks,
            verdict=verdict,
            events=events,
            states=rules.states(verdict),
            holding_unseen=rules.holding_unseen(),
            intents=rules.intents(),
            alarms=rules.alarms + self.channels.alarms(verdict.cameras),
        )
