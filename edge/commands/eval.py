"""`kerbwatch eval`."""

import click

from edge.tools.evaluation import mot, otb, vot


@click.group("eval", commands=[mot.command, otb.command, vot.command])
def command() -> None:
    """Score trackers."""
