import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.scenes import CAMERA, SHELTERED, behind_shelter, detect, follow, path, step
from trackers.arrays import Detections
from trackers.ground.occluders import Block
from trackers.ground.scene import Scene
from trackers.ground.view import FOOTPRINTS, depth_inside_m
from trackers.multi import geodesic
from trackers.multi.state import STATE, WINDOW
from trackers.multi.tracker import Tracker

CONTEXT = Tracker(SHELTERED)._context[0]


def reference(start_m, velocity_mps, cell_m, steps):
    """The recursion as it is written down, over the whole window."""
    view = CONTEXT["scene"]
    cells = list(itertools.product(range(1, WINDOW - 1), repeat=2))
    speed = np.linalg.norm(velocity_mps)
    costs = np.full((WINDOW, WINDOW), np.inf)
    costs[19:22, 19:22], costs[20, 20] = geodesic.STEP_S, 0
    wall_m = max(-0.71 * cell_m, depth_inside_m(view, FOOTPRINTS, *start_m) + 0.01)
    for t_s in geodesic.STEP_S * np.arange(1, steps + 1):
        before, costs = costs, np.full_like(costs, np.inf)
        for i, j in cells:
            reached = before[i - 1 : i + 2, j - 1 : j + 2].min()
            if reached > before.min() + geodesic.BEAM_S:
                continue
            moved = (np.array([i, j]) - 20) * cell_m
            variance = geodesic.PLAUSIBLE_VARIANCE * (t_s * max(speed, geodesic.WALK_MPS)) ** 2 + cell_m**2
            plausible = np.exp(-np.sum((moved - geodesic.LEAD * t_s * velocity_mps) ** 2) / (2 * variance))
            if plausible < geodesic.FEASIBLE or depth_inside_m(view, FOOTPRINTS, *(start_m + moved)) > wall_m:
                continue
            cosine = moved @ velocity_mps / (np.linalg.norm(moved) * speed) if moved.any() and speed else 1
            direction = np.exp(
                -(min(speed / geodesic.WALK_MPS, 1) ** 2) * (cosine - 1) ** 2 / (2 * geodesic.DIRECTION_VARIANCE)
            )
            occlusion = 1 - geodesic.DETECTOR_BELIEF * (1 - geodesic.cover(view, *(start_m + moved)))
            costs[i, j] = reached + geodesic.STEP_S * (1 - occlusion * plausible * direction)
    return costs


@settings(max_examples=12)
@given(st.integers(0, 2**32 - 1))
def test_the_kernel_follows_the_equations(seed):
    rng = np.random.default_rng(seed)
    state = np.zeros(1, STATE)[0]
    state["seen"] = [*rng.uniform([-3, -2], [3, 2]), *rng.normal(0, 1, 2)]
    steps = rng.integers(1, 10)
    for _ in range(steps):
        geodesic.step(CONTEXT["scene"], state)
    np.testing.assert_allclose(
        state["costs"], reference(*state["seen"].reshape(2, 2), state["cell_m"], steps), atol=1e-5
    )


def test_the_cheap_paths_stay_in_the_shadow():
    tracker, walk = Tracker(SHELTERED), path((0, -6, 0.3), (5, 0, 0.3), (20, 0, 0.3))
    for t_s in np.arange(0, 10, 0.1):
        step(tracker, t_s, detect([] if behind_shelter(walk(t_s)) else [walk(t_s)]))
    behind, beyond, inside = tracker.geodesics()[1].at(np.array([[0, 0.5], [4, 0.3], [0, -0.75]]))
    assert behind + 0.4 < beyond
    assert inside == np.inf


@pytest.mark.parametrize(("wall", "ids"), [(True, [1, 2]), (False, [1])])
def test_no_path_goes_through_a_footprint(wall, ids):
    fence = Block(np.array([[0, -9], [0.1, -9], [0.1, 15], [0, 15.0]]), 0.3)
    scene = Scene(CAMERA, occluders=(fence,) * wall)
    assert follow(scene, [path((0, -5, 0), (8, 5, 0))], 8, hides=lambda xy: abs(xy[0]) < 1.2) == [ids]


def test_a_bus_keeps_someone_longer_than_open_ground_does():
    def seconds_kept(vehicles_ltrb):
        tracker = Tracker(Scene(CAMERA))
        for n in range(20):
            step(tracker, n / 10, detect([[0, 0]]))
        nobody = Detections(np.empty((0, 4)), np.empty(0), vehicles_ltrb=vehicles_ltrb)
        return sum(len(step(tracker, n / 10, nobody)) for n in range(20, 400)) / 10

    assert seconds_kept(np.empty((0, 4))) < 5
    assert seconds_kept(np.array([[200, 150, 1100, 520.0]])) > 25


def test_colours_tell_apart_two_who_swap_sides_out_of_sight():
    paths = [
        path((0, -6, 0.2), (5, 0, 0.2), (6, 0, 0.2), (11, -6, 0.2)),
        path((0, 6, 0.4), (5, 0, 0.4), (6, 0, 0.4), (11, 6, 0.4)),
    ]
    tracker, ids = Tracker(SHELTERED), []
    for t_s in np.arange(0, 11, 0.1):
        image, places = np.full((720, 1280, 3), 120, np.uint8), [walk(t_s) for walk in paths]
        for xy, colour in zip(places, [(30, 30, 200), (200, 80, 20)]):
            left, top, right, bottom = CAMERA.person_boxes(xy).astype(int)
            image[top:bottom, left:right] = colour
        people = step(tracker, t_s, detect([xy for xy in places if not behind_shelter(xy)]), image)
        ids.append(people["id"][people["xy_m"][:, 0].argsort()].tolist())
    assert ids[-1] == ids[20]
