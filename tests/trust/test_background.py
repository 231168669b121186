"""The foreground detector, and someone who stands still while it starts."""

import pytest

from edge.config import load_site
from edge.daemon.supervisor import Supervised
from edge.demo import SITE_FILE
from edge.demo.picture import StreetCamera
from edge.demo.simulation import Simulation, Truth
from edge.demo.source import street_detector
from edge.detectors import create_detector
from edge.trust import background
from tests.trust.unit import Unit

SITE = load_site(SITE_FILE)


@pytest.fixture(scope="module")
def street():
    """Pictures of the demo street by time: empty, or with someone who waits and never stirs."""
    camera, simulation = StreetCamera(), Simulation()
    waiter = next(each for t_s in range(60) for each in simulation.advance(t_s, False).people if each.stood_s > 1)
    shots = [[camera.draw(Truth(n, who, [], False, False)) for n in range(7)] for who in ([], [waiter])]
    return [lambda t_s, own=own: own[round(5 * t_s) % 7] for own in shots]


def settled(street, monkeypatch):
    """A unit that has come to know the empty street."""
    monkeypatch.setattr(background, "SERVED_S", 4)
    unit = Unit(SITE, 5, create_detector(SITE))
    unit.play(8, None, street[0])
    assert unit.story() == [(0, None, "no_background"), (6, None)]
    monkeypatch.undo()
    return unit


def test_with_no_background_yet_it_does_not_vouch_for_a_kerb(street):
    unit = Unit(SITE, 5, create_detector(SITE))
    unit.play(20, None, street[1])
    assert unit.reasons(0, crossing="main") == {"fault"}


def test_after_a_restart_a_familiar_street_is_vouched_for_and_a_stranger_is_called_for_until_they_go(
    street, monkeypatch
):
    unit = settled(street, monkeypatch)
    unit.restart(detector=create_detector(SITE))
    unit.play(4, None, street[0])
    assert unit.reasons(10.5, crossing="main") == {"none"}
    unit.restart(detector=create_detector(SITE))
    unit.play(15, None, street[1])
    assert unit.reasons(12, crossing="main") == {"fault"}
    assert unit.play(8, None, street[0]).states["crossing/main"]["reason"] == "none"


def test_a_reload_hands_the_background_over(street):
    detector = Supervised(SITE, street_detector(SITE))
    unit = Unit(SITE, 5, detector)
    unit.play(5, None, street[1])
    changed = load_site(SITE_FILE).model_copy(update={"occluders": SITE.occluders[:2]})
    detector.switch_to(changed, create_detector(changed))
    unit.pipeline.reconfigure(changed)
    unit.play(15, None, street[1])
    detector.close()
    assert unit.reasons(3, crossing="main") == {"waiting"} and unit.story() == []


def test_a_bus_that_the_background_has_learned_still_hides_its_kerb(street):
    def bus(t_s):
        image = street[0](t_s).copy()
        right = int(min(200 * t_s, 620))
        image[110:290, max(right - 420, 0) : right] = 40, 40, 190
        image[130:180, max(right - 400, 0) : max(right - 20, 0)] = 45
        return image

    unit = Unit(SITE, 5, street_detector(SITE))
    last = unit.play(20, None, bus)
    assert len(last.sightings[""].detections.vehicles_ltrb) and unit.reasons(14, crossing="main") == {"fault"}


@pytest.mark.parametrize("state", [None, 3, [[1]], [["a", "b", "c"]], [[[], 1, 2]], [[1, 2, 10**400]]])
def test_damaged_state_is_ignored(state):
    check = background.BackgroundCheck(SITE)
    check.restore(state)
    assert check.learned() == []
