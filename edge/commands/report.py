"""`kerbwatch report`."""

import contextlib
import importlib.util
import itertools
import os
from collections.abc import Iterator
from datetime import timezone
from pathlib import Path
from typing import TextIO

import click

from edge import InputError

FILE = click.Path(path_type=Path, dir_okay=False)


@click.command("report")
@click.argument("path", metavar="DB", type=FILE)
@click.option("--from", "start", metavar="T", help="Such as 2027-03-01 or 2027-03-01T07:30, in each site's time.")
@click.option("--until", "end", metavar="T", help="Not included.  [default for both: as far as the data goes]")
@click.option("--time-zone", metavar="NAME", help="Such as Europe/London, for sites that send none.  [default: UTC]")
@click.option("--filmed", metavar="T", help="When the first frame of a replayed video was taken.")
@click.option("--csv", "table_path", type=FILE, help="Write a row for each crossing and quarter of an hour here.")
@click.option("--html", "page_path", type=FILE, help="Write one self-contained page here.")
def command(
    path: Path,
    start: str | None,
    end: str | None,
    time_zone: str | None,
    filmed: str | None,
    table_path: Path | None,
    page_path: Path | None,
) -> None:
    """Report counts, waits and availability.

    DB is what `collect` stored, or the file that `replay --events` wrote.
    """
    if page_path and not importlib.util.find_spec("jinja2"):
        raise InputError("--html needs Jinja: install kerbwatch[reports]")
    from edge.reports import database, figures, page, period, survey
    from edge.reports.table import Table

    zone = period.zone_asked_for(time_zone)
    bounds = period.parse_time("--from", start), period.parse_time("--until", end)
    first_frame = period.parse_time("--filmed", filmed)
    files = [os.path.realpath(each) for each in (path, f"{path}-wal", f"{path}-shm", table_path, page_path) if each]
    if len(set(files)) < len(files):
        raise InputError("DB, --csv and --html must be different files")

    with contextlib.ExitStack() as stack:
        if not database.is_database(path):
            first_s = period.seconds(first_frame, zone or timezone.utc) if first_frame else None
            db = stack.enter_context(contextlib.closing(survey.load(path, first_s)))
        elif first_frame:
            raise InputError("--filmed is for a replay's events, and a database has its own times")
        else:
            db = stack.enter_context(database.reading(path))
        periods, listened_s = period.Periods(db, *bounds), figures.listened_until_s(db)
        sites = figures.sites(db, periods, zone)
        if not (first := next(sites, None)):  # before a file is opened, so that bad input leaves earlier results alone
            raise InputError("nothing was heard of any site")
        table = Table(stack.enter_context(_written(table_path)), figures.kerb_count(db)) if table_path else None
        sheets = []
        for site in itertools.chain([first], sites):
            sheets.append(page.SiteSheet(site, listened_s))
            if table:
                table.add(site)
        if page_path:
            with _written(page_path) as file:
                file.write(page.render(sheets))
    click.echo("\n".join(line for sheet in sheets for line in sheet.lines()))
    if periods.cut_short:
        click.echo(f"Some data is left out, since a report covers {period.MAX_DAYS} days at most.", err=True)


@contextlib.contextmanager
def _written(path: Path) -> Iterator[TextIO]:
    try:
        with open(path, "w", encoding="utf-8") as file:
            yield file
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
