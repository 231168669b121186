"""People and cars."""

import math
from random import Random

import numpy as np

from edge.demo.paint import Colour, Painter, on_ground, rgb, ring, shade
from edge.demo.people import Person
from edge.demo.simulation import CAR_LENGTH_M, Car
from trackers.arrays import Array

COATS = [0xD1495B, 0x2A6FB0, 0xE9A820, 0x1F8A70, 0x7A4E9E, 0xE2703A, 0x24344D, 0x1D9BB8, 0x8C2F39, 0x4F772D]
TROUSERS = [0x1E2A44, 0x1F1F24, 0x28466E, 0x3B2C24, 0x22303A]
SKINS = [0xF1C6A5, 0xD9A279, 0xA9714B, 0x6F4630]
HAIR = [0x1E1712, 0x3D2817, 0x6B4423, 0xB98B45]
CARS = [0xB8322F, 0xE8E9EB, 0x2D5C94, 0x2F6B58, 0xD9A521, 0x2A2D34]
BLACK, GLASS, DARK = rgb(0x18181B), rgb(0x3B5265), (0.0, 0.0, 0.0)
CIRCLE = np.exp(2j * np.pi * np.arange(12) / 12)


class Figure:
    """A person's pose. Parts are laid out forward, left and up, for a height of 1.75 m."""

    def __init__(self, person: Person) -> None:
        self._person = person
        self._scale = person.height_m / 1.75
        ahead = person.facing / (abs(person.facing) or 1.0)
        self._axes = self._scale * np.array([[ahead.real, ahead.imag, 0], [-ahead.imag, ahead.real, 0], [0, 0, 1]])
        self._origin = np.array([person.at.real, person.at.imag, 0.0])
        stride_m = (0.75 + 0.5 * person.speed_mps) * self._scale
        phase, effort = 2 * math.pi * person.walked_m / stride_m, min(1.4, abs(person.velocity) / 1.3)
        self._lean = {"jogger": 0.07, "slow": 0.09}.get(person.kind, 0.02) * min(1.0, 2 * effort)
        self._legs = [self._leg(side, phase + turn, effort) for side, turn in ((1, 0), (-1, math.pi))]
        self._arms = [self._arm(side, phase + turn, effort) for side, turn in ((1, math.pi), (-1, 0))]
        slices = [(0.0, 0.86, 0.115, 0.18), (self._lean, 1.38, 0.125, 0.2), (self._lean, 1.48, 0.06, 0.11)]
        self._torso = self._place([(x + a * c.real, b * c.imag, z) for x, z, a, b in slices for c in CIRCLE])
        self._head = self._place([(1.5 * self._lean, 0, 1.63)])[0]

    def cast_shadow(self, painter: Painter) -> None:
        for limb in self._legs + self._arms:
            painter.rod(on_ground(limb), 0.12, DARK)
        painter.hull(on_ground(np.vstack([self._torso, self._head])), DARK)

    def paint(self, painter: Painter) -> None:
        wardrobe, scale = Random(self._person.id), self._scale
        coat = rgb(COATS[self._person.id * 3 % len(COATS)])
        trousers, skin, hair = (rgb(wardrobe.choice(colours)) for colours in (TROUSERS, SKINS, HAIR))
        to_eye = (painter.eye_m - self._head) / np.linalg.norm(painter.eye_m - self._head)
        far, near = (1, 0) if self._axes[1] @ to_eye > 0 else (0, 1)
        self._paint_arm(painter, self._arms[far], shade(coat, 0.68), skin)
        for leg, light in ((self._legs[far], 0.8), (self._legs[near], 1.15)):
            painter.rod(leg[2:], 0.09 * scale, BLACK)
            painter.rod(leg[1:3] + np.array([0, 0, 0.04]), 0.125 * scale, shade(trousers, light))
            painter.rod(leg[:2], 0.16 * scale, shade(trousers, light))
        painter.hull(self._torso, shade(coat, 0.8))
        middle = self._torso.mean(0)
        painter.hull(middle + (self._torso - middle) * (0.7, 0.7, 0.93) + (-0.04, 0, 0.02), coat)
        self._paint_arm(painter, self._arms[near], shade(coat, 0.9), skin)
        face = (self._head + self._axes[0] * 0.03 - (0, 0, 0.025), 0.1 * scale, skin)
        crown = (self._head - self._axes[0] * 0.015 + (0, 0, 0.01), 0.115 * scale, hair)
        for part in (crown, face) if self._axes[0] @ to_eye > -0.3 else (face, crown):
            painter.ball(*part)

    def _paint_arm(self, painter: Painter, arm: Array, sleeve: Colour, skin: Colour) -> None:
        painter.ball(arm[2] + (arm[2] - arm[1]) * 0.25, 0.045 * self._scale, skin)
        painter.rod(arm, 0.1 * self._scale, sleeve)

    def _leg(self, side: int, phase: float, effort: float) -> Array:
        thigh = 0.4 * effort * math.sin(phase)
        shin = thigh - 0.85 * effort * max(0.0, math.cos(phase + 0.5)) ** 2  # the knee bends as the leg swings through
        joints = _chain((0.0, 0.095 * side, 0.9), (0.43, thigh), (0.42, shin), (0.14, shin + math.pi / 2))
        return self._place(joints)

    def _arm(self, side: int, phase: float, effort: float) -> Array:
        upper = 0.4 * effort * math.sin(phase)
        bend = 1.5 if self._person.kind == "jogger" and effort > 0.5 else 0.15 + 0.25 * effort
        return self._place(_chain((self._lean, 0.225 * side, 1.39), (0.28, upper), (0.23, upper + bend)))

    def _place(self, points: list[tuple[float, float, float]]) -> Array:
        return np.array(points) @ self._axes + self._origin


def _chain(start: tuple[float, float, float], *bones: tuple[float, float]) -> list[tuple[float, float, float]]:
    """Joints from bones, each a length and an angle forward of straight down."""
    joints = [start]
    for length, angle in bones:
        x, y, z = joints[-1]
        joints.append((x + length * math.sin(angle), y, z - length * math.cos(angle)))
    return joints


class Hatchback:
    def __init__(self, car: Car) -> None:
        self._car, self._colour = car, rgb(CARS[(car.id - 1) % len(CARS)])
        nose = CAR_LENGTH_M / 2
        self._sill, self._waist = (self._ring(-nose, nose, 0.88, z, 0.25) for z in (0.22, 0.68))
        self._shoulder = self._ring(0.06 - nose, nose - 0.22, 0.82, 0.88, 0.25)
        self._belt, self._roof = self._ring(-1.92, 1.1, 0.79, 0.88, 0.14), self._ring(-1.45, 0.3, 0.62, 1.42, 0.09)

    def cast_shadow(self, painter: Painter) -> None:
        painter.hull(np.vstack([self._sill * (1, 1, 0), on_ground(self._waist), on_ground(self._roof)]), DARK)

    def paint(self, painter: Painter) -> None:
        painter.solid(self._sill, self._waist, self._colour)
        painter.solid(self._waist, self._shoulder, self._colour)
        painter.solid(self._belt, self._roof, GLASS, shade(self._colour, 1.08))
        for corner in (1, 2):  # the camera is always on the side of low y
            painter.rod([self._belt[corner], self._roof[corner]], 0.08, shade(self._colour, 0.85))
        painter.rod([self._point(-0.45, -0.79, 0.88), self._point(-0.5, -0.62, 1.42)], 0.08, shade(self._colour, 0.8))
        for axle in (-1.3, 1.3):
            for radius, colour in ((0.34, BLACK), (0.19, rgb(0xA9AEB4))):
                rim = [self._point(axle + c.real, -0.9, 0.33 + c.imag) for c in radius * CIRCLE]
                painter.hull(rim, colour)
        for end, colour in ((1, rgb(0xFFF6D6)), (-1, rgb(0x8E1414))):
            x = end * CAR_LENGTH_M / 2
            painter.rod([self._point(x - end * 0.3, -0.88, 0.66), self._point(x, -0.6, 0.66)], 0.12, colour)
            if (painter.eye_m[0] - self._point(x, 0, 0)[0]) * end * self._car.heading > 0:
                painter.rod([self._point(x, 0.42, 0.66), self._point(x, 0.64, 0.66)], 0.12, colour)
                painter.rod([self._point(x, -0.3, 0.42), self._point(x, 0.3, 0.42)], 0.13, BLACK)

    def _point(self, forward_m: float, y_m: float, z_m: float) -> tuple[float, float, float]:
        return self._car.at.real + self._car.heading * forward_m, self._car.at.imag + y_m, z_m

    def _ring(self, back_m: float, front_m: float, half_width_m: float, z_m: float, bevel_m: float) -> Array:
        back, front = self._point(back_m, -half_width_m, 0), self._point(front_m, half_width_m, 0)
        return ring((back[0], front[0]), (back[1], front[1]), z_m, bevel_m)
