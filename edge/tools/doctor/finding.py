"""What a check has to say."""

import enum
from typing import NamedTuple


class Verdict(enum.Enum):
    OK = "ok"
    NOTE = "note"  # worth knowing, but the unit works
    FAIL = "FAIL"


class Finding(NamedTuple):
    verdict: Verdict
    text: str  # shown, so it must hold no secret
