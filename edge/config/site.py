"""The whole site file, in its two forms: with one camera, and with a list of them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
from pydantic import Field, field_validator, model_validator

from edge import InputError
from edge.config.base import Invalid, KeyPath, Name, Section
from edge.config.calibration import Calibration
from edge.config.camera import BOARD_CAMERAS, CameraConfig
from edge.config.detector import DetectorConfig
from edge.config.geometry import Polygon
from edge.config.intent import IntentConfig, SignalConfig
from edge.config.mqtt import MqttConfig
from edge.config.occluders import Ignored, OccluderConfig
from edge.config.places import Crossing, Line, Zone
from edge.config.service import MetricsConfig, RecordingConfig
from trackers.ground.scene import Scene

MAX_PLACES = 64  # of each kind
MAX_CAMERAS = 8
UNNAMED = ""  # the camera of a site file that has no list of them


class Site(Section):
    """All that is in metres, or of no one camera."""

    site: Name
    time_zone: str | None = None  # only passed on, for reports
    area: Polygon | None = None
    occluders: tuple[OccluderConfig, ...] = Field(default=(), max_length=MAX_PLACES)
    crossings: tuple[Crossing, ...] = Field(default=(), max_length=MAX_PLACES)
    zones: tuple[Zone, ...] = Field(default=(), max_length=MAX_PLACES)
    lines: tuple[Line, ...] = Field(default=(), max_length=MAX_PLACES)
    intent: IntentConfig = Field(default_factory=IntentConfig)
    signal: SignalConfig = Field(default_factory=SignalConfig)
    detector: DetectorConfig = Field(default_factory=DetectorConfig)
    mqtt: MqttConfig = Field(default_factory=MqttConfig)
    metrics: MetricsConfig | None = None
    recording: RecordingConfig | None = None

    @property
    def views(self) -> Mapping[str, "CameraSite"]:
        """The site as each of its cameras sees it, by the camera's name."""
        raise NotImplementedError

    @property
    def fingerprints(self) -> set[str]:
        """While any one of these stays, so do the ground's axes."""
        return {view.calibration.fingerprint for view in self.views.values()}

    def key_of(self, camera: str, *at: str | int) -> KeyPath:
        """Where the file has what a view has under those keys."""
        return at

    @field_validator("time_zone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        try:
            return name and ZoneInfo(name).key
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError("must be a name from the time zone database, such as Europe/London") from None

    @model_validator(mode="after")
    def _names_are_unique(self) -> "Site":
        for kind in ("crossings", "zones", "lines"):
            if (index := _first_repeat([place.name for place in getattr(self, kind)])) is not None:
                name = getattr(self, kind)[index].name
                raise Invalid(f"two {kind} are named '{name}', and would share one topic", kind, index, "name")
        return self


class CameraSite(Site):
    """A site with one camera; or a site with several, as one of them sees it."""

    camera: CameraConfig = Field(default_factory=CameraConfig)
    calibration: Calibration
    ignore: tuple[Ignored, ...] = Field(default=(), max_length=MAX_PLACES)

    @property
    def views(self) -> Mapping[str, "CameraSite"]:
        return {UNNAMED: self}

    @cached_property
    def ground(self) -> Scene:
        area_m = None if self.area is None else np.array(self.area)
        occluders = tuple(self.calibration.straighten_occluder(occluder.build()) for occluder in self.occluders)
        ignored_px = tuple(self.calibration.straighten_outline(each.outline) for each in self.ignore)
        return Scene(self.calibration.camera, area_m, occluders, ignored_px)

    @model_validator(mode="after")
    def _occluders_stand_on_ground(self) -> "CameraSite":
        _check_feet(self.occluders, self.calibration)
        return self


class ListedCamera(CameraConfig):
    """An item of `cameras`: a camera, and all that is in its pixels."""

    name: Name
    calibration: Calibration
    occluders: tuple[OccluderConfig, ...] = Field(default=(), max_length=MAX_PLACES)
    ignore: tuple[Ignored, ...] = Field(default=(), max_length=MAX_PLACES)
    detector: DetectorConfig | None = None  # in place of the site's

    @property
    def device(self) -> tuple[str | None, int] | None:
        """None for what can be opened twice."""
        is_device = self.source in BOARD_CAMERAS or (self.source or "").startswith("/dev/")
        return (self.source, self.index) if is_device else None

    @model_validator(mode="after")
    def _fits_the_list(self) -> "ListedCamera":
        if "=" in self.name:
            raise Invalid("cannot hold '=', which ends a camera's name on the command line", "name")
        _check_feet(self.occluders, self.calibration)
        return self


class Junction(Site):
    """A site with a list of cameras, which share one ground."""

    cameras: tuple[ListedCamera, ...] = Field(min_length=1, max_length=MAX_CAMERAS)

    @cached_property
    def views(self) -> Mapping[str, CameraSite]:
        return {camera.name: self._view(camera) for camera in self.cameras}

    def key_of(self, camera: str, *at: str | int) -> KeyPath:
        index = list(self.views).index(camera)
        if at[0] == "detector" and self.cameras[index].detector is None:
            return at
        return "cameras", index, *at[at[0] == "camera" :]

    def _view(self, camera: ListedCamera) -> CameraSite:
        fields: dict[str, Any] = {key: getattr(self, key) for key in Site.model_fields} | {
            "camera": CameraConfig.model_construct(**{key: getattr(camera, key) for key in CameraConfig.model_fields}),
            "calibration": camera.calibration,
            "occluders": self.occluders + camera.occluders,
            "ignore": camera.ignore,
            "detector": camera.detector or self.detector,
        }
        return CameraSite.model_construct(**fields)

    @model_validator(mode="before")
    @classmethod
    def _pixels_belong_to_a_camera(cls, data: Any) -> Any:
        for key in CameraSite.model_fields.keys() - Site.model_fields.keys():
            if isinstance(data, dict) and key in data:
                what = "its keys" if key == "camera" else "it"
                raise Invalid(f"cannot stand beside 'cameras': move {what} into one camera's item", key)
        return data

    @model_validator(mode="after")
    def _cameras_share_the_ground(self) -> "Junction":
        if (index := _first_repeat([camera.name for camera in self.cameras])) is not None:
            raise Invalid(f"two cameras are named '{self.cameras[index].name}'", "cameras", index, "name")
        for index, occluder in enumerate(self.occluders):
            if occluder.outline is not None:
                raise Invalid("is in pixels, so it belongs in the 'occluders' of one camera's item", "occluders", index)
        for index, camera in enumerate(self.cameras):
            if len(self.occluders) + len(camera.occluders) > MAX_PLACES:
                message = f"has more than {MAX_PLACES} items with the site's own, which is the limit"
                raise Invalid(message, "cameras", index, "occluders")
            if camera.device and camera.device in [each.device for each in self.cameras[:index]]:
                message = "is an earlier camera's too, and a device has one owner; a board's second camera is index: 1"
                raise Invalid(message, "cameras", index, "source")
            if camera.calibration.camera.right_handed != self.cameras[0].calibration.camera.right_handed:
                message = f"its ground is a mirror image of that of '{self.cameras[0].name}': are x and y swapped?"
                raise Invalid(message, "cameras", index, "calibration", "points")
        return self


def form_of(data: Any) -> type[CameraSite] | type[Junction]:
    return Junction if isinstance(data, dict) and "cameras" in data else CameraSite


@contextmanager
def blaming(camera: str) -> Iterator[None]:
    """Makes bad input say which of several cameras it concerns."""
    try:
        yield
    except InputError as error:
        if camera == UNNAMED:
            raise
        raise InputError(f"camera '{camera}': {error}") from None


def _first_repeat(names: list[str]) -> int | None:
    return next((index for index, name in enumerate(names) if name in names[:index]), None)


def _check_feet(occluders: tuple[OccluderConfig, ...], calibration: Calibration) -> None:
    for index, occluder in enumerate(occluders):
        foot_px = None if occluder.foot is None else calibration.straighten(occluder.foot)
        if foot_px is not None and np.isnan(calibration.camera.to_ground(foot_px)).any():
            message = "is at or above the horizon: give the pixel where the occluder meets the ground"
            raise Invalid(message, "occluders", index, "foot")
