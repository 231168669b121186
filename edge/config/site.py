"""The whole site file."""

from functools import cached_property

import numpy as np
from pydantic import Field, model_validator

from edge.config.base import Invalid, Name, Section
from edge.config.calibration import Calibration
from edge.config.camera import CameraConfig
from edge.config.detector import DetectorConfig
from edge.config.geometry import Polygon
from edge.config.intent import IntentConfig, SignalConfig
from edge.config.mqtt import MqttConfig
from edge.config.occluders import Ignored, OccluderConfig
from edge.config.places import Crossing, Line, Zone
from edge.config.service import MetricsConfig, RecordingConfig
from trackers.ground.scene import Scene

MAX_PLACES = 64  # of each kind


class Site(Section):
    site: Name
    camera: CameraConfig = Field(default_factory=CameraConfig)
    calibration: Calibration
    area: Polygon | None = None
    occluders: tuple[OccluderConfig, ...] = Field(default=(), max_length=MAX_PLACES)
    ignore: tuple[Ignored, ...] = Field(default=(), max_length=MAX_PLACES)
    crossings: tuple[Crossing, ...] = Field(default=(), max_length=MAX_PLACES)
    zones: tuple[Zone, ...] = Field(default=(), max_length=MAX_PLACES)
    lines: tuple[Line, ...] = Field(default=(), max_length=MAX_PLACES)
    intent: IntentConfig = Field(default_factory=IntentConfig)
    signal: SignalConfig = Field(default_factory=SignalConfig)
    detector: DetectorConfig = Field(default_factory=DetectorConfig)
    mqtt: MqttConfig = Field(default_factory=MqttConfig)
    metrics: MetricsConfig | None = None
    recording: RecordingConfig | None = None

    @cached_property
    def ground(self) -> Scene:
        area_m = None if self.area is None else np.array(self.area)
        occluders = tuple(self.calibration.straighten_occluder(occluder.build()) for occluder in self.occluders)
        ignored_px = tuple(self.calibration.straighten_outline(each.outline) for each in self.ignore)
        return Scene(self.calibration.camera, area_m, occluders, ignored_px)

    @model_validator(mode="after")
    def _names_are_unique(self) -> "Site":
        for kind in ("crossings", "zones", "lines"):
            names = [place.name for place in getattr(self, kind)]
            for index, name in enumerate(names):
                if name in names[:index]:
                    raise Invalid(f"two {kind} are named '{name}', and would share one topic", kind, index, "name")
        return self

    @model_validator(mode="after")
    def _occluders_stand_on_ground(self) -> "Site":
        for index, occluder in enumerate(self.occluders):
            foot_px = None if occluder.foot is None else self.calibration.straighten(occluder.foot)
            if foot_px is not None and np.isnan(self.calibration.camera.to_ground(foot_px)).any():
                message = "is at or above the horizon: give the pixel where the occluder meets the ground"
                raise Invalid(message, "occluders", index, "foot")
        return self
