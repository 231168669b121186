"""A JSON Schema for every payload. Fields may be added in any release, so none forbids the unknown."""

from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema
from typing_extensions import NotRequired, TypedDict

from edge.rules.payloads import EVENTS, STATES, Phase
from edge.sinks.envelope import SCHEMA

Time = Annotated[
    str,
    Field(
        description="UTC, ISO 8601. A label only: the clock may be wrong.", json_schema_extra={"format": "date-time"}
    ),
]


class StateEnvelope(TypedDict):
    time: Time
    seq: Annotated[int, Field(ge=0, description="Counts this topic's messages from 1 at each start. 0 in a will.")]
    valid_for_s: Annotated[float, Field(gt=0, description="How long the message may be believed, once it arrives.")]


class EventEnvelope(TypedDict):
    schema: Annotated[int, Field(description="The version of the event format.", json_schema_extra={"const": SCHEMA})]
    id: Annotated[str, Field(description="Unique. Drop a repeat.")]
    site: Annotated[str, Field(description="The site's name.")]
    time: Time


class Alarm(TypedDict):
    """Something that a technician should look at."""

    alarm: Annotated[str, Field(description="What it is.")]
    crossing: NotRequired[Annotated[str, Field(description="The crossing that it concerns.")]]
    camera: NotRequired[Annotated[str, Field(description="The camera that it concerns.")]]
    detail: NotRequired[Annotated[str, Field(description="The cause, in words.")]]


class CameraHealth(TypedDict):
    """One of a site's listed cameras."""

    faults: Annotated[list[str], Field(description="Why it is not believed.")]
    backend: Annotated[str, Field(description="What really runs its detector.")]
    fps: Annotated[float | None, Field(ge=0, description="Frames processed a second.")]
    latency_ms: Annotated[float | None, Field(ge=0, description="Mean time from a frame's capture to its result.")]
    overloaded: Annotated[bool | None, Field(description="Frames are dropped, or looks are put off.")]
    frames_dropped: Annotated[int | None, Field(ge=0, description="Live frames that a newer one replaced.")]


class Health(TypedDict):
    """Whether the unit can be trusted, and how hard it is working."""

    ok: Annotated[bool, Field(description="`faults` and `crossing_faults` are both empty.")]
    faults: Annotated[list[str], Field(description="Why every crossing reads as a fault.")]
    crossing_faults: Annotated[dict[str, str], Field(description="Why single crossings read as a fault, by name.")]
    alarms: list[Alarm]
    backend: Annotated[str, Field(description="What really runs the detector.")]
    fps: Annotated[float | None, Field(ge=0, description="Frames processed a second.")]
    latency_ms: Annotated[float | None, Field(ge=0, description="Mean time from a frame's capture to its result.")]
    overloaded: Annotated[bool | None, Field(description="Frames are dropped, or looks are put off.")]
    temperature_c: Annotated[float | None, Field(description="The processor's.")]
    frames_dropped: Annotated[int | None, Field(ge=0, description="Live frames that a newer one replaced.")]
    release: NotRequired[Annotated[str, Field(description="Kerbwatch's version. Release 0.1.0 does not send it.")]]
    time_zone: NotRequired[Annotated[str | None, Field(description="The site file's, for reports.")]]
    cameras: NotRequired[Annotated[dict[str, CameraHealth], Field(description="By name, where the site lists them.")]]
    events_waiting: Annotated[int, Field(ge=0, description="Events that the broker has yet to acknowledge.")]
    events_dropped: Annotated[int, Field(ge=0, description="Events lost to a full outbox since the start.")]
    events_expired: Annotated[int, Field(ge=0, description="Intents that grew too old to send, since the start.")]


class BridgeHealth(TypedDict):
    """Whether a bridge can do its work."""

    ok: Annotated[bool, Field(description="`alarms` is empty.")]
    alarms: list[Alarm]
    calls: Annotated[list[str], Field(description="The crossings for which it places a call.")]


class Track(TypedDict):
    """One person."""

    track: Annotated[int, Field(ge=1, description="The id in their events.")]
    x: Annotated[float, Field(description="Ground position, in metres.")]
    y: Annotated[float, Field(description="Ground position, in metres.")]
    vx: Annotated[float, Field(description="Ground velocity, in metres a second.")]
    vy: Annotated[float, Field(description="Ground velocity, in metres a second.")]
    hidden: Annotated[bool, Field(description="The position is estimated, not seen.")]


class Tracks(TypedDict):
    """Where everyone is in one frame."""

    t: Annotated[float, Field(description="Seconds from the first frame.")]
    time: Time
    tracks: Annotated[list[Track] | None, Field(description="Null in a fault.")]


class _Untitled(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def schemas() -> dict[str, dict[str, Any]]:
    """By topic, less the site's prefix and any place's name: `crossing`, `events/intent` and so on."""
    parts: dict[str, list[Any]] = {
        **{kind: [state, StateEnvelope] for kind, state in {**STATES, "health": Health}.items()},
        **{f"events/{kind}": [event, EventEnvelope] for kind, event in EVENTS.items()},
        "bridge/health": [BridgeHealth, StateEnvelope],
        "tracks": [Tracks],
        "status": [Annotated[Literal["online", "offline"], Field(description="Bare text, with no quotes.")]],
        "phase": [
            Annotated[Literal[Phase, "unknown"], Field(description="From the controller. Bare text, with no quotes.")]
        ],
    }
    return {name: _merged(name, *types) for name, types in parts.items()}


def _merged(name: str, *types: Any) -> dict[str, Any]:
    schema, *envelopes = (TypeAdapter(each).json_schema(schema_generator=_Untitled) for each in types)
    for envelope in envelopes:
        schema["properties"] |= envelope["properties"]
        schema["required"] += envelope["required"]
    return {"$schema": GenerateJsonSchema.schema_dialect, **schema, "title": f"Kerbwatch {name}"}
