"""Does the picture raise a fault where there is none? `python benchmarks/false_faults.py [--minutes 60]`.

Plays real footage, the demo street, and an empty street through several encoders. Exits 1 on any fault of the picture.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from common import MOT, SHARED, print_row

sys.path.insert(0, str(Path(__file__).parents[1]))

from edge.config import load_site
from edge.demo.source import StreetSource
from edge.detectors import create_detector
from edge.sources import frames, open_source
from edge.trust.latch import Latch
from edge.trust.picture import PictureChecks
from tests.support import spoil
from tests.trust.picture.scenery import NOBODY, ROOT, campus, edited
from trackers.ground.occupancy import NO_BOXES
from trackers.multi.tracker import Tracker

TOWN_CROSSING = {
    "name": "street",
    "polygon": [[8, 1.5], [12, 1.5], [12, 7.5], [8, 7.5]],
    "kerbs": [[[8, 1.5], [12, 1.5]], [[8, 7.5], [12, 7.5]]],
}
QUIET_FPS, QUIET_WIDTH = 5, 384
ENCODERS = {  # seconds between key frames, and options
    "H.264, CRF 28": (2, f"{spoil.X264} -bf 0 -crf 28"),
    "H.264, 200 kbit/s": (1, spoil.at_rate(spoil.X264, "200k")),
    "H.264, 60 kbit/s": (2, spoil.at_rate(spoil.X264, "60k")),
    "H.265, 60 kbit/s": (2, spoil.at_rate(spoil.X265, "60k")),
    "H.264, no key frames": (2, f"{spoil.X264} -bf 0 -crf 28 -intra-refresh 1"),
    "MJPEG, 300 kbit/s": (1, "-c:v mjpeg -b:v 300k -strict unofficial"),
}


def watch(name, site, recording, people=True):
    """Prints a row, and returns whether there was a fault. With `people`, the detector and the tracker run too."""
    checks, latch, tracker = PictureChecks(site), Latch(), Tracker(site.ground)
    detector = create_detector(site) if people else None
    checks.warm()
    seen, faulty, count, cpu_s, tracks, vehicles = set(), 0, 0, 0.0, NOBODY, NO_BOXES
    for frame in recording:
        if detector:
            found = detector.detect(frame.image, frame.t_s, tracker.predict(frame.t_s))
            tracks, vehicles = tracker.update(found), found.vehicles_ltrb
        began_s = time.process_time()
        signs = checks.update(frame.t_s, frame.image, tracks, frame.key_frame, vehicles)
        cpu_s += time.process_time() - began_s
        faults = latch.update(frame.t_s, signs)
        seen, faulty, count = seen | faults, faulty + bool(faults), count + 1
    print_row(name, round(frame.t_s), frame.t_s * faulty / count, ", ".join(sorted(seen)), 1e3 * cpu_s / count)
    return bool(seen)


def filmed(path, site):
    with open_source(str(path), site.camera.fps) as source:
        yield from frames(source)


def sensor_noise(levels=1.5):
    """Fresh for every frame, so that no encoder meets the same picture twice."""
    cv2.setRNGSeed(0)

    def spoiler(image, t_s):
        noise = cv2.randn(np.empty(image.shape[:2], np.float32), 0, levels)
        return cv2.add(image, cv2.merge([noise] * 3), dtype=cv2.CV_8U)

    return spoiler


def main(minutes, folder):
    cv2.setNumThreads(1)
    print_row("Footage", "Seconds", "In fault", "Faults", "ms a frame")
    pets, town = campus(SHARED / "data"), load_site(MOT / "towncentre-clip/site.yaml")
    videos = {
        "PETS": (MOT / "pets-s2l1/video.avi", edited(pets.site, detector={}, camera={"fps": 7})),
        "Town Centre": (MOT / "towncentre-clip/video.mp4", edited(town, crossings=[TOWN_CROSSING])),
    }
    for clip in sorted((SHARED / "data/clips").iterdir()):
        videos[clip.name] = clip / "video.mp4", load_site(clip / "site.yaml")
    wrong = [watch(name, site, filmed(path, site)) for name, (path, site) in videos.items()]
    wrong.append(watch("Demo street", load_site(ROOT / "edge/demo/street.yaml"), frames(StreetSource(300))))
    empty = pets.emptied().shrunk(QUIET_WIDTH)
    for name, encoder in ENCODERS.items():
        quiet = empty.play(60 * minutes, sensor_noise(), fps=QUIET_FPS)
        recording = spoil.encoded(quiet, folder / "quiet.mkv", QUIET_FPS, *encoder)
        wrong.append(watch(f"Empty street, {name}", pets.site, recording, people=False))
    return int(any(wrong))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=60, help="of the empty street, for each encoder")
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(parser.parse_args().minutes, Path(scratch)))
