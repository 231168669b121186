"""The contract with the signal, scored on the demo street: shelter, loiterers, groups and whole crossings.

usage: python benchmarks/street.py [--minutes 60] [--seed 0] [--fps 10] [--pictures]

By default a simulated detector supplies noisy boxes. With --pictures, the street is drawn and the site's own detector
finds the people, which takes much longer.
"""

import argparse
import itertools
import json
from collections import defaultdict

import cv2
import numpy as np

from edge.config import load_site
from edge.demo import SITE_FILE
from edge.demo.layout import CAMERA, IMAGE_SIZE, SHELTER_HEIGHT_M, SHELTER_X, SHELTER_Y
from edge.demo.picture import StreetCamera
from edge.demo.simulation import CAR_LENGTH_M, Simulation
from edge.demo.source import street_detector
from edge.pipeline import Pipeline
from edge.sources.frame import Frame
from trackers.arrays import Detections

WAITED_S, CROSSED_S, SHORT_S = 2.0, 1.0, 1.0
START_S = 2.5  # every start is a fault until the ground has been seen
CAR_WIDTH_M, CAR_HEIGHT_M = 1.8, 1.5
JITTER = 0.03  # of each edge, in box heights
FOUND = ([0.25, 0.7], [0.0, 0.93])  # the chance of a box, by the share of the person that shows
FALSE_BOXES = 0.02  # in a frame
BODY = np.array(list(itertools.product([0.25, 0.5, 0.75], [0.1, 0.3, 0.5, 0.7, 0.9])))


def outline(xs, ys, height_m):
    corners = np.array(list(itertools.product(xs, ys, (0, height_m))))
    pixels = CAMERA.to_pixel(corners[:, :2], corners[:, 2])
    return cv2.convexHull(pixels.astype(np.float32)) if np.isfinite(pixels).all() else None


SHELTER = outline(SHELTER_X, SHELTER_Y, SHELTER_HEIGHT_M)


def simulated_boxes(truth, random):
    """What a network would report: people hide each other, and cars and the shelter hide them."""
    solids = [(SHELTER_Y[0], SHELTER)]
    for car in truth.cars:
        x, y = car.at.real, car.at.imag
        sides = (x - CAR_LENGTH_M / 2, x + CAR_LENGTH_M / 2), (y - CAR_WIDTH_M / 2, y + CAR_WIDTH_M / 2)
        if (hull := outline(*sides, CAR_HEIGHT_M)) is not None:
            solids.append((y, hull))
    vehicles = np.reshape([[*hull.min(0)[0], *hull.max(0)[0]] for _, hull in solids[1:]], (-1, 4))
    vehicles = vehicles.clip(0, IMAGE_SIZE * 2).astype(float)

    people = np.reshape([CAMERA.person_boxes((p.at.real, p.at.imag), p.height_m) for p in truth.people], (-1, 4))
    boxes, scores = [], []
    for person, box in zip(truth.people, people):
        points = box[:2] + BODY * (box[2:] - box[:2])
        nearer = people[people[:, 3] > box[3], None]
        shows = ((points > 0) & (points < IMAGE_SIZE)).all(1)
        shows &= ~((points > nearer[..., :2]) & (points < nearer[..., 2:])).all(2).any(0)
        for y_m, hull in solids:
            if y_m < person.at.imag:
                shows &= [cv2.pointPolygonTest(hull, point, False) < 0 for point in points.tolist()]
        if random.random() < np.interp(shows.mean(), *FOUND):
            boxes.append((box + random.normal(0, JITTER * (box[3] - box[1]), 4)).clip(0, IMAGE_SIZE * 2))
            scores.append(np.clip(random.normal(0.4 + 0.45 * shows.mean(), 0.07), 0.1, 0.99))
    if random.random() < FALSE_BOXES:
        boxes.append(CAMERA.person_boxes(random.uniform((-3, -2), (8, 11))))
        scores.append(random.uniform(0.3, 0.6))
    vehicles = vehicles[(vehicles[:, 2:] > vehicles[:, :2]).all(1)]
    return Detections(np.reshape(boxes, (-1, 4)), np.array(scores), vehicles_ltrb=vehicles)


def watch(minutes, seed=0, fps=10.0, pictures=False):
    """For each frame: the truth, the events, and the crossing's state."""
    site, simulation, random = load_site(SITE_FILE), Simulation(seed), np.random.default_rng(seed)
    pipeline = Pipeline(site)
    pipeline.channels[""].detector = street_detector(site) if pictures else None
    camera = StreetCamera() if pictures else None
    for number in range(round(minutes * 60 * fps)):
        truth = simulation.advance(number / fps)
        seen = (camera.draw(truth), None) if camera else (None, simulated_boxes(truth, random))
        result = pipeline.step(Frame(number + 1, truth.t_s, *seen))
        yield truth, result.events, result.states["crossing/main"]


def score(frames):
    roles, arrived_s, called_s = {}, {}, {}
    on_road = defaultdict(list)  # by person: the time, and the clearance that the controller was given then
    uncalled = uncounted = faults = 0
    for number, (truth, events, state) in enumerate(frames, 1):
        faults += truth.t_s > START_S and state["reason"] == "fault"
        for person in truth.people:
            roles[person.id] = person.role
            if person.waiting:
                arrived_s.setdefault(person.id, truth.t_s)
            if person.on_crossing:
                on_road[person.id].append((truth.t_s, state["clear_in_s"]))
        uncalled += not state["call"] and any(p.waiting and p.stood_s >= WAITED_S for p in truth.people)
        uncounted += state["on_crossing"] == 0 and any(
            p.on_crossing and truth.t_s - on_road[p.id][0][0] >= CROSSED_S for p in truth.people
        )
        for event in events:
            if event["type"] == "intent":
                gaps = [(abs(p.at - complex(event["x"], event["y"])), p.id) for p in truth.people]
                gap_m, nearest = min(gaps, default=(np.inf, 0))
                called_s.setdefault(nearest if gap_m <= 1.5 else -number, event["t"])

    spare_s = [
        np.array([np.inf if clear_s is None else t_s + clear_s - log[-1][0] for t_s, clear_s in log], float)[
            np.array([t_s for t_s, _ in log]) >= log[0][0] + CROSSED_S
        ]
        for log in on_road.values()
    ]
    every_s = np.concatenate(spare_s)
    leads_s = [arrived_s[each] - called_s[each] for each in arrived_s.keys() & called_s.keys()]
    return {
        "crossers": len(on_road),
        "frames_waiting_uncalled": uncalled,
        "frames_crossing_uncounted": uncounted,
        "clearance_short": sum(bool((each < -SHORT_S).any()) for each in spare_s),
        "clearance_spare_s": round(float(np.median(every_s)), 1),
        "clearance_unknown_share": round(float(np.isinf(every_s).mean()), 3),
        "lead_s": round(float(np.median(leads_s)), 1),
        "others": sum(role != "crosser" for role in roles.values()),
        "false_calls": sum(roles[each] != "crosser" for each in called_s if each > 0),
        "phantoms": sum(each < 0 for each in called_s),
        "frames_in_fault": faults,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--fps", type=float, default=10)
    parser.add_argument("--pictures", action="store_true")
    print(json.dumps(score(watch(**vars(parser.parse_args())))))
