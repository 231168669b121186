"""Pixels that are not square."""

import numpy as np
import pytest

from edge.config import load_site
from tests.support.scenes import CAMERA, true_camera
from trackers.ground.camera import Camera
from trackers.ground.lens import Lens

MARKS = np.array([[0.2, 0.55], [0.8, 0.5], [0.85, 0.95], [0.15, 0.9], [0.5, 0.7]])  # as shares of the picture
RECORDED = [
    ((1920, 1080), (960, 1080)),
    ((1280, 720), (640, 720)),
    ((1920, 1080), (1920, 540)),
    ((2592, 1944), (1296, 1944)),
    ((768, 576), (704, 288)),
    ((768, 576), (384, 576)),
    ((768, 576), (352, 288)),
    ((768, 576), (576, 576)),
    ((640, 480), (704, 240)),
    ((1080, 1920), (1080, 960)),
]


def pole_camera(size, **pose):
    """With square pixels."""
    zoom = size[0] / 1280
    shift = np.array([[zoom, 0, 0], [0, zoom, size[1] / 2 - 360 * zoom], [0, 0, 1]])
    return Camera(shift @ true_camera(**pose).matrix, size)


@pytest.mark.parametrize(("view", "size"), RECORDED)
@pytest.mark.parametrize("tilt_deg", [20, 40, 75])
def test_a_squeezed_picture_gives_back_the_whole_camera(view, size, tilt_deg):
    whole, squeeze = pole_camera(view, tilt_deg=tilt_deg), np.divide(size, view)
    ground = whole.to_ground(MARKS * view)
    camera = Camera.fit(MARKS * size, ground, size)
    assert camera.pixel_aspect == pytest.approx(squeeze[1] / squeeze[0])
    assert camera.position_m == pytest.approx([0, -14, 6], abs=0.15)
    np.testing.assert_allclose(
        camera.person_boxes(ground) / np.tile(squeeze, 2), whole.person_boxes(ground), atol=0.005 * view[0]
    )
    assert camera.scaled(view).pixel_aspect == 1.0


@pytest.mark.parametrize("size", [(1920, 1080), (640, 352), (640, 480), (720, 480), (1280, 1024), (1080, 1920)])
def test_rough_marks_leave_square_pixels_square(size):
    rng = np.random.default_rng(0)
    for _ in range(20):
        truth = pole_camera(size, height_m=rng.uniform(3, 12), tilt_deg=rng.uniform(20, 80))
        ground = truth.to_ground(MARKS * size) * [1, rng.uniform(0.85, 1.15)] + rng.normal(0, 0.05, (5, 2))
        assert Camera.fit(MARKS * size + rng.normal(0, 2, (5, 2)), ground, size).pixel_aspect == 1.0


def test_the_points_overrule_the_size_where_they_can_tell():
    ground = pole_camera((1280, 720), tilt_deg=75).to_ground(MARKS * (1280, 720))
    assert Camera.fit(MARKS * (704, 576), ground, (704, 576)).pixel_aspect == pytest.approx(16 / 9 * 576 / 704)


def test_a_shape_that_is_given_is_kept():
    camera = Camera.fit(MARKS * (640, 480), CAMERA.to_ground(MARKS * (1280, 720)), (640, 480), 4 / 3)
    assert camera.position_m == pytest.approx([0, -14, 6], abs=0.15)


def test_a_lens_keeps_the_whole_width_of_a_squeezed_picture():
    matrix, barrel = np.array([[1200.0, 0, 960], [0, 1200, 540], [0, 0, 1]]), np.array([-0.3, 0.1, 0, 0, 0])
    whole = Lens(matrix, barrel, False, (1920, 1080))
    half = Lens(np.diag([0.5, 1, 1]) @ matrix, barrel, False, (960, 1080))
    assert half.pixel_aspect == 2
    ideal = half.straighten(MARKS * (960, 1080))
    np.testing.assert_allclose(ideal * (2, 1), whole.straighten(MARKS * (1920, 1080)), atol=0.01)
    np.testing.assert_allclose(half.distort(ideal), MARKS * (960, 1080), atol=0.01)


def test_real_calibrations(data):
    for path in [*data.glob("mot/*/site.yaml"), *data.glob("clips/*/site.yaml"), *data.glob("crossing/*/site.yaml")]:
        calibration = load_site(path).calibration
        (width, height), aspect = calibration.image_size, calibration.camera.pixel_aspect
        assert aspect == (pytest.approx(12 / 11) if (width, height) == (352, 288) else 1.0), path
        if path.parts[-3] == "mot":
            half = Camera.fit(calibration.pixels / (2, 1), calibration.ground_m, (width // 2, height))
            assert half.position_m == pytest.approx(calibration.camera.position_m, abs=0.05), path
