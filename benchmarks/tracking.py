"""The tracker on files of detections, beside the peers; then its growth. Run as `python benchmarks/tracking.py`."""

import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from common import MOT, best_peer, print_row, replay, run_peer, score

from trackers.arrays import Detections
from trackers.ground.camera import Camera
from trackers.ground.scene import Scene
from trackers.multi.tracker import Tracker

CASES = ("mot17-02", "mot17-04", "pets-s2l1", "pets-s2l2-acf", "towncentre-acf")
BYTETRACK = {"tracker": "bytetrack", "input": "det", "score": 0.6, "keep": 1}
ROUNDS = 3


def beside_peers(folder):
    print_row("Case", "HOTA", "Peer", "Switches", "Peer", "Ground MOTA", "Peer", "CPU ms", "ByteTrack", "Ratio")
    for name in CASES:
        case, peer = MOT / name, best_peer(name, on_video=False)
        rounds = [
            (
                replay(case / "site.yaml", folder, "--detections", case / "det.txt")["track"],
                run_peer(case, BYTETRACK, folder / "peer.txt"),
            )
            for _ in range(ROUNDS)
        ]
        ms, peer_ms = map(statistics.median, zip(*rounds))
        ours = score(case, folder / "tracks.txt")
        pairs = [value for key in ("hota", "switches", "ground_mota") for value in (ours[key], peer[key])]
        print_row(name, *pairs, ms, peer_ms, ms / peer_ms)


def square(people, frames):
    """A scene, and the detections of people who cross it at the same density however many they are."""
    side_m, rng = np.sqrt(12 * people), np.random.default_rng(0)
    corners_m = np.array([[0, 1], [1, 1], [1, 0], [0, 0]]) * side_m
    camera = Camera.fit([[900, 500], [3100, 500], [3700, 2100], [300, 2100]], corners_m, (4000, 2250))
    start_m, heading = rng.uniform(0, side_m, (people, 2)), rng.uniform(0, 2 * np.pi, people)
    steps_m = 0.13 * np.c_[np.cos(heading), np.sin(heading)]

    def detections(n):
        boxes = camera.person_boxes((start_m + n * steps_m) % side_m)[rng.random(people) < 0.9]
        boxes += rng.normal(0, 0.015, boxes.shape) * (boxes[:, 3:] - boxes[:, 1:2])
        return Detections(boxes, np.full(len(boxes), 0.85))

    return Scene(camera, corners_m), [detections(n) for n in range(frames)]


def play(tracker, frames, first=0):
    for n, detections in enumerate(frames, first):
        tracker.predict(n / 10)
        tracker.update(detections)


def growth():
    Tracker.warm()
    print_row("People", "CPU µs a person")
    for people in (20, 50, 100, 200):
        scene, frames = square(people, 1500)
        tracker, start_s = Tracker(scene), time.process_time()
        play(tracker, frames)
        print_row(people, 1e6 * (time.process_time() - start_s) / len(frames) / people)
    print_row("Frames", "People seen", "Resident MB")
    scene, frames = square(4, 5000)
    tracker = Tracker(scene)
    for lap in range(200):
        play(tracker, frames, lap * len(frames))
        if lap in (1, 19, 199):
            print_row((lap + 1) * len(frames), tracker.people_seen, f"{psutil.Process().memory_info().rss / 2**20:.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        beside_peers(Path(scratch))
    growth()
