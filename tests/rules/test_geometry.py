import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from edge.config.places import Crossing
from edge.rules.geometry import Layout, Place
from edge.rules.people import COLUMNS, VX, VY, X, Y

BENT_KERB = [[0, 0], [2, 0.6], [2, 0.6], [4, 0]]
OUTLINE = [[0, 0], [2, 0.6], [4, 0], [5, 7], [3, 5], [1, 7]]


def locate(polygon, kerbs, xy_m, velocity_mps=(0, 0)):
    rows = np.zeros((1, COLUMNS))
    rows[0, [X, Y, VX, VY]] = *xy_m, *velocity_mps
    return Place(*Layout(Crossing(name="c", polygon=polygon, kerbs=kerbs)).locate(rows)[0])


@given(st.floats(-5, 10), st.floats(-5, 10))
def test_distances_agree_with_shapely(x, y):
    place = locate(OUTLINE, [BENT_KERB], (x, y))
    point, outline = shapely.Point(x, y), shapely.Polygon(OUTLINE)
    sign = 1 if outline.contains(point) else -1
    assert place.inside_m == pytest.approx(sign * outline.exterior.distance(point), abs=1e-9)
    assert abs(place.behind_m) == pytest.approx(shapely.LineString(BENT_KERB).distance(point), abs=1e-9)


@pytest.mark.parametrize("kerb", [[[0, 0], [4, 0]], [[4, -0.3], [0, -0.3]], [[0, 0.3], [4, 0.3]]])
def test_the_pavement_is_found_however_the_kerb_is_drawn(kerb):
    place = locate([[0, 0], [4, 0], [4, 7], [0, 7]], [kerb], (2, -1), (0, 1))
    assert place.behind_m > 0
    assert place.inward_mps == pytest.approx(1)
