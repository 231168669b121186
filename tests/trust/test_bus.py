"""A bus in the picture: it hides what is behind it and no more, whether or not the network knows it for one."""

from unittest import mock

import numpy as np
import pytest

from edge.config.site import Junction
from edge.detectors.foreground.background import Background
from edge.detectors.witness.detector import TwoWitnesses
from tests.support import two_views
from tests.support.roadside import NORTH
from tests.trust.unit import NOBODY, Unit
from trackers.arrivals import Arrivals
from trackers.ground.kerbs import NearKerbs

FPS = 3
VIEWS = Junction.model_validate(two_views.settings({"near": None, "far": None})).views


class FindsNothing:
    backend = "blind to buses"

    def detect(self, image, t_s, expected):
        return NOBODY


@pytest.mark.parametrize(("camera", "hidden_kerb_m"), [("near", (2, 7.5)), ("far", (2, -0.5))])
def test_a_bus_that_the_network_misses_hides_the_kerb_beyond_it_and_is_no_cover_on_the_glass(camera, hidden_kerb_m):
    view, street = VIEWS[camera], two_views.street_camera(camera)
    site = view.model_copy(update={"crossings": view.crossings[:1], "detector": type(view.detector)()})
    unit = Unit(site, FPS, TwoWitnesses(site.ground, site.crossings[0].waiting_areas, FindsNothing()))
    other_kerb_m = hidden_kerb_m[0], 7 - hidden_kerb_m[1]
    with mock.patch.object(two_views.picture, "Hatchback", two_views.Bus):
        unit.play(10.5, None, lambda t_s: street.draw(two_views.truth(t_s)))
        doubts = unit.pipeline.channels[""].tracker.occupancy().doubts([hidden_kerb_m, other_kerb_m])
        unit.play(19, None, lambda t_s: street.draw(two_views.truth(t_s)))
    assert (doubts > 0).tolist() == [True, False]
    assert [faults for _, *faults in unit.story()] == [["main", "kerb_hidden"], ["main"]]


def stop(change, minutes, lit=lambda t_s: 1.0):
    """Something large is taken for a stopped vehicle. Gives how many vehicles are known at the end."""
    random = np.random.default_rng(0)
    street = random.integers(70, 150, (30, 40, 3), np.uint8).repeat(8, 0).repeat(8, 1)
    background = Background(street)
    for t_s in np.arange(1.0, 60 * minutes, 2):
        image = street.copy()
        image[60:150, 50:250] = change(street[60:150, 50:250])
        image = (image * lit(t_s)).astype(np.uint8)
        if not background.subtract(image, 2.0):
            background.restart(np.empty((0, 4), int))
        if t_s == 1:
            background.remember(50, 60, 250, 150)
            background.absorb(np.array([[50, 60, 250, 150]]), np.empty((0, 4), int), 0.0)
        background.learn(np.empty((0, 4), int), 2.0)
    return len(background.parked_ltrb())


def bus_side(road):
    side = np.full_like(road, (40, 50, 200))
    side[15:45, np.arange(200) % 30 < 24] = 25
    return side


def test_a_stopped_bus_is_remembered_for_as_long_as_it_stands_and_through_a_sudden_change_of_light():
    assert stop(bus_side, 20) == 1
    assert stop(bus_side, 2, lit=lambda t_s: 1.0 if t_s < 60 else 0.2) == 1


@pytest.mark.parametrize("light", [0.35, 1.6])
def test_sun_or_shade_that_was_taken_for_a_bus_is_given_up_since_the_road_shows_through(light):
    assert stop(lambda road: light * road, 0.2) == 0


def test_only_what_has_travelled_has_arrived():
    arrivals, random = Arrivals(), np.random.default_rng(0)
    for step in range(30):
        drop, bus = (
            np.array([400.0, 0, 500, 100]),
            np.array([0.0, 200, 300, 300]) + min(step, 10) * np.array([9, 0, 9, 0]),
        )
        arrived = arrivals.update(step / 5, np.array([drop, bus]) + random.normal(0, 4, (2, 4)))
    assert arrived.tolist() == [False, True]


@pytest.mark.parametrize(("near_side_m", "cut"), [(0.8, True), (-1.5, False)])
def test_a_slanted_box_is_cut_at_the_near_kerb_unless_its_vehicle_is_on_the_pavement(near_side_m, cut):
    camera = VIEWS["near"].ground.camera
    corners = [camera.to_pixel((x, near_side_m + y), z) for x in (-1, 9) for y in (0, 2.4) for z in (0, 3)]
    box = np.array([[*np.min(corners, 0), *np.max(corners, 0)]])
    strips = NearKerbs(camera, [(np.array(kerb, float), np.array([2, 3.5])) for kerb in NORTH["kerbs"]]).trim(box)
    assert (len(strips) > 1) == cut
