"""Times the pipeline on a site's own camera or recording."""

import resource
import time
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
from tqdm import trange

from edge import InputError
from edge.channel import Channel
from edge.config import Site
from edge.config.site import blaming
from edge.detectors import create_detector
from edge.pipeline import Pipeline
from edge.sources import Source, open_source, public_name
from edge.sources.frame import Frame

CAMERA_WAIT_S = 15.0


def bench(site: Site, videos: Mapping[str, str], frames: int) -> str:
    """With several cameras, a frame is one from each."""
    with ExitStack() as stack:
        pipeline = Pipeline(site)
        sources = {name: _open(stack, name, channel, videos.get(name)) for name, channel in pipeline.channels.items()}
        pipeline.warm()
        steps_ms, people, start_s = [], 0, time.process_time()
        frames = min(frames, *(source.length or frames for source, _ in sources.values()))
        for _ in trange(frames, unit="frame", disable=None, leave=False):
            try:
                step = [replace(_read(*source), camera=name) for name, source in sources.items()]
            except EOFError:
                break
            before_s = time.perf_counter()
            people += int(np.count_nonzero(pipeline.step(*step).tracks["id"]))
            steps_ms.append(1e3 * (time.perf_counter() - before_s))
        total_s, count = time.process_time() - start_s, len(steps_ms)

    # A live camera is read on another thread, so reading is what the stages leave over.
    cpu_s = {"read": total_s - sum(pipeline.cpu.spent_s.values()), **pipeline.cpu.spent_s, "total": total_s}
    backends = dict.fromkeys(each.detector.backend for each in pipeline.channels.values() if each.detector)
    fps = max(source.fps for source, _ in sources.values())
    median_ms, slow_ms = np.percentile(steps_ms, [50, 99])
    return "\n".join(
        [
            f"{count} frames, {people / count:.1f} people in each, detector {', '.join(backends)}",
            f"{'stage':<8}{'CPU ms a frame':>16}",
            *(f"{stage:<8}{1e3 * spent_s / count:>16.2f}" for stage, spent_s in cpu_s.items()),
            f"From frame to events: median {median_ms:.1f} ms, 99th percentile {slow_ms:.1f} ms",
            f"At {fps:g} fps: {100 * total_s / count * fps:.0f}% of one core",
            f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB",
        ]
    )


def _open(stack: ExitStack, camera: str, channel: Channel, video: str | None) -> tuple[Source, str]:
    """The channel's source, and what to call it."""
    with blaming(camera):
        if (name := video or channel.site.camera.source) is None:
            raise InputError("nothing to time: give --video, or set camera.source")
        channel.source = stack.enter_context(open_source(name, channel.site.camera.fps, channel.site))
        channel.detector = create_detector(channel.site)
    return channel.source, public_name(name)


def _read(source: Source, name: str) -> Frame:
    if (frame := source.read(CAMERA_WAIT_S)) is None:
        raise InputError(f"no picture from {name}: `kerbwatch doctor` says why")
    return frame
