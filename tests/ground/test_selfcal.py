import numpy as np
import pytest
from scipy.spatial.distance import pdist

from edge.config import load_site
from edge.config.detector import DetectorConfig
from edge.sources import frames, open_source
from edge.tools.setup.walkers import WalkerJob
from trackers.ground.camera import Camera
from trackers.ground.selfcal import MOST_STRIDES, Walkers

SIZE = 1280, 720


def pole_camera(focal_px, tilt_degrees, height_m):
    tilt = np.radians(tilt_degrees)
    turn = np.array([[1, 0, 0], [0, -np.sin(tilt), -np.cos(tilt)], [0, np.cos(tilt), -np.sin(tilt)]])
    lens = np.array([[focal_px, 0, 640], [0, focal_px, 360], [0, 0, 1]])
    return Camera(lens @ np.column_stack([turn, -turn[:, 2] * height_m]), SIZE)


def watch(camera, people, headings=None, pace_mps=1.3):
    """One at a time, each of their own height and pace, in boxes that jitter."""
    rng, walkers = np.random.default_rng(0), Walkers(SIZE)
    for person in range(people):
        heading = rng.uniform(0, 2 * np.pi) if headings is None else rng.choice(headings)
        velocity = pace_mps * rng.normal(1, 0.12) * np.array([np.cos(heading), np.sin(heading)])
        start, height_m = camera.to_ground(rng.uniform((200, 260), (1080, 660))), rng.normal(1.72, 0.08)
        for t_s in np.arange(0, 4, 0.2):
            xy_m = start + velocity * t_s
            toe_m, crown_m = xy_m + np.array([[0, -0.15], [0, 0.1]])
            (u, bottom), top = camera.to_pixel(toe_m), camera.to_pixel(crown_m, height_m)[1]
            tall = bottom - top
            box = rng.normal([u - tall / 6, top, u + tall / 6, bottom], 0.02 * abs(tall))
            walkers.add(10 * person + t_s, box[None], np.ones(1))
    return walkers


@pytest.mark.parametrize("pole", [(1000, 25, 5.5), (700, 40, 4.0), (2000, 15, 7.0)])
def test_a_camera_is_recovered(pole):
    truth = pole_camera(*pole)
    estimate = watch(truth, 80).fit()
    ratios = pdist(estimate.camera.to_ground(estimate.marks_px)) / pdist(truth.to_ground(estimate.marks_px))
    assert np.median(np.abs(ratios - 1)) < 0.06
    assert estimate.camera.position_m[2] == pytest.approx(pole[2], rel=0.2)


def test_it_says_what_it_still_needs():
    camera = pole_camera(2000, 15, 7.0)
    with pytest.raises(ValueError, match="more people"):
        watch(camera, 5).fit()
    with pytest.raises(ValueError, match="0 of"):  # posters, and people who stand
        watch(camera, 40, pace_mps=0).fit()
    with pytest.raises(ValueError, match="both across"):
        watch(camera, 40, headings=[0, np.pi]).fit()


def test_it_keeps_a_bounded_number_of_strides():
    walkers = Walkers(SIZE)
    columns = 60.0 * np.arange(1, 19)
    for step in range(1200):
        left = columns + 12 * abs(step % 12 - 6)
        walkers.add(0.6 * step, np.column_stack([left, [300] * 18, left + 10, [330] * 18]), np.ones(18))
    assert len(walkers.strides) == MOST_STRIDES


def test_pets_with_no_tape_measure(data):
    """From the video, through the network, to the points that the page would save."""
    case = data / "mot" / "pets-s2l1"
    truth = load_site(case / "site.yaml").calibration
    job = WalkerJob(DetectorConfig(model=str(data / "models" / "yolox_nano.onnx")), truth.image_size)
    with open_source(str(case / "video.avi"), None) as video:  # at the rate that it states, which gives fewer strides
        for frame in frames(video):
            job.step({0: frame})
    points = job.report()["walkers"]["points"]
    camera = Camera.fit(*([point[key] for point in points] for key in ("pixel", "ground")), truth.image_size)
    error = np.median(np.abs(pdist(camera.to_ground(truth.pixels)) / pdist(truth.ground_m) - 1))
    print(f"median error of distances: {error:.1%}")
    assert error < 0.1
