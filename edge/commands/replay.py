"""`kerbwatch replay`."""

import math
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import click

from edge import InputError

FILE = click.Path(path_type=Path, dir_okay=False)


@click.command()
@click.argument("site_file", metavar="SITE", type=click.Path(path_type=Path))
@click.option(
    "--video", multiple=True, metavar="V", help="A video file or URL, or a folder of images, in place of camera.source."
)
@click.option("--detections", multiple=True, metavar="FILE", help="MOTChallenge boxes, in place of the detector.")
@click.option(
    "--recording", type=click.Path(path_type=Path), help="A file or folder that `run` recorded, in place of both."
)
@click.option("--retune", is_flag=True, help="Replay the recording with SITE's settings, not the recorded ones.")
@click.option("--from", "start", metavar="T", help="Of a recording, only what follows T, such as 2027-01-02T17:35.")
@click.option("--until", metavar="T", help="And only up to T. A time with no zone is in the site's time_zone.")
@click.option("--explain", is_flag=True, help="Say in words why each person near a kerb did or did not call.")
@click.option("--frames", type=click.IntRange(1), metavar="N", help="Stop after N frames.")
@click.option("--tracks", type=FILE, help="Write tracks here, as MOTChallenge text.")
@click.option("--events", type=FILE, help="Write events here, as JSON Lines.")
@click.option("--states", type=FILE, help="Write the state of each place here as it changes, as JSON Lines.")
@click.option("--stats", type=FILE, help="Write the CPU time of each stage here, as JSON.")
@click.option("--render", type=FILE, help="Write an annotated video here (.mp4, .webm or .avi).")
def command(
    site_file: Path,
    video: tuple[str, ...],
    detections: tuple[str, ...],
    recording: Path | None,
    retune: bool,
    start: str | None,
    until: str | None,
    explain: bool,
    frames: int | None,
    **outputs: Path | None,
) -> None:
    """Run the pipeline on a recording at full speed, without MQTT.

    The same input always gives the same output. With several cameras, repeat --video or --detections as NAME=FILE.
    """
    from edge.config import load_site

    if recording and (video or detections):
        raise InputError("--recording holds all that was seen, so it cannot go with --video or --detections")
    for option, given in {"--retune": retune, "--from": start, "--until": until}.items():
        if given and not recording:
            raise InputError(f"{option} needs --recording")
    site = load_site(site_file)
    zone = ZoneInfo(site.time_zone) if site.time_zone else None
    from_s, until_s = _seconds("--from", start, zone, -math.inf), _seconds("--until", until, zone, math.inf)
    if from_s >= until_s:
        raise InputError("--from must be before --until")

    from edge.sinks.recording import segments_in
    from edge.sinks.recording.reader import Period
    from edge.tools.footage import by_camera
    from edge.tools.replay import Outputs, replay, replay_recording

    files = Outputs(**outputs, explain=click.echo if explain else None)
    segments = segments_in(recording, site) if recording else []
    videos, boxes = by_camera(site, "--video", video), by_camera(site, "--detections", detections)
    named = [file for view in site.views.values() for file in (view.camera.source, view.detector.model)]
    files.refuse_overlap([site_file, *videos.values(), *boxes.values(), *named, *segments])
    if recording:
        click.echo(replay_recording(site, segments, retune, frames, files, Period(from_s, until_s, zone)), err=True)
    else:
        click.echo(replay(site, videos, boxes, frames, files), err=True)


def _seconds(option: str, text: str | None, zone: ZoneInfo | None, default: float) -> float:
    """With no zone at all, a time is this computer's."""
    if text is None:
        return default
    try:
        time = datetime.fromisoformat(text.replace("Z", "+00:00"))
        return time.replace(tzinfo=time.tzinfo or zone).timestamp()
    except (ValueError, OverflowError):
        raise InputError(f"{option} must be a date and time, such as 2027-01-02T17:35, not '{text}'") from None
