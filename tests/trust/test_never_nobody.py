"""Whatever befalls the unit, in whatever order, it never says "nobody" to someone who is there."""

import numpy as np
import pytest

from edge.detectors import DetectorFailed
from edge.sources.frame import Frame
from tests.support import spoil
from tests.support.roadside import NORTH, make_site
from tests.trust.unit import BUS, Unit, people
from trackers.arrays import Detections

FPS = 5
SECONDS = 70
FIND_S = 1.5  # in plain view, for someone to be found
NOTICE_S = 3.5  # for a fault to be
BLINDING = (
    *("no_frames", "slow", "stale", "dark", "covered", "frozen", "wrong_aspect"),
    *("detector_fails", "cannot_see", "not_looked_at", "bus"),
)
ROAD = np.random.default_rng(0).integers(90, 190, (36, 64, 3), np.uint8).repeat(10, 0).repeat(10, 1)
PICTURES = [spoil.noisy(seed=n)(ROAD, 0) for n in range(7)]
SPOILED = {
    name: [spoiler(picture, 0) for picture in PICTURES]
    for name, spoiler in {"dark": spoil.darkened(0.001), "covered": spoil.covered()}.items()
}


class Pedestrian:
    """Walks up to the far kerb, waits, and crosses slowly."""

    def __init__(self, random):
        arrives_s, x_m = random.uniform(4, 15), random.uniform(0.5, 3.5)
        starts_s = arrives_s + random.uniform(10, 35)
        self._x_m, self._path = x_m, ([arrives_s - 3, arrives_s, starts_s, starts_s + 15], [11.2, 7.6, 7.6, -3])
        self.waits = lambda t_s: arrives_s <= t_s < starts_s
        self.crosses = lambda t_s: 0.5 < self.at(t_s)[1] < 5.8

    def at(self, t_s):
        return self._x_m, float(np.interp(t_s, *self._path))

    def there(self, t_s):
        return self._path[0][0] <= t_s < self._path[0][-1]


class Scripted:
    found = None

    def detect(self, image, t_s, expected):
        if self.found is None:
            raise DetectorFailed
        return self.found


def spells(random, kinds, mean_s):
    """A kind for each frame, in runs of random length."""
    lengths = np.ceil(random.exponential(mean_s * FPS, SECONDS * FPS)).astype(int)
    return np.repeat(random.choice(kinds, len(lengths)), lengths)[: SECONDS * FPS].tolist()


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    folder, signal = tmp_path_factory.mktemp("site"), {"hidden_kerb_s": 2}
    redrawn = NORTH | {"kerbs": [[[0, 0], [4, 0]], [[-0.1, 7], [4, 7]]]}
    changes = {}, {"crossings": [redrawn]}, {"area": [[-5, -5], [9, -5], [9, 13], [-5, 13]]}
    return [make_site(folder, signal=signal, **change) for change in changes]


@pytest.mark.parametrize("seed", range(24))
def test_someone_who_waits_is_called_for_or_served_and_someone_who_crosses_is_never_zero(sites, seed):
    random, detector = np.random.default_rng(seed), Scripted()
    unit, walker = Unit(sites[0], FPS, detector), Pedestrian(random)
    troubles = spells(random, [*BLINDING, *["none"] * 8], 4)
    phases = spells(random, ["traffic", "traffic", "walk", "clearance", "unknown"], 6)
    has_seen = False
    last_frame_s = changed_s = seen_s = 0.0
    known, picture, pictured, checked = False, PICTURES[0], people(), 0
    for number, (trouble, phase) in enumerate(zip(troubles, phases)):
        t_s = number / FPS
        if trouble != troubles[max(number - 1, 0)]:
            changed_s = t_s
        if random.random() < 0.005:
            unit.restart(detector=detector)
            known, has_seen, seen_s, changed_s, last_frame_s = False, False, 0.0, t_s, t_s
        elif random.random() < 0.01:
            before = unit.pipeline.site
            unit.pipeline.reconfigure(sites[random.integers(len(sites))])
            if before.crossings != unit.pipeline.site.crossings:
                known, seen_s, changed_s = False, 0.0, t_s
        unit.pipeline.set_phases({"north": None if phase == "unknown" else phase})

        hidden = trouble == "bus" and walker.at(t_s)[1] > 4.5
        in_picture = walker.there(t_s) and not hidden and trouble not in (*SPOILED, "wrong_aspect")
        visible = in_picture and trouble in ("none", "bus")
        found = people(*[walker.at(t_s)] * in_picture, vehicles_ltrb=np.reshape([BUS] * (trouble == "bus"), (-1, 4)))
        if trouble != "frozen":
            picture, pictured = SPOILED.get(trouble, PICTURES)[number % 7], found
        detector.found = {
            "detector_fails": None,
            "cannot_see": Detections.not_looked(blind=True),
            "not_looked_at": Detections.not_looked(),
        }.get(trouble, pictured)
        lost = random.random() < 0.05 or trouble == "no_frames" or (trouble == "slow" and number % FPS)
        if lost:
            result = unit.pipeline.wait(t_s, t_s - last_frame_s)
        else:
            image = picture[:200] if trouble == "wrong_aspect" and has_seen else picture
            result = unit.pipeline.step(Frame(number + 1, t_s, image, delay_s=3.0 * (trouble == "stale")))
            last_frame_s, has_seen = t_s, True

        # Nobody is known at once. But once they have been seen, or a fault has had time to show, there is no gap.
        doing = "waits" if walker.waits(t_s) else "crosses" if walker.crosses(t_s) else None
        seen_s = seen_s + 1 / FPS if visible and doing else 0.0
        known = bool(doing) and (known or seen_s > FIND_S)
        if doing and (known or (not visible and t_s - changed_s > NOTICE_S)):
            state, checked = result.states["crossing/north"], checked + 1
            told = state["call"] or phase == "walk" if doing == "waits" else state["on_crossing"] != 0
            assert told, f"they {doing} at {t_s} s, {t_s - changed_s:.1f} s into {trouble}: {state}"
    assert checked
