"""What every source offers."""

import abc
import math
import re
from collections.abc import Iterator
from typing import TypeVar

from edge import InputError
from edge.sources.frame import Frame

S = TypeVar("S", bound="Source")


class Source(abc.ABC):
    fps: float
    live = False
    length: int | None = None  # frames, as far as a recording's header knows
    dropped = 0  # frames that a newer one replaced before they were read
    problem: str | None = None  # why a live source has no picture at present; free of credentials

    @abc.abstractmethod
    def read(self, timeout_s: float) -> Frame | None:
        """The next frame. A live source gives None after the timeout; a recording ends with EOFError."""

    def close(self) -> None:  # noqa: B027
        """Let go of the camera or file."""

    def __enter__(self: S) -> S:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def frames(source: Source) -> Iterator[Frame]:
    """Every frame of a recording."""
    if source.live:
        raise InputError("the source is a live camera, but this needs a recording: a video or a folder of images")
    try:
        while frame := source.read(math.inf):
            yield frame
    except EOFError:
        return


def public_name(source: str) -> str:
    """A source as messages may show it. Cameras take passwords in a URL's path and query too, so those go."""
    scheme, is_url, rest = source.partition("://")
    if not is_url:
        return "the source" if re.match(r"[^/]*:.*@", source) else source
    authority, *path = re.split(r"[/?#]", rest, maxsplit=1)
    if path and "@" in path[0]:  # an unescaped password, perhaps: there is no telling where the host begins
        return f"{scheme}://..."
    return f"{scheme}://{authority.rpartition('@')[2]}{'/...' if any(path) else ''}"
