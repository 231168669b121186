"""The ground and the shop fronts: flat artwork, warped once into the camera's view."""

import cv2
import numpy as np

from edge.demo.layout import BUS_STOP_X, CENTRE_Y, CROSSING_X, FAR_KERB_Y, NEAR_KERB_Y, SHOPS_Y, STOP_LINE_X
from edge.demo.paint import Colour, rgb, shade
from trackers.arrays import Array
from trackers.ground.camera import Camera

PX_PER_M = 60
SPAN_X = (-9.0, 27.0)
WHITE, YELLOW, PANE = rgb(0xDEDDD6), rgb(0xD6B94E), rgb(0x3D4F5C)
SHOPS = [  # name, wall, woodwork
    ("FLOWERS", 0xB9A58C, 0x53705A),
    ("BAKERY", 0xA5654E, 0x2F4F63),
    ("BOOKS", 0xD8CDB8, 0x7D3438),
    ("CAFE", 0x96604C, 0x2E5C50),
    ("CYCLES", 0xC9B79C, 0x39415C),
    ("GROCER", 0xA5654E, 0x8A6A2F),
]


class Sheet:
    """Artwork for a plane, in metres: x along the street, and v across the ground or up a wall."""

    def __init__(self, span_v: tuple[float, float], colour: Colour) -> None:
        self._to_px = np.array([[PX_PER_M, 0, -SPAN_X[0] * PX_PER_M], [0, -PX_PER_M, span_v[1] * PX_PER_M], [0, 0, 1]])
        width, height = self._px(SPAN_X[1], span_v[0])
        self._image = np.empty((height, width, 3), np.uint8)
        self.fill(SPAN_X, span_v, colour)

    def fill(self, x: tuple[float, float], v: tuple[float, float], colour: Colour) -> None:
        cv2.rectangle(self._image, self._px(x[0], v[0]), self._px(x[1], v[1]), colour, -1)

    def line(self, points: list[tuple[float, float]], width_m: float, colour: Colour) -> None:
        pixels = np.array([self._px(*point) for point in points], np.int32)
        cv2.polylines(self._image, [pixels], False, colour, round(width_m * PX_PER_M), cv2.LINE_AA)

    def text(self, words: str, centre: tuple[float, float], height_m: float, colour: Colour) -> None:
        style = cv2.FONT_HERSHEY_DUPLEX, height_m * PX_PER_M / 22
        (width, height), (u, v) = cv2.getTextSize(words, *style, 2)[0], self._px(*centre)
        cv2.putText(self._image, words, (u - width // 2, v + height * 2 // 5), *style, colour, 2, cv2.LINE_AA)

    def tile(self, x: tuple[float, float], v: tuple[float, float], size_m: tuple[float, float], colour: Colour) -> None:
        """Slabs or bricks in a running bond, no two alike."""
        random = np.random.default_rng(1)
        self.fill(x, v, shade(colour, 0.87))
        for row, bottom in enumerate(np.arange(v[0], v[1] - 0.01, size_m[1])):
            for left in np.arange(x[0] - row % 2 * size_m[0] / 2, x[1] - 0.01, size_m[0]):
                across = max(left, x[0]) + 0.02, min(left + size_m[0], x[1]) - 0.02
                up = bottom + 0.02, min(bottom + size_m[1], v[1]) - 0.02
                self.fill(across, up, shade(colour, random.normal(1, 0.018)))

    def project(self, plane: Array, view: Array) -> None:
        """Weather the artwork, and lay it on the view. `plane` takes (x, v, 1) to the view's pixels."""
        random, (height, width) = np.random.default_rng(2), self._image.shape[:2]
        wear = np.ones((height, width), np.float32)
        for grain_px, depth in ((150, 0.016), (25, 0.007), (2, 0.014)):
            blotches = depth * random.standard_normal((height // grain_px, width // grain_px), np.float32)
            wear += cv2.resize(blotches, (width, height), interpolation=cv2.INTER_CUBIC)
        worn = cv2.multiply(self._image, cv2.merge([wear] * 3), dtype=cv2.CV_8U)
        warp = plane @ np.linalg.inv(self._to_px)
        cv2.warpPerspective(worn, warp, view.shape[1::-1], view, borderMode=cv2.BORDER_TRANSPARENT)

    def _px(self, x: float, v: float) -> tuple[int, int]:
        return round(x * PX_PER_M + self._to_px[0, 2]), round(self._to_px[1, 2] - v * PX_PER_M)


def backdrop(camera: Camera, size: tuple[int, int]) -> Array:
    view, matrix = np.zeros((size[1], size[0], 3), np.uint8), camera.scaled(size).matrix
    _ground().project(matrix[:, [0, 1, 3]], view)
    _shops().project(np.column_stack([matrix[:, 0], matrix[:, 2], matrix[:, 3] + SHOPS_Y * matrix[:, 1]]), view)
    return view


def _ground() -> Sheet:
    sheet = Sheet((-6.6, SHOPS_Y + 0.5), rgb(0x6C6F75))
    for kerb_y, back_y, inward in ((NEAR_KERB_Y, -6.6, -1), (FAR_KERB_Y, SHOPS_Y + 0.5, 1)):

        def band(near_m: float, far_m: float, y: float = kerb_y, sign: int = inward) -> tuple[float, float]:
            return min(y + sign * near_m, y + sign * far_m), max(y + sign * near_m, y + sign * far_m)

        sheet.tile(SPAN_X, band(0, abs(back_y - kerb_y)), (0.9, 0.6), rgb(0xC2BBAE))
        sheet.tile(CROSSING_X, band(0.2, 1.0), (0.4, 0.4), rgb(0xC4988A))  # tactile paving
        sheet.tile(SPAN_X, band(0, 0.22), (1.0, 0.22), rgb(0xD3D1CB))
        for stretch in ((SPAN_X[0], CROSSING_X[0]), (CROSSING_X[1], SPAN_X[1])):
            sheet.fill(stretch, band(-0.22, 0), rgb(0x5C5E63))
            sheet.fill(stretch, band(-0.1, 0), rgb(0x8F8E8A if inward > 0 else 0x4E5055))  # a kerb's face, or its shade
    sheet.fill(SPAN_X, (SHOPS_Y - 0.1, SHOPS_Y + 0.5), rgb(0x8E897F))
    for y in np.arange(NEAR_KERB_Y + 0.25, FAR_KERB_Y, 1.0):
        sheet.fill((CROSSING_X[0] + 0.1, CROSSING_X[1] - 0.1), (y, y + 0.5), WHITE)
    for x, lane, away in zip(STOP_LINE_X, ((CENTRE_Y, FAR_KERB_Y - 0.3), (NEAR_KERB_Y + 0.3, CENTRE_Y)), (-1, 1)):
        sheet.fill((x - 0.12, x + 0.12), lane, WHITE)
        for distance in np.arange(0, 21, 3.0):
            sheet.fill((x + away * distance, x + away * (distance + 2)), (CENTRE_Y - 0.05, CENTRE_Y + 0.05), WHITE)
    left, right, outer, inner = BUS_STOP_X[0], BUS_STOP_X[1] + 2, FAR_KERB_Y - 2.5, FAR_KERB_Y - 0.4
    sheet.line([(left, inner), (left, outer), (right, outer), (right, inner), (left, inner)], 0.08, YELLOW)
    sheet.text("BUS STOP", ((left + right) / 2, (outer + inner) / 2), 1.0, YELLOW)
    return sheet


def _shops() -> Sheet:
    sheet, width = Sheet((0.0, 6.0), WHITE), (SPAN_X[1] - SPAN_X[0]) / len(SHOPS)
    for number, (name, wall, woodwork) in enumerate(SHOPS):
        x, wood = SPAN_X[0] + number * width, rgb(woodwork)
        sheet.tile((x, x + width), (0, 6), (0.45, 0.16), rgb(wall))
        sheet.fill((x + 0.35, x + width - 0.35), (0, 3.05), wood)
        sheet.fill((x + 0.25, x + width - 0.25), (3.05, 3.17), WHITE)
        sheet.fill((x + 0.35, x + width - 0.35), (2.34, 2.42), shade(wood, 0.6))
        sheet.text(name, (x + width / 2, 2.73), 0.38, rgb(0xF2E8CF))
        for left, right, sill in ((0.55, 2.3, 0.6), (2.42, 4.17, 0.6), (4.5, 5.4, 0.25)):
            for z in np.arange(sill, 2.2, 0.05):  # the glass takes more of the sky towards the top
                sheet.fill((x + left, x + right), (z, z + 0.05), shade(PANE, 1.25 + 0.35 * z))
        for left in (0.8, 2.5, 4.2):
            sheet.fill((x + left - 0.08, x + left + 1.08), (3.7, 5.4), WHITE)
            sheet.fill((x + left, x + left + 1), (3.82, 5.3), shade(PANE, 1.4))
    return sheet
