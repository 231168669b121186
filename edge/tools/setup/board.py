"""The newest picture, and what is known of it, between the thread that makes them and the page."""

import base64
import time

import cv2

from edge.tools.setup.draft import Plain
from trackers.arrays import Array

MAX_WIDTH_PX = 1920
ATTENTION_S = 3.0


class Board:
    def __init__(self) -> None:
        self._newest: tuple[int, Array | None, Plain] = (0, None, {})
        self._asked_s = -ATTENTION_S

    @property
    def serial(self) -> int:
        self._asked_s = time.monotonic()
        return self._newest[0]

    @property
    def watched(self) -> bool:
        """Whether a page is open, and so whether a report is worth its making."""
        return time.monotonic() - self._asked_s < ATTENTION_S

    @property
    def image(self) -> Array | None:
        return self._newest[1]

    def post(self, image: Array | None, report: Plain) -> None:
        self._newest = self._newest[0] + 1, image, report

    def snapshot(self) -> Plain:
        serial, image, report = self._newest
        if image is None:
            return {"serial": serial, **report}
        height, width = image.shape[:2]
        if width > MAX_WIDTH_PX:
            image = cv2.resize(image, (MAX_WIDTH_PX, height * MAX_WIDTH_PX // width), interpolation=cv2.INTER_AREA)
        return {"serial": serial, "size": [width, height], "picture": encoded(image, ".jpg"), **report}


def encoded(image: Array, suffix: str) -> str:
    settings = [cv2.IMWRITE_JPEG_QUALITY, 82] if suffix == ".jpg" else []
    return base64.b64encode(cv2.imencode(suffix, image, settings)[1].tobytes()).decode()
