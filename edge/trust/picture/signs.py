"""What one look says of the whole picture, and of each place where people must be seen."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from edge.config import CameraSite
from edge.trust.picture.probes import Measure
from trackers.arrays import Array
from trackers.jit import kernel


class Sign(IntEnum):
    """Each but the first is the `Fault` of that name, in a form that kernels can return."""

    CLEAR = 0
    DARK = 1
    DAZZLED = 2
    COVERED = 3
    BLURRED = 4
    SMEARED = 5


class Needs(NamedTuple):
    """What the camera and the detector in use need of a picture. benchmarks/darkness.py measures the first four."""

    least_level: float
    noise_levels: float  # the noise may be this,
    noise_share: float  # plus this share of the level,
    most_noise: float  # and never more than this
    least_sharpness: float = 0.15  # fine detail over coarse: about 0.5 in a sharp street, and 1/16 in a blur
    thermal: bool = False


FOREGROUND = Needs(least_level=26.0, noise_levels=2.0, noise_share=0.055, most_noise=8.0)
INTEL = Needs(least_level=12.0, noise_levels=2.0, noise_share=0.17, most_noise=22.0)
OTHER_NETWORK = Needs(least_level=16.0, noise_levels=2.0, noise_share=0.11, most_noise=15.0)  # measured with YOLOX

GROUND_RANGE = 1.5  # a place this much darker or paler than the picture is other ground, not other light
THERMAL_LEVEL, THERMAL_SHARPNESS = 128.0, 0.1  # people are bright however black the ground, and every edge is soft
SHARP = 0.25  # fine detail over coarse, that shows a cover to have gone
MOST_BURNT_SHARE = 0.7
LEAST_DOWN_OVER_ACROSS = 0.1
# Contrast is detail over level: about 0.04 on bare asphalt, and 0.4 in a street.
FAINT_CONTRAST, FAINT_LEVELS = 0.05, 2.5  # above both, there is something to see whatever the noise


def needs_of(site: CameraSite) -> Needs:
    model = site.detector.model
    needs = FOREGROUND if model == "foreground" else INTEL if site.detector.is_intel else OTHER_NETWORK
    return needs._replace(least_sharpness=THERMAL_SHARPNESS, thermal=True) if site.camera.thermal else needs


def only_blur(place: np.void) -> bool:
    return bool(place["fine_detail"] < SHARP * place["detail"])


@kernel
def read_signs(measures: Array, needs: Needs) -> Array:
    """The first measure is the whole picture's."""
    signs = np.empty(len(measures), np.int64)
    signs[0] = _picture_sign(measures[0], needs).value
    for region in range(1, len(measures)):
        signs[region] = _place_sign(measures[region], measures[0], needs).value
    return signs


@kernel
def _picture_sign(picture: Measure, needs: Needs) -> Sign:
    """Not judged for brightness: round a lamp-lit crossing the picture may be black, and above a sunlit one white."""
    if _featureless(picture):
        return Sign.COVERED
    if max(picture.fine_detail, 0.5 * picture.noise) < needs.least_sharpness * picture.detail:
        return Sign.BLURRED
    return Sign.SMEARED if _streaked(picture) else Sign.CLEAR


@kernel
def _place_sign(place: Measure, picture: Measure, needs: Needs) -> Sign:
    """Not judged against the usual, which a person or a parked car would set."""
    light = min(max(picture.level, place.level / GROUND_RANGE), place.level * GROUND_RANGE)
    light = THERMAL_LEVEL if needs.thermal else light
    noise = min(place.noise, 1.5 * picture.noise + 0.5)  # a crowd looks like noise, but noise shows everywhere
    if light < needs.least_level or noise > min(needs.noise_levels + needs.noise_share * light, needs.most_noise):
        return Sign.DARK
    if place.burnt_share > MOST_BURNT_SHARE:
        return Sign.DAZZLED
    if _featureless(place) and not (needs.thermal or _may_be_bare_paving(place, picture)):
        return Sign.COVERED
    return Sign.SMEARED if _streaked(place) else Sign.CLEAR


@kernel
def _featureless(measure: Measure) -> bool:
    return bool(measure.detail < min(_left_behind(measure), max(FAINT_CONTRAST * measure.level, FAINT_LEVELS)))


@kernel
def _may_be_bare_paving(place: Measure, picture: Measure) -> bool:
    """In poor light its grain cannot be seen. But it is among the best lit things in view, and a cover is unlit."""
    return bool(_left_behind(place) > FAINT_CONTRAST * place.level and place.level > picture.level)


@kernel
def _left_behind(measure: Measure) -> float:
    """The detail that rounding, uneven light and the error in the noise's share leave in a plain picture."""
    return float(1.0 + 0.005 * measure.level + 1.1 * measure.noise)


@kernel
def _streaked(measure: Measure) -> bool:
    return bool(max(measure.detail_down, 1.5 * measure.noise) < LEAST_DOWN_OVER_ACROSS * measure.detail_across)
