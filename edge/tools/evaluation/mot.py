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
    positions within 1 m.
    """
    if truth.is_dir():
        site = site or next(truth.glob("site.yaml"), None)
        truth /= "gt.txt"
    columns = _score(truth, tracks, site)
    if as_json:
        click.echo(json.dumps(columns))
        return
    click.echo(" " * 16 + "".join(f"{name:>10}" for name in columns))
    for measure in columns["boxes"]:
        click.echo(f"{measure:<16}" + "".join(f"{column[measure]:>10}" for column in columns.values()))


def _score(truth: Path, tracks: Path, site: Path | None) -> dict[str, dict[str, float]]:
    import numpy as np

    from edge.config import load_camera_site
    from edge.sources.mot import read_rows
    from trackers.metrics import mot

    camera = load_camera_site(site).ground.camera if site else None
    tables = read_rows(truth), read_rows(tracks)
    if not tables[0][:, 6].any():
        raise InputError(f"{truth} has no row that counts: column 7 must be 1")
    for path, rows in zip((truth, tracks), tables):
        pairs, counts = np.unique(rows[:, :2], axis=0, return_counts=True)
        if (counts > 1).any():
            frame, track = pairs[counts.argmax()]
            raise InputError(f"{path}: frame {frame:g} holds id {track:g} more than once")
        if camera:
            unset = (rows[:, 7:9] == -1).all(1)
            rows[unset, 7:9] = camera.to_ground(rows[unset, 2:4] + rows[unset, 4:6] * [0.5, 1])
    similarities = {"boxes": mot.box_overlap} | ({"ground": mot.ground_nearness} if camera else {})
    columns = {}
    for name, similarity in similarities.items():
        comparison = mot.compare(*tables, similarity)
        scores = {"hota": mot.hota(comparison), "idf1": mot.idf1(comparison), **mot.clear(comparison)}
        columns[name] = {measure: round(value, 1) for measure, value in scores.items()}
    return columns
