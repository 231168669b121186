"""From a draft to the data of a site file. Keys that the page does not edit come from the file as it was opened."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from edge.config.base import KeyPath
from edge.tools.setup.draft import Corner, Draft, DraftCamera, Item, Plain, Shape, value_at
from edge.tools.setup.fits import Fit, calibration_values
from edge.tools.setup.links import KEYS, Links
from edge.tools.setup.spelling import same

SECTIONS = {"occluder": "occluders", "solid": "occluders", "ignore": "ignore"}
SECTIONS |= {"crossing": "crossings", "zone": "zones", "line": "lines"}


class Writing:
    def __init__(self, draft: Draft, base: Plain, links: Links, fits: Mapping[int, Fit]) -> None:
        self._draft, self._base, self._links, self._fits = draft, base, links, fits
        self._listed = "cameras" in base or len(draft.cameras) > 1

    def data(self) -> Plain:
        """A corner that no calibration can place is None, which no site accepts."""
        draft, base = self._draft, self._base
        area = next((self._placed(shape.corners) for shape in draft.shapes if shape.kind == "area"), None)
        values: Plain = {"site": draft.site.strip()}  # a phone's keyboard ends a word with a space
        if self._listed:
            values |= {"camera": None, "calibration": None, "cameras": list(map(self.camera, draft.cameras))}
        else:
            values |= {"camera": self.camera(draft.cameras[0]), "calibration": self._calibration(draft.cameras[0])}
        values |= {"area": area} | self._lists(None)
        values["detector"] = self._over(("detector",), {"model": draft.model and draft.model.strip()})
        values["mqtt"] = self._over(("mqtt",), {"host": draft.host.strip() or None, "port": draft.port.strip() or None})
        data = self._over((), values)
        if self._listed and "cameras" not in base:  # where the camera's own sections were
            return {key: data[key] for key in ("site", "cameras")} | data
        return data

    def camera(self, camera: DraftCamera) -> Item:
        """The `camera` section, or an item of `cameras`."""
        link = self._links[camera.link]
        values = {key: link.get(key) for key in KEYS} | {"fps": camera.fps.strip().replace(",", ".") or None}
        values |= {"rotation": camera.rotation, "thermal": camera.thermal}
        if not self._listed:
            return self._over(camera.origin, values, "Camera", camera=camera.id)
        name = {"name": camera.name.strip()}
        values = name | values | {"calibration": self._calibration(camera), **self._lists(camera.id)}
        item = self._over(camera.origin, values, f"Camera {camera.name}", camera=camera.id)
        is_newly_listed = camera.origin == ("camera",)
        return Item(name | item, item.origin, item.title, **item.about) if is_newly_listed else item

    def _calibration(self, camera: DraftCamera) -> Item:
        points = [
            Item({"pixel": list(mark.pixel), "ground": [mark.x, mark.y]}, mark.origin, f"point {index + 1}")
            for index, mark in enumerate(camera.marks)
        ]
        origin = camera.origin and (
            ("calibration",) if camera.origin == ("camera",) else (*camera.origin, "calibration")
        )
        values = calibration_values(camera) | {"points": points}
        return self._over(origin, values, "Calibration", camera=camera.id)

    def _lists(self, camera: int | None) -> dict[str, list[Item]]:
        """The site's own shapes, or one listed camera's."""
        lists: dict[str, list[Item]] = {section: [] for section in SECTIONS.values()}
        for index, shape in enumerate(self._draft.shapes):
            if shape.kind != "area" and (shape.camera if self._listed else None) == camera:
                title = f"{shape.kind.capitalize()} {shape.name}".strip()
                values = {"name": shape.name.strip() or None} | self._geometry(shape)
                lists[SECTIONS[shape.kind]].append(self._over(shape.origin, values, title, shape=index))
        return lists

    def _geometry(self, shape: Shape) -> Plain:
        if shape.kind in ("occluder", "ignore"):
            outline = [corner.pixel and list(corner.pixel) for corner in shape.corners]
            return {"outline": outline, "foot": list(shape.foot.pixel or ()) if shape.foot else None}
        corners = self._placed(shape.corners)
        if shape.kind == "crossing":
            kerbs, waiting = (list(map(self._placed, each)) for each in (shape.kerbs, shape.waiting))
            return {"polygon": corners, "kerbs": kerbs, "waiting": waiting}
        if shape.kind == "zone":
            return {"polygon": corners, "linger": shape.linger}
        return {"points": corners} if shape.kind == "line" else {"footprint": corners, "height": shape.height}

    def _placed(self, corners: list[Corner]) -> list[Any]:
        return [list(corner.ground) if corner.ground else self._under(corner) for corner in corners]

    def _under(self, pin: Corner) -> list[Any] | None:
        camera = next((camera for camera in self._draft.cameras if camera.id == pin.camera), None)
        if camera is None:
            return None
        for mark in camera.marks:
            if mark.pixel == pin.pixel and None not in (mark.x, mark.y):
                return [mark.x, mark.y]
        calibration = self._fits[camera.id].calibration
        if calibration is None or pin.pixel is None:
            return None
        xy_m = calibration.camera.to_ground(calibration.straighten(pin.pixel))
        return None if np.isnan(xy_m).any() else (xy_m.round(2) + 0.0).tolist()  # the sum turns -0 into 0

    def _over(self, origin: KeyPath | None, values: Plain, title: str = "", **about: Any) -> Item:
        """The file's mapping under these values. A key with nothing to say is left out, unless the file had it so."""
        old = value_at(self._base, origin)
        merged = dict(old) if isinstance(old, dict) else {}
        for key, value in values.items():
            if value or value == "":
                merged[key] = value
            elif merged.get(key) and not same(merged[key], value):
                del merged[key]
        return Item(merged, origin, title, **about)
