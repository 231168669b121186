"""Sequences of one object, in the folder layouts that VOT and OTB publish."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from edge import InputError
from edge.sources import frames
from edge.sources.folder import FolderSource
from trackers.arrays import Array
from trackers.metrics.vot import bounding_boxes, corners

TRUTH_FILES = ("groundtruth.txt", "groundtruth_rect*.txt")
IMAGE_FOLDERS = ("img", "color")
MAX_BYTES, MAX_PIXEL = 32_000_000, 1e6
# The OTB sequences that are labelled in part: their images, their labels and the first labelled image, from 0.
PARTLY_LABELLED = {
    ("david", 770, 471): 299,
    ("diving", 231, 215): 0,
    ("football1", 81, 74): 0,
    ("freeman3", 474, 460): 0,
    ("freeman4", 297, 283): 0,
}


@dataclass(frozen=True)
class Sequence:
    name: str
    folder: Path  # of the images
    first: int
    regions: Array  # (frames, 4, 2): corners, in pixels from 0

    @property
    def boxes(self) -> Array:
        return bounding_boxes(self.regions)

    def images(self) -> Iterator[Array]:
        for frame in islice(frames(FolderSource(self.folder, 1.0)), self.first, self.first + len(self.regions)):
            assert frame.image is not None
            yield frame.image


def find_sequences(folders: Iterable[Path]) -> list[Sequence]:
    """Each folder is one sequence, or holds a folder for each."""
    files: dict[Path, None] = {}
    for folder in folders:
        found = _truth_files(folder, "") or _truth_files(folder, "*/")
        if not found:
            raise InputError(
                f"{folder} holds no sequence: no groundtruth.txt or groundtruth_rect.txt is in or under it"
            )
        files |= dict.fromkeys(path.absolute() for path in found)
    return [_sequence(path) for path in files]


def _truth_files(folder: Path, under: str) -> list[Path]:
    """OTB's Human4 has an empty file beside its real one."""
    paths = sorted(path for pattern in TRUTH_FILES for path in folder.glob(under + pattern) if path.is_file())
    return [path for path in paths if path.stat().st_size or len(path.suffixes) == 1]


def _sequence(truth: Path) -> Sequence:
    home = truth.parent.resolve()
    folder = next((home / name for name in IMAGE_FOLDERS if (home / name).is_dir()), home)
    regions, images = _read_regions(truth), FolderSource(folder, 1.0).length or 0
    first = 0 if images == len(regions) else PARTLY_LABELLED.get((home.name.lower(), images, len(regions)))
    if first is None:
        raise InputError(f"{truth} has {len(regions)} rows, but {folder} holds {images} images")
    if not (np.ptp(regions[0], axis=0) > 0).all():
        raise InputError(f"{truth}: the first row must give the object's box")
    counted_from = 1 if truth.name.startswith("groundtruth_rect") else 0
    return Sequence(home.name + "".join(truth.suffixes[:-1]), folder, first, regions - counted_from)


def _read_regions(path: Path) -> Array:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over {MAX_BYTES // 1_000_000} MB, the limit for a sequence's ground truth")
        lines = path.read_text("utf-8-sig", "replace").splitlines()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    regions = []
    for number, line in enumerate(lines, 1):
        if line := line.replace('"', "").strip(",; \t"):
            regions.append(_region(line, f"{path}:{number}"))
    if len(regions) < 2:
        raise InputError(f"{path} must have a row for each frame, and at least two")
    return np.array(regions)


def _region(line: str, place: str) -> Array:
    if ";" in line or ("\t" in line and ",\t" not in line):  # then a comma can only be a decimal one
        line = line.replace(",", ".")
    try:
        values = np.array(re.split(r"\s*[,;]\s*|\s+", line), float)
    except ValueError:
        values = np.empty(0)
    if len(values) not in (4, 8) or (np.abs(values) > MAX_PIXEL).any():
        raise InputError(f"{place}: expected left, top, width and height, or four corners, but found {line[:40]!r}")
    return corners(np.append(values[:2], values[2:].clip(0))) if len(values) == 4 else values.reshape(4, 2)
