"""What each frame does to a track: it is predicted, looked for, found or missed, born, confirmed and retired."""

from typing import Any

import numpy as np

from trackers.arrays import Array
from trackers.boxes import area, shared_area
from trackers.ground.camera import PERSON_HEIGHT_M
from trackers.ground.shadows import cast_shadow, clear_shadows, hidden_share
from trackers.ground.stature import TRUSTED, adult_height_px, learn_size, size_variance
from trackers.ground.view import AREA, depth_inside_m, project
from trackers.jit import kernel
from trackers.multi import appearance, geodesic, kalman
from trackers.multi.association import AREA_MARGIN_M, CUT, NOISE, SCORE, X, Y, detection_rate, explain, log_odds
from trackers.multi.kalman import WHOLE

SHORTEST_M, TALLEST_M = 0.75, 2.6  # a toddler; a cyclist in a generous box
EDGE_M = 1.5
TEACH_EVERY_M = 1.0
RETIRED = -np.inf


@kernel
def predict(view: Any, states: Array, live: Array, dt_s: float, p: Any) -> None:
    for slot in live:
        s = states[slot]
        kalman.advance(s.mean, s.covariance, dt_s, p)
        kalman.place_box(view, s)
        s.age_s, s.unseen_s, s.unlooked_s = s.age_s + dt_s, s.unseen_s + dt_s, s.unlooked_s + dt_s


@kernel
def look(view: Any, states: Array, live: Array, looked_ltrb: Array, vehicles_ltrb: Array) -> None:
    """Cast this frame's shadows, and note for each track whether the detector had a chance to see it."""
    clear_shadows(view)
    for box in vehicles_ltrb:
        cast_shadow(view, box)
    for slot in live:
        if states[slot].id and states[slot].missed_s == 0:
            cast_shadow(view, states[slot].box_ltrb)
    for slot in live:
        s = states[slot]
        box = s.box_ltrb
        u, height = (box[0] + box[2]) / 2, box[3] - box[1]
        s.visible = 1 - hidden_share(view, view.fronts, u, box[3], height)
        in_frame = _in_frame(view, box)
        looked = in_frame < 0.2  # there is nothing to look at
        for region in looked_ltrb:
            looked |= shared_area(box, region) >= 0.95 * in_frame * area(box)
        s.look_s = s.unlooked_s if looked else 0.0


@kernel
def hit(view: Any, s: Any, row: Array, scratch: Array, p: Any) -> float:
    """Update a track with its detection. Returns the error in its height, or NaN if that says nothing of jitter."""
    _, cut, turned = explain(view, s, row, scratch, p)
    error = np.log((row[3] - row[1]) / (s.box_ltrb[3] - s.box_ltrb[1]))
    steady = cut == WHOLE and s.id > 0 and s.missed_s == 0 and row[SCORE] >= p.start_score
    if turned:
        kalman.start(view, s, row, cut, row[NOISE], p)
    else:
        kalman.fuse(view, s.mean, s.covariance, row, cut, row[NOISE], p)
    if cut == WHOLE:
        rate = max(1 - np.exp(-s.unseen_s / p.aspect_memory_s), s.unseen_s / (s.age_s + s.unseen_s + 1e-9))
        s.aspect += rate * row[SCORE] * ((row[2] - row[0]) / (row[3] - row[1]) - s.aspect)
    s.diverted = False
    kalman.place_box(view, s)
    for edge in range(4 if cut == WHOLE else 0):
        s.box_ltrb[edge] += p.box_pull * row[SCORE] * (row[edge] - s.box_ltrb[edge])
    weight = min(s.unlooked_s / p.independent_s, 1.0)
    support = p.hit_evidence + log_odds(row[SCORE]) - log_odds(p.neutral_score)
    if s.id:
        s.evidence = max(s.evidence + weight * max(support, 0.0), p.report_evidence if support > 0 else s.evidence)
    else:
        s.evidence += weight * (support - p.size_evidence * _oddness(view, s))
    s.evidence = min(s.evidence, p.most_evidence)
    _mark_seen(s)
    return abs(error) / (1 + p.weak_noise * (1 - row[SCORE])) if steady else np.nan


@kernel
def miss(view: Any, s: Any, p: Any) -> None:
    """The detector looked and did not find them. That counts against them only as far as they were in plain view."""
    s.evidence += p.miss_evidence * min(s.look_s / p.independent_s, 1.0) * np.log(1 - detection_rate(s, p) * s.visible)
    s.missed_s, s.unlooked_s = s.unseen_s, 0.0
    if s.id == 0:
        if s.evidence < p.least_evidence or s.unseen_s > 1.0:
            s.evidence = RETIRED
        return
    while p.geodesics and (s.steps + 1) * geodesic.STEP_S <= s.unseen_s + 1e-6 and s.least_cost < np.inf:
        geodesic.step(view, s, p)
    u, v, height = kalman.figure(view, s.mean)
    s.diverted = s.sheltered and (s.diverted or hidden_share(view, view.fixed_fronts, u, v, height) == 0)
    kalman.place_box(view, s)
    left = _in_frame(view, s.box_ltrb) < 0.5 or depth_inside_m(view, AREA, s.mean[0], s.mean[1]) < -AREA_MARGIN_M
    patience_s = p.sheltered_s if s.sheltered else p.outside_s if left else p.hidden_s
    if s.unseen_s > patience_s or (s.least_cost > p.give_up_s and not s.sheltered):
        s.evidence = RETIRED


@kernel
def bear(view: Any, s: Any, row: Array, overlap: float, p: Any) -> None:
    """Start a candidate. People appear at edges and from behind things; elsewhere it takes more to believe in one."""
    kalman.start(view, s, row, int(row[CUT]), row[NOISE], p)
    s.id, s.age_s, s.visible, s.has_colours = 0, 0.0, 1.0, False
    s.taught_at_m[0], s.taught_at_m[1] = s.mean[0], s.mean[1]
    _mark_seen(s)
    kalman.place_box(view, s)
    u, height = (row[0] + row[2]) / 2, row[3] - row[1]
    at_edge = depth_inside_m(view, AREA, row[X], row[Y]) < EDGE_M
    at_edge |= min(row[0], row[1], view.width_px - row[2], view.height_px - row[3]) < 0.4 * height
    s.entered = at_edge
    for side in (-0.4, 0.4):
        at_edge |= hidden_share(view, view.fixed_fronts, u + side * height, row[3], height) >= 0.5
    s.evidence = log_odds(row[SCORE]) - log_odds(p.neutral_score) + p.edge_evidence * at_edge
    s.evidence -= p.overlap_evidence * overlap + p.size_evidence * _oddness(view, s)


@kernel
def person_sized(view: Any, s: Any) -> bool:
    doubt = np.exp(np.sqrt(size_variance(view, s.box_ltrb[3])))
    return SHORTEST_M / doubt < PERSON_HEIGHT_M * np.exp(s.mean[4]) < TALLEST_M * doubt


@kernel
def teach(view: Any, states: Array, live: Array, s: Any, row: Array) -> None:
    """Refine the size model from someone who walks, which no poster does, or from anyone while it is only a guess."""
    walked = np.hypot(s.mean[0] - s.taught_at_m[0], s.mean[1] - s.taught_at_m[1]) >= TEACH_EVERY_M
    if row[CUT] != WHOLE or not (walked or size_variance(view, row[3]) > (1.5 * TRUSTED) ** 2):
        return
    s.taught_at_m[0], s.taught_at_m[1] = s.mean[0], s.mean[1]
    if size_variance(view, row[3]) < 0.03**2:  # steps this small are lost in a stature's own drift
        live = live[:0]
    for slot in live:
        states[slot].mean[4] += _log_adult_height(view, states[slot])
    learn_size(view, row[3], project(view, row[X], row[Y])[2], row[3] - row[1])
    for slot in live:
        states[slot].mean[4] -= _log_adult_height(view, states[slot])


@kernel
def _log_adult_height(view: Any, s: Any) -> float:
    _, v, depth_m = project(view, s.mean[0], s.mean[1])
    return np.log(adult_height_px(view, v, depth_m))


@kernel
def _oddness(view: Any, s: Any) -> float:
    """How unusual a stature is. Bounded, so that a child is only confirmed a little later."""
    return min(0.5 * s.mean[4] ** 2 / (kalman.STATURE_SPREAD**2 + size_variance(view, s.box_ltrb[3])), 2.0)


@kernel
def _mark_seen(s: Any) -> None:
    s.unseen_s = s.unlooked_s = s.missed_s = s.least_cost = 0.0
    s.steps, s.sheltered, s.diverted = 0, False, False
    s.seen_spread_m = np.sqrt(s.covariance[0, 0] + s.covariance[1, 1])
    for k in range(4):
        s.seen[k] = s.mean[k]


@kernel
def _in_frame(view: Any, box: Array) -> float:
    across = max(min(box[2], view.width_px) - max(box[0], 0.0), 0.0) / (box[2] - box[0])
    return across * max(min(box[3], view.height_px) - max(box[1], 0.0), 0.0) / (box[3] - box[1])


@kernel
def settle(
    view: Any, states: Array, live: Array, rows: Array, colours: Array, table: Array, pairs: Array, tally: Array, p: Any
) -> Array:
    """Apply an assignment. `tally` holds the last id, the jitter and its samples. Returns the slots still alive."""
    found, owner, scratch = np.full(len(live), -1), np.full(len(rows), -1), np.empty((6, 5))
    for k in range(pairs.shape[1]):
        if table[pairs[0, k], pairs[1, k]] > 0:
            found[pairs[0, k]], owner[pairs[1, k]] = pairs[1, k], live[pairs[0, k]]
    for t in range(len(live)):
        s, d = states[live[t]], found[t]
        if d >= 0:
            if len(colours) and s.visible == 1:
                appearance.remember(
                    s, colours[d], max(s.unlooked_s / min(p.colour_memory_s, s.age_s + 1), 0.0) / (1 + s.unlooked_s)
                )
            error = hit(view, s, rows[d], scratch, p)
            if not np.isnan(error):
                tally[2] = min(tally[2] + 1, 500)
                tally[1] += (1.25 * min(error, 4 * tally[1] + 0.01) - tally[1]) / tally[2]
            if rows[d, SCORE] >= p.neutral_score and s.evidence >= p.confirm_evidence:
                teach(view, states, live, s, rows[d])
        elif s.look_s > 0:
            miss(view, s, p)

    slot = 0
    for d in range(len(rows)):
        if owner[d] < 0 and rows[d, SCORE] >= p.start_score:
            while slot < len(states) and (states[slot].evidence > RETIRED or (live == slot).any()):
                slot += 1
            if slot < len(states):
                bear(view, states[slot], rows[d], _overlap(rows, d, owner), p)
                owner[d] = slot
                if len(colours):
                    appearance.remember(states[slot], colours[d], 1.0)

    for d in range(len(rows)):
        if owner[d] < 0:
            continue
        s = states[owner[d]]
        ready = s.id == 0 and s.evidence >= p.confirm_evidence and rows[d, SCORE] >= p.start_score
        if ready and person_sized(view, s) and depth_inside_m(view, AREA, s.mean[0], s.mean[1]) >= 0:
            _confirm(states, live, found, table[:, d], s, tally, p)
    return np.flatnonzero(states["evidence"] > RETIRED)


@kernel
def _confirm(states: Array, live: Array, found: Array, gains: Array, s: Any, tally: Array, p: Any) -> None:
    """Name a new person. Now that they are surely real, a weaker match will do to take them for a hidden one."""
    best, best_gain = -1, p.edge_gain * s.entered - p.resume_gain
    for t in range(len(live)):
        other = states[live[t]]
        if found[t] < 0 and other.id and other.evidence > RETIRED and gains[t] > best_gain:
            best, best_gain = live[t], gains[t]
    if best < 0:
        tally[0] += 1
        s.id = int(tally[0])
    else:
        s.id, s.age_s, states[best].evidence = states[best].id, states[best].age_s, RETIRED


@kernel
def _overlap(rows: Array, d: int, owner: Array) -> float:
    """The largest share of a box, or of another in it, that belongs to someone else."""
    most, a = 0.0, rows[d]
    for other in range(len(rows)):
        if owner[other] >= 0:
            most = max(most, shared_area(a, rows[other]) / min(area(a), area(rows[other])))
    return most


@kernel
def report(view: Any, states: Array, live: Array, tracks: Array, p: Any) -> None:
    for t in range(len(live)):
        s, track = states[live[t]], tracks[t]
        track.id, track.age_s, track.unseen_s, track.unlooked_s = s.id, s.age_s, s.unseen_s, s.unlooked_s
        track.hidden = s.missed_s > 0
        for i in range(2):
            track.xy_m[i], track.velocity_mps[i] = s.mean[i], s.mean[i + 2]
        for i in range(4):
            track.box_ltrb[i] = s.box_ltrb[i]
            for j in range(4):
                track.covariance[i, j] = s.covariance[i, j]
        sharp = kalman.spread(view, s)[0] < p.report_spread * (s.box_ltrb[3] - s.box_ltrb[1])
        guessed = sharp and not s.diverted and s.evidence >= p.report_evidence and _in_frame(view, s.box_ltrb) > 0.5
        track.located = s.id > 0 and (guessed or not track.hidden)
        for i in range(2 if s.diverted else 0):
            track.xy_m[i], track.velocity_mps[i] = s.best_m[i], 0.0
