"""A dark, dazzled, covered, blurred or smeared picture: which signs have lasted long enough to count."""

from math import inf

import numpy as np

from edge.trust.faults import Fault
from edge.trust.picture.mist import MistWatch
from edge.trust.picture.probes import Reading
from edge.trust.picture.signs import Needs, Sign, only_blur, read_signs

HOLD_S = 2.2  # that a sign must last
LONGEST_STEP_S = 0.7  # one look is never proof
PASSING_PACE = 0.25  # at which that time runs while whatever hides a kerb is moving
PASSING_SHARE = 0.012  # of the picture, that it enters or leaves between looks
FIRST_LOOKS = 2  # nothing has been seen yet, so a sign in these counts at once


class LensWatch:
    def __init__(self) -> None:
        self.clear = False  # no sign at all in the last look
        self.picture_clear = False  # none but in single places
        self.mist = MistWatch()
        self._lasted_s = [0.0, 0.0]  # for each region
        self._covered: list[int] = []  # the places that were so in the last look
        self._t_s, self._looks = -inf, 0

    def lay_regions(self, regions: int) -> None:
        """Which old kerb a new one stands for is not known, so each is suspected for as long as the worst was."""
        self._lasted_s[1:] = [max(self._lasted_s[1:])] * (regions - 1)
        self._covered = list(range(1, regions)) if self._covered else []
        if max(self._lasted_s) >= HOLD_S:
            self._looks = 0  # as at the start, since new probes need two looks to measure noise

    def update(self, t_s: float, reading: Reading, needs: Needs, behind_vehicles: list[int]) -> set[Fault]:
        step_s, self._t_s, self._looks = min(t_s - self._t_s, LONGEST_STEP_S), t_s, self._looks + 1
        signs = read_signs(reading.measures, needs).tolist()
        for region in behind_vehicles:
            if signs[region] != Sign.DARK and self._lasted_s[region] < HOLD_S:
                signs[region] = Sign.CLEAR
        # Fog lays no veil on a thermal picture, whose range is the street's spread of temperature.
        if not needs.thermal and self.mist.update(reading.grid, step_s, not any(signs)):
            signs[0] = signs[0] or Sign.COVERED
        for region in self._covered:  # someone's blur is no sign that the cover has gone
            if not signs[region] and only_blur(reading.measures[region]):
                signs[region] = Sign.COVERED
        self.clear, self.picture_clear = not any(signs), not signs[0] and Sign.DARK not in signs
        if self.clear and not any(self._lasted_s):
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
        lasting = [sign for sign, lasted_s in zip(signs, self._lasted_s) if lasted_s >= HOLD_S]
        self._covered = [
            region
            for region, sign in enumerate(signs)
            if region and sign == Sign.COVERED and self._lasted_s[region] >= HOLD_S
        ]
        # One cause gets one name. Black and white are featureless too.
        if self._lasted_s[0] >= HOLD_S:
            all_dark, dazzled = set(signs[1:]) == {Sign.DARK}, Sign.DAZZLED in signs
            lasting = [Sign.DARK] if all_dark else [Sign.DAZZLED] if dazzled else lasting[:1]
        return {Fault[Sign(sign).name] for sign in lasting}


def _passing(reading: Reading, region: int) -> bool:
    """Whether the plain thing over a region has moved, as a bus or a pool of headlight does and a cover does not."""
    grid, before, level = reading.grid, reading.grid_before, reading.measures["level"][region]
    plain_now, plain_before = ((np.abs(each - level) < 3 + 0.06 * level).all(1) for each in (grid, before))
    changed = np.abs(grid - before).max(1) > 15
    return bool(((plain_now != plain_before) & changed).mean() >= PASSING_SHARE)
