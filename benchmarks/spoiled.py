"""What the signal is told when the real footage is made worse, and on imagined crossings in labelled footage.

python benchmarks/spoiled.py [WAY ...]
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import shapely
import yaml
from common import MODEL, MOT, SHARED, print_row, shared_script

from edge.config import load_site
from edge.tools.replay import Outputs, replay
from edge.trust.survey import survey

FIGURES = ("due", "missed", "quiet", "false", "fault")
WAYS = {  # ffmpeg's filter, and x264's quality
    "as it is": ("null", 0),
    "mirrored": ("hflip", 18),
    "starved": ("null", 34),
    "small": ("scale=trunc(iw*0.375)*2:-2", 23),
    "dim": ("lutyuv=y=16+(val-16)*0.45,noise=alls=6:allf=t", 23),
    "grey": ("hue=s=0", 23),
    "5 fps": ("fps=5", 23),
}
PETS, PETS_FPS = MOT / "pets-s2l1", 7
LAYOUTS = 3
LENGTH_M, WIDTH_M = 5.0, 3.0
FOUND_S, STEPPED_S, STOOD_S, GONE_S = 1.5, 0.5, 2.0, 2.0  # what the unit is allowed
DOUBT_M = 0.5  # of a labelled position


def imagine(seed, folder):
    """A crossing where the people of PETS really walk, and who is on it or stands at it by their labels."""
    chance, camera = np.random.default_rng(seed), load_site(PETS / "site.yaml").ground.camera
    rows = np.loadtxt(PETS / "gt.txt", delimiter=",")
    places_m = camera.to_ground(np.c_[rows[:, 2] + rows[:, 4] / 2, rows[:, 3] + rows[:, 5]])
    site = yaml.safe_load((PETS / "site.yaml").read_text())
    folder.mkdir()
    while True:
        centre_m, angle = places_m[chance.integers(len(rows))], chance.uniform(0, np.pi)
        axes = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
        pixels = camera.to_pixel(centre_m + corners * [WIDTH_M / 2 + 1, LENGTH_M / 2 + 2] @ axes)
        polygon = (centre_m + corners * [WIDTH_M / 2, LENGTH_M / 2] @ axes).round(2).tolist()
        site["crossings"] = [{"name": "imagined", "polygon": polygon, "kerbs": [polygon[:2], polygon[2:]]}]
        (folder / "site.yaml").write_text(yaml.safe_dump(site))
        standing_faults, _ = survey(load_site(folder / "site.yaml"))
        if ((pixels > [0, 150]) & (pixels < camera.image_size)).all() and not standing_faults:
            break

    across_m, along_m = np.abs((places_m - centre_m) @ axes.T).T
    on = (across_m < WIDTH_M / 2) & (along_m < LENGTH_M / 2 - 2 * DOUBT_M)
    at_kerb = (across_m < WIDTH_M / 2) & (abs(along_m - LENGTH_M / 2 - 1) < 1 - DOUBT_M)
    near = shapely.distance(shapely.Polygon(polygon), shapely.points(places_m)) < 2 + 2 * DOUBT_M
    counts = {name: np.zeros(int(rows[:, 0].max())) for name in ("on_crossing", "call", "near")}
    for person in np.unique(rows[:, 1]):
        own = np.flatnonzero(rows[:, 1] == person)
        frames, found = rows[own, 0].astype(int) - 1, np.arange(len(own)) >= FOUND_S * PETS_FPS
        before_m = places_m[own[np.maximum(np.arange(len(own)) - PETS_FPS, 0)]]
        stands = at_kerb[own] & (np.hypot(*(places_m[own] - before_m).T) < 0.25)
        counts["on_crossing"][frames] += found & _throughout(on[own], STEPPED_S)
        counts["call"][frames] += found & _throughout(stands, STOOD_S)
        counts["near"][frames] += near[own]
    bounds = [(what, counts[what], counts[what] > 0, "") for what in ("on_crossing", "call")]
    bounds.append(("on_crossing", 0 * counts["near"], _throughout(counts["near"] == 0, GONE_S), 0))
    truth = ["from_s,to_s,crossing,what,least,most"]
    for what, least, holds, most in bounds:
        for start, stop in np.flatnonzero(np.diff(np.r_[0, holds, 0])).reshape(-1, 2):
            truth.append(f"{start / PETS_FPS},{(stop - 1) / PETS_FPS},imagined,{what},{least[start:stop].min()},{most}")
    (folder / "truth.csv").write_text("\n".join(truth))
    return folder


def _throughout(flags, seconds):
    frames = round(seconds * PETS_FPS) + 1
    return np.convolve(flags, np.ones(frames))[: len(flags)] == frames


def spoiled_video(video, way, fps, folder):
    change, quality = WAYS[way]
    path = folder / f"{video.parent.name} {way}.mp4"
    if not quality:
        return video
    if not path.exists():
        rate = ["-r", str(fps)] if fps else []
        encoder = ["-c:v", "libx264", "-preset", "veryfast", "-threads", "1", "-crf", str(quality)]
        subprocess.run(["ffmpeg", "-v", "error", *rate, "-i", video, "-an", "-vf", change, *encoder, path], check=True)
    return path


def play(case, video, way, folder):
    site = yaml.safe_load((case / "site.yaml").read_text())
    fps = site.pop("camera", {}).get("fps")
    if way == "mirrored":
        width_px, occluders = site["calibration"]["image_size"][0], site.get("occluders", [])
        pixels = [point["pixel"] for point in site["calibration"]["points"]]
        for pixel in pixels + [each for occluder in occluders for each in (*occluder["outline"], occluder["foot"])]:
            pixel[0] = width_px - pixel[0]
    site |= {"detector": {"model": str(MODEL)}} | ({"camera": {"fps": fps}} if fps and way == "as it is" else {})
    (folder / "site.yaml").write_text(yaml.safe_dump(site))
    videos, states = {"": str(spoiled_video(video, way, fps, folder))}, folder / "states.jsonl"
    replay(load_site(folder / "site.yaml"), videos, {}, None, Outputs(states=states))
    return json.loads(shared_script("presence.py", case, states))


def main(ways, folder):
    clips = [(case, case / "video.mp4") for case in sorted((SHARED / "data" / "clips").iterdir())]
    imagined = [(imagine(seed, folder / f"layout {seed}"), PETS / "video.avi") for seed in range(LAYOUTS)]
    print_row("Footage", "Way", *(name.capitalize() for name in FIGURES))
    for way in ways:
        for name, cases in (("Clips", clips), ("PETS", imagined)):
            totals = Counter()
            for case, video in cases:
                scores = play(case, video, way, folder)
                print(way, case.name, scores, file=sys.stderr, flush=True)
                totals.update(scores)
            print_row(name, way, *(f"{totals[figure]:.1f}" for figure in FIGURES))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1:] or WAYS, Path(scratch))
