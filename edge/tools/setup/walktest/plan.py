"""What a technician must do at a site: each approach, a wait at each end of each kerb, and each way across."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import shapely

from edge.config import Site
from edge.config.places import Crossing, pavement
from trackers.arrays import Array

STAND_BACK_M, IN_FROM_END_M, APPROACH_M = 0.6, 0.4, 4.0
WAIT_S = 10.0


@dataclass(frozen=True, eq=False)
class Check:
    kind: Literal["approach", "wait", "cross"]
    crossing: str
    title: str
    instruction: str
    start_m: Array
    end_m: Array  # for a wait, the same place


def checks_of(site: Site) -> list[Check]:
    right_handed = next(iter(site.views.values())).calibration.camera.right_handed
    return [
        check
        for crossing in site.crossings
        for index in range(len(crossing.kerbs))
        for check in _at_kerb(crossing, index, right_handed)
    ]


def _at_kerb(crossing: Crossing, index: int, right_handed: bool) -> Iterator[Check]:
    roadway, kerb = shapely.Polygon(crossing.polygon), shapely.LineString(crossing.kerbs[index])

    def on_kerb(along_m: float) -> Array:
        return np.array(kerb.interpolate(along_m).coords[0])

    def check(kind: Literal["approach", "wait", "cross"], title: str, instruction: str, *ends_m: Array) -> Check:
        return Check(kind, crossing.name, f"{crossing.name}, kerb {index + 1}: {title}", instruction, *ends_m)

    inset_m = min(IN_FROM_END_M, kerb.length / 2)
    middle_m, ends_m = on_kerb(kerb.length / 2), [on_kerb(inset_m), on_kerb(kerb.length - inset_m)]
    back = np.array(pavement(crossing.kerbs[index], roadway, 2.0).centroid.coords[0]) - middle_m
    back /= max(float(np.linalg.norm(back)), 1e-9)
    left = np.array([back[1], -back[0]]) * (1 if right_handed else -1)  # of someone who faces the road
    right_end_m, left_end_m = sorted(ends_m, key=lambda end_m: float(end_m @ left))
    ways = {
        "the left": left_end_m + APPROACH_M * left + 2 * STAND_BACK_M * back,
        "behind": middle_m + APPROACH_M * back,
        "the right": right_end_m - APPROACH_M * left + 2 * STAND_BACK_M * back,
    }
    stand_m = middle_m + STAND_BACK_M * back
    for way, start_m in ways.items():
        instruction = f"Start {APPROACH_M:g} m or more away, walk up to the middle of the kerb from {way}, and stop."
        yield check("approach", f"walk up from {way}", instruction, start_m, stand_m)
    for side, end_m in (("left", left_end_m), ("right", right_end_m)):
        instruction = f"Stand still for {WAIT_S:g} s at the {side} end of the kerb, as you face the road."
        spot_m = end_m + STAND_BACK_M * back
        yield check("wait", f"wait at the {side} end", instruction, spot_m, spot_m)
    across = shapely.LineString([middle_m, middle_m - roadway.length * back]).intersection(roadway)
    far_m = middle_m - max(across.length, 1.0) * back
    yield check("cross", "cross", "When it is safe, cross from this kerb to the other side.", middle_m, far_m)
