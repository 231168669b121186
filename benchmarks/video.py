"""Accuracy and CPU on video, beside the best peer pipeline. Run as `python benchmarks/video.py [followers]`."""

import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import cv2
from common import MODEL, MOT, YOLOX, best_peer, print_row, replay, run_peer, score, site_with

from edge.config import load_site
from edge.config.detector import FOLLOWERS
from tests.support.stage import Stage

ROUNDS = 2
PETS = MOT / "pets-s2l1"
CROSSING = """crossings:
  - name: road
    polygon: [[-13, -9], [-9, -13], [-6, -10], [-10, -6]]
    kerbs: [[[-13, -9], [-10, -6]], [[-9, -13], [-6, -10]]]
"""


def decode_ms(video):
    capture = cv2.VideoCapture(str(video), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    frames, start_s = 0, time.process_time()
    while capture.read()[0]:
        frames += 1
    return 1e3 * (time.process_time() - start_s) / frames


def staged(folder, kind, seconds):
    """A case of the PETS street, with a crossing, with nobody in it or with a crowd, in some condition."""
    case, stage, camera = folder / kind, Stage(MOT.parent), load_site(PETS / "site.yaml").ground.camera
    case.mkdir()
    (case / "site.yaml").write_text((PETS / "site.yaml").read_text() + CROSSING)
    writer = cv2.VideoWriter(str(case / "video.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 7, (768, 576))
    for n in range(7 * seconds):
        crowd = [((u + v + 5 * n) % 768, v) for u in range(0, 768, 96) for v in range(170, 570, 65)]
        writer.write(stage.spoil(kind, stage.frame(camera, crowd if kind == "crowd" else []), n / 7))
    writer.release()
    return case


def compare(folder, case, peer, models, decoding_counts=False, rounds=ROUNDS):
    """The peer and each of ours take turns, so that all meet the same machine."""
    video, times = next(case.glob("video.*")), {name: [] for name in ("peer", *models)}
    for _ in range(rounds):
        off_ms = 0 if decoding_counts else decode_ms(video)
        times["peer"].append(run_peer(case, peer, folder / "peer") - off_ms)
        for name, detector in models.items():
            times[name].append(replay(site_with(case, detector, folder), folder, "--video", video)["total"] - off_ms)
            shutil.move(folder / "tracks.txt", folder / name)
    for name, rounds_ms in times.items():
        scores = score(case, folder / name) if (case / "gt.txt").exists() else {}
        ms = statistics.median(rounds_ms)
        ratio = f"1/{statistics.median(times['peer']) / ms:.1f}"
        print_row(case.name, name, scores.get("hota", ""), scores.get("switches", ""), ms, ratio)


def main(folder):
    cv2.setNumThreads(1)
    print_row("Case", "Pipeline", "HOTA", "Id switches", "CPU ms", "Of the peer's")
    default, peer = {"default": f"model: {MODEL}"}, best_peer(PETS.name, on_video=True)
    if sys.argv[1:] == ["followers"]:
        compare(folder, PETS, peer, {name: f"model: {MODEL}, between_looks: {name}" for name in FOLLOWERS}, True, 1)
        return
    both, town = default | {"yolox-nano": f"model: {YOLOX}", "foreground": "model: foreground"}, MOT / "towncentre-clip"
    compare(folder, PETS, peer, both, decoding_counts=True)
    compare(folder, town, best_peer(town.name, on_video=True), both)
    compare(folder, staged(folder, "empty", 60), peer, both, rounds=1)
    for kind in ("light", "rain", "shake", "traffic", "crowd"):
        compare(folder, staged(folder, kind, 10), peer, default, rounds=1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
