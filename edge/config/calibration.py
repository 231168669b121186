"""The `calibration` section."""

import hashlib
from dataclasses import replace
from functools import cached_property
from typing import Annotated

import numpy as np
import shapely
from numpy.typing import ArrayLike
from pydantic import Field, ValidationInfo, field_validator, model_validator

from edge.config.base import Invalid, Section, beside_site_file
from edge.config.fit import check_fit, check_spread
from edge.config.geometry import Point, refuse_degrees
from edge.config.lens import read_lens
from trackers.arrays import Array, Detections
from trackers.ground.camera import MAX_DEPTH_M, Camera
from trackers.ground.lens import Lens
from trackers.ground.occluders import Occluder, Outline

MAX_POINTS = 200
EDGE_MARGIN = 0.01  # of the picture's size
OUTLINE_STEPS = 64  # a straight side bends as the picture is straightened, so it is cut into pieces

Side = Annotated[int, Field(ge=16, le=16384)]


class CalibrationPoint(Section):
    pixel: Point
    ground: Point


class Calibration(Section):
    """The file's pixels are those of the real picture. `camera`, and all that follows it, works in the ideal one."""

    image_size: tuple[Side, Side]
    points: tuple[CalibrationPoint, ...] = Field(min_length=4, max_length=MAX_POINTS)
    lens: str | None = Field(default=None, min_length=1)
    pixel_aspect: float | None = Field(default=None, ge=0.2, le=5)  # width over height; worked out if not given
    sensor_crop: tuple[int, ...] | None = Field(default=None, min_length=4, max_length=4)

    @field_validator("lens")
    @classmethod
    def _resolve(cls, lens: str | None, info: ValidationInfo) -> str | None:
        return lens if lens in (None, "fit") else beside_site_file(lens, info)

    @field_validator("points")
    @classmethod
    def _in_metres(cls, points: tuple[CalibrationPoint, ...]) -> tuple[CalibrationPoint, ...]:
        refuse_degrees(tuple(point.ground for point in points))
        return points

    @property
    def pixels(self) -> Array:
        return np.array([point.pixel for point in self.points])

    @property
    def ground_m(self) -> Array:
        return np.array([point.ground for point in self.points])

    @cached_property
    def optics(self) -> Lens | None:
        try:
            if self.lens == "fit":
                return Lens.fit(self.pixels, self.ground_m, self.image_size, self.pixel_aspect)
            return read_lens(self.lens, self.image_size) if self.lens else None
        except ValueError as error:
            raise Invalid(str(error), "lens") from None

    @cached_property
    def camera(self) -> Camera:
        pixel_aspect = self.optics.pixel_aspect if self.optics else self.pixel_aspect
        return Camera.fit(self.straighten(self.pixels), self.ground_m, self.image_size, pixel_aspect)

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever a pixel comes to stand for another place. All that is learned of a view is tied to it."""
        numbers: list[ArrayLike] = [self.image_size, self.pixels.ravel(), self.ground_m.ravel()]
        if self.lens == "fit":  # the points decide it, and its last digits differ between libraries
            numbers.append((1,))
        elif self.optics:
            numbers += [self.optics.matrix.ravel(), self.optics.coefficients, (self.optics.fisheye,)]
        if self.pixel_aspect:
            numbers.append((self.pixel_aspect,))
        return hashlib.sha256(np.hstack(numbers).astype("<f8").tobytes()).hexdigest()[:16]

    @property
    def errors_m(self) -> Array:
        """How far from its ground position each point's pixel lands. NaN beyond the horizon guard."""
        return np.linalg.norm(self.camera.to_ground(self.straighten(self.pixels)) - self.ground_m, axis=1)

    def straighten(self, points_px: ArrayLike) -> Array:
        """From the real picture to the ideal one. NaN where the lens's model does not hold."""
        return self.optics.straighten(points_px) if self.optics else np.asarray(points_px, float)

    def distort(self, points_px: ArrayLike) -> Array:
        """From the ideal picture to the real one. NaN where the lens's model does not hold."""
        return self.optics.distort(points_px) if self.optics else np.asarray(points_px, float)

    def straighten_outline(self, outline_px: ArrayLike) -> Array:
        if self.optics is None:
            return np.asarray(outline_px, float)
        ring = shapely.LinearRing(outline_px)
        points = self.straighten(ring.segmentize(ring.length / OUTLINE_STEPS).coords[:-1])
        points = points[np.isfinite(points).all(1)]
        return points if len(points) >= 3 else np.array([[-2.0, -2], [-1, -2], [-1, -1]])  # out of the picture

    def straighten_occluder(self, occluder: Occluder) -> Occluder:
        if isinstance(occluder, Outline):
            return Outline(self.straighten_outline(occluder.outline_px), self.straighten(occluder.foot_px))
        return occluder

    def straighten_detections(self, found: Detections) -> Detections:
        """For boxes from a file or from the camera itself, which look everywhere or nowhere."""
        if self.optics is None:
            return found
        people, vehicles = map(self.optics.straighten_boxes, (found.boxes_ltrb, found.vehicles_ltrb))
        kept, vehicles = np.isfinite(people).all(1), vehicles[np.isfinite(vehicles).all(1)]
        riding = None if found.riding is None else found.riding[kept]
        return replace(found, boxes_ltrb=people[kept], scores=found.scores[kept], riding=riding, vehicles_ltrb=vehicles)

    @model_validator(mode="after")
    def _describes_a_camera(self) -> "Calibration":
        outside = (np.abs(self.pixels / self.image_size - 0.5) > 0.5 + EDGE_MARGIN).any(1)
        if outside.any():
            message = "lies outside the {}x{} picture; is image_size that of the picture it was read from?"
            raise Invalid(message.format(*self.image_size), "points", int(outside.argmax()), "pixel")
        if self.pixel_aspect and self.lens not in (None, "fit"):
            raise Invalid("the lens file gives the shape of the pixels: leave this out", "pixel_aspect")
        check_spread(self.pixels, self.ground_m)
        ideal = self.straighten(self.pixels)
        for index in np.flatnonzero(np.isnan(ideal).any(1)):
            raise Invalid("lies beyond the part of the picture that the lens describes", "points", int(index), "pixel")
        try:
            check_fit(ideal, self.ground_m, self.image_size)
        except Invalid as invalid:
            if self.lens is None and self._fits_through_a_lens():
                raise Invalid(
                    f"{invalid}; or the lens bends the picture, as all fit with 'lens: fit'", *invalid.at
                ) from None
            raise
        if np.isnan(self.errors_m).mean() >= 0.5:
            raise Invalid(
                f"these put the ground over {MAX_DEPTH_M:.0f} m from the camera; are they in metres?", "points"
            )
        return self

    def _fits_through_a_lens(self) -> bool:
        try:
            lens = Lens.fit(self.pixels, self.ground_m, self.image_size, self.pixel_aspect)
            check_fit(lens.straighten(self.pixels), self.ground_m, self.image_size)
        except ValueError:
            return False
        return True
