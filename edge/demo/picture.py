"""What the pole camera sees of the street."""

from bisect import bisect

import cv2
import numpy as np

from edge.demo.backdrop import backdrop
from edge.demo.figures import Figure, Hatchback
from edge.demo.furniture import FAR_SIGNAL, FURNITURE, Pole, Shelter
from edge.demo.layout import CAMERA, CENTRE_Y, FAR_KERB_Y, IMAGE_SIZE, NEAR_KERB_Y, SHELTER_Y
from edge.demo.paint import Painter
from edge.demo.simulation import Truth
from trackers.arrays import Array
from trackers.ground.camera import Camera

WIDTH, HEIGHT = IMAGE_SIZE
FINE = (2 * WIDTH, 2 * HEIGHT)  # for what is drawn once
SHADOW_DEPTH = 0.26
NOISE_LEVELS = 1.5
STRIPS_Y = (NEAR_KERB_Y, CENTRE_Y, FAR_KERB_Y, *SHELTER_Y)


class Sprite:
    """A piece of furniture, painted once."""

    def __init__(self, piece: Shelter | Pole, camera: Camera) -> None:
        layer = np.zeros((FINE[1], FINE[0], 4), np.uint8)
        piece.paint(Painter(layer, camera))
        small = cv2.resize(layer, IMAGE_SIZE, interpolation=cv2.INTER_AREA)
        left, top, width, height = cv2.boundingRect(small[..., 3].copy())
        width, height = max(width, 1), max(height, 1)  # it may be out of view
        self._window = np.s_[top : top + height, left : left + width]
        self._colour = small[self._window][..., :3].copy()
        self._clear = cv2.merge([255 - small[self._window][..., 3]] * 3)

    def paint(self, painter: Painter) -> None:
        behind = cv2.multiply(painter.image[self._window], self._clear, scale=1 / 255)
        painter.image[self._window] = cv2.add(behind, self._colour)


class StreetCamera:
    def __init__(self, camera: Camera = CAMERA) -> None:
        self._camera = camera
        self._backdrop = cv2.resize(backdrop(camera, FINE), IMAGE_SIZE, interpolation=cv2.INTER_AREA)
        self._sprites = [Sprite(piece, camera) for piece in FURNITURE]
        self._sunlight = np.full((HEIGHT // 2, WIDTH // 2), 255, np.uint8)
        for piece in FURNITURE:
            piece.cast_shadow(Painter(self._sunlight, camera))
        # Fresh noise would cost more than all the drawing. Each frame takes another stretch of this.
        noise = np.random.default_rng(0).standard_normal(2 * self._backdrop.size, np.float32)
        self._noise = np.rint(NOISE_LEVELS * noise).astype(np.int8)

    def draw(self, truth: Truth) -> Array:
        moving: list[tuple[complex, Figure | Hatchback]] = [(person.at, Figure(person)) for person in truth.people]
        moving += [(car.at, Hatchback(car)) for car in truth.cars]
        painter = Painter(self._lit_backdrop([thing for _, thing in moving]), self._camera)
        fixed = [(piece.at, sprite) for piece, sprite in zip(FURNITURE, self._sprites)]
        for _, thing in sorted(moving + fixed, key=lambda item: _distance(item[0], self._camera), reverse=True):
            thing.paint(painter)
        FAR_SIGNAL.paint_lamps(painter, truth.walk)  # above every head
        start = np.random.default_rng(round(truth.t_s * 1000)).integers(painter.image.size)
        noise = self._noise[start : start + painter.image.size].reshape(painter.image.shape)
        return cv2.add(painter.image, noise, dtype=cv2.CV_8U)

    def _lit_backdrop(self, things: list[Figure | Hatchback]) -> Array:
        painter = Painter(self._sunlight.copy(), self._camera)
        for thing in things:
            thing.cast_shadow(painter)
        soft = cv2.GaussianBlur(painter.image, (5, 5), 0)
        light = cv2.resize(cv2.convertScaleAbs(soft, alpha=SHADOW_DEPTH, beta=255 * (1 - SHADOW_DEPTH)), IMAGE_SIZE)
        return cv2.multiply(self._backdrop, cv2.cvtColor(light, cv2.COLOR_GRAY2BGR), scale=1 / 255)


def _distance(at: complex, camera: Camera) -> tuple[int, float]:
    """Long things lie along the street, each in its strip. Distance alone would misplace people near their ends."""
    eye = complex(*camera.position_m[:2])
    return abs(bisect(STRIPS_Y, at.imag) - bisect(STRIPS_Y, eye.imag)), abs(at - eye)
