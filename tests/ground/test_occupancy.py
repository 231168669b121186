import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.support.scenes import CAMERA, SHELTER, detect, step
from trackers.arrays import Detections
from trackers.ground.occluders import Outline
from trackers.ground.occupancy import FREE, HIDDEN, MAX_CELLS, OCCUPIED, Occupancy
from trackers.ground.scene import Scene
from trackers.ground.shadows import hidden_share
from trackers.ground.view import build_view
from trackers.multi.tracker import Tracker

AREA = np.array([[-12, -8], [12, -8], [12, 12], [-12, 12.0]])
SIGN = Outline(CAMERA.to_pixel([[4, 0], [6, 0], [6, 0], [4, 0]], [0, 0, 3, 3]), CAMERA.to_pixel([5, 0]))
SCENE = Scene(CAMERA, AREA, (SHELTER, SIGN))
VIEW = build_view(Scene(CAMERA, occluders=(SHELTER,)))


def occupancy(detections):
    tracker = Tracker(SCENE)
    for n in range(10):
        step(tracker, n / 10, detections)
    return lambda *places: tracker.occupancy().at(np.array(places, float)).tolist()


def test_people_occupy_and_everything_casts_a_shadow():
    at = occupancy(detect([[-4, 0]]))
    assert at([-4, 0]) == [OCCUPIED]
    assert at([0, -3], [-6, 0], [5, -1], [-6, 8]) == [FREE] * 4
    behind_each, in_footprint, out_of_view = [[0, 1], [5.5, 1.5], [-4.25, 1]], [0, -0.75], [-11, -7]
    assert at(*behind_each, in_footprint, out_of_view) == [HIDDEN] * 5


def test_vehicles_cast_shadows():
    van = np.array([[*CAMERA.to_pixel([-7, 2], 2.5), *CAMERA.to_pixel([-3, 2])]])
    at = occupancy(Detections(np.empty((0, 4)), np.empty(0), vehicles_ltrb=van))
    assert at([-5.5, 3], [-5, 1]) == [HIDDEN, FREE]


def test_what_was_not_looked_at_is_not_free():
    at = occupancy(Detections(np.empty((0, 4)), np.empty(0), looked_ltrb=np.array([[0, 0, 640, 720.0]])))
    assert at([-3, -3], [3, -3]) == [FREE, HIDDEN]


def test_a_vast_area_gets_larger_cells():
    assert Occupancy.of_empty(Scene(CAMERA, AREA * 1000)).grid().cells.size < 1.01 * MAX_CELLS


@given(st.floats(-4, 4), st.floats(-4, 12))
def test_a_block_hides_what_rays_say_it_hides(x_m, y_m):
    def rays_blocked(grow_m):
        low, high = np.array([-1.5, -1, -1]) - grow_m, np.array([1.5, -0.5, 2.8]) + grow_m
        points = np.linspace([[x_m, y_m, 0.5], [x_m, y_m, 1.5]], CAMERA.position_m, 2000)
        return ((points > low) & (points < high)).all(-1).any(0)

    feet = CAMERA.to_pixel([x_m, y_m])
    share = hidden_share(VIEW, VIEW["fronts"], *feet, CAMERA.person_height_px(feet))
    if not rays_blocked(0.35).any():
        assert share == 0
    elif abs(x_m) < 1.1 and rays_blocked(-0.2).all():
        assert share == 1
