"""Fixed things that hide people."""

from dataclasses import dataclass

from trackers.arrays import Array


@dataclass(frozen=True, eq=False)
class Outline:
    """A flat occluder drawn on the picture, as far away as the pixel at which it stands."""

    outline_px: Array
    foot_px: Array


@dataclass(frozen=True, eq=False)
class Block:
    """A solid that rises from a footprint. Nobody walks through it."""

    footprint_m: Array
    height_m: float


Occluder = Outline | Block
