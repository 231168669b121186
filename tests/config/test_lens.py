import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge import InputError
from edge.config import load_site
from edge.sources import frames, open_source
from edge.tools.replay import Outputs, replay
from trackers.ground.lens import Lens

SIZE = (1280, 720)
MATRIX = np.array([[820.0, 0, 652], [0, 815, 350], [0, 0, 1]])
BARREL = np.array([-0.33, 0.12, 0.001, -0.0005, -0.02])
GROUND = np.array([[x * (1 + y / 9), y] for y in (0.0, 2, 5, 12) for x in (-5.0, -2, 2, 5)])


def photograph(xy_m, z_m=0.0):
    """By OpenCV's own projection, from 5 m up and 5 m back."""
    points = np.column_stack([np.reshape(xy_m, (-1, 2)), np.broadcast_to(z_m, len(xy_m))]) - (0, -5, 5)
    return cv2.projectPoints(points, np.array([np.radians(120), 0, 0]), np.zeros(3), MATRIX, BARREL)[0][:, 0]


def write_lens(path, matrix=MATRIX, coefficients=BARREL, size=SIZE, **more):
    file = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    entries = {"image_width": size[0], "image_height": size[1], "camera_matrix": matrix, **more}
    for key, value in (entries | {"distortion_coefficients": coefficients[:, None]}).items():
        file.write(key, value)
    file.release()
    return path


@pytest.fixture
def load(tmp_path):
    def load(lens, ground=GROUND, **sections):
        points = [{"pixel": p, "ground": g} for p, g in zip(photograph(ground).round().tolist(), ground.tolist())]
        calibration = {"image_size": SIZE, "points": points, "lens": lens}
        (tmp_path / "site.yaml").write_text(json.dumps({"site": "s", "calibration": calibration, **sections}))
        return load_site(tmp_path / "site.yaml")

    write_lens(tmp_path / "lens.yml")
    return load


def worst_m(calibration):
    """On ground that the calibration was not given."""
    xy_m = np.array([[-4.0, 1], [0, 0], [0, 4], [7, 7], [-7, 9]])
    return np.linalg.norm(calibration.camera.to_ground(calibration.straighten(photograph(xy_m))) - xy_m, axis=1).max()


@pytest.mark.parametrize("name", ["lens.yml", "lens.xml", "lens.json"])
def test_a_lens_from_opencvs_file_at_another_resolution(load, tmp_path, name):
    path = write_lens(tmp_path / name, np.diag([1.5, 1.5, 1]) @ MATRIX, size=(1920, 1080))
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    calibration = load(name).calibration
    assert worst_m(calibration) < 0.03
    assert calibration.camera.position_m == pytest.approx([0, -5, 5], abs=0.1)


def test_a_lens_from_ros_or_a_script(load, tmp_path):
    ros = {
        "camera_matrix": {"rows": 3, "data": MATRIX.ravel().tolist()},
        "distortion_coefficients": {"data": [*BARREL]},
    }
    for content in (ros, {"K": MATRIX.tolist(), "D": [BARREL.tolist()]}):
        (tmp_path / "other.json").write_text(json.dumps(content))
        assert worst_m(load("other.json").calibration) < 0.03


def test_a_lens_is_fitted_from_enough_points_and_suggested_where_it_helps(load):
    assert worst_m(load("fit").calibration) < 0.06
    with pytest.raises(InputError, match="all fit with 'lens: fit'"):
        load(None)
    with pytest.raises(InputError, match=r"calibration\.lens: fitting a lens needs 8 or more points"):
        load("fit", GROUND[[0, 3, 5, 6, 12, 15]])
    with pytest.raises(InputError, match="say too little about the lens"):
        load("fit", GROUND / 6 + (0, 3))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "cannot read"),
        ("", "not an OpenCV calibration file"),
        ("[" * 5000, "not an OpenCV calibration file"),
        ("<a><b></a>", "not an OpenCV calibration file"),
        (" " * 1_000_001, "over 1 MB"),
        ("D: [0]", "has no camera_matrix"),
        ("K: [[[1]]]", "must hold numbers"),
        ("K: [1, 2]\nD: [nan]", "must hold numbers"),
        ("K: [1, 2]\nD: [0]", "3 by 3"),
        ("K: [800, 0, 640, 0, 800, 360, 0, 0, 1]\nD: [0, 0, 0]", "has 3 distortion"),
        ("K: [800, 0, 640, 0, 800, 360, 0, 0, 1]\nD: [0, 0, 0, 0]", "add fisheye_model"),
        ("K: [800, 0, 960, 0, 800, 540, 0, 0, 1]\nD: [0, 0, 0, 0, 0]", "give the image_width"),
        ("K: [800, 0, 640, 0, 800, 360, 0, 0, 1]\nD: [-2, 0, 0, 0, 0]", "beyond the part of the picture"),
        ("K: [1, 0, 1, 0, 1, 1, 0, 0, 1]\nD: [0, 0, 0, 0, 0]\nimage_width: 640\nimage_height: 480", "640x480"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_lens_file(load, tmp_path, content, cause):
    if content is not None:
        (tmp_path / "bad.yml").write_text(content)
    with pytest.raises(InputError, match=cause):
        load("bad.yml")


@given(st.floats(-0.45, 0.1), st.floats(0, 0.15), st.booleans(), st.floats(450, 1500))
def test_the_ideal_picture_is_filled_and_its_points_come_back(k1, k2, fisheye, focal_px):
    coefficients = np.array([k1 / 10, k2 / 10, 0, 0] if fisheye else [k1, k2, 0.001, 0, 0])
    lens = Lens(np.array([[focal_px, 0, 650], [0, focal_px, 355], [0, 0, 1]]), coefficients, fisheye, SIZE)
    ideal = np.dstack(np.meshgrid(np.linspace(2, 1278, 9), np.linspace(2, 718, 9)))
    real = lens.distort(ideal)
    assert (real > -1).all() and (real < np.add(SIZE, 1)).all()
    assert lens.straighten(real) == pytest.approx(ideal, abs=0.5)


@pytest.mark.parametrize("lens", ["lens.yml", "fit"])
def test_a_turned_recording_is_straightened_like_the_sites_pixels(load, tmp_path, lens):
    spot_m = np.array([[-6.0, 4.0]])
    (u, v), picture = photograph(spot_m)[0], np.zeros((360, 640, 3), np.uint8)
    cv2.circle(picture, (round(u / 2), round(v / 2)), 3, (255, 255, 255), -1)
    (tmp_path / "frames").mkdir()
    cv2.imwrite(str(tmp_path / "frames/1.png"), cv2.rotate(picture, cv2.ROTATE_90_COUNTERCLOCKWISE))
    outline = [[u, v], [u + 400, v], [u + 400, v - 80]]
    site = load(
        lens, camera={"rotation": 90}, occluders=[{"outline": outline, "foot": [u, v]}], ignore=[{"outline": outline}]
    )
    with open_source(str(tmp_path / "frames"), 10, site) as source:
        (frame,) = frames(source)
    seen_px = 2 * np.argwhere(frame.image[..., 0] > 127).mean(0)[::-1]
    for pixel in (seen_px, site.ground.occluders[0].foot_px, site.ground.ignored_px[0][0]):
        assert site.ground.camera.to_ground(pixel) == pytest.approx(spot_m[0], abs=0.1)


def test_boxes_from_a_file_are_straightened(load, tmp_path):
    (u, bottom), (_, top) = photograph([[0.0, 0.0]] * 2, np.array([0, 1.7]))
    rows = [f"{n},-1,{u - 35},{top},70,{bottom - top},0.9\n" for n in range(1, 21)]
    (tmp_path / "det.txt").write_text("".join(rows))
    replay(load("lens.yml", camera={"fps": 10}), {}, {"": tmp_path / "det.txt"}, None, Outputs(tmp_path / "tracks.txt"))
    assert np.loadtxt(tmp_path / "tracks.txt", delimiter=",")[-1, 7:9] == pytest.approx([0, 0], abs=0.04)
