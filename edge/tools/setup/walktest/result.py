"""A walk test as one dated page to keep. It holds a plan of the ground, and no picture."""

from datetime import datetime
from html import escape

import numpy as np

from edge.config import Site
from edge.tools.setup.draft import Plain
from edge.tools.setup.walktest.session import WalkTest

MARGIN_M = 6.0
STYLE = """body { font: 15px/1.45 system-ui, sans-serif; max-width: 760px; margin: 24px auto; padding: 0 16px }
table { border-collapse: collapse; width: 100% } td { padding: 4px 8px 4px 0; border-top: 1px solid #ddd }
h1 { font-size: 22px } td:nth-child(2) { white-space: nowrap }
svg { width: 100%; max-height: 480px; background: #f2f5f7 } .failed { color: #b3261e; font-weight: 600 }"""


def as_html(test: WalkTest, site: Site, saved: bool) -> Plain:
    report, now = test.report(), datetime.now().astimezone()
    rows = "".join(
        f'<tr class="{check["status"]}"><td>{escape(check["title"])}<td>{check["status"]}<td>{escape(_note(check))}\n'
        for check in report["checks"]
    )
    skipped = report["skipped"]
    page = f"""<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>Walk test of {escape(site.site)}</title><style>{STYLE}</style>
<h1>Walk test of {escape(site.site)}: {report["verdict"]}{f", {skipped} skipped" if skipped else ""}</h1>
<p>{now:%Y-%m-%d %H:%M %Z}, by the unit's clock. Calibration {", ".join(sorted(site.fingerprints))}.
{"The site was as saved." if saved else "The site had changes that were not saved."}
<table>{rows}</table>
<h2>Where people were found</h2>{_plan(report, site)}
<p>Green: found. Red: lost, or not found, on a crossing or where people wait. Yellow: kerbs.
"""
    return {"name": f"walk-test-{site.site}-{now:%Y-%m-%d-%H%M}.html", "html": page}


def _note(check: Plain) -> str:
    earlier = check["failures"] - (check["status"] == "failed")
    return check["note"] + (f" (earlier failures: {earlier})" if earlier else "")


def _plan(report: Plain, site: Site) -> str:
    if not site.crossings:
        return ""
    corners_m = np.vstack([crossing.polygon for crossing in site.crossings])
    low_m, (width_m, height_m) = corners_m.min(0) - MARGIN_M, np.ptp(corners_m, axis=0) + 2 * MARGIN_M
    flipped = next(iter(site.views.values())).calibration.camera.right_handed  # a drawing's y runs down

    def place(xy_m: tuple[float, float]) -> tuple[str, str]:
        x_m, y_m = xy_m - low_m
        return f"{x_m:.2f}", f"{height_m - y_m if flipped else y_m:.2f}"

    def line(points_m: tuple[tuple[float, float], ...], colour: str, width_m: float) -> str:
        points = " ".join(",".join(place(point)) for point in points_m)
        return f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="{width_m}"/>'

    def dot(xy_m: tuple[float, float], colour: str) -> str:
        return '<circle cx="{}" cy="{}" r="0.25" fill="{}"/>'.format(*place(xy_m), colour)

    marks = [dot(xy_m, "#7fd1ae") for xy_m in report["found_m"]]
    for crossing in site.crossings:
        marks.append(line((*crossing.polygon, crossing.polygon[0]), "#566370", 0.06))
        for number, kerb in enumerate(crossing.kerbs, 1):
            text = '<text x="{}" y="{}" font-size="0.5" text-anchor="middle">'.format(*place(np.mean(kerb, axis=0)))
            marks += [line(kerb, "#e0b400", 0.15), f"{text}{escape(crossing.name)}, kerb {number}</text>"]
    marks += [dot(xy_m, "#b3261e") for xy_m in report["lost_m"]]
    return f'<svg viewBox="0 0 {width_m:.2f} {height_m:.2f}">{"".join(marks)}</svg>'
