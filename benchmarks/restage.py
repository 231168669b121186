"""The real paths of a crossing case, filmed again: by another pole, with other noise, and in another order.

One call is half a per cent of the cases' passers-by, so one filming says little. The detector's errors have the sizes
that det.txt shows against gt.txt.
"""

import csv

import numpy as np
import yaml
from scipy.signal import lfilter

from edge.config import load_site
from edge.config.places import WAIT_ASIDE_M, WAIT_DEPTH_M
from edge.rules.geometry import Layout, Place
from edge.rules.waiting import STILL_MPS
from trackers.ground.camera import Camera

ERRORS = (0.025, 0.02, 0.025, 0.03)  # of a box's left, top, width and height, as shares of its height
ERROR_KEPT = 0.7  # from one frame to the next
DROPS, STAYS_DROPPED = 0.022, 0.7  # chances in a frame
HIDDEN_FROM = 0.6  # the share of a box that a nearer one covers
FALSE_BOXES = 0.03  # in a frame
TURN_RAD, ZOOM = 0.8, (0.9, 1.3)  # how far the pole goes round the scene, and the range of its distance and height
SHIFT_M = 3.0  # how far an imagined crossing moves along its kerb
PAVEMENT_M = 6.8  # from that kerb to just beyond the furthest of those who walk along it
GAP_FRAMES = 150  # between people who come one by one


def restage(case, seed, folder):
    """Make `folder` a case like `case`."""
    random, site = np.random.default_rng(seed), yaml.safe_load((case / "site.yaml").read_text())
    truth = np.loadtxt(case / "gt.txt", delimiter=",")
    people = list(csv.DictReader((case / "truth.csv").read_text().splitlines()))
    imagined = not any(person["crossing"] for person in people)
    if not imagined:
        people = shuffle(truth, people, site["camera"]["fps"], random)
    else:
        site["crossings"] = [shifted(crossing, random) for crossing in site["crossings"]]
        if seed % 2:
            site["crossings"] = [opposite(crossing, truth[:, 7:9]) for crossing in site["crossings"]]
    camera = moved(load_site(case / "site.yaml").ground.camera, truth[:, 7:9].mean(0), random)
    for point in site["calibration"]["points"]:
        point["ground"] = camera.to_ground(point["pixel"]).round(3).tolist()
    folder.mkdir(parents=True)
    (folder / "site.yaml").write_text(yaml.safe_dump(site))
    if imagined:
        relabel(people, truth, load_site(folder / "site.yaml"))
    lines = [people[0].keys(), *(person.values() for person in people)]
    (folder / "truth.csv").write_text("\n".join(map(",".join, lines)))
    np.savetxt(folder / "gt.txt", truth, "%g", ",")
    np.savetxt(folder / "det.txt", detections(truth, camera, random), "%g", ",")
    return folder


def shuffle(truth, people, fps, random):
    """Move people who come one by one to other times, in place, since what a site has learned depends on the order."""
    people, start = random.permutation(people).tolist(), 1
    for person in people:
        own = truth[:, 1] == int(person["person"])
        shift = start - truth[own, 0].min()
        truth[own, 0] += shift
        if person["arrival_s"]:
            person["arrival_s"] = f"{float(person['arrival_s']) + shift / fps:.1f}"
        start = truth[own, 0].max() + GAP_FRAMES
    return people


def shifted(crossing, random):
    (kerb,) = np.array(crossing["kerbs"])
    shift_m = random.uniform(-SHIFT_M, SHIFT_M) * (kerb[-1] - kerb[0]) / np.linalg.norm(kerb[-1] - kerb[0])
    return crossing | {key: (crossing[key] + shift_m).round(2).tolist() for key in ("polygon", "kerbs")}


def opposite(crossing, xy_m):
    """The crossing on the pavement's other edge, by the shops, where people amble."""
    start, end = np.array(crossing["kerbs"][0])
    back = np.array([end[1] - start[1], start[0] - end[0]]) / np.linalg.norm(end - start)
    back *= np.sign(np.median((xy_m - start) @ back))

    def mirrored(points_m):
        return (points_m + (PAVEMENT_M - 2 * ((points_m - start) @ back))[..., None] * back).round(2).tolist()

    return crossing | {key: mirrored(crossing[key]) for key in ("polygon", "kerbs")}


def relabel(people, truth, site):
    """Whoever steps into an imagined road, or stands still in its waiting area, is no plain passer-by."""
    layout, second = Layout(site.crossings[0]), round(site.camera.fps)
    for person in people:
        xy_m = truth[truth[:, 1] == int(person["person"]), 7:9]
        place = Place._make(layout.locate_points(xy_m).T)
        still = np.linalg.norm(xy_m[second:] - xy_m[:-second], axis=1) < STILL_MPS
        in_area = (place.behind_m <= WAIT_DEPTH_M) & (place.aside_m <= WAIT_ASIDE_M)
        if (place.road_m > 0).any() or (still & in_area[second:]).any():
            person["role"] = "unclear"


def moved(camera, centre_m, random):
    angle, scale = random.uniform(-TURN_RAD, TURN_RAD), 1 / random.uniform(*ZOOM)
    world = np.diag([scale, scale, scale, 1.0])
    world[:2, :2] = scale * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    world[:2, 3] = centre_m - world[:2, :2] @ centre_m
    return Camera(camera.matrix @ world / scale, camera.image_size)


def detections(truth, camera, random):
    """Rows of det.txt."""
    boxes, errors, found = np.empty((len(truth), 4)), np.empty((len(truth), 4)), np.ones(len(truth), bool)
    for person in np.unique(truth[:, 1]):
        own = np.flatnonzero(truth[:, 1] == person)
        boxes[own] = camera.person_boxes(truth[own, 7:9], random.normal(1.7, 0.08))
        fresh = random.normal(0, ERRORS, (len(own), 4))
        fresh[1:] *= np.sqrt(1 - ERROR_KEPT**2)
        errors[own] = lfilter([1], [1, -ERROR_KEPT], fresh, axis=0)
        for row, before, draw in zip(own[1:], own, random.random(len(own))):
            found[row] = draw > (DROPS if found[before] else STAYS_DROPPED)
    covered = cover(truth[:, 0], boxes)
    found &= (covered < HIDDEN_FROM) & (boxes[:, :2] > 0).all(1) & (boxes[:, 2:] < camera.image_size).all(1)
    boxes[:, 2:] -= boxes[:, :2]
    scores = random.normal(0.8 - 0.55 * covered, 0.08).clip(0.1, 0.99)
    real = np.column_stack([truth[:, 0], boxes + errors * boxes[:, 3:], scores])[found]

    frames = np.flatnonzero(random.random(int(truth[:, 0].max())) < FALSE_BOXES) + 1
    ghosts = camera.person_boxes(random.choice(truth[:, 7:9], len(frames)) + random.normal(0, 1, (len(frames), 2)))
    ghosts[:, 2:] -= ghosts[:, :2]
    false = np.column_stack([frames, ghosts, random.uniform(0.2, 0.6, len(frames))])
    return np.insert(np.concatenate([real, false]), 1, -1, axis=1)


def cover(frames, boxes):
    """The greatest share of each box that one nearer box of its frame covers."""
    covered, order = np.zeros(len(boxes)), np.argsort(frames)
    for rows in np.split(order, np.flatnonzero(np.diff(frames[order])) + 1):
        if len(rows) > 1:
            own, other = boxes[rows, None], boxes[rows]
            sides = np.minimum(own[..., 2:], other[:, 2:]) - np.maximum(own[..., :2], other[:, :2])
            shares = sides.clip(0).prod(2) / (own[..., 2:] - own[..., :2]).prod(2)
            covered[rows] = (shares * (other[:, 3] > own[..., 3])).max(1)
    return covered
