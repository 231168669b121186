"""The second witness, beside a network that misses what it is told to. The street is drawn, so no data is needed."""

import cv2
import numpy as np
import pytest
import shapely

from edge.detectors.witness.detector import TwoWitnesses
from tests.support.scenes import CAMERA, detect
from trackers.arrays import Detections
from trackers.boxes import most_shared
from trackers.ground.scene import Scene
from trackers.multi.tracker import Tracker

FPS, SHRINK = 5, 2  # the pictures are half the calibration's size
RNG = np.random.default_rng(0)
GRAIN = RNG.normal(0, 2, (400, 640, 1))
STREET = cv2.GaussianBlur(RNG.normal(125, 25, (360, 640)), (0, 0), 1.5)[..., None] * [1.0, 1.0, 1.05]
STREET[150:230, np.arange(640) % 60 < 25] += 70  # bars
CLOTHES = RNG.integers(0, 200, (7, 3, 3)).astype(float)


class Told:
    """Stands in for a network."""

    backend = "told"

    def __init__(self, found_at):
        self.detect = lambda image, t_s, expected: found_at(t_s)


def window(box_ltrb):
    left, top, right, bottom = np.maximum(np.rint(np.divide(box_ltrb, SHRINK)).astype(int), 0)
    return np.s_[top:bottom, left:right]


def paste(image, box_ltrb):
    part = image[window(box_ltrb)]
    part[:] = cv2.resize(CLOTHES, part.shape[1::-1], interpolation=cv2.INTER_NEAREST)


def light(gains, blur_px):
    def draw(image, box_ltrb):
        patch = np.zeros(image.shape[:2])
        patch[window(box_ltrb)] = 1
        image *= 1 + cv2.GaussianBlur(patch, (0, 0), blur_px)[..., None] * (np.array(gains) - 1)

    return draw


def lying(xy_m):
    (u, v), tall_px = CAMERA.to_pixel(xy_m), CAMERA.person_height_px(CAMERA.to_pixel(xy_m))
    return np.array([u - tall_px / 2, v - 0.3 * tall_px, u + tall_px / 2, v])


def watch(draw, seconds, found_at=lambda t_s: Detections.nobody()):
    """Each frame's time, detections and people."""
    scene = Scene(CAMERA)
    detector, tracker = TwoWitnesses(scene, [shapely.box(-5, -2, 5, 3)], Told(found_at)), Tracker(scene)
    for n in range(seconds * FPS):
        image, t_s = STREET + GRAIN[n % 40 :][:360], n / FPS
        draw(image, t_s)
        found = detector.detect(image.clip(0, 255).astype(np.uint8), t_s, tracker.predict(t_s))
        tracks = tracker.update(found)
        yield t_s, found, tracks[tracks["id"] > 0]


def test_a_walker_whom_the_network_never_sees_is_tracked_and_kept_while_they_wait():
    def place(t_s):
        return [min(1.2 * t_s - 5, 1), 0]

    for t_s, _, people in watch(lambda image, t_s: t_s and paste(image, CAMERA.person_boxes(place(t_s))), 20):
        if t_s > 2:
            assert people["id"].tolist() == [1] and np.linalg.norm(people["xy_m"] - place(t_s)) < 0.6


@pytest.mark.parametrize(
    ("draw", "width_m", "speed_mps"),
    [
        (light([0.45, 0.4, 0.38], 0.7), 0.6, 1.2),
        (light([0.7, 0.7, 0.7], 2), 0.6, 1.2),
        (light([1.3, 1.6, 1.7], 5), 0.6, 1.2),
        (paste, 4.0, 1.2),
        (paste, 1.8, 1.2),
        (paste, 0.6, 4.0),
    ],
    ids=["hard shadow", "soft shadow", "headlight", "creeping car", "car from the front", "too fast"],
)
def test_what_is_no_walker_gets_no_track(draw, width_m, speed_mps):
    def pass_by(image, t_s):
        x_m = speed_mps * t_s - 5
        if t_s and x_m < 5:
            ends = CAMERA.person_boxes([[x_m - width_m / 2 + 0.3, 0], [x_m + width_m / 2 - 0.3, 0]])
            draw(image, [*ends[0, :2], *ends[1, 2:]])

    assert not any(len(people) for _, _, people in watch(pass_by, 6))


@pytest.mark.parametrize(("there", "count"), [(True, 1), (False, 0)])
def test_a_change_confirms_a_weak_detection_of_someone_who_stands(there, count):
    def draw(image, t_s):
        if there and t_s > 1:
            paste(image, CAMERA.person_boxes([0, 0]))

    *_, (_, _, people) = watch(draw, 5, lambda _: detect([[0, 0]], score=0.35))
    assert len(people) == count


def test_someone_lying_where_they_were_lost_stays_unexplained_until_they_are_gone():
    def draw(image, t_s):
        if 0 < t_s < 80:
            paste(image, CAMERA.person_boxes([1.2 * t_s - 3.6, 0]) if t_s < 3 else lying([0.3, 0]))
        if 20 < t_s < 23:  # a van passes in front
            image[window(lying([0.3, 0]) + np.array([-200, -80, 100, 40]))] = 30, 40, 160
        image *= 1 - t_s / 400  # and the light fades

    def found_at(t_s):
        return detect([[1.2 * t_s - 3.6, 0]] if 0 < t_s < 3 else [])

    for t_s, found, _ in watch(draw, 83, found_at):
        if 3.5 < t_s < 80:
            assert most_shared(lying([0.3, 0])[None], found.unexplained_ltrb) > 0.7, t_s
    assert not len(found.unexplained_ltrb)


def test_the_place_of_someone_who_was_there_at_the_start_is_soon_street():
    def place(t_s):
        return [1.2 * max(t_s - 1, 0), 0]

    frames = watch(
        lambda image, t_s: paste(image, CAMERA.person_boxes(place(t_s))), 5, lambda t_s: detect([place(t_s)])
    )
    for _, found, people in frames:
        assert len(people) <= 1 and not len(found.unexplained_ltrb)


def test_someone_whom_the_network_loses_beside_another_walks_on():
    def places(t_s):
        return [[1.2 * t_s - 4, 0], [1.2 * t_s - 3.4, 0]]

    def draw(image, t_s):
        for box in CAMERA.person_boxes(places(t_s)) if t_s else []:
            paste(image, box)

    for t_s, _, people in watch(draw, 5, lambda t_s: detect(places(t_s)[: 1 if t_s > 2 else 2] if t_s else [])):
        assert t_s < 1 or people[["id", "hidden"]].tolist() == [(1, False), (2, False)]
