"""`kerbwatch eval`."""

import click

from edge.tools.evaluation import calls, mot, otb, vot


@click.group("eval", commands=[calls.command, mot.command, otb.command, vot.command])
def command() -> None:
    """Score trackers, and what a signal was told."""
