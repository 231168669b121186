"""MOTChallenge text, `frame,id,left,top,width,height,score,x,y,z`, as tools and spreadsheets write it."""

import re
from array import array
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TextIO

import numpy as np

from edge import InputError
from edge.config.files import open_capped
from trackers.arrays import Array, Detections

MAX_BYTES = 256_000_000
MAX_FRAME = 10_000_000
MAX_PER_FRAME = 1000
MAX_PIXEL = 1e6
MAX_HEADER_LINES = 20
MAX_LINE_LENGTH = 1000
CHUNK_BYTES = 1 << 18

COLUMNS = ("frame", "id", "left", "top", "width", "height", "score", "x", "y", "z")
LAYOUT = "frame,id,left,top,width,height,score and perhaps x,y,z"
# Where a header's names belong. Corners belong nowhere: read as sizes, they would give wrong boxes.
PLACES = {name: place for place, name in enumerate(COLUMNS[:7])} | {"w": 4, "h": 5, "conf": 6, "confidence": 6}
PLACES |= dict.fromkeys(("x2", "y2", "xmax", "ymax", "right", "bottom"), -1)


def read_rows(path: Path) -> Array:
    """The rows in the file's order, shape (N, 10), with -1 in columns that the file leaves out."""
    return _read(path, list(range(10)), lambda rows, lines: None)


def boxless(rows: Array) -> Array:
    """Which rows have -1 for a box, as in the tracks of a site with several cameras."""
    return np.asarray((rows[:, 2:6] == -1).all(1))


def read_detections(path: Path) -> Mapping[int, Detections]:
    """By frame number, in rising order, with no entry for an empty frame. The order of rows makes no difference."""

    def check(rows: Array, lines: Array) -> None:
        _refuse(path, lines, boxless(rows), "has -1 for a box, which a detection needs")
        _refuse(path, lines, (rows[:, 6] < 0) | (rows[:, 6] > 1), "the score must be from 0 to 1")

    return _ByFrame(_read(path, [0, 2, 3, 4, 5, 6], check))


class _ByFrame(Mapping[int, Detections]):
    """A frame's detections are made when asked for, so that a long file takes little more memory than its rows."""

    def __init__(self, rows: Array) -> None:
        """Each row is a frame, a box as the file has it, and a score."""
        frames = rows[:, 0].astype(np.int32)
        frames[(rows[:, 3] == 0) | (rows[:, 4] == 0)] = 0  # a box clipped to nothing at the picture's edge
        self._rows, self._order, self._ends = rows, np.argsort(frames), np.bincount(frames).cumsum()

    def __getitem__(self, number: int) -> Detections:
        if not 0 < number < len(self._ends) or self._ends[number - 1] == self._ends[number]:
            raise KeyError(number)
        rows = self._rows[self._order[self._ends[number - 1] : self._ends[number]]]
        rows = rows[np.lexsort((*rows.T[4:0:-1], -rows[:, 5]))]
        rows[:, 3:5] += rows[:, 1:3]
        return Detections(rows[:, 1:5].copy(), rows[:, 5].copy())

    def __iter__(self) -> Iterator[int]:
        return map(int, np.flatnonzero(np.diff(self._ends)) + 1)

    def __len__(self) -> int:
        return int(np.count_nonzero(np.diff(self._ends)))


def _read(path: Path, columns: list[int], check: Callable[[Array, Array], None]) -> Array:
    """Those columns of every row. `check` gets each chunk's whole rows, and the line that each is on."""
    values, counts = array("d"), np.zeros(MAX_FRAME + 1, np.int32)
    try:
        with open_capped(path, MAX_BYTES) as text:
            for rows, lines in _chunks(path, text):
                _check_rows(path, rows, lines, counts)
                check(rows, lines)
                values.frombytes(rows[:, columns].tobytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    return np.frombuffer(values).reshape(-1, len(columns))


def _check_rows(path: Path, rows: Array, lines: Array, counts: Array) -> None:
    """`counts` holds how many boxes each frame has so far."""
    frame = rows[:, 0]
    _refuse(path, lines, ~np.isfinite(np.abs(rows[:, :7]).max(1)), "holds a value that is not a finite number")
    _refuse(path, lines, (frame < 1) | (frame != np.floor(frame)), "the frame must be a whole number, counted from 1")
    _refuse(path, lines, frame > MAX_FRAME, f"the frame number is over the limit of {MAX_FRAME:,}")
    _refuse(path, lines, (rows[:, 4:6].min(1) < 0) & ~boxless(rows), "the width and height cannot be negative")
    _refuse(path, lines, np.abs(rows[:, 2:6]).max(1) > MAX_PIXEL, f"the box is beyond {MAX_PIXEL:,.0f} pixels")
    numbers, more = np.unique(frame.astype(int), return_counts=True)
    counts[numbers] += more
    crowded = counts[frame.astype(int)] > MAX_PER_FRAME
    _refuse(path, lines, crowded, f"this frame has more than {MAX_PER_FRAME} boxes, which is the limit")


def _refuse(path: Path, lines: Array, wrong: Array, message: str) -> None:
    if wrong.any():
        raise InputError(f"{path}:{lines[wrong.argmax()]}: {message}")


def _chunks(path: Path, text: TextIO) -> Iterator[tuple[Array, Array]]:
    """Parse in bulk, and go line by line only through a chunk that fails."""
    next_line, delimiter, width = 1, None, 0
    while chunk := text.readlines(CHUNK_BYTES):
        chunk = [line.rstrip(",; \t\n").lstrip(" ").replace('"', "") for line in chunk]
        kept = [index for index, line in enumerate(chunk) if line and line[0] != "#"]
        lines, next_line = np.array(kept, int) + next_line, next_line + len(chunk)
        chunk = [chunk[index] for index in kept]
        if chunk and not width:
            first, delimiter = _first_row(path, chunk, lines)
            chunk, lines = chunk[first:], lines[first:]
            width = len(chunk[0].split(delimiter)) if chunk else 0
        if not chunk:
            continue
        rows = _parse(chunk, delimiter)
        if rows is None or rows.shape[1] != width:
            for line, number in zip(chunk, lines):
                if fault := _fault(line, delimiter, width):
                    raise InputError(f"{path}:{number}: {fault}")
        assert rows is not None
        yield np.pad(rows, ((0, 0), (0, 10 - width)), constant_values=-1), lines


def _parse(lines: list[str], delimiter: str | None) -> Array | None:
    if delimiter != ",":  # then a comma can only be a decimal one
        lines = [line.replace(",", ".") for line in lines]
    try:
        return np.loadtxt(lines, delimiter=delimiter, comments=None, ndmin=2)
    except ValueError:
        return None


def _first_row(path: Path, chunk: list[str], lines: Array) -> tuple[int, str | None]:
    """Pass over a title and header. Gives the first row's index and its delimiter, None for white space."""
    for index, line in enumerate(chunk[: MAX_HEADER_LINES + 1]):
        if "\0" in line or len(line) > MAX_LINE_LENGTH:
            break
        # Mostly numbers, so that a first row with one bad cell is reported, and not passed over as a header.
        cells = re.split(r"[,;\s]+", line)
        if sum(bool(re.fullmatch(r"[-+]?\.?\d[-+.\deE]*", cell)) for cell in cells) > max(3, len(cells) / 2):
            spaced = len(line.split()) >= 7 and not re.search(r",\s|\s,", line)
            delimiter = ";" if ";" in line else None if spaced or "," not in line else ","
            width = len(line.split(delimiter))
            if not 7 <= width <= 10:
                raise InputError(f"{path}:{lines[index]}: has {width} columns, but needs 7 to 10: {LAYOUT}")
            return index, delimiter
        names = re.split(r"[,;\t]" if re.search(r"[,;\t]", line) else r"\s+", line.lower())
        for place, name in enumerate(names if len(names) >= 7 else []):
            if PLACES.get(name.strip(" <>").removeprefix("bb_"), place) != place:
                raise InputError(
                    f"{path}:{lines[index]}: column {place + 1} is '{name}', but the order must be {LAYOUT}"
                )
        if index == len(chunk) - 1 and len(names) >= 7 and names[0].strip(" <>") == "frame":
            return len(chunk), None  # a header with no rows under it
    raise InputError(f"{path}:{lines[0]}: expected text with rows of {LAYOUT}")


def _fault(line: str, delimiter: str | None, width: int) -> str | None:
    cells = line.split(delimiter, width)
    if len(cells) != width:
        return f"has {'more' if len(cells) > width else 'fewer'} columns than the {width} of the first row"
    if _parse([line], delimiter) is not None:
        return None
    column = next((i for i, cell in enumerate(cells) if not cell.strip() or _parse([cell], delimiter) is None), 0)
    return f"the {COLUMNS[column]} is {cells[column][:20]!r}, which is not a number"
