"""A site with one crossing, 4 m wide, over a road that runs along x between y = 0 and y = 7."""

import numpy as np
import yaml

from edge.config import load_site

NORTH = {"name": "north", "polygon": [[0, 0], [4, 0], [4, 7], [0, 7]], "kerbs": [[[0, 0], [4, 0]], [[0, 7], [4, 7]]]}
IMAGE_SIZE = (640, 360)


def pixel(x_m, y_m, z_m=0.0):
    """Seen from 6 m up at (2, -12), looking along y and 25 degrees down."""
    cos, sin = np.cos(np.radians(25)), np.sin(np.radians(25))
    ahead_m, down_m = y_m + 12, 6 - z_m
    depth_m = ahead_m * cos + down_m * sin
    return [float(320 + 520 * (x_m - 2) / depth_m), float(180 + 520 * (down_m * cos - ahead_m * sin) / depth_m)]


def write_site(folder, **sections):
    points = [{"pixel": pixel(x, y), "ground": [x, y]} for x in (-2, 6) for y in (-3, 2, 8)]
    calibration = {"image_size": list(IMAGE_SIZE), "points": points}
    path = folder / "site.yaml"
    path.write_text(yaml.safe_dump({"site": "road", "calibration": calibration, "crossings": [NORTH], **sections}))
    return path


def make_site(folder, **sections):
    return load_site(write_site(folder, **sections))
