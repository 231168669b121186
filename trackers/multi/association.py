"""How much likelier each detection is to be each track's than nobody's."""

from typing import Any

import numpy as np

from trackers.arrays import Array
from trackers.ground.shadows import covered
from trackers.ground.view import AREA, depth_inside_m, unproject
from trackers.jit import kernel
from trackers.multi import appearance, geodesic
from trackers.multi.kalman import NO_FEET, NO_HEAD, STATURE_SPREAD, WHOLE, figure, fuse, spread

SCORE, CUT, NOISE, X, Y = 4, 5, 6, 7, 8  # the columns of a measurement, after its box
AREA_MARGIN_M = 0.5  # so that someone on the area's edge does not flicker
GATE = 4.0  # standard deviations
PERSON_M2 = 1.7**2  # one square box height
NEVER = -1e3


@kernel
def measure(view: Any, boxes_ltrb: Array, scores: Array, jitter: float, p: Any) -> Array:
    """The usable detections, each with its score, cut, noise and ground position."""
    rows, count = np.empty((len(scores), 9)), 0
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
        for column, value in enumerate((left, top, right, bottom, score, float(cut), noise, x_m, y_m)):
            rows[count, column] = value
        count += 1
    return rows[:count]


@kernel
def log_odds(probability: float) -> float:
    return np.log(probability / (1 - probability))


@kernel
def detection_rate(s: Any, p: Any) -> float:
    """The chance that a look finds this person. Misses come in runs."""
    rate = p.covered_rate + (p.detection_rate - p.covered_rate) * s.visible
    return rate / (1 + s.missed_s / p.miss_memory_s)


@kernel
def explain(view: Any, s: Any, row: Array, scratch: Array, p: Any) -> tuple[float, int, bool]:
    """The log density of a measurement given a track, the cut that fits best, and whether they must have turned."""
    mean, covariance, cut, box = scratch[5], scratch[:5], int(row[CUT]), s.box_ltrb
    height, cost = box[3] - box[1], 0.0
    short = cut == WHOLE and not s.diverted and row[3] - row[1] < 0.8 * height and row[3] < box[3] - 0.15 * height
    if short and covered(view, view.fronts, (row[0] + row[2]) / 2, (row[3] + box[3]) / 2, box[3]):
        cut, cost = NO_FEET, p.cut_cost
    for i in range(5):
        mean[i] = s.mean[i]
        for j in range(5):
            covariance[i, j] = s.covariance[i, j]
    position, size = fuse(view, mean, covariance, row, cut, row[NOISE], p)
    if cut == WHOLE:
        cost = min(0.5 * (np.log((row[2] - row[0]) / (row[3] - row[1]) / s.aspect) / p.aspect_spread) ** 2, 3.0)
    if s.steps == 0:
        return position + size - cost, cut, False

    # A hidden person walked on, or else is anywhere that a cheap path leads.
    walked = position + size - p.walk_weight * min(geodesic.detour_s(s, mean[0], mean[1]), p.beam_s)
    mean[0], mean[1], mean[4] = row[X], row[Y], s.mean[4]
    misfit = np.log((row[3] - row[1]) / figure(view, mean)[2]) / np.hypot(STATURE_SPREAD / 2, row[NOISE])
    turned = np.log(p.wander * PERSON_M2 / s.spread_m2) - p.path_weight * geodesic.detour_s(s, row[X], row[Y])
    turned += 2.0 - 0.5 * misfit**2
    cost += p.gone_weight * s.least_cost - p.shelter_gain * s.sheltered
    return np.logaddexp(walked, turned) - cost, cut, turned > walked + 1


@kernel
def gains(view: Any, states: Array, live: Array, rows: Array, colours: Array, p: Any) -> Array:
    """Log likelihood ratios, tracks by detections, against the track being missed and the detection being new."""
    table, scratch = np.full((len(live), len(rows)), NEVER), np.empty((6, 5))
    total, people = appearance.everyone(states, live[: len(live) if len(colours) else 0])
    centres_u, centres_v = (rows[:, 0] + rows[:, 2]) / 2, (rows[:, 1] + rows[:, 3]) / 2
    for t in range(len(live)):
        s = states[live[t]]
        u, v, height = figure(view, s.mean)
        v -= height / 2
        across, down = spread(view, s)
        across, down = GATE * across + 0.4 * height, GATE * down + 0.5 * height
        prior = log_odds(detection_rate(s, p)) - p.clutter - (p.candidate_cost if s.id == 0 else 0.0)
        for d in range(len(rows)):
            near = abs(centres_u[d] - u) < across and abs(centres_v[d] - v) < down
            if not (near or (s.steps and geodesic.detour_s(s, rows[d, X], rows[d, Y]) < np.inf)):
                continue
            gain = prior + explain(view, s, rows[d], scratch, p)[0]
            gain += p.score_gain * min(log_odds(rows[d, SCORE]), 0.0) * (1 + min(s.missed_s, 2.0))
            if len(colours) and s.has_colours and gain > -2 * p.colour_weight:
                gain += p.colour_weight * appearance.likeness(s, colours[d], total, people)
            table[t, d] = gain
    return table
