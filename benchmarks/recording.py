"""The size of a recording, in this format and in the first. Run as `python benchmarks/recording.py`."""

import base64
import gzip
import json
import tempfile
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

from common import MODEL, SHARED, print_row, site_with

from edge import channel
from edge.config import load_site
from edge.pipeline import Pipeline
from edge.sinks.recording import Recorder
from edge.sinks.recording.recorder import WRITE_EVERY_S
from edge.tools.footage import Footage

VIDEOS = ("clips/tooley/video.mp4", "clips/piccadilly/video.mp4", "mot/pets-s2l1/video.avi")
FRAMES = 400


def version_1_line(frame, detections):
    line = {"frame": frame.number, "t": frame.t_s}
    for name, value in vars(detections).items():
        if not hasattr(value, "shape"):
            line |= {name: value} if value else {}
        elif value.size:
            line[name] = {
                "type": value.dtype.str,
                "shape": value.shape,
                "data": base64.b64encode(value.tobytes()).decode(),
            }
    return json.dumps(line, separators=(",", ":")) + "\n"


def megabytes_an_hour(video, folder):
    """Version 1 held the detections as they were before rounding."""
    unrounded, rounded, batches = [], channel.rounded, {}
    with ExitStack() as stack:
        channel.rounded = lambda detections: unrounded.append(detections) or rounded(detections)
        stack.callback(setattr, channel, "rounded", rounded)
        pipeline = Pipeline(load_site(site_with(video.parent, f"model: {MODEL}", folder)))
        recorder = Recorder(pipeline.last_word(), dict, folder / "out", "site", 100)
        for (frame,) in islice(Footage(stack, pipeline.channels, {"": str(video)}, {}).steps(), FRAMES):
            recorder.note(pipeline.step(frame), frame.t_s, frame.t_s)
            recorder.write_if_due(frame.t_s)
            batches.setdefault(frame.t_s // WRITE_EVERY_S, []).append(version_1_line(frame, unrounded.pop()))
        recorder.close().result()
    old = sum(len(gzip.compress("".join(batch).encode(), 6)) for batch in batches.values())
    new = sum(path.stat().st_size for path in (folder / "out").iterdir())
    return [size / 1e6 * 3600 / frame.t_s for size in (old, new)]


if __name__ == "__main__":
    print_row("Video", "Version 1, MB an hour", "Version 2", "Ratio")
    for name in VIDEOS:
        with tempfile.TemporaryDirectory() as scratch:
            old, new = megabytes_an_hour(SHARED / "data" / name, Path(scratch))
        print_row(Path(name).parent.name, old, new, old / new)
