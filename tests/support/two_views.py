"""The demo street from a pole on each side. A bus stops before the far kerb, someone comes to wait there, it leaves."""

from collections import deque
from types import SimpleNamespace
from unittest import mock

import cv2
import numpy as np
import yaml

from edge.demo import SITE_FILE, backdrop, layout, picture
from edge.demo.paint import rgb
from edge.demo.people import Person
from edge.demo.simulation import Truth

FPS, SECONDS = 6, 60
BUS_STANDS_S, WAITS_S, BUS_GONE_S = 8.0, 20.0, 26.0
CAMERAS = {"near": layout.CAMERA, "far": layout.pole_camera((4.0, 19.0, 9.0), (-0.5, 5.0, 0.0), 1000)}
# Only the near camera has its kerb in the picture.
EAST = {"name": "east", "polygon": [[8, 0], [10, 0], [10, 2], [8, 2]], "kerbs": [[[8, 0], [10, 0]]]}


class Bus:
    def __init__(self, vehicle):
        self._x = vehicle.at.real - 5, vehicle.at.real + 5

    def cast_shadow(self, painter):
        pass

    def paint(self, painter):
        (back, front), dark = self._x, rgb(0x1C2026)
        painter.box(self._x, (3.9, 6.3), (0.35, 3.1), rgb(0xC8302B))
        y = 3.9 if painter.eye_m[1] < 3.9 else 6.3
        for x in np.arange(back + 0.4, front - 1, 1.55):
            painter.hull([(x + dx, y, z) for dx in (0, 1.35) for z in (1.5, 2.6)], dark)
        for x in (back + 2, front - 2):
            painter.ball((x, y, 0.45), 0.45, dark)


def truth(t_s):
    bus_x = np.interp(t_s, [4, BUS_STANDS_S, BUS_GONE_S - 4, BUS_GONE_S], [-16, 1.5, 1.5, 30])
    at = complex(np.interp(t_s, [11, WAITS_S - 2], [-6, 2]), np.interp(t_s, [15, WAITS_S - 1], [9.5, 7.6]))
    person = Person(1, "crosser", "adult", 1.75, 1.2, 0.5, at, deque(), velocity=1.2 * (t_s < WAITS_S - 1))
    person.walked_m = 1.2 * min(t_s, WAITS_S - 1)
    buses = [SimpleNamespace(at=complex(bus_x, 5.1))] * (4 < t_s < BUS_GONE_S)
    return Truth(t_s, [person] * (t_s > 11), buses, walk=False, traffic_held=False)


def street_camera(name):
    """The far one is on the roof of the shops, and so has no sight of their fronts."""
    if name == "near":
        return picture.StreetCamera()
    with mock.patch.object(backdrop, "_shops"):
        return picture.StreetCamera(CAMERAS[name])


def film(folder, name):
    """Writes a camera's pictures, and returns a GStreamer pipeline that plays them."""
    camera, moving = street_camera(name), round((BUS_GONE_S + 3) * FPS)
    with mock.patch.object(picture, "Hatchback", Bus):
        for number in range(SECONDS * FPS):
            path = folder / f"{name}-{number}.jpg"
            if number < moving:
                cv2.imwrite(str(path), camera.draw(truth(number / FPS)))
            else:  # only the noise changes from here on
                path.symlink_to(folder / f"{name}-{moving - 1 - number % (2 * FPS + 1)}.jpg")
    return f"multifilesrc location={folder}/{name}-%d.jpg caps=image/jpeg,framerate={FPS}/1 ! jpegdec"


def settings(sources):
    """The demo's site file with both cameras, whose sources are given by name."""
    site = yaml.safe_load(SITE_FILE.read_text())
    shelter, *signals = site.pop("occluders")
    marks_m = [[0, 0], [4, 0], [4, 7], [0, 7], [-2.2, 3.5], [-3, 9]]
    points = [{"pixel": CAMERAS["far"].to_pixel(mark).round().tolist(), "ground": mark} for mark in marks_m]
    near = {"name": "near", "calibration": site.pop("calibration"), "occluders": signals}
    far = {"name": "far", "calibration": {"image_size": list(layout.IMAGE_SIZE), "points": points}}
    del site["camera"]
    cameras = [{**camera, "source": sources[camera["name"]], "fps": FPS} for camera in (near, far)]
    return {**site, "cameras": cameras, "occluders": [shelter], "crossings": [*site["crossings"], EAST]}
