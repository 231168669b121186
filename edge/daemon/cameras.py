"""All the cameras' threads, and their frames gathered into steps."""

import contextlib
import threading
import time
from collections.abc import Mapping
from dataclasses import replace
from queue import Empty, SimpleQueue
from typing import Any

from edge.channel import Channel
from edge.config.site import UNNAMED
from edge.daemon.camera import CameraThread, Delivery, Parts
from edge.daemon.feed import Timeline
from edge.daemon.vitals import overall
from edge.rules.result import Result
from edge.sources.frame import Frame

GATHER_S = 0.025  # the least time between steps that lack a camera, so that their cost does not grow with each one
STOP_WAIT_S = 0.8


class Cameras:
    def __init__(self, channels: Mapping[str, Channel], parts: Mapping[str, Parts]) -> None:
        self.timeline = Timeline()
        self.lock = threading.Lock()  # to be held while the pipeline is at work
        self._deliveries: SimpleQueue[Delivery] = SimpleQueue()
        self._threads = {name: self._thread(channel, parts[name]) for name, channel in channels.items()}
        self._gathered_s = 0.0

    def start(self) -> None:
        for thread in self._threads.values():
            thread.start()

    def gather(self, timeout_s: float) -> list[Frame]:
        """With their detections. Raises what any camera raised, and EOFError once every recording has ended."""
        frames: list[Frame] = []
        deadline_s = time.monotonic() + timeout_s
        with contextlib.suppress(Empty):
            while len(frames) < len(self._threads):
                delivery = self._deliveries.get(timeout=max(deadline_s - time.monotonic(), 0.0))
                if frame := self._accept(delivery):
                    frames.append(frame)
                    deadline_s = self._gathered_s + GATHER_S
        if all(thread.ended for thread in self._threads.values()):
            raise EOFError
        self._gathered_s = time.monotonic()
        return frames

    def resume(self, result: Result) -> None:
        """After the step that took in those cameras' frames."""
        for name, sighting in result.sightings.items():
            thread = self._threads[name]
            thread.vitals.count_frame(thread.feed.picture_age_s(time.monotonic()), sighting.detections.overloaded)
            thread.resume()

    def picture_age_s(self, now_s: float) -> float:
        return min(thread.picture_age_s(now_s) for thread in self._threads.values())

    def shapes(self) -> dict[str, tuple[int, ...] | None]:
        """Of the pictures now arriving."""
        return {name: thread.feed.shape for name, thread in self._threads.items()}

    def vitals(self, now_s: float) -> dict[str, Any]:
        own = {
            name: {"backend": thread.detector.backend, **thread.vitals.figures(now_s, thread.feed.dropped)}
            for name, thread in self._threads.items()
        }
        return own.get(UNNAMED) or overall(own)

    def follow(self, channels: Mapping[str, Channel], parts: Mapping[str, Parts]) -> None:
        """After a reload."""
        before, self._threads = {thread.channel: thread for thread in self._threads.values()}, {}
        for channel in before.keys() - channels.values():
            before[channel].stop()
        for name, channel in channels.items():
            if channel not in before:
                self._threads[name] = self._thread(channel, parts[name])
                self._threads[name].start()
            else:
                self._threads[name] = before[channel]
                self._threads[name].renew(channel.site, parts[name])

    def close(self) -> None:
        deadline_s = time.monotonic() + STOP_WAIT_S
        for thread in self._threads.values():
            thread.stop()
        for thread in self._threads.values():
            thread.join(max(deadline_s - time.monotonic(), 0.0))

    def _thread(self, channel: Channel, parts: Parts) -> CameraThread:
        return CameraThread(channel, parts, self.timeline, self.lock, self._deliveries)

    def _accept(self, delivery: Delivery) -> Frame | None:
        thread, outcome = delivery.camera, delivery.outcome
        name = next((name for name, each in self._threads.items() if each is thread), None)
        if name is None:
            return None
        if isinstance(outcome, BaseException):
            raise outcome
        if delivery.renewals == thread.renewals:
            return replace(outcome, camera=name)
        thread.resume()
        return None
