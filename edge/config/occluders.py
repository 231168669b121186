"""The `occluders` section."""

import numpy as np
from pydantic import Field, model_validator

from edge.config.base import Name, Section
from edge.config.geometry import Point, Polygon
from trackers.ground.occluders import Block, Occluder, Outline


class OccluderConfig(Section):
    name: Name | None = None
    outline: Polygon | None = None  # pixels
    foot: Point | None = None
    footprint: Polygon | None = None  # metres
    height: float | None = Field(default=None, gt=0, le=100)

    @model_validator(mode="after")
    def _one_form(self) -> "OccluderConfig":
        given = {key for key in ("outline", "foot", "footprint", "height") if getattr(self, key) is not None}
        if given not in ({"outline", "foot"}, {"footprint", "height"}):
            raise ValueError("needs either outline and foot (in pixels), or footprint and height (in metres)")
        return self

    def build(self) -> Occluder:
        if self.height is None:
            return Outline(np.array(self.outline), np.array(self.foot))
        return Block(np.array(self.footprint), self.height)


class Ignored(Section):
    """A part of the picture with something in it that looks like a person: a poster, a mannequin."""

    name: Name | None = None
    outline: Polygon
