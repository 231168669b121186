"""The pipeline at full speed, from a recording to files."""

import json
import os
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import astuple, dataclass, replace
from itertools import islice
from pathlib import Path

from tqdm import tqdm

from edge.config import Site
from edge.detectors import create_detector
from edge.errors import InputError
from edge.frame import Frame
from edge.pipeline import Pipeline
from edge.sinks.files import EventFile, TrackFile
from edge.sources import frames, open_source, public_name
from edge.sources.mot import read_detections
from trackers.arrays import Detections


@dataclass(frozen=True)
class Outputs:
    tracks: Path | None = None
    events: Path | None = None
    stats: Path | None = None
    render: Path | None = None

    def refuse_overlap(self, inputs: Iterable[Path | str | None]) -> None:
        """Before anything is written: a slip of the keyboard must not destroy an input."""
        taken = {os.path.realpath(path) for path in inputs if path}
        for path in filter(None, astuple(self)):
            if os.path.realpath(path) in taken and not path.is_char_device():
                raise InputError(f"{path} is an input or another output, and would be overwritten")
            if not path.parent.is_dir():
                raise InputError(f"cannot write {path}: there is no folder {path.parent}")
            taken.add(os.path.realpath(path))


def replay(site: Site, video: str | None, detections: Path | None, limit: int | None, outputs: Outputs) -> str:
    """Returns a line that sums up the run."""
    try:
        with ExitStack() as stack:
            recording, length, fps = _open_recording(stack, site, video, detections)
            pipeline = Pipeline(site, None if detections else create_detector(site))
            pipeline.warm()
            total = min(filter(None, (length, limit)), default=None)
            progress = tqdm(islice(recording, limit), total=total, unit="frame", disable=None, leave=False)
            return _play(stack, pipeline, stack.enter_context(progress), fps, outputs)
    except OSError as error:
        raise InputError(f"cannot write {error.filename or 'the results'}: {error.strerror}") from None


def _open_recording(
    stack: ExitStack, site: Site, video: str | None, detections: Path | None
) -> tuple[Iterator[Frame], int | None, float]:
    boxes = read_detections(detections) if detections else None
    if boxes:
        boxes = {number: site.calibration.straighten_detections(found) for number, found in boxes.items()}
    nobody, fps = Detections.nobody(), site.camera.fps
    if boxes is not None and video is None:
        if fps is None:
            raise InputError("camera.fps is missing: a file of detections has no frame rate of its own")
        last = max(boxes, default=0)
        return (Frame(n, (n - 1) / fps, None, boxes.get(n, nobody)) for n in range(1, last + 1)), last, fps
    name = video or site.camera.source
    if name is None:
        raise InputError("nothing to replay: give --video or --detections, or set camera.source")
    source = stack.enter_context(open_source(name, fps, site))
    if source.live:
        raise InputError(f"{public_name(name)} is a live camera: give a recording with --video, or use `run`")
    recording = frames(source)
    if boxes is not None:
        recording = (replace(frame, detections=boxes.get(frame.number, nobody)) for frame in recording)
    return recording, source.length, source.fps


def _play(stack: ExitStack, pipeline: Pipeline, recording: Iterable[Frame], fps: float, outputs: Outputs) -> str:
    site, rules = pipeline.site, pipeline.rules
    tracks = stack.enter_context(TrackFile(outputs.tracks))
    events = stack.enter_context(EventFile(outputs.events, site.site))
    picture = None
    if outputs.render:
        from edge.sinks.render import VideoSink

        picture = stack.enter_context(VideoSink(outputs.render, site, fps))

    count, t_s, read_s, kinds = 0, 0.0, 0.0, Counter[str]()
    start_s = mark_s = time.process_time()
    for frame in recording:
        read_s += time.process_time() - mark_s
        result = pipeline.step(frame)
        tracks.write(frame.number, result.tracks)
        events.write(result.events)
        if picture:
            picture.write(result, rules.states())
        if result.events:
            kinds.update(event["type"] for event in result.events)
        count, t_s, mark_s = count + 1, frame.t_s, time.process_time()
    events.write(rules.finish(t_s))

    cpu_s = {"total": time.process_time() - start_s, "read": read_s, **pipeline.cpu_s}
    cpu_ms = {stage: round(1e3 * spent_s / max(count, 1), 4) for stage, spent_s in cpu_s.items()}
    if outputs.stats:
        outputs.stats.write_text(json.dumps({"frames": count, "cpu_ms_per_frame": cpu_ms}, indent=2) + "\n")
    return (
        f"frames: {count}, people: {pipeline.tracker.people_seen}, intents: {kinds['intent']}, "
        f"crossings: {kinds['crossing_started']}, CPU: {cpu_ms['total']:.2f} ms a frame"
    )
