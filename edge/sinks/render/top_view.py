"""The ground from above, in metres, turned so that up is away from the first camera and right is its right."""

from collections import deque

import numpy as np
import shapely

from edge.config import CameraSite, Site
from edge.sinks.render import pen
from edge.sinks.render.places import Places, States, ground_in_view, hull
from trackers.arrays import Array
from trackers.ground.camera import Camera
from trackers.ground.occluders import Block

TRAIL_S, TRAIL_STEP_S, ARROW_S = 6.0, 0.1, 1.0
MARGIN_PX = 26
SMALLEST_PERSON = 0.06  # of the picture's height: with no `area`, the view ends where people are smaller
GRID_STEPS_M = (1, 2, 5, 10, 20, 50, 100, 200, 500)
CIRCLE = np.column_stack([function(np.linspace(0, 2 * np.pi, 25)) for function in (np.cos, np.sin)])


class TopView:
    def __init__(self, site: Site, size: tuple[int, int]) -> None:
        views = list(site.views.values())
        shown_m = np.vstack([_worth_showing(view) for view in views])
        axes = _axes(views[0].ground.camera, views[0].calibration.pixels.mean(0))
        low, high = (shown_m @ axes).min(0), (shown_m @ axes).max(0)
        self._px_per_m = float((np.subtract(size, 2 * MARGIN_PX) / np.maximum(high - low, 1.0)).min())
        self._matrix = axes * self._px_per_m
        self._origin_px = np.divide(size, 2) - (low + high) / 2 * self._px_per_m
        window_m = (pen.corners(np.array([0, 0, *size])) - self._origin_px) @ np.linalg.inv(self._matrix)
        self._places = Places(site, hull(window_m), self.to_px)
        self._sheet = np.full((*size[::-1], 3), pen.PANEL, np.uint8)
        self._draw_sheet(site, window_m)
        self._trails: dict[int, deque[tuple[float, ...]]] = {}

    def to_px(self, xy_m: Array) -> Array:
        return xy_m @ self._matrix + self._origin_px

    def draw(self, t_s: float, tracks: Array, states: States) -> Array:
        image = self._sheet.copy()
        self._places.draw(image, states)
        people = tracks[(tracks["id"] > 0) & np.isfinite(tracks["xy_m"]).all(1)]
        self._trails = {track: self._trails.get(track, deque()) for track in people["id"].tolist()}
        for person in people:
            trail = self._trails[person["id"]]
            if not trail or t_s - trail[-1][0] >= TRAIL_STEP_S:
                trail.append((t_s, *person["xy_m"]))
            while t_s - trail[0][0] > TRAIL_S:
                trail.popleft()
            self._person(image, person, np.vstack([np.array(trail)[:, 1:], person["xy_m"]]))
        return image

    def _person(self, image: Array, person: np.void, trail_m: Array) -> None:
        colour = pen.HIDDEN if person["hidden"] else pen.track_colour(int(person["id"]))
        at_m, at_px = person["xy_m"], self.to_px(person["xy_m"])
        pen.stroke(image, self.to_px(trail_m), tuple((a + b) // 2 for a, b in zip(colour, pen.GROUND)))
        variances, directions = np.linalg.eigh(np.nan_to_num(person["covariance"][:2, :2]))
        two_sigma = self.to_px(at_m + 2 * (CIRCLE * np.sqrt(variances.clip(0))) @ directions.T)
        pen.tint(image, two_sigma, colour, 0.25 / max(1.0, variances[-1]))  # the vaguer, the fainter
        if person["hidden"]:
            pen.dashes(image, two_sigma, colour)
        pen.tag(image, str(person["id"]), at_px + np.array([15, -4]), colour, pen.INK, 0.36)
        ahead = complex(*(ARROW_S * person["velocity_mps"] @ self._matrix))
        if abs(ahead) > 7:
            barb = 5 * ahead / abs(ahead)
            arrow = np.array([0, ahead, ahead - barb * (1 + 0.6j), ahead, ahead - barb * (1 - 0.6j)])
            pen.stroke(image, at_px + np.column_stack([arrow.real, arrow.imag]), colour)
        pen.dot(image, at_px, 4, colour)
        if person["hidden"]:
            pen.dot(image, at_px, 2, pen.INK)

    def _draw_sheet(self, site: Site, window_m: Array) -> None:
        sheet = self._sheet
        for view in site.views.values():
            seen_m = shapely.get_coordinates(hull(ground_in_view(view.ground.camera)).intersection(hull(window_m)))
            if len(seen_m):
                pen.tint(sheet, self.to_px(seen_m), pen.GROUND, 1.0)
        step_m = next((step for step in GRID_STEPS_M if step * self._px_per_m >= 24), None)
        if step_m:
            low, high = np.floor(window_m.min(0) / step_m) * step_m, window_m.max(0)
            for x in np.arange(low[0], high[0], step_m):
                pen.stroke(sheet, self.to_px(np.array([(x, low[1]), (x, high[1])])), pen.GRID)
            for y in np.arange(low[1], high[1], step_m):
                pen.stroke(sheet, self.to_px(np.array([(low[0], y), (high[0], y)])), pen.GRID)
            pen.text(sheet, f"from above, grid {step_m} m", (12, 20), pen.GREY)
        for name, view in site.views.items():
            self._draw_camera(name or "camera", view)

    def _draw_camera(self, name: str, site: CameraSite) -> None:
        sheet, camera = self._sheet, site.ground.camera
        for occluder in site.ground.occluders:
            if isinstance(occluder, Block):
                outline = self.to_px(np.vstack([occluder.footprint_m, occluder.footprint_m[:1]]))
                pen.tint(sheet, outline, pen.OCCLUDER, 0.45)
                pen.stroke(sheet, outline, pen.OCCLUDER)
            else:
                ends_px = [(end(occluder.outline_px[:, 0]), occluder.foot_px[1]) for end in (min, max)]
                pen.stroke(sheet, self.to_px(camera.to_ground(ends_px)), pen.OCCLUDER, 3)
        at_px = self.to_px(camera.position_m[:2])
        pen.dot(sheet, at_px, 4, pen.GREY)
        pen.text(sheet, name, at_px + np.array([9, 4]), pen.GREY, 0.4)


def _axes(camera: Camera, pixel: Array) -> Array:
    """As columns, the ground's directions that the picture shows as right and as down: a mirror where need be."""
    across, below = camera.to_ground(pixel + np.eye(2)) - camera.to_ground(pixel)
    right = across / np.linalg.norm(across)
    down = np.array([-right[1], right[0]])
    return np.column_stack([right, down * np.sign(down @ below)])


def _worth_showing(site: CameraSite) -> Array:
    camera = site.ground.camera
    seen_m = ground_in_view(camera)
    if site.area is None:
        seen_m = seen_m[camera.person_height_px(camera.to_pixel(seen_m)) >= SMALLEST_PERSON * camera.image_size[1]]
    else:
        seen_m = shapely.get_coordinates(hull(seen_m).intersection(shapely.Polygon(site.area)))
    surveyed_m = [point.ground for point in site.calibration.points]
    return np.vstack([seen_m, surveyed_m, *(crossing.polygon for crossing in site.crossings)])
