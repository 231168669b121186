"""The `kerbwatch` command. Each of its commands is a module here."""

import importlib
import pkgutil
import sys

import click

from edge import InputError


class Commands(click.Group):
    """Finds each command as `command` in the module of its name."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return importlib.import_module(f"edge.commands.{cmd_name}").command

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
        except InputError as error:
            click.echo(f"kerbwatch: {error}", err=True)
            sys.exit(2)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="kerbwatch")
def main() -> None:
    """Watch a pedestrian crossing and tell its signal who wants to cross."""
