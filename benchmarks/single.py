"""The single-object trackers beside OpenCV's, on one thread, in one run.

usage: python benchmarks/single.py [--all]

The default tracker beside CSRT, on each set of runs. With --all, every tracker beside its twin on the published
sequences, then the worth of `dat`'s distractor model, then cost against size. OpenCV's trackers take most of the time.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import cv2
import numpy as np
from common import SHARED, print_row
from single_cases import other_starts, people, published

from edge.tools.evaluation.sequences import find_sequences
from edge.tools.evaluation.single import TimedTracker
from trackers.metrics import otb, vot
from trackers.single import DEFAULT, NAMES

TWINS = {"kcf": "KCF", "mosse": "MOSSE", "flock": "MedianFlow", "tld": "TLD", "mil": "MIL", "boosting": "Boosting"}
TWINS |= {"staple": "CSRT", "dat": "CSRT"}
NOISY_RUNS = 15


def run_opencv(name, sequences):
    jobs = [{"images": s.paths, "box": s.boxes[0].tolist()} for s in sequences]
    command = ["uv", "run", "--quiet", "--no-project", str(Path(__file__).with_name("single_opencv.py"))]
    job = json.dumps({"tracker": name, "sequences": jobs})
    output = subprocess.run(command, input=job, check=True, stdout=subprocess.PIPE, text=True).stdout
    return json.loads(output.splitlines()[-1])


def success(runs, sequences):
    return np.mean([otb.success(np.array(boxes), sequence.boxes) for boxes, sequence in zip(runs, sequences)])


def ours(name, cases):
    """AUC and updates a CPU second."""
    tracker = TimedTracker(name)
    return success([otb.one_pass(tracker, case.images(), case.boxes[0]) for case in cases], cases), tracker.fps


def theirs(name, cases):
    runs = run_opencv(name, cases)["runs"]
    fps = sum(len(run["boxes"]) - 1 for run in runs) / sum(run["cpu_s"] for run in runs)
    return success([run["boxes"] for run in runs], cases), fps


def default_beside_csrt(scratch):
    print_row("Footage", "Runs", f"`{DEFAULT}`", "fps", "CSRT", "fps", "Times its speed")
    print_row(*["---"] * 7)
    for label, cases in (
        ("Sequences", published()),
        ("Other starts", other_starts()),
        ("Town Centre, half size", people("towncentre-clip", 0.5, scratch)),
        ("Town Centre, a fifth", people("towncentre-clip", 0.2, scratch)),
        ("PETS, half size", people("pets-s2l1", 0.5, scratch)),
    ):
        (auc, fps), (csrt_auc, csrt_fps) = ours(DEFAULT, cases), theirs("CSRT", cases)
        cells = f"{auc:.3f}", round(fps), f"{csrt_auc:.3f}", round(csrt_fps), f"{fps / csrt_fps:.1f}"
        print_row(label, len(cases), *cells)


def compare(cases):
    print_row("Tracker", "AUC", "fps", "OpenCV's", "AUC", "fps", "Times its speed")
    print_row(*["---"] * 7)
    twins = {twin: theirs(twin, cases) for twin in set(TWINS.values())}
    for name in NAMES:
        (auc, fps), beside = ours(name, cases), [""] * 4
        if twin := TWINS.get(name):
            twin_auc, twin_fps = twins[twin]
            beside = twin, f"{twin_auc:.3f}", round(twin_fps), f"{fps / twin_fps:.1f}"
        print_row(f"`{name}`", f"{auc:.3f}", round(fps), *beside)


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
    parser.add_argument("--all", action="store_true")
    cv2.setNumThreads(1)
    if parser.parse_args().all:
        sequences = find_sequences([SHARED / "data" / "sot"])
        compare(published())
        print()
        distractors(sequences)
        print()
        growth(next(sequence for sequence in sequences if sequence.name == "Crossing"))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            default_beside_csrt(Path(scratch))
