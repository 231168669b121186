"""A pole camera, and people who walk past it with a detector's faults."""

import numpy as np

from trackers.arrays import Detections
from trackers.ground.camera import Camera
from trackers.ground.occluders import Block
from trackers.ground.scene import Scene
from trackers.multi.appearance import with_colours
from trackers.multi.tracker import Tracker

SIZE = (1280, 720)
SHELTER = Block(np.array([[-1.5, -1.0], [1.5, -1.0], [1.5, -0.5], [-1.5, -0.5]]), 2.8)


def true_camera(height_m=6.0, tilt_deg=22.0, focal_px=1000.0, turn_deg=0.0):
    """At (0, -14), looking along y."""
    tilt, turn = np.radians([tilt_deg, turn_deg])
    pitch = np.array([[1, 0, 0], [0, -np.sin(tilt), -np.cos(tilt)], [0, np.cos(tilt), -np.sin(tilt)]])
    rotation = pitch @ np.array([[np.cos(turn), -np.sin(turn), 0], [np.sin(turn), np.cos(turn), 0], [0, 0, 1]])
    lens = np.array([[focal_px, 0, SIZE[0] / 2], [0, focal_px, SIZE[1] / 2], [0, 0, 1]])
    return Camera(lens @ np.c_[rotation, -rotation @ [0, -14, height_m]], SIZE)


CAMERA = true_camera()
OPEN = Scene(CAMERA)
SHELTERED = Scene(CAMERA, occluders=(SHELTER,))


def path(*stops):
    """From (t, x, y) stops to a function of time, which is None before the first and after the last."""
    t, x, y = np.transpose(stops)
    return lambda now: np.array([np.interp(now, t, x), np.interp(now, t, y)]) if t[0] <= now <= t[-1] else None


def behind_shelter(xy):
    return xy[1] > -0.5 and xy[1] < 3 and abs(xy[0]) < 1.5 * (xy[1] + 14) / 13


def detect(places, rng=None, score=0.85, height_m=1.7):
    boxes = CAMERA.person_boxes(np.reshape(places, (-1, 2)), height_m)
    if rng is not None:
        boxes += rng.normal(0, 0.015, boxes.shape) * (boxes[:, 3:] - boxes[:, 1:2])
    return Detections(boxes, np.full(len(boxes), score))


def step(tracker, t_s, detections, image=None):
    """The people, without candidates."""
    tracker.predict(t_s)
    tracks = tracker.update(detections if image is None else with_colours(detections, image, SIZE[0]))
    return tracks[tracks["id"] > 0]


def follow(scene, paths, seconds, fps=10, hides=lambda xy: False, seed=0, tuning=None):
    """The ids that each path was given while in view, in order."""
    tracker, rng, ids = Tracker(scene, tuning), np.random.default_rng(seed), [[] for _ in paths]
    for t_s in np.arange(0, seconds, 1 / fps):
        seen = {i: xy for i, walk in enumerate(paths) if (xy := walk(t_s)) is not None and not hides(xy)}
        tracks = step(tracker, t_s, detect(list(seen.values()), rng))
        tracks = tracks[~tracks["hidden"]]
        for i, xy in seen.items():
            gaps = np.linalg.norm(tracks["xy_m"] - xy, axis=1)
            if len(gaps) and gaps.min() < 0.4 and (given := tracks["id"][gaps.argmin()]) not in ids[i][-1:]:
                ids[i].append(int(given))
    return ids
