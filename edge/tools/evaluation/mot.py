"""`kerbwatch eval mot`."""

import json
from pathlib import Path

import click

from edge import InputError


@click.command("mot")
@click.argument("truth", type=click.Path(path_type=Path))
@click.argument("tracks", type=click.Path(path_type=Path))
@click.option("--site", type=click.Path(path_type=Path), help="Score on the ground too, with this site's calibration.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the table.")
def command(truth: Path, tracks: Path, site: Path | None, as_json: bool) -> None:
    """Score TRACKS against TRUTH, both MOTChallenge text.

    TRUTH may be a folder that holds gt.txt and site.yaml. Boxes match at an overlap of 0.5, and ground
    positions within 1 m. Where boxes are -1, as with several cameras, only the ground is scored.
    """
    if truth.is_dir():
        site = site or next(truth.glob("site.yaml"), None)
        truth /= "gt.txt"
    columns = _score(truth, tracks, site)
    if as_json:
        click.echo(json.dumps(columns))
        return
    click.echo(" " * 16 + "".join(f"{name:>10}" for name in columns))
    for measure in next(iter(columns.values())):
        click.echo(f"{measure:<16}" + "".join(f"{column[measure]:>10}" for column in columns.values()))


def _score(truth: Path, tracks: Path, site: Path | None) -> dict[str, dict[str, float]]:
    import numpy as np

    from edge.config import load_site
    from edge.sources.mot import boxless, read_rows
    from trackers.metrics import mot

    views = list(load_site(site).views.values()) if site else []
    tables = read_rows(truth), read_rows(tracks)
    has_boxes = not any(boxless(rows).any() for rows in tables)
    if not tables[0][:, 6].any():
        raise InputError(f"{truth} has no row that counts: column 7 must be 1")
    for path, rows in zip((truth, tracks), tables):
        pairs, counts = np.unique(rows[:, :2], axis=0, return_counts=True)
        if (counts > 1).any():
            frame, track = pairs[counts.argmax()]
            raise InputError(f"{path}: frame {frame:g} holds id {track:g} more than once")
        unplaced = (rows[:, 7:9] == -1).all(1) & ~boxless(rows)
        if len(views) == 1:
            feet_px = rows[unplaced, 2:4] + rows[unplaced, 4:6] * [0.5, 1]
            rows[unplaced, 7:9] = views[0].ground.camera.to_ground(feet_px)
        elif (views or not has_boxes) and len(rows) and (rows[:, 7:9] == -1).all():
            raise InputError(f"{path} has no ground positions, and only a site with one camera can give them")
    similarities = {"boxes": mot.box_overlap} if has_boxes else {}
    if views or not has_boxes:
        similarities["ground"] = mot.ground_nearness
    columns = {}
    for name, similarity in similarities.items():
        comparison = mot.compare(*tables, similarity)
        scores = {"hota": mot.hota(comparison), "idf1": mot.idf1(comparison), **mot.clear(comparison)}
        columns[name] = {measure: round(value, 1) for measure, value in scores.items()}
    return columns
