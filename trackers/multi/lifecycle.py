"""What each frame does to a track: it is predicted, looked for, and then found or missed."""

import numpy as np

from trackers.arrays import Array
from trackers.boxes import area, shared_area
from trackers.ground.shadows import cast_shadow, hidden_share, reset_shadows
from trackers.ground.stature import TRUSTED, adult_height_px, learn_size, size_variance
from trackers.ground.view import AREA, FOOTPRINTS, View, depth_inside_m, project
from trackers.jit import kernel
from trackers.multi import appearance, births, edges, geodesic, kalman, trails
from trackers.multi.association import detection_rate, explain, log_odds, shape
from trackers.multi.births import CONFIRM_EVIDENCE
from trackers.multi.kalman import WHOLE
from trackers.multi.measurements import AREA_MARGIN_M, CLIPPED, CUT, NOISE, RIDING, SCORE, X, Y, lies
from trackers.multi.state import INDEPENDENT_S, RETIRED, STRONG_SCORE, State, Tuning, mark_seen

TEACH_EVERY_M = 1.0
WALL_M = 0.3  # so that no step jumps a thin wall
CANDIDATE_S = 1.0  # the longest that a candidate goes unseen
JITTER_SAMPLES = 500
# Other cameras repeat their errors from frame to frame, and have a calibration of their own. So their advice counts as
# one fresh measurement in so many frames: for someone who is hidden, and for someone who is seen.
ADVICE_INFLATION, ADVICE_M, HIDDEN_FRAMES, SEEN_FRAMES = 4.0, 0.1, 2.0, 8.0
JUST_SEEN_S = 0.05
FOLLOW_NOISE = 0.7  # of a position from between looks, over a detection's
SHAPE_MEMORY_S, RIDING_MEMORY_S, COLOUR_MEMORY_S = 0.5, 2.0, 3.0  # a box's width changes with each step
LEAST_EVIDENCE, MOST_EVIDENCE = -2.0, 6.0
MISS_WEIGHT = 0.5  # misses come in runs, so each says half as much
# A hidden person's box is reported at odds of 2 to 1, if it is good to a fifth of their height and in the picture.
REPORT_EVIDENCE, REPORT_SPREAD, REPORT_SHARE = 0.7, 0.2, 0.9
# How long someone is kept unseen: behind an occluder or a vehicle, once they have left, and elsewhere
SHELTERED_S, OUTSIDE_S, HIDDEN_S = 30.0, 0.5, 7.0
GIVE_UP_S = 2.5  # ... or until their best path costs this much


@kernel
def predict(context: Array, states: Array, live: Array, dt_s: float) -> None:
    view, p = context[0].scene, context[0].tuning
    for slot in live:
        s = states[slot]
        kalman.advance(s.mean, s.covariance, dt_s, p)
        kalman.place_box(view, s)
        s.age_s, s.unseen_s, s.unlooked_s = s.age_s + dt_s, s.unseen_s + dt_s, s.unlooked_s + dt_s
        s.detection, s.miss_cost = -1, 0.0


@kernel
def nudge(context: Array, states: Array, live: Array, followed: Array, jitter: float) -> None:
    """Take in rows of an id and a box from a single-object tracker. They say where someone is, never that they are."""
    view, p = context[0].scene, context[0].tuning
    for row in followed:
        for slot in live:
            if states[slot].id == row[0] and np.isfinite(row).all():
                kalman.update(
                    view, states[slot], row[1:], kalman.CENTRE_ONLY, FOLLOW_NOISE * np.hypot(jitter, p.noise_floor), p
                )
                kalman.place_box(view, states[slot])


@kernel
def guide(context: Array, states: Array, live: Array, advice: Array) -> None:
    """Take in where other cameras see people. It settles their distance, and keeps hidden tracks on them."""
    view = context[0].scene
    for person in advice:
        for slot in live:
            s = states[slot]
            if s.id != person.id or not edges.in_frame(view, s.box_ltrb) > 0:
                continue
            frames = HIDDEN_FRAMES if s.missed_s else SEEN_FRAMES
            kalman.draw_towards(
                s, person.xy_m, person.covariance, frames * ADVICE_INFLATION, np.sqrt(frames) * ADVICE_M
            )
            if s.missed_s:
                unlooked_s = s.unlooked_s
                mark_seen(s)
                s.unseen_s, s.missed_s, s.unlooked_s = JUST_SEEN_S, JUST_SEEN_S, unlooked_s
                kalman.place_box(view, s)


@kernel
def look(context: Array, states: Array, live: Array, looked_ltrb: Array, vehicles_ltrb: Array) -> None:
    """Cast this frame's shadows, and note for each track whether the detector had a chance to see it."""
    view = context[0].scene
    reset_shadows(view, vehicles_ltrb)
    for slot in live:
        if states[slot].id and states[slot].missed_s == 0:
            cast_shadow(view, view.fronts, states[slot].box_ltrb)
    for slot in live:
        s = states[slot]
        box = s.box_ltrb
        s.visible = 1 - hidden_share(view, view.fronts, (box[0] + box[2]) / 2, box[3], box[3] - box[1])
        in_frame = edges.in_frame(view, box)
        s.looked = in_frame < 0.2 * s.shown  # there is nothing to look at
        for region in looked_ltrb:
            s.looked |= shared_area(box, region) >= 0.95 * in_frame * area(box)


@kernel
def settle(
    context: Array, states: Array, live: Array, rows: Array, colours: Array, table: Array, pairs: Array, jitter: Array
) -> Array:
    """Apply an assignment. `jitter` holds the detector's, and a count. Returns each detection's slot, or -1."""
    view, p = context[0].scene, context[0].tuning
    owners, scratch = np.full(len(rows), -1), np.empty((6, 5))
    for k in range(pairs.shape[1]):
        if table[pairs[0, k], pairs[1, k]] > 0:
            states[live[pairs[0, k]]].detection, owners[pairs[1, k]] = pairs[1, k], live[pairs[0, k]]
    for slot in live:
        s = states[slot]
        if s.detection >= 0:
            row = rows[s.detection]
            if len(colours) and s.visible == 1:
                memory_s = min(COLOUR_MEMORY_S, s.age_s)
                appearance.remember(s, colours[s.detection], s.unlooked_s / (memory_s + s.unlooked_s + 1e-9))
            if s.id == 0:
                trails.found(view, states, live, s, row)
            _hit(view, s, row, scratch, jitter, p)
            if row[SCORE] >= STRONG_SCORE and s.evidence >= CONFIRM_EVIDENCE:
                _teach(view, states, live, s, row)
        elif s.looked:
            _miss(view, s, p)
    return owners


@kernel
def _hit(view: View, s: State, row: Array, scratch: Array, jitter: Array, p: Tuning) -> None:
    walked, turned, cut = explain(view, s, row, row[X:], scratch, p)
    score, height = row[SCORE], row[3] - row[1]
    if cut == WHOLE and s.id and s.missed_s == 0 and score >= STRONG_SCORE:
        error = abs(np.log(height / (s.box_ltrb[3] - s.box_ltrb[1]))) / (1 + p.weak_noise * (1 - score))
        jitter[1] = min(jitter[1] + 1, JITTER_SAMPLES)
        jitter[0] += (1.25 * min(error, 4 * jitter[0] + 0.01) - jitter[0]) / jitter[1]  # 1.25 makes it a deviation
    if turned > walked + 1:
        kalman.start(view, s, row, cut, row[NOISE], p)
    else:
        kalman.update(view, s, row, cut, row[NOISE], p)
    if cut == WHOLE or row[CUT] == kalman.NO_FEET:
        rate = max(1 - np.exp(-s.unseen_s / SHAPE_MEMORY_S), s.unseen_s / (s.age_s + s.unseen_s + 1e-9))
        s.aspect += rate * score * (shape(view, s, row) - s.aspect)

    s.lying = row[CUT] == kalman.LYING or lies(view, row)
    # The bike of a rider at the bottom edge is out of the picture, so to find none there says nothing.
    if not np.isnan(row[RIDING]) and (row[CUT] != kalman.NO_FEET or births.on_bike(row) > s.riding):
        elapsed_s = min(s.unlooked_s, 0.5)
        s.bike_looks_s += s.unlooked_s
        s.riding += (births.on_bike(row) - s.riding) * elapsed_s / (min(s.bike_looks_s, RIDING_MEMORY_S) + 0.5)

    weight = min(s.unlooked_s / INDEPENDENT_S, 1.0)
    support = log_odds(score) - log_odds(STRONG_SCORE)
    if s.id == 0:
        s.evidence = max(s.evidence, LEAST_EVIDENCE) + weight * births.support(view, s, row)
    elif support > 0:
        s.evidence = max(s.evidence + weight * support, REPORT_EVIDENCE)
    s.evidence = min(s.evidence, MOST_EVIDENCE)
    mark_seen(s)
    kalman.place_box(view, s)
    s.clipped, s.shown = row[CLIPPED] > 0, edges.above_bottom(view, s.box_ltrb)


@kernel
def _miss(view: View, s: State, p: Tuning) -> None:
    """The detector looked and did not find them. That counts against them only as far as they were in plain view."""
    weight = min(s.unlooked_s / INDEPENDENT_S, 1.0)
    s.miss_cost = -MISS_WEIGHT * weight * np.log(1 - detection_rate(s) * s.visible)
    s.evidence -= s.miss_cost
    trails.missed(s)
    s.missed_s, s.unlooked_s = s.unseen_s, 0.0
    if s.id == 0:
        if (s.evidence < LEAST_EVIDENCE and s.trail < trails.MISS_WORTH) or s.unseen_s > CANDIDATE_S:
            s.evidence = RETIRED
        return
    u, v, height = kalman.figure(view, s.mean)
    covered = hidden_share(view, view.solid_fronts, u, v, height)
    if p.geodesics:
        while (s.steps + 1) * geodesic.STEP_S <= s.unseen_s + 1e-6 and s.least_cost < np.inf:
            geodesic.step(view, s)
        s.walled |= s.steps > 0 and depth_inside_m(view, FOOTPRINTS, s.mean[0], s.mean[1]) > -WALL_M
        s.diverted = s.sheltered and (
            s.diverted or covered == 0 or depth_inside_m(view, FOOTPRINTS, s.mean[0], s.mean[1]) > 0
        )
        kalman.place_box(view, s)
    else:
        s.sheltered |= covered >= 0.75
    # Someone who stands with only their head in the picture has not left it.
    left = edges.in_frame(view, s.box_ltrb) < 0.5 * s.shown
    left |= depth_inside_m(view, AREA, s.mean[0], s.mean[1]) < -AREA_MARGIN_M
    patience_s = SHELTERED_S if s.sheltered else OUTSIDE_S if left else HIDDEN_S
    if s.unseen_s > patience_s or (s.least_cost > GIVE_UP_S and not s.sheltered) or s.least_cost == np.inf:
        s.evidence = RETIRED


@kernel
def _teach(view: View, states: Array, live: Array, s: State, row: Array) -> None:
    """Refine the size model from someone who walks, which no poster does, or from anyone while it is only a guess."""
    walked = np.hypot(s.mean[0] - s.taught_at_m[0], s.mean[1] - s.taught_at_m[1]) >= TEACH_EVERY_M
    variance = size_variance(view, row[3])
    if row[CUT] != WHOLE or not (walked or variance > (1.5 * TRUSTED) ** 2):
        return
    s.taught_at_m[0], s.taught_at_m[1] = s.mean[0], s.mean[1]
    # Every box must keep its size, unless the step is small enough to be lost in a stature's own drift.
    affected = live if variance > 0.03**2 else live[:0]
    _shift_statures(view, states, affected, 1.0)
    learn_size(view, row[3], project(view, row[X], row[Y])[2], row[3] - row[1])
    _shift_statures(view, states, affected, -1.0)


@kernel
def _shift_statures(view: View, states: Array, live: Array, sign: float) -> None:
    for slot in live:
        mean = states[slot].mean
        _, v, depth_m = project(view, mean[0], mean[1])
        mean[4] += sign * np.log(adult_height_px(view, v, depth_m))


@kernel
def report(context: Array, states: Array, live: Array, tracks: Array, as_detected: bool) -> None:
    """Boxes are of whole figures, or `as_detected`: ending at the picture's edge where the detector's did."""
    view = context[0].scene
    for t in range(len(live)):
        s, track = states[live[t]], tracks[t]
        track.id, track.age_s, track.unseen_s, track.unlooked_s = s.id, s.age_s, s.unseen_s, s.unlooked_s
        track.hidden, track.faint, track.riding, track.lying = s.missed_s > 0, s.faint, s.riding, s.lying
        for i in range(2):
            track.xy_m[i], track.velocity_mps[i] = (s.best_m[i], 0.0) if s.diverted else (s.mean[i], s.mean[i + 2])
        for i in range(4):
            track.box_ltrb[i] = s.box_ltrb[i]
            for j in range(4):
                track.covariance[i, j] = s.covariance[i, j]
        _, foot_v_px, depth_m = project(view, track.xy_m[0], track.xy_m[1])
        track.stature = (s.box_ltrb[3] - s.box_ltrb[1]) / adult_height_px(view, foot_v_px, depth_m)
        sharp = not s.diverted and kalman.spread(view, s)[0] < REPORT_SPREAD * (s.box_ltrb[3] - s.box_ltrb[1])
        guessed = sharp and s.evidence >= REPORT_EVIDENCE and edges.in_frame(view, s.box_ltrb) > REPORT_SHARE
        track.located = s.id > 0 and (guessed or not track.hidden)
        if as_detected and s.clipped and edges.in_frame(view, s.box_ltrb) > 0:
            edges.clip(view, track.box_ltrb)
