"""`kerbwatch replay`."""

from pathlib import Path

import click

FILE = click.Path(path_type=Path, dir_okay=False)


@click.command()
@click.argument("site_file", metavar="SITE", type=click.Path(path_type=Path))
@click.option("--video", metavar="V", help="A video file or URL, or a folder of images, in place of camera.source.")
@click.option("--detections", type=FILE, help="MOTChallenge boxes, in place of the detector.")
@click.option("--frames", type=click.IntRange(1), metavar="N", help="Stop after N frames.")
@click.option("--tracks", type=FILE, help="Write tracks here, as MOTChallenge text.")
@click.option("--events", type=FILE, help="Write events here, as JSON Lines.")
@click.option("--stats", type=FILE, help="Write the CPU time of each stage here, as JSON.")
@click.option("--render", type=FILE, help="Write an annotated video here (.mp4 or .avi).")
def command(
    site_file: Path, video: str | None, detections: Path | None, frames: int | None, **outputs: Path | None
) -> None:
    """Run the pipeline on a recording at full speed, without MQTT.

    The same input always gives the same output.
    """
    from edge.config import load_site

    site = load_site(site_file)

    from edge.replay import Outputs, replay

    files = Outputs(**outputs)
    files.refuse_overlap([site_file, video, detections, site.camera.source, site.detector.model])
    click.echo(replay(site, video, detections, frames, files), err=True)
