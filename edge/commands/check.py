"""`kerbwatch check`."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from edge import InputError

if TYPE_CHECKING:
    from edge.config import Site
    from edge.config.document import Document


@click.command()
@click.argument("site_file", metavar="SITE", type=click.Path(path_type=Path))
def command(site_file: Path) -> None:
    """Validate a site file or a bridge file, touching no camera, model, broker or controller."""
    from edge.bridge.config import bridge_from, is_bridge_file
    from edge.config.document import Document

    document = Document(site_file)
    if is_bridge_file(document):
        config = bridge_from(document)

        from edge.bridge.doctor import summary

        _say(f"{site_file} is valid", summary(config))
    else:
        _check_site(document)


def site_in(document: "Document") -> "Site":
    try:
        from edge.config.load import site_from
    except ModuleNotFoundError as error:  # as after `systemd/install --no-camera`
        raise InputError(f"{document.path} is no bridge file, and a site file needs {error.name} installed") from None
    return site_from(document)


def _check_site(document: "Document") -> None:
    site = site_in(document)

    from edge.config.warnings import run_errors

    for error in run_errors(site):
        raise InputError(document.describe(*error))

    from edge.tools.summary import summary
    from edge.trust.survey import survey

    faults, warnings = ([document.describe(*remark) for remark in remarks] for remarks in survey(site))
    for fault in faults:
        click.echo(f"fault: {fault}", err=True)
    for warning in warnings:
        click.echo(f"warning: {warning}", err=True)
    counts = [(len(faults), "standing fault"), (len(warnings), "warning")]
    remarks = " and ".join(f"{count} {noun}{'s' * (count > 1)}" for count, noun in counts if count)
    _say(f"{document.path} is valid" + f", with {remarks}" * bool(remarks), summary(site))


def _say(verdict: str, summary: Iterable[tuple[str, str]]) -> None:
    click.echo(verdict)
    for label, text in summary:
        if text:
            click.echo(f"  {label:<12} {text}")
