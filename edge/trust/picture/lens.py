"""A dark, dazzled, covered, blurred or smeared picture, from what the probes measure."""

from math import inf

import numpy as np

from edge.trust.picture.probes import (
    BURNT_SHARE,
    DETAIL,
    DETAIL_ACROSS,
    DETAIL_DOWN,
    FINE_DETAIL,
    LEVEL,
    NOISE,
    Reading,
)
from trackers.arrays import Array
from trackers.jit import kernel

NAMES = ("", "dark", "dazzled", "covered", "blurred", "smeared")
CLEAR, DARK, DAZZLED, COVERED, BLURRED, SMEARED = range(len(NAMES))

HOLD_S = 2.2  # that a sign must last
LONGEST_STEP_S = 0.7  # one look is never proof
PASSING_PACE = 0.25  # at which that time runs while whatever hides a kerb is moving
PASSING_SHARE = 0.012  # of the picture, that it enters or leaves between looks
FIRST_LOOKS = 2  # nothing has been seen yet, so a sign in these counts at once

# Clothes differ from the ground by about half its level. These keep that above the detectors' least contrast,
# and at six times the noise.
LEAST_LEVEL = 26.0
NOISE_LEVELS, NOISE_SHARE, MOST_NOISE = 2.0, 0.055, 8.0
GROUND_RANGE = 1.5  # a place this much darker or paler than the picture is other ground, not other light
MOST_BURNT_SHARE = 0.7
# Fine detail over coarse is about 0.5 in a sharp street, and falls to 1/16 as blur grows.
LEAST_SHARPNESS = 0.15
LEAST_DOWN_OVER_ACROSS = 0.1
# Contrast is detail over level: about 0.04 on bare asphalt, and 0.4 in a street.
FAINT_CONTRAST, FAINT_LEVELS = 0.05, 2.5  # above both, there is something to see whatever the noise
LOST_SHARE, PLENTY_OF_CONTRAST = 0.3, 0.15  # it is lost below that share of the usual, unless plenty is left
USUAL_S = 300.0


class LensWatch:
    def __init__(self, regions: int) -> None:
        self.clear = False  # no sign at all in the last look
        self._usual_contrast = 0.0
        self._lasted_s = np.zeros(regions)
        self._t_s, self._looks, self._quiet = -inf, 0, True

    def set_regions(self, regions: int) -> None:
        """Which old kerb a new one stands for is not known, so each is suspected as long as the worst was."""
        self._lasted_s = np.r_[self._lasted_s[0], np.full(regions - 1, self._lasted_s[1:].max())]

    def update(self, t_s: float, reading: Reading) -> set[str]:
        step_s, self._t_s, self._looks = min(t_s - self._t_s, LONGEST_STEP_S), t_s, self._looks + 1
        signs = _read_signs(reading.measures, self._usual_contrast).tolist()
        self.clear = not any(signs)
        if self.clear:
            contrast = float(reading.measures[0, DETAIL] / reading.measures[0, LEVEL])
            self._usual_contrast += (contrast - self._usual_contrast) * max(step_s / USUAL_S, 1 / self._looks)
        if self.clear and self._quiet:
            return set()
        for region, sign in enumerate(signs):
            lasted_s = self._lasted_s[region]
            if not sign:
                lasted_s -= 2 * step_s
            elif self._looks <= FIRST_LOOKS:
                lasted_s = HOLD_S
            elif region and 0 < lasted_s < HOLD_S and _passing(reading, region):
                lasted_s += PASSING_PACE * step_s
            else:
                lasted_s += step_s
            self._lasted_s[region] = min(max(lasted_s, 0.0), HOLD_S)
        self._quiet = not self._lasted_s.any()
        lasting = [sign for sign, lasted_s in zip(signs, self._lasted_s) if lasted_s >= HOLD_S]
        # One cause gets one name. Black and white are featureless too.
        if self._lasted_s[0] >= HOLD_S:
            lasting = [DARK] if set(signs[1:]) == {DARK} else [DAZZLED] if DAZZLED in signs else lasting[:1]
        return {NAMES[sign] for sign in lasting}


def _passing(reading: Reading, region: int) -> bool:
    """Whether the plain thing over a region has moved, as a bus or a pool of headlight does and a cover does not."""
    grid, before, level = reading.grid, reading.grid_before, reading.measures[region, LEVEL]
    plain_now, plain_before = ((np.abs(each - level) < 3 + 0.06 * level).all(1) for each in (grid, before))
    changed = np.abs(grid - before).max(1) > 15
    return bool(((plain_now != plain_before) & changed).mean() >= PASSING_SHARE)


@kernel
def _read_signs(measures: Array, usual_contrast: float) -> Array:
    signs = np.empty(len(measures), np.int64)
    signs[0] = _picture_sign(measures[0], usual_contrast)
    for region in range(1, len(measures)):
        signs[region] = _place_sign(measures[region], measures[0])
    return signs


@kernel
def _picture_sign(measure: Array, usual_contrast: float) -> int:
    """Not judged for brightness: round a lamp-lit crossing the picture may be black, and above a sunlit one white."""
    level, noise, detail = measure[LEVEL], measure[NOISE], measure[DETAIL]
    if _featureless(measure):
        return COVERED
    if max(measure[FINE_DETAIL], 0.5 * noise) < LEAST_SHARPNESS * detail:
        return BLURRED
    if _streaked(measure):
        return SMEARED
    return COVERED if detail < min(LOST_SHARE * usual_contrast, PLENTY_OF_CONTRAST) * level else CLEAR


@kernel
def _place_sign(measure: Array, picture: Array) -> int:
    """Not judged against the usual, which a person or a parked car would set."""
    light = min(max(picture[LEVEL], measure[LEVEL] / GROUND_RANGE), measure[LEVEL] * GROUND_RANGE)
    noise = min(measure[NOISE], 1.5 * picture[NOISE] + 0.5)  # a crowd looks like noise, but noise shows everywhere
    if light < LEAST_LEVEL or noise > min(NOISE_LEVELS + NOISE_SHARE * light, MOST_NOISE):
        return DARK
    if measure[BURNT_SHARE] > MOST_BURNT_SHARE:
        return DAZZLED
    return COVERED if _featureless(measure) else SMEARED if _streaked(measure) else CLEAR


@kernel
def _featureless(measure: Array) -> bool:
    """No more detail than rounding, uneven light and the error in the noise's share leave behind."""
    left_behind = 1.0 + 0.005 * measure[LEVEL] + 1.1 * measure[NOISE]
    return bool(measure[DETAIL] < min(left_behind, max(FAINT_CONTRAST * measure[LEVEL], FAINT_LEVELS)))


@kernel
def _streaked(measure: Array) -> bool:
    return bool(max(measure[DETAIL_DOWN], 1.5 * measure[NOISE]) < LEAST_DOWN_OVER_ACROSS * measure[DETAIL_ACROSS])
