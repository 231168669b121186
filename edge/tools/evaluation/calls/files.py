"""What was true, as someone typed or exported it, and what each crossing said."""

import csv
import io
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import AwareDatetime, BaseModel

from edge import InputError
from edge.config.files import encoding_of, read_capped
from edge.reports.messages import Seconds, complaint

MAX_BYTES = 256_000_000

T = TypeVar("T")


class State(BaseModel):
    """A line of `replay --states`. It holds until the next."""

    t: Seconds
    time: AwareDatetime | None = None
    topic: str
    call: bool | None = None
    reason: str | None = None
    waiting: int | None = None
    on_crossing: int | None = None
    clear_in_s: float | None = None


Told = dict[str, list[State]]  # by crossing


@dataclass(frozen=True)
class Table:
    path: Path
    columns: list[str]
    rows: list[tuple[int, dict[str, str]]]  # each with its line

    def has(self, *columns: str) -> bool:
        return set(columns) <= set(self.columns)

    def parsed(self, parse: Callable[[dict[str, str]], T]) -> Iterator[T]:
        for line, row in self.rows:
            try:
                yield parse(row)
            except ValueError as error:
                raise InputError(f"{self.path}:{line}: {error}") from None


def read_table(path: Path) -> Table:
    """With commas, semicolons or tabs."""
    text = _text(path).lstrip()
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=max(",;\t", key=text.partition("\n")[0].count))
    try:
        columns = [name.strip().lower() for name in next(reader, [])]
        rows = [(reader.line_num, dict(zip(columns, map(str.strip, row)))) for row in reader if "".join(row).strip()]
    except csv.Error as error:
        raise InputError(f"{path}:{reader.line_num}: {error}") from None
    if not rows:
        raise InputError(f"{path} has no rows under its header")
    return Table(path, columns, rows)


def number(row: dict[str, str], column: str, blank: float | None = None) -> float:
    text = row.get(column, "")
    if not text and blank is not None:
        return blank
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = math.nan
    if not 0 <= value < 1e9:
        raise ValueError(f"{column} must be a number from 0 up, not {text[:20]!r}")
    return value


def crossing_of(row: dict[str, str], told: Told) -> str:
    name = row.get("crossing") or (next(iter(told)) if len(told) == 1 else "")
    if name not in told:
        raise ValueError(f"crossing must be one of those in the states ({', '.join(told)}), not {name[:64]!r}")
    return name


def read_states(path: Path) -> Told:
    told = defaultdict(list)
    for line, text in enumerate(_text(path).split("\n"), 1):
        try:
            state = State.model_validate_json(text) if text.strip() else None
        except ValueError as error:
            cause = complaint(error)
            raise InputError(f"{path}:{line}: expected `replay --states`, or --site for a recording: {cause}") from None
        if state and state.topic.startswith("crossing/"):
            told[state.topic.removeprefix("crossing/")].append(state)
    if not told:
        raise InputError(f"{path} has no state of any crossing")
    return dict(told)


def _text(path: Path) -> str:
    try:
        raw = read_capped(path, MAX_BYTES)
    except OSError as error:
        hint = "; a recording needs --site" * path.is_dir()
        raise InputError(f"cannot read {path}: {error.strerror}{hint}") from None
    return raw.decode(encoding_of(raw), "replace")
