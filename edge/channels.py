"""A site's cameras together: a channel for each, by its name."""

from collections.abc import Mapping
from itertools import count
from typing import Any

from edge.channel import Channel, CpuMeter
from edge.config import Site
from edge.rules.result import Alarm, Sighting
from edge.sources.frame import Frame
from edge.trust.alarms import camera_alarms
from edge.trust.verdict import Faults
from trackers.arrays import Array
from trackers.fusion.agreement import Agreement
from trackers.fusion.ground import Sight
from trackers.fusion.people import Fusion


class Channels(dict[str, Channel]):
    """`recorded` holds each camera's faults in a live run, when its recording is replayed without the pictures."""

    def __init__(self, site: Site) -> None:
        self._numbers, self._agreement, alone = count(), Agreement(), len(site.views) == 1
        super().__init__({name: Channel(view, next(self._numbers), 0.0, alone) for name, view in site.views.items()})

    @property
    def faults(self) -> dict[str, Faults]:
        return {name: channel.trust.faults for name, channel in self.items()}

    @property
    def any_sound(self) -> bool:
        return any(channel.sound for channel in self.values())

    @property
    def watching(self) -> bool:
        return any(channel.watching for channel in self.values())

    def look(
        self, t_s: float, now_s: float, frames: Mapping[str, Frame], recorded: Mapping[str, Faults], cpu: CpuMeter
    ) -> dict[str, Frame]:
        """Returns the frames with all that was found. For a camera that has none, time passes."""
        looked = {}
        for name, channel in self.items():
            if name in frames:
                looked[name] = channel.look(t_s, frames[name], recorded.get(name, frozenset()), cpu)
            else:
                channel.wait(t_s, now_s - channel.t_s, recorded.get(name, frozenset()))
        return looked

    def sights(self) -> tuple[Sight, ...]:
        any_sound = self.any_sound
        return tuple(channel.sight(any_sound) for channel in self.values())

    def compare(self, t_s: float, sights: tuple[Sight, ...], fusion: Fusion) -> None:
        """Note whether the cameras put the same people in the same places."""
        self._agreement.update(t_s, sights if self.any_sound else (), fusion.tracks, fusion.members)

    def sighting(self, name: str, frame: Frame, people: Array, fusion: Fusion) -> Sighting:
        """Also tells the camera's tracker what the others know."""
        assert frame.detections
        if len(self) == 1:
            return Sighting(frame, frame.detections, people)
        channel = self[name]
        if channel.sound:
            channel.tracker.guide(fusion.advice(channel.number, channel.t_s))
        return Sighting(frame, frame.detections, fusion.tracks_of(channel.number))

    def alarms(self, faults: Mapping[str, Faults]) -> list[Alarm]:
        return camera_alarms(faults, {each.number: name for name, each in self.items()}, self._agreement.at_odds)

    def reconfigure(self, site: Site, t_s: float) -> None:
        """A camera is the same one if it keeps its name, or else its calibration."""
        gone = {each.site.calibration.fingerprint: each for name, each in self.items() if name not in site.views}
        before = dict(self)
        self.clear()
        for name, view in site.views.items():
            channel = before.get(name) or gone.pop(view.calibration.fingerprint, None)
            if channel and channel.site.calibration.fingerprint != view.calibration.fingerprint:
                self._agreement.forget(channel.number)
            if channel:
                channel.reconfigure(view)
            self[name] = channel or Channel(view, next(self._numbers), t_s)

    def learned(self) -> dict[str, Any]:
        return {channel.site.calibration.fingerprint: channel.learned() for channel in self.values()}

    def restore(self, views: Mapping[str, Any]) -> None:
        """What was learned through another calibration is of another view."""
        for channel in self.values():
            if own := views.get(channel.site.calibration.fingerprint):
                channel.restore(dict(own))
