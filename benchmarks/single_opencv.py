# /// script
# dependencies = ["opencv-contrib-python-headless"]
# ///
"""One of OpenCV's trackers, on one thread and in an environment of its own. `single.py` runs this.

Reads JSON, {"tracker": name, "sequences": [{"images": [path, ...], "box": [x, y, w, h]}, ...]}, and prints JSON:
each sequence's boxes, and the CPU seconds spent in `update`. A tracker that has lost its object keeps its last box.
"""

import json
import sys
import time

import cv2


def kcf():
    settings = cv2.TrackerKCF_Params()
    settings.detect_thresh = 0
    return cv2.TrackerKCF_create(settings)


TRACKERS = {
    "CSRT": cv2.TrackerCSRT_create,
    "KCF": kcf,
    "MOSSE": cv2.legacy.TrackerMOSSE_create,
    "MedianFlow": cv2.legacy.TrackerMedianFlow_create,
    "TLD": cv2.legacy.TrackerTLD_create,
    "MIL": cv2.TrackerMIL_create,
    "Boosting": cv2.legacy.TrackerBoosting_create,
}


def follow(tracker, images, box):
    tracker.init(cv2.imread(images[0]), tuple(round(value) for value in box))
    boxes, cpu_s = [box], 0.0
    for image in map(cv2.imread, images[1:]):
        start = time.process_time()
        found, box = tracker.update(image)
        cpu_s += time.process_time() - start
        boxes.append(box if found else boxes[-1])
    return {"boxes": boxes, "cpu_s": cpu_s}


if __name__ == "__main__":
    cv2.setNumThreads(1)
    job = json.load(sys.stdin)
    runs = [follow(TRACKERS[job["tracker"]](), **sequence) for sequence in job["sequences"]]
    print("\n" + json.dumps({"version": cv2.__version__, "runs": runs}))  # on a line of its own: some trackers print
