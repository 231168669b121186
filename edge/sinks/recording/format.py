"""The names of a recording's files, and the settings that it holds."""

import re
from pathlib import Path
from typing import Any

from edge import InputError
from edge.config import Site
from edge.config.site import UNNAMED, form_of

FORMAT, VERSION = "kerbwatch-recording", 2
SUFFIX = ".jsonl.bz2"
NUMBERED = re.compile(r"(.+)\.(\d{6,})\.jsonl\.(?:bz2|gz)")  # version 1 is in gzip

# The keys that decide events. The others hold the passwords.
OF_A_CAMERA = {"name", "calibration", "occluders", "ignore"}
SETTINGS: dict[str, Any] = {
    **dict.fromkeys(("site", "area", "crossings", "zones", "lines", "intent", "signal", *OF_A_CAMERA), True),
    "cameras": {"__all__": OF_A_CAMERA},
}
LENS_FILE = "file"


def segment_path(folder: Path, stem: str, number: int) -> Path:
    """Numbered, not dated, since a device's clock can be wrong by years."""
    return folder / f"{stem}.{number:06}{SUFFIX}"


def numbered_segments(folder: Path, stem: str) -> list[tuple[int, Path]]:
    """A site's own files, oldest first."""
    matches = ((NUMBERED.fullmatch(path.name), path) for path in folder.iterdir())
    return sorted((int(match[2]), path) for match, path in matches if match and match[1] == stem)


def pack_site(site: Site) -> dict[str, Any]:
    settings = site.model_dump(mode="json", include=SETTINGS, exclude_none=True)
    for camera in settings.get("cameras", [settings]):
        if camera["calibration"].get("lens", "fit") != "fit":
            camera["calibration"]["lens"] = LENS_FILE
    return settings


def unpack_site(settings: dict[str, Any], given: Site) -> Site:
    """A lens file is not recorded, so that comes from the `given` site."""
    for camera in settings.get("cameras", [settings]):
        if camera["calibration"].get("lens") == LENS_FILE:
            view = given.views.get(camera.get("name", UNNAMED)) or next(iter(given.views.values()))
            if view.calibration.lens in (None, "fit"):
                raise InputError("the recording was made through a lens file: calibration.lens must name it")
            camera["calibration"]["lens"] = view.calibration.lens
    return form_of(settings).model_validate(settings)
