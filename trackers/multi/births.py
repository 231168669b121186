"""Candidates: how one starts, when it is believed, and whether it is a newcomer or a hidden person come back."""

import numpy as np

from trackers.arrays import Array
from trackers.boxes import area, shared_area
from trackers.ground.camera import PERSON_HEIGHT_M
from trackers.ground.shadows import hidden_share, patch
from trackers.ground.stature import size_variance
from trackers.ground.view import AREA, View, depth_inside_m
from trackers.jit import kernel
from trackers.multi import appearance, edges, kalman, trails
from trackers.multi.association import COLOUR_WEIGHT, NEVER, explain, log_odds
from trackers.multi.kalman import WALK_MPS
from trackers.multi.measurements import CLIPPED, CUT, FOREGROUND, NOISE, PLAIN, RIDING, SCORE, X, Y, lies, resized
from trackers.multi.state import INDEPENDENT_S, RETIRED, STRONG_SCORE, State, Tuning, mark_seen

SHORTEST_M, TALLEST_M = 0.75, 2.6  # a toddler; a cyclist in a generous box
EDGE_M = RETURN_M = 1.5
FAINT_SCORE = 0.25  # the least that starts a faint candidate where no foreground speaks for it
NO_BIKE_SCORE, BIKE_SCORE, RIDING_MPS = 0.1, 0.4, 4.0
# Evidence is log odds.
CONFIRM_EVIDENCE = 2.0  # about 7 to 1
EDGE_EVIDENCE = 0.7  # a box is twice as likely to be a person where people enter
OVERLAP_EVIDENCE = 2.0  # against one that lies wholly within someone's
NEWCOMER_GAIN = 2.0  # the same 7 to 1, against someone who enters being a hidden person
SIDE_BY_SIDE_S = 0.5  # two who were seen at once for longer are two
CLEAR_GAIN, DOUBT_S = 2.0, 0.6  # a return with less of a lead waits for about one more step


@kernel
def start_candidates(context: Array, states: Array, live: Array, rows: Array, colours: Array, owners: Array) -> Array:
    """One for each detection that has no owner, while there is room. Returns the slots now in use."""
    view, p = context[0].scene, context[0].tuning
    used = np.zeros(len(states), np.bool_)
    for slot in live:
        used[slot] = states[slot].evidence > RETIRED
    slot = 0
    for d in range(len(rows)):
        while slot < len(states) and used[slot]:
            slot += 1
        if owners[d] >= 0:
            if states[owners[d]].faint and rows[d, SCORE] >= STRONG_SCORE:
                # The weak looks before it say little of where they are, and are not held against the first strong one.
                owner, owners[d] = owners[d], -1
                _start(view, states[owner], rows, d, colours, owners, p)
                owners[d] = owner
        elif slot < len(states) and _worth_following(view, rows, d, owners) and not _ignored(view, rows[d]):
            new, earlier = states[slot], trails.predecessor(view, states, live, rows[d])
            trails.begin(new, rows[d])
            new.expected_stature = _stature_lost_at(states, live, rows[d])
            _start(view, new, rows, d, colours, owners, p)
            if earlier >= 0:
                _succeed(view, new, states[earlier], rows[d])
                used[earlier] = False
            owners[d], used[slot] = slot, True
    return np.flatnonzero(used)


@kernel
def _stature_lost_at(states: Array, live: Array, row: Array) -> float:
    """That of whoever was lost nearest, within a stride or two. A child who comes back is no odd box."""
    stature, nearest_m = 0.0, RETURN_M
    for slot in live:
        s = states[slot]
        gap_m = np.hypot(s.seen[0] - row[X], s.seen[1] - row[Y])
        if s.id and s.detection < 0 and s.missed_s > 0 and s.age_s - s.unseen_s > DOUBT_S and gap_m < nearest_m:
            stature, nearest_m = s.mean[4], gap_m
    return stature


@kernel
def _succeed(view: View, new: State, old: State, row: Array) -> None:
    """A candidate starts a filter afresh, but keeps what spoke for their predecessor."""
    trails.carry_on(view, new, old, row)
    if row[FOREGROUND] >= PLAIN:  # or a poster's boxes would add up too
        weight = min(old.unseen_s / INDEPENDENT_S, 1.0)
        new.evidence = max(new.evidence, old.evidence + old.miss_cost + weight * support(view, new, row))
    old.evidence = RETIRED


@kernel
def _worth_following(view: View, rows: Array, d: int, owners: Array) -> bool:
    for other in range(len(rows)):
        if owners[other] >= 0 and rows[d, CUT] == kalman.WHOLE and resized(view, rows[d], rows[other]):
            return False
    if rows[d, SCORE] >= STRONG_SCORE:
        return True
    hinted = rows[d, SCORE] >= FAINT_SCORE or rows[d, FOREGROUND] >= PLAIN
    return hinted and _overlap(rows, d, owners) < trails.APART


@kernel
def _ignored(view: View, box: Array) -> bool:
    """Whether head and feet both lie in a place to ignore. Someone who stands in front of it reaches lower."""
    u, height = (box[0] + box[2]) / 2, box[3] - box[1]
    head, feet = patch(view, u, box[1] + 0.1 * height), patch(view, u, box[3] - 0.05 * height)
    return head[0] >= 0 and feet[0] >= 0 and view.ignored[head] > 0 and view.ignored[feet] > 0


@kernel
def _start(view: View, s: State, rows: Array, d: int, colours: Array, owners: Array, p: Tuning) -> None:
    """People appear at edges and from behind things. Elsewhere it takes more to believe in one."""
    row = rows[d]
    kalman.start(view, s, row, int(row[CUT]), row[NOISE], p)
    mark_seen(s)
    kalman.place_box(view, s)
    s.clipped, s.shown = row[CLIPPED] > 0, edges.above_bottom(view, s.box_ltrb)
    s.id, s.age_s, s.bike_looks_s, s.visible, s.has_colours = 0, 0.0, 0.0, 1.0, False
    s.detection, s.riding, s.faint = d, on_bike(row) / 2, row[SCORE] < STRONG_SCORE
    s.lying = row[CUT] == kalman.LYING or lies(view, row)
    for axis in (2, 3):
        s.covariance[axis, axis] += on_bike(row) * RIDING_MPS**2
    if len(colours):
        appearance.remember(s, colours[d], 1.0)
    for axis in range(2):
        s.born_m[axis] = s.taught_at_m[axis] = s.mean[axis]
    u, height = (row[0] + row[2]) / 2, row[3] - row[1]
    margin_px = min(row[0], row[1], view.width_px - row[2], view.height_px - row[3])
    s.entered = at_edge = margin_px < 0.4 * height or depth_inside_m(view, AREA, row[X], row[Y]) < EDGE_M
    for side in (-0.4, 0.4):
        at_edge |= hidden_share(view, view.solid_fronts, u + side * height / view.pixel_aspect, row[3], height) >= 0.5
    prior = log_odds(STRONG_SCORE) + EDGE_EVIDENCE * at_edge - OVERLAP_EVIDENCE * _overlap(rows, d, owners)
    s.evidence = prior + support(view, s, row)


@kernel
def on_bike(row: Array) -> float:
    """From 0 to 1. A rider hides most of a bike, so a modest score says much; a blurred stride gets a faint one."""
    if not row[RIDING] > NO_BIKE_SCORE:
        return 0.0
    return min((row[RIDING] - NO_BIKE_SCORE) / (BIKE_SCORE - NO_BIKE_SCORE), 1.0)


@kernel
def support(view: View, s: State, row: Array) -> float:
    """What one detection says for a candidate. An unusual stature counts against it until it walks, as a child does."""
    walked_m = np.hypot(s.walked_m[0], s.walked_m[1])
    oddness = 0.5 * min(abs(s.mean[4]), abs(s.mean[4] - s.expected_stature)) ** 2
    oddness /= kalman.STATURE_SPREAD**2 + size_variance(view, row[3])
    return log_odds(row[SCORE]) - log_odds(STRONG_SCORE) - min(oddness, 2.0) * np.exp(-(walked_m**2))


@kernel
def _overlap(rows: Array, d: int, owners: Array) -> float:
    """How far a box lies inside one that has an owner, or round it."""
    most = 0.0
    for other in range(len(rows)):
        if owners[other] >= 0:
            most = max(most, shared_area(rows[d], rows[other]) / min(area(rows[d]), area(rows[other])))
    return most


@kernel
def believed(view: View, s: State) -> bool:
    if s.id or s.detection < 0 or not (s.evidence >= CONFIRM_EVIDENCE or trails.walks(s) or trails.lasts(s)):
        return False
    doubt = np.exp(np.sqrt(size_variance(view, s.box_ltrb[3])))
    sized = SHORTEST_M / doubt < PERSON_HEIGHT_M * np.exp(s.mean[4]) < TALLEST_M * doubt
    return sized and depth_inside_m(view, AREA, s.mean[0], s.mean[1]) >= 0


@kernel
def return_gains(context: Array, states: Array, live: Array, rows: Array, colours: Array) -> tuple[Array, Array, Array]:
    """The slots of hidden people and of candidates, and how much likelier each pair is to be one person than two.

    A candidate has shown which way it walks, so this tells people apart better than one detection can.
    """
    view, p = context[0].scene, context[0].tuning
    hidden, candidates, any_believed = list(live[:0]), list(live[:0]), False
    for slot in live:
        s = states[slot]
        any_believed |= believed(view, s)
        if s.id and s.detection < 0 and s.missed_s > 0:
            hidden.append(slot)
        elif s.id == 0 and s.detection >= 0 and (not s.faint or believed(view, s)):
            candidates.append(slot)
    table, scratch = np.full((len(hidden), len(candidates) * any_believed), NEVER), np.empty((6, 5))
    total, people = appearance.everyone(states, live[: len(live) if len(colours) and table.size else 0])
    for j in range(table.shape[1]):
        new = states[candidates[j]]
        for i in range(len(hidden)):
            old = states[hidden[i]]
            if new.age_s > old.unseen_s + SIDE_BY_SIDE_S:  # they were seen side by side
                continue
            walked, turned, _ = explain(view, old, rows[new.detection], new.born_m, scratch, p)
            gain = np.logaddexp(walked + _same_velocity(new, scratch[5], scratch[:5]), turned)
            if len(colours) and old.has_colours:
                gain += COLOUR_WEIGHT * appearance.likeness(old, new.colours, total, people)
            table[i, j] = gain + p.return_gain - NEWCOMER_GAIN * new.entered
    return np.array(hidden), np.array(candidates[: table.shape[1]]), table


@kernel
def _same_velocity(new: State, mean: Array, covariance: Array) -> float:
    """The log ratio by which a hidden person's velocity explains a candidate's own better than ignorance does."""
    ratio, ignorance = 0.0, WALK_MPS**2
    for k in range(2, 4):
        # Take the candidate's prior back out, to leave what its detections measured.
        noise = 1 / max(1 / new.covariance[k, k] - 1 / ignorance, 1e-3)
        measured, known = new.mean[k] * noise / new.covariance[k, k], covariance[k, k] + noise
        ratio += (
            measured**2 / (ignorance + noise) - (measured - mean[k]) ** 2 / known + np.log((ignorance + noise) / known)
        )
    return 0.5 * ratio


@kernel
def confirm(
    context: Array, states: Array, hidden: Array, candidates: Array, table: Array, pairs: Array, last_id: int
) -> int:
    """Give each believed candidate the id of its hidden person, or a new one. Returns the last id given."""
    view = context[0].scene
    for j in range(len(candidates)):
        new, old, gain, rival = states[candidates[j]], -1, 0.0, 0.0
        if not believed(view, new):
            continue
        for k in range(pairs.shape[1]):
            if pairs[1, k] == j and table[pairs[0, k], j] > 0:
                old, gain = hidden[pairs[0, k]], table[pairs[0, k], j]
        for i in range(len(hidden)):
            if hidden[i] != old:
                rival = max(rival, table[i, j])
        if max(gain, rival) > 0 and gain - rival < CLEAR_GAIN and new.age_s < DOUBT_S:
            continue  # a few more steps will tell
        new.faint, new.evidence = False, max(new.evidence, CONFIRM_EVIDENCE)
        if old < 0:
            new.id = last_id = last_id + 1
        else:
            new.id, new.age_s, states[old].evidence = states[old].id, states[old].age_s, RETIRED
    return last_id
