import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from edge.config.calibration import Calibration

PIXELS = np.array([[573, 506], [879, 388], [585, 205], [354, 255], [582, 701], [1164, 335], [120, 252]], float)
GROUND = np.array([[0, 0], [4, 0], [4, 7], [0, 7], [-1, -2], [8, -1], [-3, 9]], float)


def calibrate(pixels, ground, image_size=(1280, 720)):
    points = [{"pixel": p, "ground": g} for p, g in zip(np.asarray(pixels).tolist(), np.asarray(ground).tolist())]
    return Calibration.model_validate({"image_size": image_size, "points": points})


def fault(*arguments):
    with pytest.raises(ValidationError) as error:
        calibrate(*arguments)
    return error.value.errors()[0]["ctx"]["error"]


@given(st.integers(0, 10_000), st.floats(0, 6.3), st.booleans(), st.sampled_from([0, 5_400_000]), st.integers(4, 7))
def test_honest_measurements_pass_in_any_ground_frame(seed, angle, mirrored, offset_m, count):
    rng = np.random.default_rng(seed)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])[:: -1 if mirrored else 1]
    ground = (GROUND + rng.normal(0, 0.03, GROUND.shape)) @ turn + offset_m
    calibration = calibrate((PIXELS + rng.normal(0, 2, PIXELS.shape))[:count], ground[:count])
    assert calibration.errors_m.max() < 0.4


@pytest.mark.parametrize("index", range(7))
@pytest.mark.parametrize("slip_m", [(3, 0), (0, -3), (40, 0)])
def test_the_wrong_point_is_named(index, slip_m):
    ground = GROUND.copy()
    ground[index] += slip_m
    found = fault(PIXELS, ground)
    assert found.at == ("points", index) and "probably wrong" in str(found)


def test_two_swapped_points_are_both_named():
    ground = np.array([[x, y] for x in (0.0, 2, 5) for y in (0, 2, 5, 8)])
    pixels = calibrate(PIXELS, GROUND).camera.to_pixel(ground)
    ground[[2, 9]] = ground[[9, 2]]
    found = fault(pixels, ground)
    assert found.at == ("points", 2) and "points[9] too" in str(found)


@pytest.mark.parametrize(
    ("pixels", "ground", "cause"),
    [
        (PIXELS[:4], [[0, 0], [1, 1], [2, 2], [3, 3.01]], "the points lie on one line on the ground"),
        ([[100, 100], [200, 200], [300, 300], [400, 401]], GROUND[:4], "one line in the picture"),
        (PIXELS[:4], [[0, 0], [2, 0], [4, 0], [0, 7]], "all but one"),
        (PIXELS[[0, 1, 2, 3, 0]], GROUND[:5], "the same as in points[0]"),
        (PIXELS[:4], GROUND[[0, 1, 3, 2]], "another order"),
        (PIXELS[:5], [*GROUND[:4], [-3, -2]], "with six or more"),
        (PIXELS, GROUND * 100, "in metres?"),
        (PIXELS * 1.5, GROUND, "outside the 1280x720 picture"),
    ],
)
def test_points_that_give_no_camera(pixels, ground, cause):
    assert cause in str(fault(pixels, ground))
