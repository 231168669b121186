"""The videos and detection files of a replay, as steps in the order of their times."""

import heapq
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from edge import InputError
from edge.channel import Channel, check_aspect
from edge.config import Site
from edge.config.site import UNNAMED, blaming
from edge.detectors import create_detector
from edge.sources import frames, open_source, public_name
from edge.sources.frame import Frame
from edge.sources.mot import read_detections
from trackers.arrays import Detections

NOBODY = Detections.nobody()


def by_camera(site: Site, option: str, values: Sequence[str]) -> dict[str, str]:
    """An option's files, each given as NAME=FILE. A lone camera needs no name."""
    files: dict[str, str] = {}
    for value in values:
        name, _, file = value.partition("=")
        if name == UNNAMED or name not in site.views:
            if len(site.views) > 1:
                raise InputError(f"{option} must be NAME=FILE, with the name of a camera: {', '.join(site.views)}")
            name, file = next(iter(site.views)), value
        if name in files:
            raise InputError(f"{option} is given twice for one camera")
        files[name] = file
    return files


@dataclass(frozen=True)
class _Reel:
    """One camera's input."""

    channel: Channel
    boxes: Mapping[int, Detections] | None
    fps: float
    length: int | None

    def found(self, number: int) -> Detections:
        assert self.boxes is not None
        return self.channel.site.calibration.straighten_detections(self.boxes.get(number, NOBODY))


class Footage:
    """Gives each channel its source and detector. All cameras start at the same moment."""

    def __init__(
        self, stack: ExitStack, channels: Mapping[str, Channel], videos: Mapping[str, str], boxes: Mapping[str, str]
    ) -> None:
        self._reels = {}
        for name, channel in channels.items():
            with blaming(name):
                self._reels[name] = _open(stack, channel, videos.get(name), boxes.get(name))
        self.fps = max(reel.fps for reel in self._reels.values())
        # A file of detections ends with its last person, and not when its camera stopped.
        self._last_s = max(((reel.length or 0) - 1) / reel.fps for reel in self._reels.values())
        self.length = round(self._last_s * self.fps) + 1 if self._last_s >= 0 else None

    def steps(self) -> Iterator[Sequence[Frame]]:
        """Frames that were captured at one time make one step."""
        if len(self._reels) == 1:
            return zip(*map(self._frames, self._reels))
        in_order = heapq.merge(*map(self._frames, self._reels), key=lambda frame: frame.t_s)
        return (list(step) for _, step in groupby(in_order, lambda frame: round(frame.t_s, 6)))

    def _frames(self, name: str) -> Iterator[Frame]:
        reel = self._reels[name]
        if reel.channel.source is None:
            for n in range(1, int(self._last_s * reel.fps + 1e-6) + 2 if self.length else 0):
                yield Frame(n, (n - 1) / reel.fps, None, reel.found(n), camera=name)
            return
        with blaming(name):
            for frame in frames(reel.channel.source):
                if frame.number == 1 and frame.image is not None:
                    check_aspect(reel.channel.site, frame.image.shape)
                found = frame.detections if reel.boxes is None else reel.found(frame.number)
                yield replace(frame, detections=found, camera=name)


def _open(stack: ExitStack, channel: Channel, video: str | None, detections: str | None) -> _Reel:
    site, fps = channel.site, channel.site.camera.fps
    boxes = read_detections(Path(detections)) if detections else None
    if boxes is not None and video is None:
        if fps is None:
            raise InputError("camera.fps is missing: a file of detections has no frame rate of its own")
        return _Reel(channel, boxes, fps, max(boxes, default=0))
    name = video or site.camera.source
    if name is None:
        raise InputError("nothing to replay: give --video or --detections, or set camera.source")
    source = channel.source = stack.enter_context(open_source(name, fps, site))
    if source.live:
        raise InputError(f"{public_name(name)} is a live camera: give a recording with --video, or use `run`")
    if boxes is None:
        channel.detector = create_detector(site)
    return _Reel(channel, boxes, source.fps, source.length)
