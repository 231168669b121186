"""Every reason for which the unit cannot vouch for a crossing. docs/faults.md explains each."""

from enum import Enum, auto
from typing import Any


class Fault(str, Enum):
    """The value, which users see, is the name in lower case."""

    @staticmethod
    def _generate_next_value_(name: str, *_: Any) -> str:
        return name.lower()

    def __str__(self) -> str:
        return str(self.value)

    # The unit's own life. These raise no event.
    STARTING = auto()
    STOPPED = auto()

    # The frames' timing and shape
    NO_FRAMES = auto()
    STALE = auto()
    LOW_FRAME_RATE = auto()
    WRONG_ASPECT = auto()

    # The picture
    DARK = auto()
    DAZZLED = auto()
    COVERED = auto()
    BLURRED = auto()
    SMEARED = auto()
    FROZEN = auto()
    CAMERA_MOVED = auto()
    NO_LANDMARKS = auto()

    # The detector
    DETECTOR_FAILED = auto()
    CANNOT_SEE = auto()
    NOBODY_SEEN = auto()

    # One crossing's ground
    KERB_UNWATCHED = auto()
    ROADWAY_UNWATCHED = auto()
    KERB_HIDDEN = auto()
    ROADWAY_HIDDEN = auto()
    NOBODY_AT_KERB = auto()
    CAMERA_DOWN = auto()
    NOT_LOOKED_AT = auto()
    NO_BACKGROUND = auto()
    SOMEONE_HIDDEN = auto()
