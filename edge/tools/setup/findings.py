"""What is wrong or doubtful in a draft, in the page's words and not the file's."""

import re
from collections.abc import Iterator, Mapping

from edge.config.base import KeyPath
from edge.config.fit import stretch
from edge.tools.setup.draft import Draft, Item, Plain, value_at
from edge.tools.setup.fits import Fit

STEPS = {"site": "save", "mqtt": "save", "detector": "camera", "camera": "camera", "cameras": "camera"}
SUBJECTS: dict[KeyPath, str] = {
    ("site",): "Site name",
    ("area",): "Area",
    ("detector",): "Detector",
    ("mqtt",): "MQTT broker",
    ("mqtt", "port"): "Port",
}
PARTS = {"kerbs": "kerb", "waiting": "waiting area"}
FIELDS = {"fps": "frames a second", "foot": "foot", "height": "height", "lens": "lens"}
# By the last key, and the start of the message.
REWORDED = {
    ("kerbs", "is required"): "has no kerb, so nobody could call. Add one at each end where people wait",
    ("name", "is required"): "needs a name",
    ("model", "cannot be empty"): "type the path of the model file",
    ("port", "must be a whole"): "must be a whole number with no spaces, such as 1883",
    ("fps", "must be a number"): "must be a number such as 10, or left empty",
    ("occluders", "needs either"): "needs a height above 0, such as 2.4 m",
}
MOST_STRETCH = 1.4  # sound calibrations of real cameras give under 1.05
UNPLACED = "has a corner that is not on the ground: drag it to below the horizon"


def finding(level: str, step: str, subject: str, message: str, **about: int) -> Plain:
    """An `error` stops a save. A `fault` calls all the time. `about` may give the camera or the shape."""
    return {"level": level, "step": step, "subject": subject, "message": message, **about}


def worded(level: str, data: Plain, at: KeyPath, message: str) -> Plain:
    """A remark on the file's data."""
    items = [item for depth in range(1, len(at) + 1) if isinstance(item := value_at(data, at[:depth]), Item)]
    names = [item.title for item in items if item.title]
    names += [f"{PARTS[key]} {int(at[index + 1]) + 1}" for index, key in enumerate(at[:-1]) if key in PARTS]
    keys = [key for key in at if isinstance(key, str)] or ["site"]
    names += [FIELDS[keys[-1]]] if keys[-1] in FIELDS else []
    about = {key: value for item in items for key, value in item.about.items()}
    step = "calibrate" if "calibration" in at else "draw" if "shape" in about else STEPS.get(keys[0], "draw")
    subject = ", ".join(names) or SUBJECTS.get(at[:2]) or SUBJECTS.get(at[:1], "Site")
    return finding(level, step, subject, _reworded(keys[-1], message), **about)


def _reworded(key: str, message: str) -> str:
    if "level of brackets" in message:  # which is what the loader makes of a corner that is None
        return UNPLACED
    for (known_key, start), words in REWORDED.items():
        if key == known_key and message.startswith(start):
            return words
    if message.startswith("the polygon crosses itself"):
        return "its outline crosses itself: drag a corner to untwist it"
    message = re.sub(r"points\[(\d+)\]", lambda found: f"point {int(found[1]) + 1}", message)
    return message.replace("its crossing's polygon", "its crossing").replace("'area'", "the area")


def of_marks(draft: Draft, fits: Mapping[int, Fit]) -> Iterator[Plain]:
    for camera in draft.cameras:
        subject = f"Camera {camera.name}, Calibration" if len(draft.cameras) > 1 else "Calibration"
        remarks = [
            ("error", f"{subject}, point {index + 1}", "needs its x and y, such as 7.5 or 25 ft; or remove it")
            for index, mark in enumerate(camera.marks)
            if None in (mark.x, mark.y)
        ]
        if len(camera.marks) < 4:
            remarks.append(("error", subject, "needs a rectangle, or four points or more"))
        for index, off_m in fits[camera.id].doubted_m.items():
            message = f"check this one: the others fit better without it, and put it {off_m:.1f} m away"
            remarks.append(("warning", f"{subject}, point {index + 1}", message))
        if (calibration := fits[camera.id].calibration) and stretch(calibration.camera) > MOST_STRETCH:
            message = "no ordinary camera would see these lengths so. Are two swapped, or is one mistyped?"
            remarks.append(("warning", subject, message))
        for level, name, message in remarks:
            yield finding(level, "calibrate", name, message, camera=camera.id)


def of_unfinished(draft: Draft) -> Iterator[Plain]:
    """What a valid file would lack."""
    for camera in draft.cameras:
        if camera.held or camera.typed.get("source", "").strip():
            message = "its new address or login is not connected yet, so it is not in the file"
            yield finding("warning", "save", f"Camera {camera.name}".strip(), message, camera=camera.id)
        for name, measure in (("Rectangle", camera.rectangle), ("Known length", camera.span)):
            if measure.clicks and measure.used != (measure.first, measure.second):
                yield finding("warning", "save", name, "is not used yet, so it is not in the file", camera=camera.id)
    if draft.sketch and draft.sketch.corners:
        yield finding("warning", "save", f"New {draft.sketch.kind}", "is not finished, so it is not in the file")
    crossings = {index: shape for index, shape in enumerate(draft.shapes) if shape.kind == "crossing"}
    if not crossings:
        yield finding("warning", "draw", "Site", "there is no crossing, so no call would ever be placed")
    for index, shape in crossings.items():
        if len(shape.kerbs) == 1:
            message = "has only one kerb, so nobody on the other side can call. Add a kerb there"
            yield finding("warning", "draw", f"Crossing {shape.name}", message, shape=index)
