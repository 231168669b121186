"""A whole pipeline on the roadside site, with a detector that finds whoever the test says is in plain view."""

import json
from dataclasses import replace

import numpy as np

from edge.pipeline import Pipeline
from edge.sources.frame import Frame
from tests.support.roadside import pixel
from trackers.arrays import Detections

BUS = [*pixel(-1, 4.5, 3.2), *pixel(9, 4.5)]  # in the far lane, before the far kerb
NOBODY = Detections.nobody()


def people(*places_m, **fields):
    boxes = []
    for x_m, y_m in places_m:
        (u, bottom), (_, top) = pixel(x_m, y_m), pixel(x_m, y_m, 1.7)
        boxes.append([u - 0.18 * (bottom - top), top, u + 0.18 * (bottom - top), bottom])
    return Detections(np.reshape(boxes, (-1, 4)), np.full(len(boxes), 0.9), **fields)


def vehicles(*boxes):
    return replace(NOBODY, vehicles_ltrb=np.reshape(boxes, (-1, 4)))


def pipeline_with(site, detector):
    pipeline = Pipeline(site)
    for channel in pipeline.channels.values():
        channel.detector = detector
    return pipeline


class Unit:
    def __init__(self, site, fps=10, detector=None):
        self.pipeline, self.fps, self.number, self.results = pipeline_with(site, detector), fps, 0, []

    @property
    def t_s(self):
        return self.number / self.fps

    def play(self, seconds, found=NOBODY, image=None, **frame):
        """`found` and `image` may be functions of the time. Returns the last result."""
        for _ in range(round(seconds * self.fps)):
            seen = [each(self.t_s) if callable(each) else each for each in (image, found)]
            self.results.append(self.pipeline.step(Frame(self.number + 1, self.t_s, *seen, **frame)))
            self.number += 1
        return self.results[-1]

    def go_without_frames(self, seconds):
        last_s = self.t_s - 1 / self.fps
        for _ in range(round(seconds * self.fps)):
            self.results.append(self.pipeline.wait(self.t_s, self.t_s - last_s))
            self.number += 1
        return self.results[-1]

    def restart(self, site=None, detector=None):
        learned = json.loads(json.dumps(self.pipeline.learned()))
        self.pipeline = pipeline_with(site or self.pipeline.site, detector)
        self.pipeline.restore(learned)

    def story(self):
        """The beginnings and ends of faults."""
        events = [event for result in self.results for event in result.events if "track" not in event]
        return [(event["t"], event.get("crossing"), *event.get("faults", ())) for event in events]

    def reasons(self, from_s, until_s=np.inf, crossing="north"):
        states = [result.states[f"crossing/{crossing}"] for result in self.results if from_s <= result.t_s < until_s]
        return {state["reason"] for state in states}
