"""The pipeline's whole output."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from edge.config import Site
from edge.rules.events import Event, State
from edge.sources.frame import Frame
from edge.trust.verdict import Verdict
from trackers.arrays import Array, Detections

Alarm = dict[str, str]  # `alarm`, and perhaps `crossing`, `camera` or `detail`


class Step(Enum):
    """What the pipeline has just taken in."""

    FRAME = auto()
    NO_FRAME = auto()  # for so long that a camera is blind
    RELOAD = auto()
    STOP = auto()
    NOTHING = auto()  # what was last said still stands


@dataclass(frozen=True)
class Sighting:
    """What one camera made of one frame."""

    frame: Frame
    detections: Detections
    tracks: Array  # the camera's own, under the ids of their people


@dataclass(frozen=True)
class Result:
    step: Step
    t_s: float
    site: Site
    phases: Mapping[str, str | None]  # as the controller last gave them, by crossing
    sightings: Mapping[str, Sighting]  # by camera; empty but for a `Step.FRAME`
    tracks: Array  # everyone, from all cameras; empty but for that and `Step.NO_FRAME`
    verdict: Verdict
    events: list[Event]
    states: dict[str, State]  # by topic
    holding_unseen: Set[str]  # the crossings that are held for someone out of sight
    intents: Sequence[dict[str, Any]]  # who calls each crossing, and why; to be read before the next step, if at all
    alarms: list[Alarm]  # what a technician should look at
    vitals: Mapping[str, Any] = field(default_factory=dict)  # the daemon's figures about itself

    @property
    def frame(self) -> Frame | None:
        """The first of this step's frames, which on a site with one camera is the only one."""
        return next((sighting.frame for sighting in self.sightings.values()), None)
