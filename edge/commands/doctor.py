"""`kerbwatch doctor`."""

import logging
import sys
from pathlib import Path

import click

from edge.daemon.installed import as_service

COLOURS = {"ok": "green", "note": "yellow", "FAIL": "red"}


@click.command("doctor")
@click.argument("site_file", metavar="SITE", type=click.Path(path_type=Path))
def command(site_file: Path) -> None:
    """Try the camera, model, accelerator and broker, and say what to mend.

    With sudo, an installed Kerbwatch tries them as the service's user. A running daemon is not disturbed. Exits 1 if
    something needs mending.
    """
    logging.getLogger("edge").addHandler(logging.NullHandler())  # what the parts would log is in the findings
    with as_service(site_file):
        from edge.config import load_site

        site, failures = load_site(site_file), 0

        from edge.tools.doctor import Verdict, examine

        for part, (verdict, text) in examine(site):
            label = click.style(f"{verdict.value:<4}", fg=COLOURS[verdict.value])
            click.echo(f"{label}  {part:<8}  " + text.replace("\n", "\n" + " " * 16))
            failures += verdict is Verdict.FAIL
    click.echo(f"\n{failures or 'Nothing'} to mend.")
    sys.exit(1 if failures else 0)
