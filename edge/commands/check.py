"""`kerbwatch check`."""

from pathlib import Path

import click

from edge import InputError


@click.command()
@click.argument("site_file", metavar="SITE", type=click.Path(path_type=Path))
def command(site_file: Path) -> None:
    """Validate a site file, touching no camera, model or broker."""
    from edge.config.document import Document
    from edge.config.load import site_from
    from edge.config.warnings import run_errors

    document = Document(site_file)
    site = site_from(document)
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
    click.echo(f"{site_file} is valid" + f", with {remarks}" * bool(remarks))
    for label, text in summary(site):
        if text:
            click.echo(f"  {label:<12} {text}")
