"""The shape of every state and event that the rules produce. The published JSON Schemas are made from these."""

from typing import Annotated, Literal

from pydantic import Field
from typing_extensions import NotRequired, TypedDict

Phase = Literal["walk", "clearance", "traffic"]
Direction = Literal["left_to_right", "right_to_left"]
# Why someone can no longer be followed: their track ended, it ended during a fault, the site file changed, or we stop.
Interruption = Literal["lost", "fault", "reconfigured", "shutdown"]

CrossingName = Annotated[str, Field(description="The crossing's name in the site file.")]
ZoneName = Annotated[str, Field(description="The zone's name in the site file.")]
Waited = Annotated[
    float | None, Field(ge=0, description="How long they waited at the kerb. Null if the whole wait was not seen.")
]
FromKerb = Annotated[
    int | None, Field(ge=0, description="The kerb that they left, as an index into `kerbs`. Null if not seen.")
]
OwnCrossing = Annotated[str, Field(description="The one crossing that is affected. Absent for the whole unit.")]


class CrossingState(TypedDict):
    """What a crossing's signal should be told."""

    call: Annotated[bool, Field(description="Someone wants a walk phase, or Kerbwatch cannot tell.")]
    reason: Annotated[Literal["none", "intent", "waiting", "fault"], Field(description="Why `call` is as it is.")]
    waiting: Annotated[int | None, Field(ge=0, description="People who wait at the kerbs. Null in a fault.")]
    longest_wait_s: Annotated[
        int | None, Field(ge=0, description="Whole seconds since the first of them began to wait. Null in a fault.")
    ]
    on_crossing: Annotated[
        int | None, Field(ge=0, description="People on the crossing or beside it, hidden ones too. Null in a fault.")
    ]
    clear_in_s: Annotated[
        float | None, Field(ge=0, description="When the slowest will be across. Null means the longest clearance.")
    ]
    needs_longer: Annotated[
        bool | None,
        Field(description="Someone who calls or is crossing walks too slowly for a usual clearance. Null in a fault."),
    ]


class ZoneState(TypedDict):
    """Who is in a zone."""

    count: Annotated[int | None, Field(ge=0, description="People in it now. Null in a fault.")]
    entered: Annotated[int | None, Field(ge=0, description="Entries since the start. Null in a fault.")]


class LineState(TypedDict):
    """Passages over a line since the start. Left and right are as seen from its first point, facing its last."""

    left_to_right: Annotated[int | None, Field(ge=0, description="Null in a fault.")]
    right_to_left: Annotated[int | None, Field(ge=0, description="Null in a fault.")]


class _Event(TypedDict):
    t: Annotated[float, Field(description="Seconds from the first frame to the frame that raised the event.")]


class _PersonEvent(_Event):
    track: Annotated[int, Field(ge=1, description="The person's id. An end carries the same id as its start.")]
    kind: Annotated[
        Literal["pedestrian", "rider"],
        Field(description="`rider` if plainly on a bicycle or motorcycle."),
    ]
    x: Annotated[float, Field(description="Ground position, in metres.")]
    y: Annotated[float, Field(description="Ground position, in metres.")]
    speed_mps: Annotated[float, Field(ge=0, description="Ground speed.")]
    heading_deg: Annotated[
        int | None, Field(ge=0, lt=360, description="From the x axis towards the y axis. Null for someone standing.")
    ]


class Intent(_PersonEvent):
    """Someone means to cross. It ends in one `crossing_started` or `intent_cancelled`."""

    type: Literal["intent"]
    crossing: CrossingName
    reason: Annotated[Literal["approaching", "waiting"], Field(description="What showed it.")]
    probability: Annotated[float, Field(ge=0, le=1, description="That they want this crossing; 1 if they wait.")]
    eta_s: Annotated[float, Field(ge=0, description="Time to the kerb.")]


class IntentCancelled(_PersonEvent):
    """They turned away or left without crossing. Others may still hold the call."""

    type: Literal["intent_cancelled"]
    crossing: CrossingName
    reason: Annotated[Literal["turned_away", Interruption], Field(description="How it ended.")]
    waited_s: Waited


class CrossingStarted(_PersonEvent):
    """They stepped on to the crossing. It ends in one `crossing_finished`."""

    type: Literal["crossing_started"]
    crossing: CrossingName
    from_kerb: FromKerb
    waited_s: Waited
    against_signal: Annotated[
        bool | None, Field(description="They started outside the walk phase. Null if the phase or start is unknown.")
    ]


class CrossingFinished(_PersonEvent):
    """They stepped off the crossing."""

    type: Literal["crossing_finished"]
    crossing: CrossingName
    from_kerb: FromKerb
    reason: Annotated[
        Literal["crossed", "turned_back", "left", Interruption],
        Field(description="`left` is by the side, as a rider, or without getting anywhere."),
    ]
    duration_s: Annotated[float, Field(ge=0, description="Since `crossing_started`.")]


class ZoneEntered(_PersonEvent):
    """Someone came into a zone. It ends in one `zone_left`."""

    type: Literal["zone_entered"]
    zone: ZoneName


class ZoneDwell(_PersonEvent):
    """They have stayed for the zone's `dwell_s`. Sent once a stay."""

    type: Literal["zone_dwell"]
    zone: ZoneName
    duration_s: Annotated[float, Field(ge=0, description="Since `zone_entered`.")]


class ZoneLeft(_PersonEvent):
    """They are no longer in the zone."""

    type: Literal["zone_left"]
    zone: ZoneName
    reason: Annotated[Literal["left", Interruption], Field(description="How the stay ended.")]
    duration_s: Annotated[float, Field(ge=0, description="Since `zone_entered`.")]


class LineCrossed(_PersonEvent):
    """Someone passed over a line, between its ends."""

    type: Literal["line_crossed"]
    line: Annotated[str, Field(description="The line's name in the site file.")]
    direction: Annotated[Direction, Field(description="As seen from the line's first point, facing its last.")]


class FaultBegan(_Event):
    """The unit, or its view of one crossing, cannot be trusted."""

    type: Literal["fault"]
    faults: Annotated[list[str], Field(description="The causes.")]
    crossing: NotRequired[OwnCrossing]


class Recovered(_Event):
    """A fault is over."""

    type: Literal["recovered"]
    duration_s: Annotated[float, Field(ge=0, description="How long it lasted.")]
    crossing: NotRequired[OwnCrossing]


STATES: dict[str, type] = {"crossing": CrossingState, "zone": ZoneState, "line": LineState}
EVENTS: dict[str, type] = {
    "intent": Intent,
    "intent_cancelled": IntentCancelled,
    "crossing_started": CrossingStarted,
    "crossing_finished": CrossingFinished,
    "zone_entered": ZoneEntered,
    "zone_dwell": ZoneDwell,
    "zone_left": ZoneLeft,
    "line_crossed": LineCrossed,
    "fault": FaultBegan,
    "recovered": Recovered,
}
