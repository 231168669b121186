"""The roadside site, seen from both sides of the road, with detectors that find whoever their camera can see."""

import json

import numpy as np
import yaml

from edge.config import load_site
from edge.pipeline import Pipeline
from edge.sources.frame import Frame
from tests.support import roadside
from trackers.arrays import Detections

EAST = {"name": "east", "polygon": [[7, 0], [9, 0], [9, 7], [7, 7]], "kerbs": [[[7, 0], [9, 0]], [[7, 7], [9, 7]]]}
PIXELS = {"near": roadside.pixel, "far": lambda x_m, y_m, z_m=0.0: roadside.pixel(4 - x_m, 7 - y_m, z_m)}


def camera(name, error_m=(0, 0), **keys):
    """`error_m` is how far out its calibration is."""
    marks_m = [(x, y) for x in (-2, 6) for y in (-1, 3, 8)]
    points = [{"pixel": PIXELS[name](*mark), "ground": np.add(mark, error_m).tolist()} for mark in marks_m]
    return {"name": name, "calibration": {"image_size": list(roadside.IMAGE_SIZE), "points": points}, **keys}


def write_junction(folder, cameras=None, **sections):
    path, cameras = folder / "junction.yaml", cameras or [camera("near"), camera("far")]
    path.write_text(yaml.safe_dump({"site": "road", "cameras": cameras, "crossings": [roadside.NORTH], **sections}))
    return path


def make_junction(folder, cameras=None, **sections):
    return load_site(write_junction(folder, cameras, **sections))


def blind_to(name, left_m, right_m):
    """An `ignore` over all that stands in a strip across the road."""
    corners = [(left_m, -4, 0), (right_m, -4, 0), (right_m, 11, 0), (right_m, 11, 3), (left_m, 11, 3), (left_m, 11, 0)]
    pixels = np.array([PIXELS[name](*corner) for corner in corners])
    (left, top), (right, bottom) = pixels.min(0).tolist(), pixels.max(0).tolist()
    return [{"outline": [[left, top], [right, top], [right, bottom], [left, bottom]]}]


def sees(name, *places_m, **fields):
    boxes = []
    for x_m, y_m in places_m:
        (u, bottom), (_, top) = PIXELS[name](x_m, y_m), PIXELS[name](x_m, y_m, 1.7)
        boxes.append([u - 0.18 * (bottom - top), top, u + 0.18 * (bottom - top), bottom])
    return Detections(np.reshape(boxes, (-1, 4)), np.full(len(boxes), 0.9), **fields)


class Junction:
    """Each camera has a rate, a phase and a delay of its own, and its frames come one at a time."""

    TICK_S = 0.01

    def __init__(self, site, timing=None, faults=None):
        self.faults = faults or {}  # of the pictures, by camera
        self.pipeline, self.results, self.t_s = Pipeline(site), [], 0.0
        self.timing = timing or {"near": (10, 0.0, 0.0), "far": (7, 0.03, 0.3)}
        self._sent = dict.fromkeys(self.timing, 0)

    def play(self, seconds, found):
        """`found(camera, t_s)` gives its detections, or None for no frame. Returns the last result."""
        for _ in range(round(seconds / self.TICK_S)):
            self.t_s = round(self.t_s + self.TICK_S, 6)
            for name, (fps, phase_s, delay_s) in self.timing.items():
                if (taken_s := self._sent[name] / fps + phase_s) + delay_s <= self.t_s:
                    self._sent[name] += 1
                    if name in self.pipeline.channels and (detections := found(name, taken_s)) is not None:
                        frame = Frame(self._sent[name], taken_s, None, detections, delay_s, camera=name)
                        self.results.append(self.pipeline.step(frame, recorded=self.faults))
            if self.results and self.t_s - self.results[-1].t_s > 0.5:
                age_s = self.t_s - max(channel.t_s for channel in self.pipeline.channels.values())
                if (result := self.pipeline.wait(self.t_s, age_s)).t_s > self.results[-1].t_s:
                    self.results.append(result)
        return self.results[-1]

    def restart(self):
        learned = json.loads(json.dumps(self.pipeline.learned()))
        self.pipeline = Pipeline(self.pipeline.site)
        self.pipeline.restore(learned)

    def between(self, from_s, until_s=np.inf):
        results = [result for result in self.results if from_s <= result.t_s < until_s]
        assert results
        return results

    def said(self, field, from_s, until_s=np.inf, crossing="north"):
        return {result.states[f"crossing/{crossing}"][field] for result in self.between(from_s, until_s)}

    def ids(self, from_s=0, until_s=np.inf):
        return {int(id) for result in self.between(from_s, until_s) for id in result.tracks["id"] if id}

    def events(self, kind):
        return [event for result in self.results for event in result.events if event["type"] == kind]
