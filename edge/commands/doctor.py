"""`kerbwatch doctor`."""

import logging
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from edge.commands.check import site_in
from edge.daemon.installed import as_service

COLOURS = {"ok": "green", "note": "yellow", "FAIL": "red"}


@click.command("doctor")
@click.argument("site_file", metavar="SITE", type=click.Path(path_type=Path))
def command(site_file: Path) -> None:
    """Try the camera, model, accelerator and broker, and say what to mend.

    Given a bridge file, it tries the broker and reads from the controller, placing no call. With sudo, an installed
    Kerbwatch works as the service's user. A running daemon is not disturbed. Exits 1 if something needs mending.
    """
    logging.getLogger("edge").addHandler(logging.NullHandler())  # what the parts would log is in the findings
    failures = 0
    with as_service(site_file):
        for part, verdict, text in _findings(site_file):
            label = click.style(f"{verdict:<4}", fg=COLOURS[verdict])
            click.echo(f"{label}  {part:<8}  " + text.replace("\n", "\n" + " " * 16))
            failures += verdict == "FAIL"
    click.echo(f"\n{failures or 'Nothing'} to mend.")
    sys.exit(1 if failures else 0)


def _findings(path: Path) -> Iterator[tuple[str, str, str]]:
    from edge.bridge.config import bridge_from, is_bridge_file
    from edge.config.document import Document

    document = Document(path)
    if is_bridge_file(document):
        from edge.bridge import doctor

        yield from doctor.examine(bridge_from(document))
        return

    site = site_in(document)

    from edge.tools.doctor import examine

    for part, (verdict, text) in examine(site):
        yield part, verdict.value, text
