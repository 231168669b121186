"""What is read of a message. Anyone may have written it, so each field is bounded, and all others are dropped."""

from datetime import datetime, timezone
from typing import Annotated

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from edge.config.base import Name

MAX_BYTES = 64_000
MAX_LIST = 200
EARLIEST, LATEST = datetime(1969, 1, 1, tzinfo=timezone.utc), datetime(2200, 1, 1, tzinfo=timezone.utc)


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text[:300])


Text = Annotated[str, AfterValidator(_printable)]
Word = Annotated[str, Field(pattern=r"^[!-~]{1,64}$")]
Words = Annotated[list[Word], Field(max_length=MAX_LIST)]
Seconds = Annotated[float, Field(ge=0, le=1e9)]
Metres = Annotated[float, Field(ge=-1e9, le=1e9, exclude=True)]  # used for a walking speed, and never stored
Count = Annotated[int, Field(ge=0, le=2**53)]
Time = Annotated[AwareDatetime, Field(ge=EARLIEST, le=LATEST)]

checked_name = TypeAdapter(Name).validate_python


class Message(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    def stored(self, *left_out: str) -> str:
        return self.model_dump_json(exclude={"time", *left_out}, exclude_unset=True)


class Event(Message):
    """Of any type. Release 0.1.0 has no `from_kerb`."""

    id: Annotated[str, Field(min_length=1, max_length=128)]
    type: Word
    time: Time
    site: Name | None = None
    t: Seconds = 0.0
    crossing: Name | None = None
    zone: Name | None = None
    line: Name | None = None
    track: Count | None = None
    kind: Word | None = None
    reason: Word | None = None
    direction: Word | None = None
    from_kerb: Annotated[int, Field(ge=0, le=9)] | None = None
    against_signal: bool | None = None
    waited_s: Seconds | None = None
    duration_s: Seconds | None = None
    speed_mps: Annotated[float, Field(ge=0, le=1e6)] | None = None
    faults: Words = []
    x: Metres = 0.0
    y: Metres = 0.0


class Heartbeat(Message):
    """A state that is sent every second."""

    time: Time
    seq: Annotated[Count, Field(exclude=True)] = 1
    valid_for_s: Annotated[float, Field(gt=0, le=3600, exclude=True)] = 3.0


class CrossingState(Heartbeat):
    call: bool
    reason: Word
    waiting: Count | None = None
    on_crossing: Count | None = None


class Alarm(BaseModel):
    alarm: Word
    crossing: Text | None = None
    camera: Text | None = None
    detail: Text | None = None


class Camera(BaseModel):
    faults: Words = []


class Health(Heartbeat):
    """Less the figures that change every second. Release 0.1.0 has no `release`, `time_zone` or `cameras`."""

    ok: bool
    faults: Words = []
    crossing_faults: Annotated[dict[Name, Word], Field(max_length=MAX_LIST)] = {}
    alarms: Annotated[list[Alarm], Field(max_length=MAX_LIST)] = []
    cameras: Annotated[dict[Name, Camera], Field(max_length=MAX_LIST)] = {}
    release: Word | None = None
    time_zone: Word | None = None


def complaint(error: Exception) -> str:
    """One line, which quotes none of the message."""
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors(include_input=False)[0]
    return _printable(": ".join([*map(str, first["loc"][:1]), first["msg"].removeprefix("Value error, ")]))
