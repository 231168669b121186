"""The probabilistic occupancy map: which people, on which ground cells, best explain a foreground mask.

Each pixel is evidence. Foreground within a silhouette speaks for it, unless someone else explains that pixel already,
and background speaks against it. The likeliest set of people is found by adding the best one while any is worth
adding, and then letting each in turn move or leave, given all the others.
"""

from dataclasses import dataclass

import numpy as np

from trackers.arrays import Array
from trackers.ground.scene import Scene
from trackers.ground.silhouettes import HEIGHTS_M, OUTER, Silhouettes
from trackers.jit import kernel

EMPTY, UNSURE, FILLED = 0, 1, 2  # what a mask says of a pixel

# Log-likelihood ratios of a filled and an empty pixel in each of the silhouette's parts. Inner parts add to outer ones.
FOR = np.array([1.0, 0.65, 0.65, 0.35, 0.35], np.float32)
AGAINST = np.array([0.7, 0.15, 0.1, 0.75, 0.4], np.float32)
SHARED = 0.3  # of its worth, an explained pixel still guides the fit: else anyone half hidden is a child further off

# Neighbouring pixels are far from independent, so priors and odds are in evidence per pixel of silhouette.
PERSON_COST = 0.11
HEIGHT_COST = np.interp(HEIGHTS_M, [1.0, 1.45, 1.68, 1.82, 1.96], [0.12, 0.05, 0.0, 0.0, 0.03]).astype(np.float32)
EXPECTED_BONUS = 0.06  # below PERSON_COST: a track cannot keep itself alive with no evidence
EXPECTED_SPREAD = 0.12  # of a person's height
EVEN_ODDS, ODDS_SCALE = 0.1, 0.07
MOST_PEOPLE = 100
ROUNDS = 3


@dataclass(frozen=True)
class People:
    boxes_ltrb: Array  # (N, 4), centred on the feet
    bodies_ltrb: Array  # (N, 4), round the silhouette as it leans, cut to the picture
    probabilities: Array  # (N,), that each is there, given the others
    in_area: Array  # (N,)


class OccupancyMap:
    def __init__(self, scene: Scene, size: tuple[int, int]) -> None:
        """Masks and boxes are in pixels of a picture of `size`."""
        self.silhouettes = Silhouettes.lay_out(scene, size)

    def explain(self, mask: Array, expected_ltrb: Array) -> People:
        """`mask` holds EMPTY, UNSURE or FILLED. People are a little likelier where they are expected."""
        shapes = self.silhouettes
        totals = _integrate(mask, shapes.occluded)
        found, evidence = _weigh(totals, shapes.parts_ltrb, shapes.reach_ltrb, shapes.areas_px, shapes.behind)
        cells, heights = np.divmod(found, len(HEIGHTS_M))
        boxes, parts, areas = (
            np.take(table.reshape(-1, *table.shape[2:]), found, 0)
            for table in (shapes.boxes_ltrb, shapes.parts_ltrb, shapes.areas_px)
        )
        bonus = _expectation(boxes, np.ascontiguousarray(expected_ltrb, float))
        gains = evidence + (bonus - PERSON_COST - HEIGHT_COST[heights]) * areas
        chosen, worth = _choose(mask, shapes.occluded, parts, shapes.behind[cells], gains)
        margin = worth / areas[chosen] - bonus[chosen]  # without the bonus, so that tracks do not vouch for themselves
        return People(
            boxes[chosen].astype(float),
            np.hstack([parts[chosen, :, :2].min(1), parts[chosen, :, 2:].max(1)]),
            1 / (1 + np.exp((EVEN_ODDS - margin) / ODDS_SCALE)),
            shapes.in_area[cells[chosen]],
        )


# One integral image carries four counts in 16 bits each: filled and empty pixels, and the same off occluders.
@kernel
def _integrate(mask: Array, occluded: Array) -> Array:
    rows, columns = mask.shape
    codes = np.array([1 << 16 | 1 << 48, 0, 1 | 1 << 32, 1 << 16, 0, 1], np.int64)
    totals = np.empty((rows + 1, columns + 1), np.int64)
    totals[0] = 0
    for y in range(rows):
        run = totals[y + 1, 0] = 0
        for x in range(columns):
            run += codes[np.uint8(mask[y, x] + 3 * occluded[y, x])]
            totals[y + 1, x + 1] = totals[y, x + 1] + run
    return totals


@kernel
def _count(totals: Array, left: int, top: int, right: int, bottom: int, behind: bool) -> tuple[int, int]:
    """Filled and empty pixels in a rectangle, of those that someone `behind` occluders, or not, can show in."""
    x0, y0, x1, y1 = np.uint32(left), np.uint32(top), np.uint32(right), np.uint32(bottom)  # unsigned indexes faster
    packed = (totals[y1, x1] - totals[y0, x1] - totals[y1, x0] + totals[y0, x0]) >> (32 * behind)
    return packed & 0xFFFF, packed >> 16 & 0xFFFF


@kernel
def _weigh(totals: Array, parts: Array, reach: Array, areas: Array, behind: Array) -> tuple[Array, Array]:
    """The flat index and evidence of each silhouette that could pay its way, were it alone."""
    found, weights, count = np.empty(areas.size, np.int64), np.empty(areas.size, np.float32), 0
    for c in range(len(parts)):
        in_reach = _count(totals, reach[c, 0], reach[c, 1], reach[c, 2], reach[c, 3], behind[c])[0]
        for h in range(parts.shape[1]):
            least = (PERSON_COST + HEIGHT_COST[h] - EXPECTED_BONUS) * areas[c, h]
            if in_reach <= least:
                break
            evidence = 0.0
            for p in range(len(FOR)):
                left, top, right, bottom = parts[c, h, p, 0], parts[c, h, p, 1], parts[c, h, p, 2], parts[c, h, p, 3]
                filled, empty = _count(totals, left, top, right, bottom, behind[c])
                evidence += FOR[p] * filled - AGAINST[p] * empty
            if evidence > least:
                found[count], weights[count] = c * parts.shape[1] + h, evidence
                count += 1
    return found[:count], weights[:count]


@kernel
def _expectation(boxes: Array, expected: Array) -> Array:
    """The prior's bonus for each box, by how near its middle, head and feet are to those of an expected one."""
    bonus = np.zeros(len(boxes))
    for left, top, right, bottom in expected:
        scale = 1 / (EXPECTED_SPREAD * (bottom - top)) ** 2
        for i in range(len(boxes)):
            across = (boxes[i, 0] + boxes[i, 2] - left - right) / 2
            far = (across**2 + ((boxes[i, 1] - top) ** 2 + (boxes[i, 3] - bottom) ** 2) / 2) * scale
            bonus[i] = max(bonus[i], EXPECTED_BONUS * (1 - far / 4))
    return bonus


@kernel
def _choose(mask: Array, occluded: Array, parts: Array, behind: Array, gains: Array) -> tuple[Array, Array]:
    """The silhouettes of the likeliest set, and what each adds to the log posterior of the rest. Spends `gains`."""
    bounds = np.empty((4, len(parts)), np.int16)
    for i in range(len(parts)):
        for side in range(2):
            bounds[side, i] = min(parts[i, 0, side], parts[i, 1, side], parts[i, 2, side])
            bounds[side + 2, i] = max(parts[i, 0, side + 2], parts[i, 1, side + 2], parts[i, 2, side + 2])
    claims, alone = np.zeros(mask.shape, np.int16), gains.copy()
    chosen, worth, count = np.empty(MOST_PEOPLE, np.int64), np.empty(MOST_PEOPLE), 0
    for _ in range(ROUNDS if len(parts) else 0):
        while count < MOST_PEOPLE:
            best = _best(gains, alone)
            if best < 0:
                break
            chosen[count], worth[count] = best, gains[best]
            _claim(best, 1, claims, mask, occluded, parts, bounds, behind, gains)
            count += 1
        settled = True
        for k in range(count - 1, -1, -1):
            if not _crowded(chosen[k], chosen[:count], bounds):
                continue
            _claim(chosen[k], -1, claims, mask, occluded, parts, bounds, behind, gains)
            best = _best(gains, alone)
            settled &= best == chosen[k]
            if best >= 0:
                chosen[k], worth[k] = best, gains[best]
                _claim(best, 1, claims, mask, occluded, parts, bounds, behind, gains)
            else:
                count -= 1
                chosen[k], worth[k] = chosen[count], worth[count]
        if settled:
            break
    return chosen[:count], worth[:count]


@kernel
def _best(gains: Array, alone: Array) -> int:
    """The best fit among the silhouettes that add something, or -1."""
    best, most = -1, 0.0
    for i in range(len(gains)):
        fit = gains[i] + SHARED * (alone[i] - gains[i])
        if (gains[i] > 0) & (fit > most):
            best, most = i, fit
    return best


@kernel
def _overlap(bounds: Array, i: int, j: int) -> bool:
    across = (bounds[0, i] < bounds[2, j]) & (bounds[0, j] < bounds[2, i])
    return across & (bounds[1, i] < bounds[3, j]) & (bounds[1, j] < bounds[3, i])


@kernel
def _crowded(who: int, chosen: Array, bounds: Array) -> bool:
    overlaps = 0
    for other in chosen:
        overlaps += _overlap(bounds, who, other)
    return overlaps > 1


@kernel
def _claim(
    who: int,
    sign: int,
    claims: Array,
    mask: Array,
    occluded: Array,
    parts: Array,
    bounds: Array,
    behind: Array,
    gains: Array,
) -> None:
    """Add a person (+1) or take one away (-1), and correct the gain of every silhouette that shares their pixels."""
    left, top, right, bottom = bounds[0, who], bounds[1, who], bounds[2, who], bounds[3, who]
    changed = np.full((bottom - top, right - left), UNSURE, np.uint8)
    for p in range(OUTER):
        for y in range(parts[who, p, 1], parts[who, p, 3]):
            for x in range(parts[who, p, 0], parts[who, p, 2]):
                if mask[y, x] == FILLED and not (behind[who] and occluded[y, x]):
                    claims[y, x] += sign
                    if claims[y, x] == (sign > 0):
                        changed[y - top, x - left] = FILLED
    totals = _integrate(changed, np.ascontiguousarray(occluded[top:bottom, left:right]))
    for i in range(len(parts)):
        if _overlap(bounds, i, who):
            for p in range(len(FOR)):
                x0, x1 = max(parts[i, p, 0], left) - left, min(parts[i, p, 2], right) - left
                y0, y1 = max(parts[i, p, 1], top) - top, min(parts[i, p, 3], bottom) - top
                if x0 < x1 and y0 < y1:
                    gains[i] -= sign * FOR[p] * _count(totals, x0, y0, x1, y1, behind[i])[0]
