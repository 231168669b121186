"""What the signal is told on real crossings, by day and at night. Run as `python benchmarks/clips.py [day|night]`."""

import json
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from common import MODEL, SHARED, print_row, replay, shared_script, site_with

FIGURES = ("due", "missed", "quiet", "false", "fault", "short")
OUTCOMES = ("call", "fault", "nobody", "empty")


def day(folder):
    print_row("Clip", *(name.capitalize() for name in FIGURES), "Counted")
    totals, shares, states = dict.fromkeys(FIGURES, 0.0), [], folder / "states.jsonl"
    for case in sorted((SHARED / "data" / "clips").iterdir()):
        replay(site_with(case, f"model: {MODEL}", folder), folder, "--video", case / "video.mp4", "--states", states)
        scores = json.loads(shared_script("presence.py", case, states))
        share = [scores["counted"] / scores["true"]] if scores["true"] else []
        print_row(case.name, *(f"{scores[name]:.1f}" for name in FIGURES), *[f"{each:.2f}" for each in share] or [""])
        totals, shares = {name: totals[name] + scores[name] for name in FIGURES}, shares + share
    print_row("All", *(f"{total:.1f}" for total in totals.values()), f"{statistics.mean(shares):.2f}")


def night(folder):
    """The scorer names no model, so the default's files go in a cache of this run's own."""
    (folder / "models").mkdir()
    for suffix in (".xml", ".bin"):
        shutil.copy(MODEL.with_suffix(suffix), folder / "models")
    os.environ["CACHE_DIRECTORY"] = str(folder)
    print_row("Camera", *(name.capitalize() for name in OUTCOMES))
    for camera, outcomes in json.loads(
        shared_script("night.py", shutil.which("kerbwatch"), SHARED / "data/night")
    ).items():
        print_row(camera, *(outcomes[name] for name in OUTCOMES))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for table in (day, night):
            if sys.argv[1:] in ([], [table.__name__]):
                table(Path(scratch))
