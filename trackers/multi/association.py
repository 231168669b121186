"""How much likelier each detection is to be each track's than nobody's. Gains and costs are log likelihood ratios."""

import numpy as np

from trackers.arrays import Array
from trackers.ground.shadows import covered
from trackers.ground.stature import adult_height_px
from trackers.ground.view import View, project
from trackers.jit import kernel
from trackers.multi import appearance, geodesic
from trackers.multi.kalman import ASPECT_SPREAD, FEET_ONLY, NO_FEET, STATURE_SPREAD, WHOLE, figure, fuse, spread
from trackers.multi.measurements import CUT, FOREGROUND, NOISE, PLAIN, SAME_FEET, SCORE, X, Y, resized
from trackers.multi.state import STRONG_SCORE, State, Tuning

GATE = 4.0  # standard deviations
PERSON_M2 = 1.7**2  # one square box height
NEVER = -1e3
OPEN_RATE, COVERED_RATE = 0.9, 0.3  # the chance that a look finds someone in plain view, and someone covered
MISS_RUN_S = 1.0  # missed for this long, they are half as likely to be found
DIRECT_S = 1.5  # ... and after this long they can only come back as a candidate
CANDIDATE_COST = 2.0  # less its evidence: a known person has the first claim
FAINT_CLAIM = 0.05  # a faint candidate gets only what nobody else can use
CUT_COST = 2.0  # of taking a short box for the top of a person
RESIZE_COST = 1.0  # of taking a box of another height, on the same feet, for theirs
STOP_COST = 1.5  # of taking a box at their last place for someone who has stopped short
SHAPE_COST = 3.0  # the most for a box of another width, since a bag or a neighbour widens it
SIZE_GAIN = 2.0  # the log density of a height that fits, which is known to about 5%
COLOUR_WEIGHT = 6.0  # as so many independent pixels
# The odds, against walking on, that a hidden person stops or turns; that they are no longer there at all; and the
# same behind an occluder or a vehicle
WANDER, GONE, GONE_SHELTERED = 0.02, 0.3, 0.03
SHELTER_GAIN = 1.5  # nobody comes from nowhere behind an occluder


@kernel
def log_odds(probability: float) -> float:
    return np.log(probability / (1 - probability))


@kernel
def detection_rate(s: State) -> float:
    """The chance that a look finds this person. Misses come in runs."""
    rate = COVERED_RATE + (OPEN_RATE - COVERED_RATE) * s.visible
    return rate / (1 + s.missed_s / MISS_RUN_S)


@kernel
def explain(view: View, s: State, row: Array, emerged_m: Array, scratch: Array, p: Tuning) -> tuple[float, float, int]:
    """The log density of a measurement if a person walked on, and if they stopped or turned; and its cut."""
    mean, covariance, cut, box = scratch[5], scratch[:5], int(row[CUT]), s.box_ltrb
    height, cost = box[3] - box[1], 0.0
    short = cut == WHOLE and not s.diverted and row[3] - row[1] < 0.8 * height and row[3] < box[3] - 0.15 * height
    if short and covered(view, view.fronts, (row[0] + row[2]) / 2, (row[3] + box[3]) / 2, box[3]):
        cut, cost = NO_FEET, CUT_COST
    elif cut == WHOLE and s.id and resized(view, row, box):
        cut, cost = FEET_ONLY, RESIZE_COST  # an umbrella is in one box and not in the next, or they have bent down
    for i in range(5):
        mean[i] = s.mean[i]
        for j in range(5):
            covariance[i, j] = s.covariance[i, j]
    position, size = fuse(view, mean, covariance, row, cut, row[NOISE], p)
    if cut == WHOLE or row[CUT] == NO_FEET:
        cost = min(0.5 * (np.log(shape(view, s, row) / s.aspect) / ASPECT_SPREAD) ** 2, SHAPE_COST)
    if row[CUT] == NO_FEET:
        size += SIZE_GAIN  # their width stands in for their height
    stopped = -STOP_COST if _stopped(view, s, row) else NEVER
    if s.steps == 0:
        return position + size - cost, stopped, cut

    # A hidden person walked on, or else is anywhere that a cheap path leads.
    detour = geodesic.PATH_WEIGHT * geodesic.detour_s(s, emerged_m[0], emerged_m[1])
    walked = position + size - (detour if s.walled else 0.0)
    depth_m = project(view, row[X], row[Y])[2]
    misfit = np.log((row[3] - row[1]) / adult_height_px(view, row[3], depth_m)) - s.mean[4]
    misfit /= np.hypot(STATURE_SPREAD / 2, row[NOISE])
    turned = np.log(WANDER * PERSON_M2 / s.spread_m2) - detour
    turned += SIZE_GAIN - 0.5 * misfit**2
    cost += np.log(s.walking + WANDER + (GONE_SHELTERED if s.sheltered else GONE))
    cost -= SHELTER_GAIN * s.sheltered
    return max(walked - cost, NEVER), max(turned - cost, stopped), cut


@kernel
def shape(view: View, s: State, row: Array) -> float:
    """A measurement's width over its height, which is the person's own where the feet are out of the picture."""
    height = figure(view, s.mean)[2] if row[CUT] == NO_FEET else row[3] - row[1]
    return view.pixel_aspect * (row[2] - row[0]) / height


@kernel
def _stopped(view: View, s: State, row: Array) -> bool:
    """Whether a box stands just where someone was a moment ago. At a kerb, people halt faster than the filter can."""
    if not (s.id and s.unseen_s < 1.0 < s.age_s and row[CUT] == WHOLE and row[SCORE] >= STRONG_SCORE):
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
        if s.missed_s > DIRECT_S:
            continue
        u, v, height = figure(view, s.mean)
        v -= height / 2
        across, down = spread(view, s)
        across, down = GATE * across + 0.4 * height / view.pixel_aspect, GATE * down + 0.5 * height
        prior = log_odds(detection_rate(s)) - p.clutter - p.hidden_cost * s.missed_s
        if s.id == 0:
            prior -= max(CANDIDATE_COST - max(s.evidence, 0.0), 0.5)
        for d in range(len(rows)):
            if abs(centres_u[d] - u) > across or abs(centres_v[d] - v) > down:
                continue
            walked, turned, _ = explain(view, s, rows[d], rows[d, X:], scratch, p)
            gain = prior + (np.logaddexp(walked, turned) if turned > NEVER else walked)
            # The longer someone is missed, the likelier a weak box is clutter, unless it is no part of the street.
            gain += min(log_odds(rows[d, SCORE]), 0.0) * (1 if rows[d, FOREGROUND] >= PLAIN else 1 + s.missed_s)
            if len(colours) and s.has_colours and gain > -2 * COLOUR_WEIGHT:
                gain += COLOUR_WEIGHT * appearance.likeness(s, colours[d], total, people)
            table[t, d] = FAINT_CLAIM * gain if s.faint and gain > 0 else gain
    return table
