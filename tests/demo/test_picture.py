from dataclasses import replace

import cv2
import numpy as np
import pytest

from edge.demo.layout import CAMERA
from edge.demo.picture import StreetCamera
from edge.demo.simulation import Car, Simulation
from edge.demo.source import StreetSource
from edge.sources import frames

EMPTY = Simulation().advance(0.0)
SOMEONE = replace(Simulation().advance(1.0).people[0], velocity=0j, height_m=1.7)


@pytest.fixture(scope="module")
def camera():
    return StreetCamera()


def body(camera, at, cars=()):
    """The pixels that someone standing there changes by more than a shadow can."""
    street = replace(EMPTY, cars=list(cars))
    without = camera.draw(street).astype(float)
    ratio = camera.draw(replace(street, people=[replace(SOMEONE, at=at)])) / np.maximum(without, 1)
    return ((ratio < 0.6) | (ratio > 1.2)).any(2).astype(np.uint8)


@pytest.mark.parametrize("at", [2 - 1j, 2 + 3.5j, 1 + 8j, 11.3 + 8.2j])
def test_people_are_drawn_in_perspective(camera, at):
    left, top, width, height = cv2.boundingRect(body(camera, at))
    expected = CAMERA.person_boxes((at.real, at.imag))
    assert np.abs((left, top, left + width, top + height) - expected).max() < 0.2 * height


def test_nearer_things_hide_people_and_farther_ones_do_not(camera):
    assert not body(camera, 10.2 + 10.5j).any()
    assert body(camera, 9.5 + 8j).sum() > 300
    assert body(camera, 10 + 4j, [Car(1, -1, -8.0)]).sum() < 0.7 * body(camera, 10 + 4j).sum()
    assert body(camera, 6.5 - 0.5j, [Car(1, -1, -8.5)]).sum() > 0.8 * body(camera, 6.5 - 0.5j).sum()


def test_the_recording_is_noisy_and_repeatable():
    first, again = (list(frames(StreetSource(seconds=0.3))) for _ in range(2))
    assert [(frame.number, frame.t_s) for frame in first] == [(1, 0.0), (2, 0.1), (3, 0.2)]
    assert all(np.array_equal(one.image, other.image) for one, other in zip(first, again))
    assert 1 < np.std(first[0].image.astype(float) - first[1].image) < 4
