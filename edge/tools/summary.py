"""A valid site in a few lines, as `check` prints them."""

from collections.abc import Iterator

import numpy as np

from edge.config import Site
from edge.config.calibration import Calibration
from edge.config.site import UNNAMED
from edge.trust.survey import coverage


def summary(site: Site) -> Iterator[tuple[str, str]]:
    """Labels and texts. A line with no text is not worth printing."""
    yield "site", site.site
    for name, view in site.views.items():
        fit, aspect = _fit(view.calibration), view.calibration.camera.pixel_aspect
        height = f"about {view.calibration.camera.position_m[2]:.1f} m above the ground"
        if name == UNNAMED:
            yield from (("calibration", fit), ("camera", height))
        else:
            yield "camera", f"{name}: {height}; {fit}" + f"; {view.detector.model}" * (view.detector != site.detector)
        yield "pixels", f"{aspect:.2f} times as wide as high" * (aspect != 1)
    yield "crossings", ", ".join(crossing.name for crossing in site.crossings) or "none, so no call is ever placed"
    for seen in () if UNNAMED in site.views else coverage(site):
        key, *index = seen.part.at
        part = f"{key}[{index[0]}]" if index else "roadway"
        seen_by = ", ".join(f"{name} ({share:.0%})" for name, share in seen.shares.items()) or "no camera"
        yield "watched", f"{seen.crossing} {part}: by {seen_by}"
    yield "zones", ", ".join(zone.name for zone in site.zones)
    yield "lines", ", ".join(line.name for line in site.lines)
    yield "detector", site.detector.model


def _fit(calibration: Calibration) -> str:
    if len(calibration.points) == 4:
        return "4 points, which always fit: add two more to have them checked"
    return f"{len(calibration.points)} points, worst error {np.nanmax(calibration.errors_m):.2f} m"
