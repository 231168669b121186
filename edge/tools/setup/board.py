"""The newest pictures, and what is known of them, between the thread that makes them and the page."""

import base64
import time
from collections.abc import Collection

import cv2

from edge.tools.setup.draft import Plain
from trackers.arrays import Array

MAX_WIDTH_PX = 1920
ATTENTION_S = 3.0


class Board:
    def __init__(self) -> None:
        self._pictures: dict[int, tuple[Array | None, str | None]] = {}  # by camera: its picture, or why it has none
        self._report: Plain = {}
        self._serial, self._revision = 0, 0
        self._asked_s = -ATTENTION_S

    @property
    def serial(self) -> int:
        self._asked_s = time.monotonic()
        return self._serial

    @property
    def watched(self) -> bool:
        """Whether a page is open, and so whether a report is worth its making."""
        return time.monotonic() - self._asked_s < ATTENTION_S

    def show(self, camera: int, image: Array | None, problem: str | None = None) -> None:
        self._pictures = self._pictures | {camera: (image, problem)}
        self._serial += 1

    def keep_only(self, cameras: Collection[int]) -> None:
        self._pictures = {camera: each for camera, each in self._pictures.items() if camera in cameras}
        self._serial += 1

    def post(self, report: Plain) -> None:
        self._report = report
        self._serial += 1

    def announce(self, revision: int) -> None:
        """Of the draft, so that every open page knows when it is behind."""
        self._revision = revision
        self._serial += 1

    def snapshot(self, camera: int | None) -> Plain:
        """Every camera's status, and that one's picture."""
        serial, pictures = self._serial, self._pictures
        cameras = {
            number: {"problem": problem, "size": None if image is None else image.shape[1::-1]}
            for number, (image, problem) in pictures.items()
        }
        snapshot = {"serial": serial, "revision": self._revision, "cameras": cameras, **self._report}
        if camera in pictures and (image := pictures[camera][0]) is not None:
            height, width = image.shape[:2]
            if width > MAX_WIDTH_PX:
                image = cv2.resize(image, (MAX_WIDTH_PX, height * MAX_WIDTH_PX // width), interpolation=cv2.INTER_AREA)
            snapshot["picture"] = encoded(image, ".jpg")
        return snapshot


def encoded(image: Array, suffix: str) -> str:
    settings = [cv2.IMWRITE_JPEG_QUALITY, 82] if suffix == ".jpg" else []
    return base64.b64encode(cv2.imencode(suffix, image, settings)[1].tobytes()).decode()
