import itertools

import numpy as np
import pytest

from edge.config import load_site
from edge.demo import SITE_FILE, layout
from edge.demo.simulation import CAR_LENGTH_M, Simulation


@pytest.fixture(scope="module")
def history():
    simulation = Simulation(seed=1)
    return [simulation.advance(step / 5) for step in range(5 * 1200)]


def lives(history):
    found = {}
    for truth in history:
        for person in truth.people:
            found.setdefault(person.id, []).append((truth, person))
    return [life for life in found.values() if life[-1][0] is not history[-1]]


def xy(people):
    return np.array([(person.at.real, person.at.imag) for person in people])


def test_the_site_file_describes_the_street():
    site = load_site(SITE_FILE)
    grid = np.array(list(itertools.product(range(-3, 13), range(-1, 11))))
    for height_m in (0.0, 1.7):
        error_px = site.ground.camera.to_pixel(grid, height_m) - layout.CAMERA.to_pixel(grid, height_m)
        assert np.abs(error_px).max() < 4
    kerbs_y = layout.NEAR_KERB_Y, layout.FAR_KERB_Y
    assert set(site.crossings[0].polygon) == set(itertools.product(layout.CROSSING_X, kerbs_y))
    assert set(site.occluders[0].footprint) == set(itertools.product(layout.SHELTER_X, layout.SHELTER_Y))


def test_the_truth_depends_on_the_seed_and_not_on_how_often_it_is_asked(history):
    assert Simulation(seed=1).advance(100.0) == history[500]
    assert Simulation(seed=2).advance(100.0).people != history[500].people


def test_the_street_starts_empty_and_someone_soon_waits(history):
    assert not history[0].people and not history[0].cars
    assert any(person.waiting for person in history[5 * 9].people)


def test_every_sort_of_person_comes_and_leaves(history):
    people = [life[0][1] for life in lives(history)]
    assert {person.role for person in people} == {"crosser", "passer", "loiterer"}
    assert {person.kind for person in people} == {"adult", "slow", "jogger", "child"}
    assert not {person.id for person in history[-1].people} & {person.id for person in history[-5 * 240].people}


def test_only_crossers_cross_and_they_wait_for_the_walk_phase(history):
    sides = set()
    for life in lives(history):
        crossing = [person for _, person in life if person.on_crossing]
        waits = [truth for truth, person in life if person.waiting]
        assert bool(crossing) == (life[0][1].role == "crosser") == bool(waits)
        if crossing:
            assert waits[-1].walk
            assert all(layout.CROSSING_X[0] < person.at.real < layout.CROSSING_X[1] for person in crossing)
            sides.add(crossing[0].at.imag < layout.CENTRE_Y)
    assert sides == {True, False}


def test_people_appear_and_vanish_out_of_sight(history):
    ends = xy([life[end][1] for life in lives(history) for end in (0, -1)])
    for height_m in (0.0, 1.9):
        pixels = layout.CAMERA.to_pixel(ends, height_m)
        assert not ((pixels > 0) & (pixels < layout.IMAGE_SIZE)).all(1).any()


def test_nobody_walks_through_the_shelter_or_is_hit_by_a_car(history):
    assert not load_site(SITE_FILE).ground.blocked(xy([p for truth in history for p in truth.people])).any()
    for truth in history:
        for car, person in itertools.product(truth.cars, truth.people):
            gap = person.at - car.at
            assert abs(gap.real) > CAR_LENGTH_M / 2 + 0.5 or abs(gap.imag) > 1.3
    assert any(car.speed_mps == 0 for truth in history for car in truth.cars)


def test_an_outside_controller_decides_when_people_cross():
    simulation = Simulation()
    held = simulation.advance(60.0, walk=False)
    waiting = {person.id for person in held.people if person.waiting}
    assert len(waiting) >= 3 and not any(person.on_crossing for person in held.people)
    later = [simulation.advance(t_s, walk=True) for t_s in range(61, 67)]
    assert waiting <= {person.id for truth in later for person in truth.people if person.on_crossing}
