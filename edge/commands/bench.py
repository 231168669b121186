"""`kerbwatch bench`."""

from pathlib import Path

import click


@click.command()
@click.argument("site_file", metavar="SITE", type=click.Path(path_type=Path))
@click.option("--video", multiple=True, metavar="V", help="A recording in place of camera.source; NAME=V of several.")
@click.option("--frames", type=click.IntRange(1), default=300, show_default=True, metavar="N", help="How many to time.")
def command(site_file: Path, video: tuple[str, ...], frames: int) -> None:
    """Print the time that each stage takes on this device.

    Nothing is published or stored. Stop the service first if it holds the camera.
    """
    from edge.config import load_site

    site = load_site(site_file)

    from edge.tools.bench import bench
    from edge.tools.footage import by_camera

    click.echo(bench(site, by_camera(site, "--video", video), frames))
