"""`kerbwatch eval calls`."""

import json
import tempfile
from pathlib import Path

import click

from edge import InputError

PATH = click.Path(path_type=Path)


@click.command("calls")
@click.argument("truth", type=PATH)
@click.argument("states", type=PATH)
@click.option("--site", type=PATH, help="STATES is a recording of this site: replay it first.")
@click.option("--time-zone", metavar="NAME", help="Of a button log's times that have no offset, such as Europe/London.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the text.")
@click.pass_context
def command(
    context: click.Context, truth: Path, states: Path, site: Path | None, time_zone: str | None, as_json: bool
) -> None:
    """Score what the signal was told, and list each miss.

    STATES is what `replay --states` wrote. TRUTH is CSV, or a folder that holds truth.csv: a table made by eye
    (from_s,to_s,crossing,what,least,most), or a push button's log (time or t, and crossing if there are several).
    """
    from edge.commands import replay
    from edge.reports.period import zone_asked_for
    from edge.tools.evaluation.calls import buttons, by_eye
    from edge.tools.evaluation.calls.files import read_states, read_table

    zone = zone_asked_for(time_zone)
    table = read_table(truth / "truth.csv" if truth.is_dir() else truth)
    if not (table.has(*by_eye.COLUMNS) or table.has("time") or table.has("t")):
        raise InputError(f"{table.path} needs the columns {','.join(by_eye.COLUMNS)}, or else a button's time or t")
    with tempfile.TemporaryDirectory() as folder:
        if site:
            recording, states = states, Path(folder, "states.jsonl")
            context.invoke(replay.command, site_file=site, recording=recording, states=states)
        told = read_states(states)
    if table.has(*by_eye.COLUMNS):
        lines = by_eye.in_words(scores := by_eye.score(table, told))
    else:
        lines = buttons.in_words(scores := buttons.score(table, told, zone))
    click.echo(json.dumps(scores) if as_json else "\n".join(lines))
