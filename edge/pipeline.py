"""The one path from frames to a result, which every command shares. Nothing here depends on a clock."""

from collections.abc import Mapping, Set
from itertools import count
from types import MappingProxyType
from typing import Any

import cv2
import numpy as np

from edge.channel import Channel, CpuMeter
from edge.config import Site
from edge.detectors import Detector
from edge.rules import Rules
from edge.rules.events import Event
from edge.rules.result import Result, Sighting, Step
from edge.sources.frame import Frame
from edge.trust.alarms import camera_alarms
from edge.trust.announcer import Announcer
from edge.trust.faults import Fault
from edge.trust.stage import Trust
from edge.trust.verdict import Faults
from trackers.arrays import TRACK, Array
from trackers.fusion.agreement import Agreement
from trackers.fusion.ground import JoinedMap
from trackers.fusion.people import Fusion

NO_TRACKS = np.empty(0, TRACK)
NOTHING: Mapping[str, Any] = MappingProxyType({})


class Pipeline:
    """`recorded` holds each camera's faults in a live run, when its recording is replayed without the pictures."""

    def __init__(self, site: Site, detector: Detector | None = None) -> None:
        """`detector` is the first camera's. Others are given to their channels."""
        cv2.setNumThreads(1)  # on small pictures, OpenCV's pool costs more CPU than it saves time
        self.site, self.cpu, self.fusion = site, CpuMeter(), Fusion()
        self._numbers, self._t_s = count(), 0.0
        alone = len(site.views) == 1
        self.channels = {name: Channel(view, next(self._numbers), 0.0, alone) for name, view in site.views.items()}
        next(iter(self.channels.values())).detector = detector
        self._agreement, self._trust, self._announcer = Agreement(), Trust(site, self._faults()), Announcer()
        self._rules = Rules(site)
        self._phases: dict[str, str | None] = {}
        self._held_at_stop: set[str] = set()

    def step(self, *frames: Frame, recorded: Mapping[str, Faults] = NOTHING) -> Result:
        """Take in the frames that have come: one or more, each of another camera."""
        self.cpu.start()
        t_s, now_s = self._advance(max(each.t_s for each in frames)), max(each.t_s + each.delay_s for each in frames)
        by_camera = {frame.camera: frame for frame in frames}
        for name, channel in self.channels.items():
            if name in by_camera:
                by_camera[name] = channel.look(t_s, by_camera[name], recorded.get(name, frozenset()), self.cpu)
            else:
                channel.wait(t_s, max(t_s, now_s) - channel.t_s, recorded.get(name, frozenset()))
        return self._conclude(t_s, by_camera)

    def wait(self, t_s: float, picture_age_s: float, recorded: Mapping[str, Faults] = NOTHING) -> Result:
        """Let time pass with no frame. The newest picture, of whichever camera, is that old."""
        now_s = max(channel.t_s for channel in self.channels.values()) + picture_age_s
        if not recorded and not any(each.is_overdue(now_s - each.t_s) for each in self.channels.values()):
            return self.last_word()
        self.cpu.start()
        t_s = self._advance(t_s)
        for name, channel in self.channels.items():
            channel.wait(t_s, now_s - channel.t_s, recorded.get(name, frozenset()))
        return self._conclude(t_s, {})

    def _conclude(self, t_s: float, frames: Mapping[str, Frame]) -> Result:
        channels = self.channels.values()
        any_sound = any(channel.sound for channel in channels)
        sights = tuple(channel.sight(any_sound) for channel in channels)
        tracks = self.fusion.update(t_s, sights)
        seen = {name: self._sighting(self.channels[name], frame, tracks) for name, frame in frames.items()}
        self.cpu.charge("track")

        ground = JoinedMap(sights)
        self._agreement.update(t_s, sights if any_sound else (), self.fusion.tracks, self.fusion.members)
        if seen or any_sound:
            verdict = self._trust.judge(t_s, self._faults(), ground, tracks, any(each.watching for each in channels))
        else:
            verdict = self._trust.judge_blind(self._faults())
        self.cpu.charge("sight")

        events = self._announcer.events(t_s, verdict)
        events += self._rules.update(t_s, tracks, ground if verdict.sees else ground.unseen(), verdict)
        result = self._result(Step.FRAME if seen else Step.NO_FRAME, events, seen, tracks)
        self.cpu.charge("rules")
        return result

    def _sighting(self, channel: Channel, frame: Frame, people: Array) -> Sighting:
        """Also tells the camera's tracker what the others know."""
        assert frame.detections
        if len(self.channels) == 1:
            return Sighting(frame, frame.detections, people)
        if channel.sound:
            channel.tracker.guide(self.fusion.advice(channel.number, channel.t_s))
        return Sighting(frame, frame.detections, self.fusion.tracks_of(channel.number))

    def last_word(self) -> Result:
        return self._result(Step.NOTHING, [])

    def reconfigure(self, site: Site) -> Result:
        """A camera is the same one if it keeps its name, or else its calibration."""
        self.site, t_s, held = site, self._t_s, self._rules.holding_unseen()
        gone = {
            each.site.calibration.fingerprint: each for name, each in self.channels.items() if name not in site.views
        }
        before, self.channels = self.channels, {}
        for name, view in site.views.items():
            channel = before.get(name) or gone.pop(view.calibration.fingerprint, None)
            if channel and channel.site.calibration.fingerprint != view.calibration.fingerprint:
                self._agreement.forget(channel.number)
            if channel:
                channel.reconfigure(view)
            self.channels[name] = channel or Channel(view, next(self._numbers), t_s)
        events = self._rules.reconfigure(site, t_s)
        events += self._announcer.events(t_s, self._trust.reconfigure(site, self._faults()))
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
        return {
            "views": {each.site.calibration.fingerprint: each.learned() for each in self.channels.values()},
            "trust": self._trust.learned(self._held_at_stop | self._rules.holding_unseen() | set(lately_held)),
            "rules": self._rules.learned(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        """What was learned through another calibration is of another view. Whoever was hidden still is."""
        views = dict(state["views"])
        self._trust.restore(state["trust"])
        for channel in self.channels.values():
            if own := views.get(channel.site.calibration.fingerprint):
                channel.restore(dict(own))
        if self.site.fingerprints & views.keys():
            self._rules.restore(state["rules"])

    def warm(self) -> None:
        """Compile or load every kernel, so that the first frames are not late."""
        tracks = Fusion.warm()
        ground = JoinedMap.of_empty(view.ground for view in self.site.views.values())
        ground.doubts([0, 0])  # for a site with no crossing yet
        verdict = Trust(self.site, self._faults()).judge(0.0, self._faults(), ground, tracks, False)
        Rules(self.site).update(0.0, tracks, ground, verdict)
        for channel in self.channels.values():
            channel.warm()

    def _faults(self) -> dict[str, Faults]:
        return {name: channel.trust.faults for name, channel in self.channels.items()}

    def _advance(self, t_s: float) -> float:
        """A frame can have been captured before another camera's, or before it was given up for missing."""
        self._t_s = max(float(t_s), self._t_s)
        return self._t_s

    def _result(
        self, step: Step, events: list[Event], seen: Mapping[str, Sighting] = NOTHING, tracks: Array = NO_TRACKS
    ) -> Result:
        verdict, rules = self._trust.verdict, self._rules
        names = {channel.number: name for name, channel in self.channels.items()}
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
            alarms=rules.alarms + camera_alarms(verdict.cameras, names, self._agreement.at_odds),
        )
