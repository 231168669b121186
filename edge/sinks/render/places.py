"""A site's crossings, zones and lines, drawn alike in both views."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import shapely

from edge.config import Site
from edge.sinks.render import pen
from trackers.arrays import Array
from trackers.ground.camera import Camera

States = Mapping[str, Mapping[str, Any]]


def state_colour(state: Mapping[str, Any]) -> pen.Colour:
    return pen.FAULT if state.get("reason") == "fault" else pen.CALL if state.get("call") else pen.WHITE


def ground_in_view(camera: Camera, margin: float = 0.0) -> Array:
    """Ground positions on a grid over the picture, widened on every side by a fraction of its size."""
    steps = np.linspace(-margin, 1 + margin, 121)
    ground_m = camera.to_ground(np.stack(np.meshgrid(steps, steps), -1).reshape(-1, 2) * camera.image_size)
    return ground_m[np.isfinite(ground_m).all(1)]


def hull(points: Array) -> shapely.Geometry:
    return shapely.multipoints(points).convex_hull


class Places:
    def __init__(self, site: Site, window_m: shapely.Geometry, to_px: Callable[[Array], Array]) -> None:
        """Shapes are cut to `window_m` first: what lies behind a camera has no place in its picture."""

        def cut(shape: shapely.Geometry) -> list[Array]:
            parts = shapely.get_parts(shape.intersection(window_m))
            return [to_px(shapely.get_coordinates(part)) for part in parts if not part.is_empty]

        self._area = cut(shapely.LinearRing(site.area)) if site.area else []
        self._area += [
            path for each in site.crossings for area in each.waiting for path in cut(shapely.LinearRing(area))
        ]
        self._zones = [(zone.name, cut(shapely.Polygon(zone.polygon))) for zone in site.zones]
        self._lines = [(line.name, cut(shapely.LineString(line.points))) for line in site.lines]
        self._crossings = [
            (each.name, cut(shapely.Polygon(each.polygon)), cut(shapely.MultiLineString(each.kerbs)))
            for each in site.crossings
        ]

    def draw(self, image: Array, states: States) -> None:
        for path in self._area:
            pen.dashes(image, path, pen.GREY)
        for name, outlines in self._zones:
            _region(image, name, outlines, pen.ZONE)
        for name, outlines, kerbs in self._crossings:
            colour = state_colour(states.get(f"crossing/{name}", {}))
            for kerb in kerbs:
                pen.stroke(image, kerb, colour, 3)
            _region(image, name, outlines, colour, centred=len(self._crossings) > 1)  # they may share a corner
        for name, paths in self._lines:
            for path in paths:
                pen.stroke(image, path, pen.LINE, 2)
            _name(image, name, paths, pen.LINE)


def _region(image: Array, name: str, outlines: list[Array], colour: pen.Colour, centred: bool = False) -> None:
    for outline in outlines:
        pen.tint(image, outline, colour, 0.06 if colour == pen.WHITE else 0.16)  # white would wash people out
        pen.stroke(image, outline, colour)
    _name(image, name, [np.vstack(outlines)[1:].mean(0, keepdims=True)] if centred and outlines else outlines, colour)


def _name(image: Array, name: str, paths: list[Array], colour: pen.Colour) -> None:
    """Below the shape, where it covers nobody who stands in it."""
    if paths:
        points = np.vstack(paths)
        pen.tag(image, name, points[points[:, 1].argmax()] + (0, 20), colour, pen.INK, 0.38)
