"""Does a fault come before half the people are lost, as real footage gets darker? `python benchmarks/darkness.py`.

Exits 1 if, at some light, a detector finds under half of what it finds by day while the unit reports no fault.
"""

import sys
import tempfile
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
from common import MODEL, MOT, YOLOX, print_row, site_with

sys.path.insert(0, str(Path(__file__).parents[1]))

from edge.config import load_site
from edge.detectors import create_detector
from edge.sources import frames, open_source
from edge.trust.latch import Latch
from edge.trust.picture import PictureChecks
from tests.support import spoil
from trackers.metrics.mot import box_overlap
from trackers.multi.tracker import Tracker

CASE, FPS = MOT / "pets-s2l1", 7
STRETCHES = ((100, 156), (500, 556))  # frames
SCORED_FROM_S = 3.0
LEAST_OVERLAP = 0.3
LIGHTS = (0.05, 0.03, 0.02, 0.01, 0.005, 0.002)
DETECTORS = {"Default": f"model: {MODEL}", "YOLOX": f"model: {YOLOX}", "Foreground": "model: foreground"}
CAMERAS = {  # gain, grain in pixels, H.264
    "No gain": (False, 1, False),
    "Gain": (True, 1, False),
    "Gain, coarse grain": (True, 2, False),
    "Gain, H.264": (True, 2, True),
}


def play(site, recording, truth, first):
    """Over the scored frames: labelled people, those with a track, frames, and frames with a fault of the picture."""
    detector, tracker = create_detector(site), Tracker(site.ground)
    checks, latch, counts = PictureChecks(site), Latch(), np.zeros(4)
    for index, frame in enumerate(recording):
        tracks = tracker.update(detector.detect(frame.image, frame.t_s, tracker.predict(frame.t_s)))
        faults = latch.update(frame.t_s, checks.update(frame.t_s, frame.image, tracks))
        if frame.t_s >= SCORED_FROM_S:
            people, boxes = truth[truth[:, 0] == first + index + 1], tracks["box_ltrb"][tracks["id"] > 0]
            rows = np.c_[np.zeros((len(boxes), 2)), boxes[:, :2], boxes[:, 2:] - boxes[:, :2]]
            found = box_overlap(people, rows).max(1, initial=0) >= LEAST_OVERLAP
            counts += len(people), found.sum(), 1, bool(faults)
    return counts


def main(folder):
    sites = [load_site(site_with(CASE, detector, folder)) for detector in DETECTORS.values()]
    truth = np.loadtxt(CASE / "gt.txt", delimiter=",")
    clips = {}
    for first, last in STRETCHES:
        with open_source(str(CASE / "video.avi"), FPS) as video:
            clips[first] = [replace(each, t_s=n / FPS) for n, each in enumerate(islice(frames(video), first, last))]

    def measure(spoiler, h264):
        """For each detector, the share of people found and the share of frames with a fault."""
        counts = np.zeros((len(sites), 4))
        for first, clip in clips.items():
            recording = spoil.spoiled(clip, spoiler)
            recording = list(spoil.through_h264(recording, folder / "clip.mkv", FPS, 2) if h264 else recording)
            counts += [play(site, recording, truth, first) for site in sites]
        return counts[:, 1] / counts[:, 0], counts[:, 3] / counts[:, 2]

    def show(camera, light, found, faulty):
        print_row(camera, light, *(f"{share:.0%}" for pair in zip(found, faulty) for share in pair))

    print_row("Camera", "Light", *(title for name in DETECTORS for title in (f"{name} finds", "In fault")))
    by_day, faulty = measure(spoil.together(), False)
    show("As filmed", 1, by_day, faulty)
    late = False
    for camera, (gain, grain_px, h264) in CAMERAS.items():
        for light in LIGHTS:
            found, faulty = measure(spoil.darkened(light, gain, grain_px), h264)
            show(camera, light, found, faulty)
            late |= ((found < by_day / 2) & (faulty < 1)).any()
    return int(late)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
