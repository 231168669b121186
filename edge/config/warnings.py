"""What is allowed in a site, but probably not what its author meant."""

from collections.abc import Iterator

import numpy as np
import shapely

from edge.config.base import KeyPath
from edge.config.calibration import Calibration
from edge.config.site import Site
from trackers.arrays import Array
from trackers.ground.camera import Camera
from trackers.ground.scene import Scene

USUAL_HEIGHT_M = (1.0, 20.0)
USUAL_ERROR_M = 0.75
NEGLIGIBLE_SHARE = 0.1
APPROACH_M = 1.0  # people must be seen this far on both sides of a line


def run_errors(site: Site) -> Iterator[tuple[KeyPath, str]]:
    """What `run` would refuse as it opened the camera, though `replay` may have a use for it."""
    for name, view in site.views.items():
        if view.camera.source and (refusal := view.detector.refusal_of(view.camera, view.calibration.pixel_aspect)):
            yield site.key_of(name, "detector", "model"), refusal


def site_warnings(site: Site) -> Iterator[tuple[KeyPath, str]]:
    for name, view in site.views.items():
        for at, message in _calibration_warnings(view.calibration):
            yield site.key_of(name, "calibration", *at), message
    scenes = [view.ground for view in site.views.values()]
    for index, zone in enumerate(site.zones):
        if unseen := _unseen(scenes, (f"zone '{zone.name}'", shapely.Polygon(zone.polygon))):
            yield ("zones", index), f"{unseen}: people there are not counted"
    for index, line in enumerate(site.lines):
        path, name = shapely.LineString(line.points), f"line '{line.name}'"
        sides = [
            (f"one side of {name}", path.buffer(side_m, single_sided=True)) for side_m in (APPROACH_M, -APPROACH_M)
        ]
        if unseen := _unseen(scenes, (name, path), *sides):
            yield ("lines", index), f"{unseen}: people who cross there are not counted"


def _calibration_warnings(calibration: Calibration) -> Iterator[tuple[KeyPath, str]]:
    height_m = calibration.camera.position_m[2]
    if not USUAL_HEIGHT_M[0] <= height_m <= USUAL_HEIGHT_M[1]:
        message = f"these put the camera {height_m:.1f} m above the ground; if it is not, check that they are in metres"
        yield ("points",), message
    errors_m = np.nan_to_num(calibration.errors_m)
    if errors_m.max() > USUAL_ERROR_M:
        message = f"this point's pixel lands {errors_m.max():.1f} m from its ground position"
        yield ("points", int(errors_m.argmax())), message


def _unseen(scenes: list[Scene], *shapes: tuple[str, shapely.Geometry]) -> str | None:
    """Words the first of the named shapes that is not properly watched."""
    for name, shape in shapes:
        if shape.is_empty:
            continue
        xy_m = _samples(shape)
        in_view = np.any([_in_view(scene.camera, xy_m) for scene in scenes], axis=0)
        for seen, where in ((in_view, "out of view"), (scenes[0].in_area(xy_m), "outside 'area'")):
            if (share := 1 - seen.mean()) > NEGLIGIBLE_SHARE:
                return f"{name} is {where}" if share == 1 else f"{share:.0%} of {name} is {where}"
    return None


def _in_view(camera: Camera, xy_m: Array) -> Array:
    pixels = camera.to_pixel(xy_m)
    in_picture = (pixels >= 0) & (pixels <= camera.image_size)
    return np.asarray((in_picture & np.isfinite(camera.to_ground(pixels))).all(1))


def _samples(shape: shapely.Geometry) -> Array:
    steps = (np.arange(50) + 0.5) / 50
    if shape.area == 0:
        return shapely.get_coordinates(shapely.line_interpolate_point(shape, steps, normalized=True))
    left, bottom, right, top = shape.bounds
    grid = np.dstack(np.meshgrid(left + steps * (right - left), bottom + steps * (top - bottom))).reshape(-1, 2)
    return np.vstack([grid[shapely.contains_xy(shape, *grid.T)], shape.representative_point().coords])
