"""What stands on the pavements. Each piece paints itself, and the same shapes cast its shadow."""

from dataclasses import dataclass

import numpy as np

from edge.demo.layout import SHELTER_HEIGHT_M, SHELTER_X, SHELTER_Y
from edge.demo.paint import Colour, Painter, on_ground, rgb, ring

STEEL, BLACK, DARK = rgb(0x4A545C), rgb(0x24272B), (0.0, 0.0, 0.0)
RED, GREEN, UNLIT, HOUSING = rgb(0xFF4B3E), rgb(0x3EE68B), rgb(0x4A4F55), rgb(0x3A3F45)


class Shelter:
    at = complex(sum(SHELTER_X) / 2, sum(SHELTER_Y) / 2)

    def cast_shadow(self, painter: Painter) -> None:
        roof = ring(SHELTER_X, SHELTER_Y, SHELTER_HEIGHT_M)
        painter.hull(np.vstack([roof * (1, 1, 0), on_ground(roof)]), DARK)

    def paint(self, painter: Painter) -> None:
        (left, right), (front, back), eaves = SHELTER_X, SHELTER_Y, SHELTER_HEIGHT_M - 0.14

        def panel(x0: float, y0: float, x1: float, y1: float, z: tuple[float, float], colour: Colour) -> None:
            painter.hull([(x, y, height) for x, y in ((x0, y0), (x1, y1)) for height in z], colour)

        panel(left, back, right, back, (0, eaves), rgb(0x8FB0B3))
        panel(right, front, right, back, (0, eaves), rgb(0x7C9DA2))
        for x in np.linspace(left, right, 4):
            painter.rod([(x, back, 0), (x, back, eaves)], 0.06, STEEL)
        panel(right - 1.0, back, right - 0.3, back, (1.0, 1.85), rgb(0xE9E6DC))
        for x in (left + 0.7, right - 0.7):
            painter.rod([(x, back - 0.25, 0), (x, back - 0.25, 0.45)], 0.06, BLACK)
        painter.box((left + 0.4, right - 0.4), (back - 0.45, back - 0.05), (0.44, 0.52), rgb(0xB98550))
        panel(left, front, left, back, (0, eaves), STEEL)
        panel(left, front + 0.12, left, back - 0.12, (0.35, 2.1), rgb(0xF0C75A))
        panel(left, front + 0.12, left, back - 0.12, (0.35, 0.95), rgb(0xD9694C))
        for x in (left, right):
            painter.rod([(x, front, 0), (x, front, eaves)], 0.08, STEEL)
        painter.solid(
            ring(SHELTER_X, SHELTER_Y, eaves), ring(SHELTER_X, SHELTER_Y, SHELTER_HEIGHT_M), RED, rgb(0x66727A)
        )


@dataclass(frozen=True)
class Pole:
    """A signal's pole. Its lamps change, so they are painted apart from it."""

    at: complex
    height_m: float

    def cast_shadow(self, painter: Painter) -> None:
        painter.rod(on_ground(np.array([self._up(0), self._up(self.height_m)])), 0.1, DARK)

    def paint(self, painter: Painter) -> None:
        x, y = self.at.real, self.at.imag
        painter.rod([self._up(0), self._up(self.height_m - 0.6)], 0.09, STEEL)
        painter.box((x - 0.16, x + 0.16), (y - 0.1, y + 0.1), (self.height_m - 0.66, self.height_m), HOUSING)

    def paint_lamps(self, painter: Painter, walk: bool) -> None:
        for below_m, colour in ((0.19, UNLIT if walk else RED), (0.47, GREEN if walk else UNLIT)):
            painter.ball((self.at.real, self.at.imag - 0.1, self.height_m - below_m), 0.1, colour)

    def _up(self, z_m: float) -> tuple[float, float, float]:
        return self.at.real, self.at.imag, z_m


FAR_SIGNAL = Pole(4.5 + 7.35j, 2.9)
NEAR_SIGNAL = Pole(-1.0 - 0.35j, 2.9)  # faces across the road, so the camera sees its back
FURNITURE: list[Shelter | Pole] = [Shelter(), FAR_SIGNAL, NEAR_SIGNAL]
