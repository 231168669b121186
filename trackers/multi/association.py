"""How much likelier each detection is to be each track's than nobody's."""

from typing import Any

import numpy as np

from trackers.arrays import Array
from trackers.ground.shadows import covered
from trackers.ground.stature import adult_height_px
from trackers.ground.view import AREA, depth_inside_m, project, unproject
from trackers.jit import kernel
from trackers.multi import appearance, geodesic
from trackers.multi.kalman import (
    ASPECT,
    FEET_ONLY,
    LYING,
    NO_FEET,
    NO_HEAD,
    STATURE_SPREAD,
    WHOLE,
    aspect,
    figure,
    fuse,
    spread,
)

SCORE, CUT, NOISE, INDEX, RIDING, FOREGROUND, X, Y = range(4, 12)  # the columns of a measurement, after its box
AREA_MARGIN_M = 0.5  # so that someone on the area's edge does not flicker
GATE = 4.0  # standard deviations
PERSON_M2 = 1.7**2  # one square box height
HIGHEST_LYING, SHORTEST_LYING, LONGEST_LYING = 0.6, 0.45, 1.5  # of an adult's height
LYING_NOISE = 0.25  # of their height: they may lie to either side of where they stood
FAINT_CLAIM = 0.05  # a faint candidate gets only what nobody else can use
RESIZED = 0.2  # the log of a change in height that no step explains
SAME_FEET = 0.1  # of the height
NEVER = -1e3


@kernel
def measure(context: Array, boxes_ltrb: Array, scores: Array, riding: Array, foreground: Array, jitter: float) -> Array:
    """The usable detections, as rows."""
    view, p = context[0].scene, context[0].tuning
    rows, count = np.empty((len(scores), Y + 1)), 0
    for d in range(len(scores)):
        left, top, right, bottom = boxes_ltrb[d, 0], boxes_ltrb[d, 1], boxes_ltrb[d, 2], boxes_ltrb[d, 3]
        if not (1 <= right - left < 4 * view.width_px and 1 <= bottom - top < 4 * view.height_px and scores[d] > 0):
            continue
        if right < 0 or left > view.width_px or bottom < 0 or top > view.height_px:
            continue
        x_m, y_m, depth_m = unproject(view, (left + right) / 2, bottom)
        if np.isnan(depth_m) or depth_inside_m(view, AREA, x_m, y_m) < -AREA_MARGIN_M:
            continue
        # A box that runs well past the frame's edge is the detector's guess at the whole person.
        slack_px, score = 1.5 + 0.015 * (bottom - top), min(max(scores[d], 0.01), 0.99)
        cut = NO_FEET if abs(bottom - view.height_px) < slack_px else NO_HEAD if abs(top) < slack_px else WHOLE
        noise = np.hypot(jitter, p.noise_floor) * (1 + p.weak_noise * (1 - score))
        adult_px = adult_height_px(view, bottom, depth_m)
        length = (right - left) * view.pixel_aspect / adult_px
        if cut == WHOLE and lies(view, boxes_ltrb[d]) and SHORTEST_LYING < length < LONGEST_LYING:
            # All that such a box tells is where they are. It stands for them as they would stand there.
            half_px, middle_px = ASPECT * adult_px / view.pixel_aspect / 2, (left + right) / 2
            left, top, right = middle_px - half_px, bottom - adult_px, middle_px + half_px
            cut, noise = LYING, LYING_NOISE
        values = left, top, right, bottom, score, float(cut), noise, float(d), riding[d], foreground[d], x_m, y_m
        for column, value in enumerate(values):
            rows[count, column] = value
        count += 1
    return rows[:count]


@kernel
def lies(view: Any, box: Array) -> bool:
    """Whether a box is low, and longer than it is high."""
    left, top, right, bottom = box[0], box[1], box[2], box[3]
    adult_px = adult_height_px(view, bottom, unproject(view, (left + right) / 2, bottom)[2])
    return bool(bottom - top < min(HIGHEST_LYING * adult_px, (right - left) * view.pixel_aspect))


@kernel
def same_feet(view: Any, a: Array, b: Array) -> bool:
    """Whether two boxes stand on one spot, as no two people do."""
    near_px = SAME_FEET * max(a[3] - a[1], b[3] - b[1])
    return abs(a[3] - b[3]) < near_px and view.pixel_aspect * abs(a[0] + a[2] - b[0] - b[2]) / 2 < near_px


@kernel
def log_odds(probability: float) -> float:
    return np.log(probability / (1 - probability))


@kernel
def detection_rate(s: Any, p: Any) -> float:
    """The chance that a look finds this person. Misses come in runs."""
    rate = p.covered_rate + (p.detection_rate - p.covered_rate) * s.visible
    return rate / (1 + s.missed_s / p.miss_memory_s)


@kernel
def explain(view: Any, s: Any, row: Array, emerged_m: Array, scratch: Array, p: Any) -> tuple[float, float, int]:
    """The log density of a measurement if a person walked on, and if they stopped or turned; and its cut."""
    mean, covariance, cut, box = scratch[5], scratch[:5], int(row[CUT]), s.box_ltrb
    height, cost = box[3] - box[1], 0.0
    short = cut == WHOLE and not s.diverted and row[3] - row[1] < 0.8 * height and row[3] < box[3] - 0.15 * height
    if short and covered(view, view.fronts, (row[0] + row[2]) / 2, (row[3] + box[3]) / 2, box[3]):
        cut, cost = NO_FEET, p.cut_cost
    elif cut == WHOLE and s.id and abs(np.log((row[3] - row[1]) / height)) > RESIZED and same_feet(view, row, box):
        cut, cost = FEET_ONLY, p.resize_cost  # an umbrella is in one box and not in the next, or they have bent down
    for i in range(5):
        mean[i] = s.mean[i]
        for j in range(5):
            covariance[i, j] = s.covariance[i, j]
    position, size = fuse(view, mean, covariance, row, cut, row[NOISE], p)
    if cut == WHOLE:
        cost = min(0.5 * (np.log(aspect(view, row) / s.aspect) / p.aspect_spread) ** 2, 3.0)
    stopped = -p.stop_cost if _stopped(view, s, row, p) else NEVER
    if s.steps == 0:
        return position + size - cost, stopped, cut

    # A hidden person walked on, or else is anywhere that a cheap path leads.
    detour = p.path_weight * geodesic.detour_s(s, emerged_m[0], emerged_m[1])
    walked = position + size - (detour if s.walled else 0.0)
    depth_m = project(view, row[X], row[Y])[2]
    misfit = np.log((row[3] - row[1]) / adult_height_px(view, row[3], depth_m)) - s.mean[4]
    misfit /= np.hypot(STATURE_SPREAD / 2, row[NOISE])
    turned = np.log(p.wander * PERSON_M2 / s.spread_m2) - detour
    turned += 2.0 - 0.5 * misfit**2
    cost += np.log(s.walking + p.wander + (p.gone_sheltered if s.sheltered else p.gone))
    cost -= p.shelter_gain * s.sheltered
    return max(walked - cost, NEVER), max(turned - cost, stopped), cut


@kernel
def _stopped(view: Any, s: Any, row: Array, p: Any) -> bool:
    """Whether a box stands just where someone was a moment ago. At a kerb, people halt faster than the filter can."""
    if not (s.id and s.unseen_s < 1.0 < s.age_s and row[CUT] == WHOLE and row[SCORE] >= p.start_score):
        return False
    u, v, _ = project(view, s.seen[0], s.seen[1])
    height = s.box_ltrb[3] - s.box_ltrb[1]
    near = np.hypot(view.pixel_aspect * ((row[0] + row[2]) / 2 - u), row[3] - v) < SAME_FEET * height
    return near and 0.65 < (row[3] - row[1]) / height < 1.5


@kernel
def gains(context: Array, states: Array, live: Array, rows: Array, colours: Array) -> Array:
    """Log likelihood ratios, tracks by detections, against the track being missed and the detection being new."""
    view, p = context[0].scene, context[0].tuning
    table, scratch = np.full((len(live), len(rows)), NEVER), np.empty((6, 5))
    total, people = appearance.everyone(states, live[: len(live) if len(colours) else 0])
    centres_u, centres_v = (rows[:, 0] + rows[:, 2]) / 2, (rows[:, 1] + rows[:, 3]) / 2
    for t in range(len(live)):
        s = states[live[t]]
        if s.missed_s > p.direct_s:
            continue
        u, v, height = figure(view, s.mean)
        v -= height / 2
        across, down = spread(view, s)
        across, down = GATE * across + 0.4 * height / view.pixel_aspect, GATE * down + 0.5 * height
        prior = (
            log_odds(detection_rate(s, p))
            - p.clutter
            - (max(p.candidate_cost - max(s.evidence, 0.0), 0.5) if s.id == 0 else 0.0)
        )
        prior -= p.hidden_cost * min(s.missed_s, 3.0)
        for d in range(len(rows)):
            if abs(centres_u[d] - u) > across or abs(centres_v[d] - v) > down:
                continue
            walked, turned, _ = explain(view, s, rows[d], rows[d, X:], scratch, p)
            gain = prior + (np.logaddexp(walked, turned) if turned > NEVER else walked)
            gain += p.score_gain * min(log_odds(rows[d, SCORE]), 0.0) * (1 + min(s.missed_s, 2.0))
            if len(colours) and s.has_colours and gain > -2 * p.colour_weight:
                gain += p.colour_weight * appearance.likeness(s, colours[d], total, people)
            table[t, d] = FAINT_CLAIM * gain if s.faint and gain > 0 else gain
    return table
