"""Several cameras: accuracy on shared/data/junction, then the daemon's cost by their number.

Run as `python benchmarks/junction.py`.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import yaml
from common import MODEL, SHARED, print_row, replay, shared_script
from video import CROSSING, PETS

from tests.support.broker import free_port

JUNCTIONS = SHARED / "data" / "junction"
SETTLE_S, MEASURE_S = 8, 25


def accuracy(folder):
    print_row("Case", "Cameras", "MOTA", "IDF1", "Id switches")
    for case in sorted(JUNCTIONS.iterdir()):
        files = [f"--detections={path.stem.removeprefix('det-')}={path}" for path in case.glob("det-*.txt")]
        replay(case / "site.yaml", folder, *files, "--states", folder / "states.jsonl")
        scores = json.loads(shared_script("ground.py", case, folder / "tracks.txt"))
        print_row(case.name, len(files), scores["mota"], scores["idf1"], scores["switches"])
        if (case / "truth.csv").exists():
            print(shared_script("presence.py", case, folder / "states.jsonl"), end="")


def cost(folder):
    """Every camera plays the PETS video, over a crossing. No broker listens."""
    print_row("Cameras", "Share of a core, %", "For each", "Memory, MB")
    site = yaml.safe_load((PETS / "site.yaml").read_text() + CROSSING)
    camera = {**site.pop("camera"), "source": str(PETS / "video.avi")}
    camera |= {key: site.pop(key) for key in ("calibration", "occluders")}
    site |= {"detector": {"model": str(MODEL)}, "mqtt": {"host": "127.0.0.1", "port": free_port()}}
    for count in (1, 2, 4, 8):
        cameras = [{"name": f"pole-{number}", **camera} for number in range(count)]
        (folder / "site.yaml").write_text(yaml.safe_dump(json.loads(json.dumps({**site, "cameras": cameras}))))
        command = [sys.executable, "-m", "edge", "run", folder / "site.yaml"]
        with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as daemon:
            next(line for line in daemon.stderr if "watching" in line)
            time.sleep(SETTLE_S)
            before_s, most_bytes = sum(daemon.cpu_times()[:2]), 0
            for _ in range(MEASURE_S):
                time.sleep(1)
                most_bytes = max(most_bytes, daemon.memory_info().rss)
            share = 100 * (sum(daemon.cpu_times()[:2]) - before_s) / MEASURE_S
            daemon.terminate()
        print_row(count, share, share / count, round(most_bytes / 1e6))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        accuracy(Path(scratch))
        cost(Path(scratch))
