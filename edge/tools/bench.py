"""Times the pipeline on a site's own camera or recording."""

import resource
import time

import numpy as np
from tqdm import trange

from edge import InputError
from edge.config import Site
from edge.detectors import create_detector
from edge.pipeline import Pipeline
from edge.sources import open_source, public_name

CAMERA_WAIT_S = 15.0


def bench(site: Site, video: str | None, frames: int) -> str:
    name = video or site.camera.source
    if name is None:
        raise InputError("nothing to time: give --video, or set camera.source")
    with open_source(name, site.camera.fps, site) as source:
        detector = create_detector(site)
        pipeline = Pipeline(site, detector, source)
        pipeline.warm()
        steps_ms, people, start_s = [], 0, time.process_time()
        for _ in trange(min(frames, source.length or frames), unit="frame", disable=None, leave=False):
            try:
                frame = source.read(CAMERA_WAIT_S)
            except EOFError:
                break
            if frame is None:
                raise InputError(f"no picture from {public_name(name)}: `kerbwatch doctor` says why")
            before_s = time.perf_counter()
            people += int(np.count_nonzero(pipeline.step(frame).tracks["id"]))
            steps_ms.append(1e3 * (time.perf_counter() - before_s))
        total_s, count = time.process_time() - start_s, len(steps_ms)

    # A live camera is read on another thread, so reading is what the stages leave over.
    cpu_s = {"read": total_s - sum(pipeline.cpu.spent_s.values()), **pipeline.cpu.spent_s, "total": total_s}
    median_ms, slow_ms = np.percentile(steps_ms, [50, 99])
    return "\n".join(
        [
            f"{count} frames, {people / count:.1f} people in each, detector {detector.backend}",
            f"{'stage':<8}{'CPU ms a frame':>16}",
            *(f"{stage:<8}{1e3 * spent_s / count:>16.2f}" for stage, spent_s in cpu_s.items()),
            f"From frame to events: median {median_ms:.1f} ms, 99th percentile {slow_ms:.1f} ms",
            f"At {source.fps:g} fps: {100 * total_s / count * source.fps:.0f}% of one core",
            f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB",
        ]
    )
