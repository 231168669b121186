"""`kerbwatch follow`."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from edge import InputError
from edge.tools.evaluation.single import TRACKER_HELP, TimedTracker, blamed_on
from trackers.single import DEFAULT

if TYPE_CHECKING:
    from edge.sources.frame import Frame
    from trackers.arrays import Array
    from trackers.single.base import Box

FILE = click.Path(path_type=Path, dir_okay=False)
FOLDER_FPS = 25.0


@click.command()
@click.argument("video", metavar="V")
@click.option("--box", required=True, metavar="X,Y,W,H", help="The object in the first frame, in pixels.")
@click.option("--tracker", "spec", default=DEFAULT, show_default=True, metavar="NAME", help=TRACKER_HELP)
@click.option("--boxes", type=FILE, help="Write the boxes here, in place of standard output.")
@click.option("--render", type=FILE, help="Write an annotated video here (.mp4, .webm or .avi).")
def command(video: str, box: str, spec: str, boxes: Path | None, render: Path | None) -> None:
    """Follow one object of any kind through V: a video file or URL, or a folder of images.

    Writes a row for each frame: frame,left,top,width,height,found.
    """
    first_box = _parse_box(box)

    from tqdm import tqdm

    from edge.sinks.video_file import VideoFile
    from edge.sources import frames, open_source
    from edge.tools.replay import Outputs

    Outputs(tracks=boxes, render=render).refuse_overlap([video])
    with _writing(boxes or "the boxes"), ExitStack() as stack:
        source = stack.enter_context(open_source(video, FOLDER_FPS if os.path.isdir(video) else None))
        rows = _follow(TimedTracker(spec), frames(source), first_box)
        # Both are opened late, so that a run which fails at its first frame leaves earlier results alone.
        text, writer = stack.enter_context(click.open_file(str(boxes or "-"), "w", lazy=True)), None
        hidden = not boxes and text.isatty()  # the rows show the progress
        progress = stack.enter_context(
            tqdm(rows, total=source.length, unit="frame", disable=hidden or None, leave=False)
        )
        for number, image, found, place in progress:
            if render:
                if writer is None:
                    writer = VideoFile(render, source.fps, (image.shape[1], image.shape[0]))
                    stack.callback(writer.release)
                writer.write(_annotated(image, place, spec if found else "lost", found))
            print(number, *(f"{value:.1f}" for value in place), int(found), sep=",", file=text, flush=True)


@contextmanager
def _writing(name: Path | str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:  # click ends quietly when the reader has had enough
        raise
    except OSError as error:
        raise InputError(f"cannot write {name}: {error.strerror}") from None
    except click.FileError as error:
        raise InputError(f"cannot write {name}: {error.message}") from None


def _parse_box(text: str) -> "Box":
    try:
        left, top, width, height = map(float, re.split(r"\s*,\s*|\s+", text.strip("()[] ")))
    except ValueError:
        raise InputError(f"--box must be four numbers, left,top,width,height, but is {text[:40]!r}") from None
    return left, top, width, height


def _follow(
    tracker: TimedTracker, recording: "Iterator[Frame]", box: "Box"
) -> "Iterator[tuple[int, Array, bool, Box]]":
    for frame in recording:
        assert frame.image is not None
        with blamed_on("--box" if frame.number == 1 else f"frame {frame.number}"):
            if frame.number == 1:
                tracker.init(frame.image, box)
            found, box = (True, box) if frame.number == 1 else tracker.update(frame.image)
        yield frame.number, frame.image, found, box


def _annotated(image: "Array", box: "Box", label: str, found: bool) -> "Array":
    import numpy as np

    from edge.sinks.render import pen

    left, top, width, height = box
    draw, colour = (pen.stroke, pen.CALL) if found else (pen.dashes, pen.HIDDEN)
    draw(image, pen.corners(np.array([left, top, left + width, top + height])), colour, 2)
    pen.tag(image, label, (left + width / 2, top - 3), pen.INK, colour)
    return image
