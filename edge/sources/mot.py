"""MOTChallenge text, `frame,id,left,top,width,height,score,x,y,z`, as tools and spreadsheets write it."""

import io
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from edge import InputError
from edge.config.files import encoding_of, read_capped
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
    return _read(path)[0]


def boxless(rows: Array) -> Array:
    """Which rows have -1 for a box, as in the tracks of a site with several cameras."""
    return (rows[:, 2:6] == -1).all(1)


def read_detections(path: Path) -> dict[int, Detections]:
    """By frame number, in rising order, with no entry for an empty frame. The order of rows makes no difference."""
    rows, lines = _read(path)
    _refuse(path, lines, boxless(rows), "has -1 for a box, which a detection needs")
    _refuse(path, lines, (rows[:, 6] < 0) | (rows[:, 6] > 1), "the score must be from 0 to 1")
    rows = rows[(rows[:, 4] > 0) & (rows[:, 5] > 0), :7]  # a box clipped to nothing at the picture's edge
    rows = rows[np.lexsort((*rows.T[5:1:-1], -rows[:, 6], rows[:, 0]))]
    boxes, scores = np.hstack([rows[:, 2:4], rows[:, 2:4] + rows[:, 4:6]]), rows[:, 6].copy()
    numbers, starts = np.unique(rows[:, 0].astype(int), return_index=True)
    bounds = [*starts.tolist(), len(rows)]
    return {n: Detections(boxes[a:b], scores[a:b]) for n, a, b in zip(numbers.tolist(), bounds, bounds[1:])}


def _read(path: Path) -> tuple[Array, Array]:
    """The rows, and the line that each is on."""
    chunks = [(np.empty((0, 10)), np.empty(0, int)), *_chunks(path, _open(path))]
    rows, lines = (np.concatenate(part) for part in zip(*chunks))
    frame = rows[:, 0]
    _refuse(path, lines, ~np.isfinite(np.abs(rows[:, :7]).max(1)), "holds a value that is not a finite number")
    _refuse(path, lines, (frame < 1) | (frame != np.floor(frame)), "the frame must be a whole number, counted from 1")
    _refuse(path, lines, frame > MAX_FRAME, f"the frame number is over the limit of {MAX_FRAME:,}")
    negative = (rows[:, 4:6].min(1) < 0) & ~boxless(rows)
    _refuse(path, lines, negative, "the width and height cannot be negative")
    _refuse(path, lines, np.abs(rows[:, 2:6]).max(1) > MAX_PIXEL, f"the box is beyond {MAX_PIXEL:,.0f} pixels")
    crowded = np.bincount(frame.astype(int))[frame.astype(int)] > MAX_PER_FRAME
    _refuse(path, lines, crowded, f"this frame has more than {MAX_PER_FRAME} boxes, which is the limit")
    return rows, lines


def _refuse(path: Path, lines: Array, wrong: Array, message: str) -> None:
    if wrong.any():
        raise InputError(f"{path}:{lines[wrong.argmax()]}: {message}")


def _open(path: Path) -> io.TextIOWrapper:
    try:
        raw = read_capped(path, MAX_BYTES)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    return io.TextIOWrapper(io.BytesIO(raw), encoding_of(raw), "replace")


def _chunks(path: Path, text: io.TextIOWrapper) -> Iterator[tuple[Array, Array]]:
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
