"""`kerbwatch eval`."""

import click

from edge.evaluation import mot


@click.group("eval")
def command() -> None:
    """Score trackers."""


command.add_command(mot.command)
