"""What `follow`, `eval vot` and `eval otb` share: naming a tracker, timing it and printing its scores."""

import json
import math
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from edge import InputError
from trackers import single

if TYPE_CHECKING:
    from trackers.arrays import Array
    from trackers.single.base import Box

Scores = dict[str, dict[str, float]]  # by row, then by measure

TRACKER_HELP = f"One of {', '.join(single.NAMES)}. Options follow a colon: dat:scale=sum,distractors=false."


class TimedTracker:
    """The tracker that `name:option=value,...` asks for, with its CPU time counted and its errors made the user's."""

    def __init__(self, spec: str) -> None:
        name, _, rest = (part.strip() for part in spec.lower().partition(":"))
        pairs = ([part.strip() for part in pair.partition("=")] for pair in rest.split(",") if pair.strip())
        options = {key: {"true": True, "false": False}.get(value, value) for key, _, value in pairs}
        with blamed_on("--tracker"):
            self._tracker = single.create(name, **options)
        single.warm(name, **options)
        self._updates, self._cpu_s = 0, 0.0

    @property
    def fps(self) -> float:
        return self._updates / self._cpu_s if self._cpu_s else math.nan

    def init(self, frame: "Array", box: "Box | Array") -> None:
        self._tracker.init(frame, box)

    def update(self, frame: "Array") -> "tuple[bool, Box]":
        start = time.process_time()
        result = self._tracker.update(frame)
        self._updates, self._cpu_s = self._updates + 1, self._cpu_s + time.process_time() - start
        return result


@contextmanager
def blamed_on(culprit: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InputError(f"{culprit}: {error}") from None


def options(function: Callable[..., None]) -> Callable[..., None]:
    """Those of both `eval vot` and `eval otb`."""
    for decorate in (
        click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the table."),
        click.option("--plot", type=click.Path(path_type=Path, dir_okay=False), help="Draw here (.png, .svg or .pdf)."),
        click.option(
            "--tracker", "specs", multiple=True, metavar="NAME", help=f"{TRACKER_HELP} Repeat it, or say all."
        ),
        click.argument("folders", metavar="FOLDER...", nargs=-1, required=True, type=click.Path(path_type=Path)),
    ):
        function = decorate(function)
    return function


def chosen_trackers(specs: Iterable[str]) -> dict[str, TimedTracker]:
    names = [name for spec in specs for name in (single.NAMES if spec == "all" else [spec])]
    return {spec: TimedTracker(spec) for spec in names or [single.DEFAULT]}


def counted(images: "Iterable[Array]", progress: Any) -> "Iterator[Array]":
    for image in images:
        progress.update()
        yield image


def report(totals: Scores, by_sequence: dict[str, Scores], as_json: bool) -> None:
    """A row for each tracker and, if there is only one, for each of its sequences."""
    if as_json:
        everything = {
            spec: _rounded(scores) | {"sequences": {name: _rounded(row) for name, row in by_sequence[spec].items()}}
            for spec, scores in totals.items()
        }
        click.echo(json.dumps(everything))
        return
    rows = list(totals.items())
    if len(totals) == 1:
        rows += [(f"  {name}", row) for name, row in by_sequence[rows[0][0]].items()]
    width = max(len(name) for name, _ in rows)
    click.echo(" " * width + "".join(f"{measure:>11}" for measure in rows[0][1]))
    for name, row in rows:
        cells = (f"{value:>11.{0 if measure == 'fps' else 3}f}" for measure, value in row.items())
        click.echo(f"{name:<{width}}" + "".join(cells))


def _rounded(row: dict[str, float]) -> dict[str, Any]:
    return {measure: round(value, 4) if math.isfinite(value) else None for measure, value in row.items()}
