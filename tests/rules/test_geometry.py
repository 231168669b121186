import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from edge.rules import intent
from edge.rules.geometry import Layout, Place
from tests.rules.walks import track

BENT_KERB = [[0, 0], [2, 0.6], [2, 0.6], [4, 0]]
OUTLINE = [[0, 0], [2, 0.6], [4, 0], [5, 7], [3, 5], [1, 7]]
STRAIGHT = Layout([[0, 0], [4, 0], [4, 7], [0, 7]], [[[0, 0], [4, 0]]])


def estimate(layout, *args, **kwargs):
    return intent.estimate_intent(track(*args, **kwargs), layout.segments)[0]


@given(st.floats(-5, 10), st.floats(-5, 10))
def test_distances_agree_with_shapely(x, y):
    place = Place(*Layout(OUTLINE, [BENT_KERB]).locate(track((x, y)))[0])
    point, outline = shapely.Point(x, y), shapely.Polygon(OUTLINE)
    sign = 1 if outline.contains(point) else -1
    assert place.inside_m == pytest.approx(sign * outline.exterior.distance(point), abs=1e-9)
    assert abs(place.behind_m) == pytest.approx(shapely.LineString(BENT_KERB).distance(point), abs=1e-9)


@pytest.mark.parametrize("kerb", [[[0, 0], [4, 0]], [[4, -0.3], [0, -0.3]], [[0, 0.3], [4, 0.3]]])
def test_the_pavement_is_found_however_the_kerb_is_drawn(kerb):
    place = Place(*Layout([[0, 0], [4, 0], [4, 7], [0, 7]], [kerb]).locate(track((2, -1), (0, 1)))[0])
    assert place.behind_m > 0
    assert place.inward_mps == pytest.approx(1)


@pytest.mark.parametrize(("xy", "velocity"), [((2, -3), (0, 1.3)), ((2, -4.5), (0, 1.3)), ((2, -2), (1.2, 1.1))])
def test_probability_agrees_with_sampled_paths(xy, velocity):
    random = np.random.default_rng(0)
    x, y = random.normal(xy, 0.2, (20000, 2)).T
    vx, vy = random.normal(velocity, np.hypot(0.2, intent.WANDER_MPS), (20000, 2)).T
    reaches = y + vy * intent.HORIZON_S > -intent.STAND_OFF_M
    meets = np.abs(x - y / vy * vx - 2) < 2 + intent.END_MARGIN_M
    heads = vy > np.maximum(intent.MIN_APPROACH_MPS, intent.MIN_APPROACH_SLOPE * np.abs(vx))
    probability, eta_s = estimate(STRAIGHT, xy, velocity, sigma_m=0.2, sigma_mps=0.2)
    assert probability == pytest.approx(np.mean(reaches & meets & heads), abs=0.1)
    assert eta_s == pytest.approx((-xy[1] - intent.STAND_OFF_M) / velocity[1])


def test_doubt_lowers_the_probability():
    sure, unsure = (estimate(STRAIGHT, (2, -2), (0, 1.3), sigma_mps=sigma)[0] for sigma in (0.1, 1.5))
    assert sure > 0.9 > 0.5 > unsure


def test_splitting_a_kerb_changes_nothing():
    split = Layout([[0, 0], [4, 0], [4, 7], [0, 7]], [[[0, 0], [1, 0], [2, 0], [4, 0]]])
    assert estimate(split, (1, -3), (0.3, 1.2)) == pytest.approx(estimate(STRAIGHT, (1, -3), (0.3, 1.2)))
