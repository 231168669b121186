"""A folder of images as a recording."""

import re
from pathlib import Path

import cv2
import numpy as np

from edge import InputError
from edge.sources.base import Source
from edge.sources.frame import Frame

SUFFIXES = (".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")


class FolderSource(Source):
    def __init__(self, folder: Path, fps: float | None) -> None:
        # Hidden files include the "._1.jpg" that macOS leaves beside each picture.
        images = [path for path in folder.iterdir() if path.suffix.lower() in SUFFIXES and path.name[0] != "."]
        if not images:
            raise InputError(f"{folder} holds no images ({', '.join(SUFFIXES)})")
        if fps is None:
            raise InputError(f"{folder} is a folder of images, which has no frame rate: set camera.fps")
        self.fps, self.length = fps, len(images)
        self._images = enumerate(sorted(images, key=_natural_order), 1)

    def read(self, timeout_s: float) -> Frame:
        try:
            number, path = next(self._images)
            encoded = np.fromfile(path, np.uint8)  # imread would fill in the rest of a truncated JPEG with grey
            image = cv2.imdecode(encoded, cv2.IMREAD_COLOR)
        except StopIteration:
            raise EOFError from None
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        except cv2.error:
            image = None
        if image is None:
            raise InputError(f"{path} is damaged, or is not an image")
        return Frame(number, (number - 1) / self.fps, image)


def _natural_order(path: Path) -> tuple[list[str | int], str]:
    """2.jpg before 10.jpg."""
    parts = re.split(r"([0-9]+)", path.stem.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name
