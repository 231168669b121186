"""The single-object trackers beside OpenCV's, on one thread, in one run.

usage: python benchmarks/single.py [--twins FILE]

OpenCV's trackers take most of the time. With --twins their results are kept in FILE, and read from it if it exists.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import argparse
import json
import subprocess
from pathlib import Path

import cv2
import numpy as np
from common import SHARED, print_row

from edge.tools.evaluation.sequences import find_sequences
from edge.tools.evaluation.single import TimedTracker
from trackers.metrics import otb, vot
from trackers.single import NAMES

TWINS = {"kcf": "KCF", "mosse": "MOSSE", "flock": "MedianFlow", "tld": "TLD", "mil": "MIL", "boosting": "Boosting"}
TWINS |= {"staple": "CSRT", "dat": "CSRT"}
NOISY_RUNS = 15


def run_opencv(name, sequences):
    jobs = [{"images": sorted(map(str, s.folder.glob("*.jpg"))), "box": s.boxes[0].tolist()} for s in sequences]
    command = ["uv", "run", "--quiet", "--no-project", str(Path(__file__).with_name("single_opencv.py"))]
    job = json.dumps({"tracker": name, "sequences": jobs})
    output = subprocess.run(command, input=job, check=True, stdout=subprocess.PIPE, text=True).stdout
    return json.loads(output.splitlines()[-1])


def success(runs, sequences):
    return np.mean([otb.success(np.array(boxes), sequence.boxes) for boxes, sequence in zip(runs, sequences)])


def compare(sequences, twins):
    print_row("Tracker", "AUC", "fps", "OpenCV's", "AUC", "fps", "Times its speed")
    print_row(*["---"] * 7)
    for name in NAMES:
        tracker, beside = TimedTracker(name), [""] * 4
        ours = success([otb.one_pass(tracker, s.images(), s.boxes[0]) for s in sequences], sequences)
        if twin := TWINS.get(name):
            twins[twin] = twins.get(twin) or run_opencv(twin, sequences)
            runs = twins[twin]["runs"]
            fps = sum(len(run["boxes"]) - 1 for run in runs) / sum(run["cpu_s"] for run in runs)
            theirs = success([run["boxes"] for run in runs], sequences)
            beside = twin, f"{theirs:.3f}", round(fps), f"{tracker.fps / fps:.1f}"
        print_row(f"`{name}`", f"{ours:.3f}", round(tracker.fps), *beside)


def distractors(sequences):
    print_row("Tracker", "Failures", f"Failures a run, over {NOISY_RUNS} with region noise")
    print_row(*["---"] * 3)
    trackers = {spec: TimedTracker(spec) for spec in ("dat", "dat:distractors=false")}
    failures = {spec: np.zeros(1 + NOISY_RUNS, int) for spec in trackers}
    for sequence in sequences:
        images = list(sequence.images())
        for spec, tracker in trackers.items():
            noises = [None, *map(np.random.default_rng, range(NOISY_RUNS))]
            failures[spec] += [vot.failures(vot.supervise(tracker, images, sequence.regions, n)) for n in noises]
    for spec, counts in failures.items():
        print_row(f"`{spec}`", counts[0], counts[1:].mean())


def growth(sequence):
    """The same scene at the same size in a larger frame, and then magnified."""
    print_row("ms a frame", "As it is", "Frame 36 times", "Frame and object 9 times", "Frame and object 36 times")
    print_row(*["---"] * 5)
    images, box = list(sequence.images())[:40], sequence.boxes[0]
    height, width = images[0].shape[:2]
    cases = [(images, box), ([np.pad(image, ((0, 5 * height), (0, 5 * width), (0, 0))) for image in images], box)]
    cases += [([cv2.resize(image, None, fx=zoom, fy=zoom) for image in images], box * zoom) for zoom in (3, 6)]
    for name in NAMES:
        trackers = [TimedTracker(name) for _ in cases]
        for tracker, case in zip(trackers, cases):
            otb.one_pass(tracker, *case)
        print_row(f"`{name}`", *(f"{1e3 / tracker.fps:.2f}" for tracker in trackers))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--twins", type=Path)
    kept = parser.parse_args().twins
    cv2.setNumThreads(1)
    sequences = find_sequences([SHARED / "data" / "sot"])
    twins = json.loads(kept.read_text()) if kept and kept.exists() else {}
    compare(sequences, twins)
    if kept:
        kept.write_text(json.dumps(twins))
    print(f"\nOpenCV {twins['CSRT']['version']}\n")
    distractors(sequences)
    print()
    growth(next(sequence for sequence in sequences if sequence.name == "Crossing"))
