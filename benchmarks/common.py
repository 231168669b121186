"""What the benchmarks share: the data, the peer, the scorer and the command under test."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

SHARED = Path(os.environ.get("KERBWATCH_SHARED", Path(__file__).parents[2] / "shared"))
MOT = SHARED / "data" / "mot"
MODEL = SHARED / "data" / "models" / "person-vehicle-bike-detection-2001.xml"  # the default
YOLOX = MODEL.with_name("yolox_nano.onnx")


def shared_script(name, *arguments):
    """The scorers and the peer each run in an environment of their own, which uv makes."""
    command = ["uv", "run", "--quiet", "--no-project", SHARED / "score" / name, *arguments]
    environment = {**os.environ, "PYTHONPATH": ""}  # the peer is also called `trackers`
    return subprocess.check_output(list(map(str, command)), env=environment, text=True)


def score(case, tracks):
    return json.loads(shared_script("mot.py", case, tracks))


def best_peer(case_name, on_video):
    rows = csv.DictReader((SHARED / "score" / "best-peers.csv").read_text().splitlines())
    return next(row for row in rows if row["case"] == case_name and (row["input"] != "det") == on_video)


def run_peer(case, settings, tracks):
    """CPU milliseconds a frame."""
    network = [] if settings["input"] == "det" else ["--model", YOLOX, "--width", settings["input"]]
    tuning = ["--score", settings["score"], "--keep", settings["keep"]]
    return float(shared_script("peers.py", case, settings["tracker"], tracks, *tuning, *network))


def site_with(case, detector, folder):
    site = folder / "site.yaml"
    site.write_text((case / "site.yaml").read_text() + f"detector: {{{detector}}}\n")
    return site


def replay(site, folder, *arguments):
    """CPU milliseconds a frame, by stage. The tracks are left in `folder`."""
    outputs = ["--tracks", folder / "tracks.txt", "--stats", folder / "stats.json"]
    command = [sys.executable, "-m", "edge", "replay", site, *outputs, *arguments]
    subprocess.run(list(map(str, command)), check=True, stderr=subprocess.DEVNULL)
    return json.loads((folder / "stats.json").read_text())["cpu_ms_per_frame"]


def print_row(*cells):
    print(
        "| " + " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )
