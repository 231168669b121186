"""From a site file to a draft."""

from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from edge import InputError
from edge.config.base import KeyPath
from edge.config.document import Document
from edge.config.load import folder_of, refusal
from edge.config.site import form_of
from edge.tools.setup.draft import Corner, Draft, DraftCamera, Plain, value_at
from edge.tools.setup.links import Links

MENDABLE = ("site", "calibration", "area", "occluders", "ignore", "crossings", "zones", "lines")
LISTS = {"crossings": "crossing", "zones": "zone", "lines": "line", "occluders": "occluder", "ignore": "ignore"}


def draft_of(document: Document, links: Links) -> Draft:
    """What the page can mend may be missing or wrong. Anything else is refused, as by `check`."""
    data = {} if document.data is None else document.data
    errors = []
    try:
        form_of(data).model_validate(data, context=folder_of(document.path))
    except ValidationError as error:
        errors = error.errors()
    if beyond := [each for each in errors if not _mendable(each["loc"], each["type"])]:
        raise refusal(document, beyond)
    try:
        return _draft(data, links)
    except (ValidationError, TypeError, ValueError, AttributeError):  # not even of the right form
        if errors:
            raise refusal(document, errors) from None
        raise InputError(f"{document.path} holds more than the page can edit") from None


def _mendable(at: KeyPath, kind: str) -> bool:
    within = at[2:] if at[:1] == ("cameras",) and len(at) > 1 else at
    return kind not in ("extra_forbidden", "model_type") and (not within or within[0] in MENDABLE)


def _draft(data: Plain, links: Links) -> Draft:
    homes: list[KeyPath] = [("cameras", index) for index in range(len(data.get("cameras") or ()))] or [()]
    cameras = [_camera(data, home, number, links) for number, home in enumerate(homes)]
    # With one camera, a corner that is also a mark is that mark, and goes wherever it goes.
    marks = cameras[0].marks if len(cameras) == 1 else []
    pins = {(mark.x, mark.y): Corner(pixel=mark.pixel, camera=0) for mark in marks}
    shapes = list(_shapes(data, (), pins, 0))
    for number, home in enumerate(homes):
        shapes += _shapes(data, home, pins, number) if home else ()
    settings = {"model": ("detector", "model"), "host": ("mqtt", "host"), "port": ("mqtt", "port")}
    return Draft.model_validate(
        {"site": data.get("site") or "my-site", "cameras": cameras, "shapes": shapes}
        | {key: value_at(data, at) for key, at in settings.items()}
    )


def _camera(data: Plain, home: KeyPath, number: int, links: Links) -> DraftCamera:
    origin = home or ("camera",)
    settings, calibration = value_at(data, origin) or {}, value_at(data, (*home, "calibration")) or {}
    marks = [
        {"origin": (*home, "calibration", "points", index), "pixel": point.get("pixel"), "x": x, "y": y}
        for index, point in enumerate(calibration.get("points") or ())
        for x, y in [point.get("ground")]
    ]
    return DraftCamera.model_validate(
        {"id": number, "origin": origin, "link": links.keep(settings), "marks": marks}
        | {"own_detector": bool(settings.get("detector"))}
        | {key: settings.get(key) for key in ("name", "fps", "rotation", "thermal")}
        | {key: calibration.get(key) for key in ("image_size", "lens", "pixel_aspect", "sensor_crop")}
    )


def _shapes(data: Plain, home: KeyPath, pins: dict[Any, Corner], camera: int) -> Iterator[Plain]:
    def on_ground(points: list[Any] | None) -> list[Corner]:
        corners = [Corner(ground=point) for point in points or ()]
        return [pins.get(corner.ground, corner) for corner in corners]

    if not home and data.get("area"):
        yield {"kind": "area", "corners": on_ground(data["area"])}
    for key, kind in LISTS.items():
        for index, item in enumerate(value_at(data, (*home, key)) or ()):
            shape = {"kind": kind, "origin": (*home, key, index), "name": item.get("name")}
            if "outline" in item or kind == "ignore":
                corners = [Corner(pixel=pixel, camera=camera) for pixel in item.get("outline") or ()]
                foot = item.get("foot") and Corner(pixel=item["foot"], camera=camera)
                yield shape | {"camera": camera, "corners": corners, "foot": foot}
            elif kind == "occluder":
                solid = {"kind": "solid", "corners": on_ground(item.get("footprint")), "height": item.get("height")}
                yield shape | solid | {"camera": camera if home else None}
            else:
                parts = {part: [on_ground(each) for each in item.get(part) or ()] for part in ("kerbs", "waiting")}
                corners = on_ground(item.get("polygon") or item.get("points"))
                yield shape | parts | {"corners": corners, "linger": item.get("linger")}
