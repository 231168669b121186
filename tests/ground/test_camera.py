import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.scenes import CAMERA, SIZE, true_camera
from trackers.ground.camera import Camera

PIXELS = np.array([[200, 400], [1100, 420], [1000, 700], [150, 650], [640, 500]], float)


@given(st.floats(3, 10), st.floats(15, 45), st.floats(600, 2000), st.floats(-180, 180), st.booleans())
def test_ground_points_give_back_the_whole_camera(height_m, tilt_deg, focal_px, turn_deg, mirrored):
    truth = true_camera(height_m, tilt_deg, focal_px, turn_deg)
    ground = truth.to_ground(PIXELS) * [-1 if mirrored else 1, 1]
    camera = Camera.fit(PIXELS, ground, SIZE)
    np.testing.assert_allclose(camera.to_ground(PIXELS), ground, atol=1e-3)
    np.testing.assert_allclose(camera.to_pixel(ground), PIXELS, atol=0.05)
    np.testing.assert_allclose(camera.person_height_px(PIXELS), truth.person_height_px(PIXELS), rtol=0.03)
    assert camera.position_m[2] == pytest.approx(height_m, rel=0.03)


def test_survey_coordinates_lose_no_precision():
    ground = CAMERA.to_ground(PIXELS) + np.array([532_000, 5_412_000])
    np.testing.assert_allclose(Camera.fit(PIXELS, ground, SIZE).to_ground(PIXELS), ground, atol=1e-3, rtol=0)


def test_the_horizon_and_the_sky_have_no_ground():
    level = true_camera(tilt_deg=0)
    assert np.isnan(level.to_ground([[640, 100], [640, 360], [640, 370]])).all()
    assert np.isfinite(level.to_ground([640, 500])).all()
    assert np.isnan(level.to_pixel([0, -20])).all()


def test_covariance_is_that_of_sampled_pixels():
    samples = CAMERA.to_ground(np.random.default_rng(0).normal([1000, 300], [2, 3], (50_000, 2)))
    np.testing.assert_allclose(CAMERA.ground_covariance([1000, 300], [2, 3]), np.cov(samples.T), rtol=0.05)


def test_another_resolution_sees_the_same_ground():
    np.testing.assert_allclose(CAMERA.scaled((640, 360)).to_ground(PIXELS / 2), CAMERA.to_ground(PIXELS))


def test_points_on_a_line_are_refused():
    with pytest.raises(ValueError):
        Camera.fit([[0, 0], [10, 10], [20, 20], [30, 30]], [[0, 0], [1, 1], [2, 2], [3, 3]], SIZE)
