import cv2
import numpy as np
import pytest

from edge import InputError
from edge.config import load_site
from edge.detectors.foreground.detector import KEEP_ONLY, ForegroundDetector
from trackers.arrays import TRACK
from trackers.ground.camera import Camera
from trackers.ground.scene import Scene
from trackers.multi.tracker import Tracker

SIN, COS = np.sin(0.45), np.cos(0.45)
POSE = np.array([[1, 0, 0, 0], [0, -SIN, -COS, 5 * COS], [0, COS, -SIN, 5 * SIN]])  # 5 m up, looking along y
CAMERA = Camera(np.array([[240, 0, 160], [0, 240, 90], [0, 0, 1]]) @ POSE, (320, 180))
RANDOM = np.random.default_rng(0)
PAVING = cv2.resize(RANDOM.uniform(-14, 14, (45, 80)), (320, 180))[..., None] + (120, 130, 140)
NOISE = RANDOM.normal(0, 2, (7, 180, 320, 3))
COATS = [(40, 40, 170), (170, 80, 20), (30, 170, 200), (30, 30, 30)]


def panel(image, x, y, half_m, low_m, high_m, colour):
    corners = CAMERA.to_pixel([[x + side * half_m, y] for side in (-1, 1, 1, -1)], [low_m, low_m, high_m, high_m])
    cv2.fillConvexPoly(image, (corners * 16 - 8).astype(np.int32), colour, shift=4)


def person(image, x, y=10.0, coat=0):
    panel(image, x, y, 0.13, 0, 0.85, (70, 40, 30))
    panel(image, x, y, 0.21, 0.85, 1.45, COATS[coat % 4])
    panel(image, x, y, 0.08, 1.45, 1.7, (90, 140, 215))


def vehicle(image, x, y=10.0, half_m=2.1, height_m=1.5):
    panel(image, x, y, half_m, 0.25, 0.6 * height_m, (160, 60, 30))
    panel(image, x, y, half_m - 0.6, 0.6 * height_m, height_m, (160, 60, 30))
    panel(image, x, y, half_m - 0.8, 0.65 * height_m, 0.9 * height_m, (120, 130, 140))  # windows that match the road
    for end in (-1, 1):
        panel(image, x + end * (half_m - 0.8), y, 0.3, 0, 0.5, (20, 20, 20))


def watch(draw, seconds, fps=10, camera=lambda image, t: image):
    """Yields the time and the detections of each frame, with the tracker in the loop."""
    detector, tracker = ForegroundDetector(Scene(CAMERA)), Tracker(Scene(CAMERA))
    for n in range(round(seconds * fps)):
        image = PAVING.copy()
        draw(image, n / fps)
        image = camera(cv2.convertScaleAbs(image + NOISE[n % len(NOISE)]), n / fps)
        found = detector.detect(image, n / fps, tracker.predict(n / fps))
        tracker.update(found)
        yield n / fps, found


def places(found, least=0.7):
    boxes = found.boxes_ltrb[found.scores >= least]
    xy = CAMERA.to_ground(np.column_stack([boxes[:, ::2].mean(1), boxes[:, 3]]))
    return xy[np.argsort(xy[:, 0])]


def at(*xs):
    return pytest.approx(np.array([[x, 10] for x in xs]).reshape(-1, 2), abs=0.6)


def arrival_x(t):
    """Comes into view, and stands at the middle from 6 s on."""
    return min(1.5 * t - 9, 0)


def arrive(image, t):
    person(image, arrival_x(t))


def grey(image, t):
    return cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)


CAMERAS = {
    "colour": lambda image, t: image,
    "grey": grey,
    "thermal": lambda image, t: 255 - grey(image, t),
    "large": lambda image, t: cv2.resize(image, (1280, 720)),
    "small": lambda image, t: cv2.resize(image, (160, 90), interpolation=cv2.INTER_AREA),
    "hunting exposure": lambda image, t: cv2.convertScaleAbs(image, alpha=1 + 0.3 * (int(t) % 2)),
}


@pytest.mark.parametrize("camera", CAMERAS)
def test_a_walker_is_found_in_calibration_pixels(camera):
    for t, found in watch(arrive, 7, 5, CAMERAS[camera]):
        assert len(found.looked_ltrb) == (t > 0)
        if t > 2:
            assert places(found) == at(arrival_x(t))


def test_someone_who_stands_for_ten_minutes_is_kept_through_dusk_and_traffic_and_leaves_no_trace():
    across = np.linspace(0, 1, 320)[:, None]

    def draw(image, t):
        if t > 10:
            vehicle(image, 7 * (t % 20) - 12, 11.5)
        person(image, arrival_x(t) + max(t - 606, 0))
        image *= 1 - t / 606 * (0.1 + 0.9 * across * (1 - across) * np.array([1, 1.3, 1.6]))

    for t, found in watch(draw, 612, 3):
        if t > 6 and not len(found.vehicles_ltrb):
            assert places(found) == at(max(t - 606, 0)), t


@pytest.mark.parametrize("fps", [3, 10, 30])
def test_the_ghost_of_someone_in_the_first_frame_is_no_person(fps):
    for t, found in watch(lambda image, t: person(image, max(t - 1, 0)), 5, fps):
        if t > 2.5:
            assert places(found, 0) == at(t - 1), t


@pytest.mark.parametrize("fps", [3, 30])
@pytest.mark.parametrize(("half_m", "height_m"), [(2.1, 1.5), (5.5, 3.0)])
def test_a_vehicle_that_stops_and_drives_on_starts_no_track(fps, half_m, height_m):
    def draw(image, t):
        vehicle(image, min(7 * t - 14, 0) + max(t - 7, 0) ** 2, 10, half_m, height_m)

    for t, found in watch(draw, 11, fps):
        assert not (found.scores > KEEP_ONLY).any(), t
        if 2 <= t <= 4 or 8 <= t <= 9:
            assert len(found.vehicles_ltrb) == 1, t


def test_someone_shows_against_a_vehicle_that_has_stopped():
    def draw(image, t):
        vehicle(image, min(7 * t - 20, 0), 11, 5.5, 3.0)
        person(image, t - 14)

    for t, found in watch(draw, 14, 5):
        if t > 10:
            assert places(found) == at(t - 14), t


@pytest.mark.parametrize("bus_y", [9.0, 11.0], ids=["before", "behind"])
def test_someone_who_waits_is_not_learned_with_a_bus_that_stops_before_or_behind_them(bus_y):
    def draw(image, t):
        arrive(image, t)
        vehicle(image, min(7 * t - 80, 0) + max(t - 40, 0) ** 2, bus_y, 5.5, 3.0)
        if bus_y > 10:
            arrive(image, t)

    for t, found in watch(draw, 50, 3):
        if t > 46:
            assert places(found, 0) == at(0), t
        elif 16 < t < 40 and bus_y > 10:
            assert (np.linalg.norm(places(found, 0.1) - (0, 10), axis=1) < 1.5).any(), t


def test_a_thing_of_a_persons_size_is_learned_in_the_end():
    reports = [len(found.scores) for _, found in watch(arrive, 1500, 1)]
    assert set(reports[6:1200]) == {1}
    assert reports[-1] == 0


def test_a_close_group_is_no_vehicle():
    def draw(image, t):
        for n in range(5):
            person(image, arrival_x(t) * 1.3 + 0.5 * n, coat=n)

    *_, (_, found) = watch(draw, 12, 5)
    assert not len(found.vehicles_ltrb)
    assert places(found, 0.5) == at(*0.5 * np.arange(5))


def test_a_long_shadow_is_no_person_and_does_not_move_the_feet():
    def draw(image, t):
        shadow = CAMERA.to_pixel(np.array([[-0.2, 10], [0.2, 10], [1.3, 7], [0.7, 7]]) + np.array([arrival_x(t), 0]))
        image *= cv2.fillConvexPoly(np.ones(image.shape), shadow.astype(np.int32), (0.62, 0.6, 0.58))
        arrive(image, t)

    for t, found in watch(draw, 12, 5):
        if t > 3:
            assert places(found, 0) == at(arrival_x(t)), t


def test_a_sudden_change_is_not_looked_at_until_it_is_learned_and_whoever_waits_is_kept():
    lamps = np.interp(np.arange(320), [0, 100, 220, 320], [0.3, 1.0, 1.0, 1.7])[:, None] * np.ones((180, 1, 1))
    lamps[:50] *= 0.5

    def draw(image, t):
        arrive(image, t)
        image *= lamps if t >= 8 else 1

    for t, found in watch(draw, 14, 5):
        if 8 <= t < 9.5:
            assert not len(found.looked_ltrb), t
        elif t > 10.5:
            assert places(found) == at(0), t


@pytest.mark.parametrize(("level", "until_s"), [(0, 12), (255, 9)])
def test_a_blackout_or_a_flash_is_not_looked_at_and_not_learned(level, until_s):
    def camera(image, t):
        return np.full_like(image, level) if 8 <= t < until_s else image

    for t, found in watch(arrive, 14, 5, camera):
        if 8 <= t < until_s:
            assert not len(found.looked_ltrb), t
        elif t > 6:
            assert places(found) == at(0), t


def test_a_calibration_in_which_nobody_could_be_seen_is_refused():
    centimetres = Camera(CAMERA.matrix * (1, 1, 1, 100), CAMERA.image_size)
    with pytest.raises(InputError, match="in metres"):
        ForegroundDetector(Scene(centimetres))


def test_warming_changes_nothing():
    cold, warmed = ForegroundDetector(Scene(CAMERA)), ForegroundDetector(Scene(CAMERA))
    for t in range(7):
        warmed.warm()
        image = PAVING.copy()
        arrive(image, t)
        a, b = (one.detect(image.astype(np.uint8), t, np.empty(0, TRACK)) for one in (cold, warmed))
        assert all(np.array_equal(getattr(a, name), getattr(b, name)) for name in vars(a))
    assert places(b) == at(0)


def test_most_people_in_real_footage_are_found(data):
    case = data / "mot" / "pets-s2l1"
    detector = ForegroundDetector(load_site(case / "site.yaml").ground)
    truth, video = np.loadtxt(case / "gt.txt", delimiter=","), cv2.VideoCapture(str(case / "video.avi"))
    hits = people = reports = 0
    for frame in range(1, 301):
        found = detector.detect(video.read()[1], (frame - 1) / 7, np.empty(0, TRACK))
        boxes, labels = found.boxes_ltrb[found.scores > 0.5], truth[truth[:, 0] == frame, 2:6]
        apart = (boxes[:, None, :2] + boxes[:, None, 2:]) / 2 - (labels[:, :2] + labels[:, 2:] / 2)
        hits += (np.linalg.norm(apart, axis=2) < 0.2 * labels[:, 3]).any(0).sum()
        people, reports = people + len(labels), reports + len(boxes)
    assert hits > 0.8 * people
    assert hits > 0.8 * reports
