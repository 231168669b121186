"""Every camera's picture, side by side."""

import math

import numpy as np

from edge.config import Site
from edge.config.site import UNNAMED
from edge.rules.result import Result, Sighting
from edge.sinks.render import pen
from edge.sinks.render.camera_view import CameraView
from edge.trust.verdict import names
from trackers.arrays import Array

WIDTH_PX, LEAST_WIDTH_PX, HEIGHT_PX = 960, 640, 540


class Wall:
    """A camera with no new frame goes on showing its last."""

    def __init__(self, site: Site) -> None:
        columns = math.ceil(math.sqrt(len(site.views)))
        tile_px = np.array([WIDTH_PX // columns, HEIGHT_PX // math.ceil(len(site.views) / columns)])
        self._views, self._corners, self.width_px = {}, {}, LEAST_WIDTH_PX
        self._sightings: dict[str, Sighting] = {}
        for index, (name, view) in enumerate(site.views.items()):
            size_px = np.array(view.calibration.image_size)
            width, height = np.rint(size_px * (tile_px / size_px).min()).clip(1).astype(int).tolist()
            self._corners[name] = (tile_px * (index % columns, index // columns)).tolist()
            self._views[name], right_px = CameraView(view, (width, height)), self._corners[name][0] + width
            self.width_px = max(self.width_px, right_px + right_px % 2)  # codecs need even sizes

    def note(self, result: Result) -> None:
        self._sightings |= result.sightings

    def draw(self, image: Array, result: Result) -> None:
        for name, (left, top) in self._corners.items():
            if name in self._sightings:
                picture = self._views[name].draw(self._sightings[name], result.states)
                image[top : top + picture.shape[0], left : left + picture.shape[1]] = picture
            if name != UNNAMED:
                faults = names(result.verdict.cameras.get(name, frozenset()))
                label = "  ".join([name, *faults])
                middle_px = np.array([left + self._views[name].size[0] / 2, top + 22])
                pen.tag(image, label, middle_px, pen.FAULT if faults else pen.WHITE, pen.INK)
