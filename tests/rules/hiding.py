"""A waiter and some strangers round a hiding place, with buses, blackouts and redrawings, through the pipeline."""

import numpy as np

from edge.sources.frame import Frame
from tests.rules.walks import ground
from tests.support.roadside import NORTH, make_site, pixel
from tests.trust.unit import Unit, people
from trackers.arrays import Detections
from trackers.ground.occupancy import BEHIND_VEHICLE, IN_FOOTPRINT, NEVER_SEEN

FPS = 5
KIOSK = {"name": "kiosk", "footprint": [[3.6, 8], [5.4, 8], [5.4, 8.4], [3.6, 8.4]], "height": 2.4}
HIDING_PLACES = {
    "kiosk": {"occluders": [KIOSK]},  # its shadow ends in view, so that all who use it can be counted
    "wall": {"occluders": [KIOSK | {"height": 7}]},
    "edge": {"area": [[-9, -5], [13, -5], [13, 8.5], [3.6, 8.5], [3.6, 14], [-9, 14]]},
    "none": {},
}
REDRAWN = NORTH | {"polygon": [[0, 0], [4.2, 0], [4, 7], [0, 7]]}
BUS = [*pixel(-1, 4.5, 3.2), *pixel(7, 4.5)]


class Path:
    def __init__(self, t_s, xy_m):
        self.times_s, self._places_m = [t_s], [np.array(xy_m, float)]

    def walk(self, xy_m, speed_mps):
        return self._add(np.hypot(*(xy_m - self._places_m[-1])) / speed_mps, np.array(xy_m, float))

    def stand(self, seconds):
        return self._add(seconds, self._places_m[-1])

    def at(self, t_s):
        return [np.interp(t_s, self.times_s, axis) for axis in np.transpose(self._places_m)]

    def _add(self, seconds, xy_m):
        self.times_s.append(self.times_s[-1] + seconds)
        self._places_m.append(xy_m)
        return self


def waiter(random, start_s, end_s, sudden=0.0):
    """Stands in view, and then here and there, in the shadow more often than not. Some are found late."""
    path = Path(start_s - 6, random.choice([(-4, 9), (2.5, 8.8)], p=[1 - sudden, sudden]))
    path.walk((2.5, 8.8), 1.2).stand(start_s + 5 - path.times_s[-1])
    while path.times_s[-1] < end_s:
        path.walk(random.uniform((2.5, 8.7), (5, 9.6)), random.uniform(0.5, 1.3)).stand(random.uniform(2, 50))
    return path


def stranger(random, t_s):
    """Goes through the shadow or stops in it, and then walks on, turns back or crosses."""
    speed_mps, ends_m = random.uniform(0.8, 1.9), [(x_m, random.uniform(8.8, 11)) for x_m in (-6, 12)]
    path = Path(t_s, ends_m[random.integers(2)]).walk(random.uniform((4, 8.8), (5.2, 10.5)), speed_mps)
    path.stand(random.choice([0, 0, random.uniform(1, 30)]))
    if random.random() < 0.2:
        return path.walk((2.8, 8.9), speed_mps).walk((2, 7), speed_mps).walk((2, -5), speed_mps)
    return path.walk(ends_m[random.integers(2)], speed_mps)


def spells(random, most, longest_s, start_s, end_s):
    starts_s = random.uniform(start_s, end_s, random.integers(most + 1))
    ends_s = starts_s + random.uniform(1, longest_s, len(starts_s))
    return lambda t_s: bool(((starts_s <= t_s) & (t_s < ends_s)).any())


def states(sites, random, paths, start_s, end_s, troubles=2, fps=FPS, missed=0.05, until_s=None):
    """The crossing's state at each time, with buses, blackouts and redrawings from `start_s` to `end_s`."""
    unit = Unit(sites[0], fps)
    bus, blackout = (spells(random, troubles, longest_s, start_s, end_s) for longest_s in (25, 15))
    redrawn = spells(random, troubles // 2, 30, start_s, end_s)
    for number, t_s in enumerate(np.arange(0, until_s or end_s, 1 / fps).tolist(), 1):
        if unit.pipeline.site is not sites[redrawn(t_s)]:
            unit.pipeline.reconfigure(sites[redrawn(t_s)])
        vehicles_ltrb = np.reshape([BUS] * bus(t_s), (-1, 4))
        there_m = np.reshape([path.at(t_s) for path in paths if path.times_s[0] <= t_s < path.times_s[-1]], (-1, 2))
        hidden = ground(sites[0], vehicles_ltrb).doubts(there_m) & (NEVER_SEEN | BEHIND_VEHICLE | IN_FOOTPRINT) > 0
        found_m = there_m[~hidden & (random.random(len(there_m)) > missed)]
        found = people(*found_m + random.normal(0, 0.03, found_m.shape), vehicles_ltrb=vehicles_ltrb)
        frame = Frame(number, t_s, None, Detections.not_looked(blind=True) if blackout(t_s) else found)
        yield t_s, unit.pipeline.step(frame).states["crossing/north"]


def uncalled_s(sites, seed, start_s=20, seconds=90, strangers=6, **options):
    """The times at which the waiter has no call."""
    random, end_s = np.random.default_rng(seed), start_s + seconds
    others = [stranger(random, t_s) for t_s in random.uniform(start_s - 20, end_s, strangers)]
    told = states(sites, random, [waiter(random, start_s, end_s, sudden=0.3), *others], start_s + 4, end_s, **options)
    return [t_s for t_s, state in told if t_s > start_s + 3 and not state["call"]]


def make_sites(folder, **hiding_place):
    return [make_site(folder, crossings=[crossing], **hiding_place) for crossing in (NORTH, REDRAWN)]
