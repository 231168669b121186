"""The detector of `tld`: a scanning window, through a variance test, random ferns and nearest neighbours."""

import math

import cv2
import numpy as np

from trackers.arrays import Array
from trackers.jit import kernel

FERNS, DEPTH = 8, 6  # each test gives two bits
SCALES = 1.2 ** np.arange(-4, 6)
STRIDE, LEAST_STRIDE_PX = 0.1, 2
OBJECT_SIDE_PX, LEAST_SIDE_PX, MOST_PIXELS = 28, 8, 400 * 300  # in the shrunken frame that is scanned
LEAST_VOTE = 0.5
MOST_CANDIDATES = 50
PATCH_SIDE = 12
MOST_EXAMPLES = 200
SURE_OBJECT, SURE_BACKGROUND = 0.65, 0.5


class Detector:
    """Boxes are left, top, right and bottom, in the frame's pixels."""

    def __init__(self, frame: Array, box: Array) -> None:
        bounds, size = np.array(frame.shape[1::-1]), box[2:] - box[:2]
        zoom = min(1, OBJECT_SIDE_PX / math.sqrt(size.prod()), math.sqrt(MOST_PIXELS / bounds.prod()))
        shape = np.maximum(np.rint(bounds * zoom), LEAST_SIDE_PX).astype(int)
        self._shape, self._zoom = shape.tolist(), np.tile(shape / bounds, 2)
        sizes = np.unique(np.clip(np.rint(np.outer(SCALES, size * zoom)), LEAST_SIDE_PX, shape).astype(int), axis=0)
        grids = [_grid(shape, size) for size in sizes]
        windows = np.vstack(grids)
        self.boxes, self._areas = windows / self._zoom, sizes.prod(1).astype(float)
        self._origins = (windows[:, 1] * (shape[0] + 1) + windows[:, 0]).astype(np.uint32)
        self._scales = np.repeat(np.arange(len(sizes), dtype=np.uint32), [len(grid) for grid in grids])
        self._offsets = _tests(sizes, shape[0] + 1)
        self._counts, self._votes = np.zeros((2, FERNS, 4**DEPTH), np.float32), np.zeros((FERNS, 4**DEPTH), np.float32)
        self._examples = [np.zeros((1, PATCH_SIDE**2), np.float32)] * 2  # background, then object
        self.look(frame)
        self._least_variance = float(self._crop(box).var()) / 2

    def look(self, frame: Array) -> None:
        fine = cv2.resize(frame, [2 * length for length in self._shape])
        grey = cv2.cvtColor(fine, cv2.COLOR_BGR2GRAY) if fine.ndim == 3 else fine
        self._image = cv2.resize(grey, self._shape, interpolation=cv2.INTER_AREA)
        self._sums, self._squares = (table.ravel() for table in cv2.integral2(self._image))

    def scan(self) -> Array:
        """The windows that the ferns like best, as indices of `boxes`."""
        votes, grid = np.zeros(len(self.boxes)), (self._origins, self._scales, self._offsets)
        _scan(self._sums, self._squares, *grid, self._areas, self._least_variance, self._votes, votes)
        passed = np.flatnonzero(votes)
        return passed[np.argsort(-votes[passed], kind="stable")[:MOST_CANDIDATES]]

    def similarity(self, boxes: Array) -> Array:
        """From 0 to 1: how much nearer each is to an example of the object than to one of the background."""
        return self._similarity(self._patches(boxes))

    def teach_ferns(self, windows: Array, is_object: bool) -> None:
        grid = self._origins, self._scales, self._offsets
        _teach(self._sums, *grid, windows, int(is_object), self._counts, self._votes)

    def teach_neighbours(self, boxes: Array, is_object: bool) -> None:
        """Only what is misjudged is kept. A full store keeps its older half, which is least likely to be drift."""
        for patch in self._patches(boxes)[:, None]:
            similarity, kept = self._similarity(patch)[0], self._examples[is_object]
            if similarity < SURE_OBJECT if is_object else similarity > SURE_BACKGROUND:
                kept = np.delete(kept, MOST_EXAMPLES // 2, 0) if len(kept) == MOST_EXAMPLES else kept
                self._examples[is_object] = np.vstack([kept, patch])

    def _similarity(self, patches: Array) -> Array:
        background, thing = (1.0001 - (patches @ examples.T).max(1) for examples in self._examples)
        return background / (background + thing)

    def _crop(self, box: Array) -> Array:
        left, top, right, bottom = (box * self._zoom).tolist()
        size = max(round(right - left), 1), max(round(bottom - top), 1)
        return cv2.getRectSubPix(self._image, size, ((left + right - 1) / 2, (top + bottom - 1) / 2))

    def _patches(self, boxes: Array) -> Array:
        crops = [cv2.resize(self._crop(box), (PATCH_SIDE, PATCH_SIDE)) for box in boxes]
        patches = np.array(crops, np.float32).reshape(-1, PATCH_SIDE**2)
        patches -= patches.mean(1, keepdims=True)
        return patches / (np.linalg.norm(patches, axis=1, keepdims=True) + 1e-3)


def _grid(shape: Array, size: Array) -> Array:
    strides = np.maximum(np.rint(size * STRIDE), LEAST_STRIDE_PX).astype(int)
    corners = np.stack(np.meshgrid(*map(np.arange, (0, 0), shape - size + 1, strides)), -1).reshape(-1, 2)
    return np.hstack([corners, corners + size])


def _tests(sizes: Array, stride: int) -> Array:
    """For each size and test, where a rectangle's 3 by 3 corners and mid-points lie in the integral image.

    The last rectangle is the whole window.
    """
    random = np.random.default_rng(0)
    spans = random.uniform(0.2, 0.7, (FERNS * DEPTH, 2))
    halves = np.maximum(np.rint(spans * sizes[:, None] / 2), 1)
    corners = np.rint(random.random(spans.shape) * (sizes[:, None] - 2 * halves))
    halves, corners = np.hstack([halves, sizes[:, None] / 2]), np.hstack([corners, 0 * sizes[:, None]])
    marks = (corners[..., None] + halves[..., None] * np.arange(3)).astype(np.uint32)
    return (marks[:, :, 1, :, None] * np.uint32(stride) + marks[:, :, 0, None, :]).reshape(len(sizes), -1, 9)


@kernel
def _leaf(sums: Array, origin: int, offsets: Array, scale: int, fern: int) -> int:
    """Two-bit binary patterns: is a rectangle's left half brighter than its right, and its top than its bottom?"""
    leaf = 0
    for depth in range(DEPTH):
        at = offsets[scale, np.uint64(fern * DEPTH + depth)]
        a, b, c, d = sums[origin + at[0]], sums[origin + at[2]], sums[origin + at[6]], sums[origin + at[8]]
        left, top = sums[origin + at[7]] - sums[origin + at[1]], sums[origin + at[5]] - sums[origin + at[3]]
        leaf = 4 * leaf + 2 * (2 * left > c - a + d - b) + (2 * top > b - a + d - c)
    return leaf


@kernel
def _scan(
    sums: Array,
    squares: Array,
    origins: Array,
    scales: Array,
    offsets: Array,
    areas: Array,
    least_variance: float,
    leaf_votes: Array,
    votes: Array,
) -> None:
    for n in range(len(origins)):
        origin, scale = origins[n], scales[n]
        b, c, d = origin + offsets[scale, -1, 2], origin + offsets[scale, -1, 6], origin + offsets[scale, -1, 8]
        mean = (sums[d] - sums[b] - sums[c] + sums[origin]) / areas[scale]
        if (squares[d] - squares[b] - squares[c] + squares[origin]) / areas[scale] - mean * mean < least_variance:
            continue
        total = 0.0
        for fern in range(FERNS):
            total += leaf_votes[fern, _leaf(sums, origin, offsets, scale, fern)]
            if total < (fern - 1) * LEAST_VOTE:  # far behind already, as nearly every window is
                break
        votes[n] = total if total > FERNS * LEAST_VOTE else 0


@kernel
def _teach(
    sums: Array, origins: Array, scales: Array, offsets: Array, windows: Array, label: int, counts: Array, votes: Array
) -> None:
    """Count a window in its leaves, unless the ferns are already sure of it."""
    for n in windows:
        vote = 0.0
        for fern in range(FERNS):
            vote += votes[fern, _leaf(sums, origins[n], offsets, scales[n], fern)] / FERNS
        if vote < SURE_OBJECT if label else vote > LEAST_VOTE - 0.1:
            for fern in range(FERNS):
                leaf = _leaf(sums, origins[n], offsets, scales[n], fern)
                counts[label, fern, leaf] += 1
                votes[fern, leaf] = counts[1, fern, leaf] / (counts[0, fern, leaf] + counts[1, fern, leaf])
