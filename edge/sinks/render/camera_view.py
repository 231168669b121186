"""The camera's picture, with what the pipeline made of it."""

import numpy as np
import shapely

from edge.config import CameraSite
from edge.rules.result import Sighting
from edge.sinks.render import pen
from edge.sinks.render.places import Places, States, ground_in_view, hull
from trackers.arrays import Array
from trackers.ground.camera import Camera
from trackers.ground.occluders import Block, Occluder
from trackers.pictures import shrunk


class CameraView:
    def __init__(self, site: CameraSite, size: tuple[int, int]) -> None:
        camera = site.ground.camera
        self.size, self._scale = size, np.divide(size, camera.image_size)
        self._places = Places(site, hull(ground_in_view(camera, margin=0.02)), camera.scaled(size).to_pixel)
        outlines = [_silhouette(occluder, camera) for occluder in site.ground.occluders]
        self._occluders = [outline * self._scale for outline in outlines if len(outline)]

    def draw(self, sighting: Sighting, states: States) -> Array:
        if sighting.frame.image is None:
            image: Array = np.full((*self.size[::-1], 3), pen.GROUND, np.uint8)
        else:
            image = shrunk(sighting.frame.image, self.size)
        self._places.draw(image, states)
        for outline in self._occluders:
            pen.stroke(image, outline, pen.OCCLUDER)
        detections = sighting.detections
        for box in detections.looked_ltrb:
            if np.isfinite(box).all():  # a frame round the whole picture would say nothing
                pen.tint(image, self._corners(box), pen.LOOKED, 0.1)
                pen.stroke(image, self._corners(box), pen.LOOKED)
        for box in detections.vehicles_ltrb:
            pen.dashes(image, self._corners(box), pen.OCCLUDER)
        tracks = sighting.tracks[np.isfinite(sighting.tracks["box_ltrb"]).all(1)]
        for track in tracks[tracks["box_ltrb"][:, 3].argsort()]:  # the nearest last
            self._person(image, int(track["id"]), self._corners(track["box_ltrb"]), track["hidden"])
        return image

    def _corners(self, box_ltrb: Array) -> Array:
        return pen.corners(box_ltrb) * self._scale

    def _person(self, image: Array, track: int, box: Array, hidden: bool) -> None:
        if not track:
            pen.dashes(image, box, pen.GREY)
        elif hidden:
            pen.tint(image, box, pen.HIDDEN, 0.25)
            pen.dashes(image, box, pen.HIDDEN, 2)
            pen.tag(image, f"{track} hidden", box[:2].mean(0), pen.INK, pen.HIDDEN)
        else:
            pen.stroke(image, box, pen.track_colour(track), 2)
            pen.tag(image, str(track), box[:2].mean(0), pen.INK, pen.track_colour(track))


def _silhouette(occluder: Occluder, camera: Camera) -> Array:
    if not isinstance(occluder, Block):
        return np.vstack([occluder.outline_px, occluder.outline_px[:1]])
    corners_px = np.vstack([camera.to_pixel(occluder.footprint_m, z_m) for z_m in (0.0, occluder.height_m)])
    return shapely.get_coordinates(hull(corners_px[np.isfinite(corners_px).all(1)]))
