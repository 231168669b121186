import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from edge.rules.geometry import Layout, Place
from edge.rules.people import confirmed
from tests.rules.walks import track

BENT_KERB = [[0, 0], [2, 0.6], [2, 0.6], [4, 0]]
OUTLINE = [[0, 0], [2, 0.6], [4, 0], [5, 7], [3, 5], [1, 7]]


@given(st.floats(-5, 10), st.floats(-5, 10))
def test_distances_agree_with_shapely(x, y):
    place = Place(*Layout(OUTLINE, [BENT_KERB]).locate(confirmed(track((x, y))))[0])
    point, outline = shapely.Point(x, y), shapely.Polygon(OUTLINE)
    sign = 1 if outline.contains(point) else -1
    assert place.inside_m == pytest.approx(sign * outline.exterior.distance(point), abs=1e-9)
    assert abs(place.behind_m) == pytest.approx(shapely.LineString(BENT_KERB).distance(point), abs=1e-9)


@pytest.mark.parametrize("kerb", [[[0, 0], [4, 0]], [[4, -0.3], [0, -0.3]], [[0, 0.3], [4, 0.3]]])
def test_the_pavement_is_found_however_the_kerb_is_drawn(kerb):
    place = Place(*Layout([[0, 0], [4, 0], [4, 7], [0, 7]], [kerb]).locate(confirmed(track((2, -1), (0, 1))))[0])
    assert place.behind_m > 0
    assert place.inward_mps == pytest.approx(1)
