"""A dark, dazzled, covered, blurred or smeared picture, from what the probes measure."""

from math import inf

import numpy as np

from edge.sight.probes import BURNT_SHARE, DETAIL, DETAIL_ACROSS, DETAIL_DOWN, FINE_DETAIL, LEVEL, NOISE, Reading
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
MOST_BURNT_SHARE = 0.7
# Fine detail over coarse is about 0.5 in a sharp street, and falls to 1/16 as blur grows.
LEAST_SHARPNESS = 0.15
LEAST_DOWN_OVER_ACROSS = 0.1
# Contrast is detail over level. It is lost below a share of the usual, unless plenty is left.
LOST_SHARE = 0.3
PLENTY_IN_PICTURE, PLENTY_AT_KERB = 0.15, 0.04
USUAL_S = 120.0


class LensWatch:
    def __init__(self, regions: int) -> None:
        self.clear = False  # no sign at all in the last look
        self._usual = np.zeros(regions)  # contrast
        self._lasted_s = np.zeros(regions)
        self._t_s, self._looks, self._quiet = -inf, 0, True

    def update(self, t_s: float, reading: Reading) -> set[str]:
        step_s, self._t_s, self._looks = min(t_s - self._t_s, LONGEST_STEP_S), t_s, self._looks + 1
        signs = np.zeros(len(self._usual), np.int64)
        self.clear = _read_signs(reading.measures, self._usual, step_s / USUAL_S, signs)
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
        lasting = signs[self._lasted_s >= HOLD_S].tolist()
        # A fault of the whole picture explains what the kerbs show, except that too little light explains more.
        if self._lasted_s[0] >= HOLD_S:
            lasting = [DARK] if (signs[1:] == DARK).all() else [DAZZLED] if DAZZLED in signs else lasting[:1]
        return {NAMES[sign] for sign in lasting}


def _passing(reading: Reading, region: int) -> bool:
    """Whether the plain thing over a region has moved, as a bus or a pool of headlight does and a cover does not."""
    grid, before, level = reading.grid, reading.grid_before, reading.measures[region, LEVEL]
    plain_now, plain_before = ((np.abs(each - level) < 3 + 0.06 * level).all(1) for each in (grid, before))
    changed = np.abs(grid - before).max(1) > 15
    return bool(((plain_now != plain_before) & changed).mean() >= PASSING_SHARE)


@kernel
def _read_signs(measures: Array, usual: Array, weight: float, signs: Array) -> bool:
    """Fills `signs`, and returns whether there are none. Only then is the usual contrast learned."""
    for region in range(len(measures)):
        signs[region] = _sign(measures[region], usual[region], region == 0)
    if signs.any():
        return False
    for region in range(len(measures)):
        contrast = measures[region, DETAIL] / max(measures[region, LEVEL], 1.0)
        usual[region] += (weight if usual[region] else 1.0) * (contrast - usual[region])
    return True


@kernel
def _sign(measure: Array, usual: float, whole: bool) -> int:
    level, noise, detail = measure[LEVEL], measure[NOISE], measure[DETAIL]
    # Round a lamp-lit crossing, most of the picture may be black; above a sunlit one, white.
    if not whole and (level < LEAST_LEVEL or noise > min(NOISE_LEVELS + NOISE_SHARE * level, MOST_NOISE)):
        return DARK
    if not whole and measure[BURNT_SHARE] > MOST_BURNT_SHARE:
        return DAZZLED
    plenty = detail >= (PLENTY_IN_PICTURE if whole else PLENTY_AT_KERB) * level
    if not plenty and detail < 1.0 + 1.5 * noise:  # no more than rounding and noise leave behind
        return COVERED
    if whole and measure[FINE_DETAIL] < LEAST_SHARPNESS * detail and LEAST_SHARPNESS * detail > 0.5 * noise:
        return BLURRED
    if measure[DETAIL_DOWN] < LEAST_DOWN_OVER_ACROSS * measure[DETAIL_ACROSS] and measure[DETAIL_ACROSS] > 15 * noise:
        return SMEARED
    if not plenty and detail < LOST_SHARE * usual * level:
        return COVERED
    return CLEAR
