"""What all the trackers share: checked input, the box, and noticing that the object has left the picture."""

import abc
from collections.abc import Sequence

import numpy as np

from trackers.arrays import Array
from trackers.colour import BINS, add_colours
from trackers.single.sampling import sample

Box = tuple[float, float, float, float]  # left, top, width and height, in pixels

LEAST_SIDE_PX = 8.0  # anything smaller is followed together with what is around it
MOST_BOX_PX = 1e6
EDGE_REACH = 0.75  # of the box's size, from its centre
LEAST_COLOUR_SHARE = 0.4
COLOUR_RATE, COLOUR_EVERY = 0.1, 8


class Tracker(abc.ABC):
    """A subclass moves `centre` and `size`, both x then y, in `_step`."""

    centre: Array
    size: Array
    _frame_shape: tuple[int, ...] | None = None

    def init(self, frame: Array, box: Sequence[float] | Array) -> None:
        """Start, or start again, on a BGR or grey frame."""
        _check_frame(frame)
        corner, size = _checked_box(box)
        bounds = np.array(frame.shape[1::-1], float)
        low, high = np.maximum(corner, 0), np.minimum(corner + size, bounds)
        if (high <= low).any():
            raise ValueError(f"the box lies outside the picture, which is {bounds[0]:g} by {bounds[1]:g} pixels")
        self._frame_shape, self._bounds = frame.shape[:2], bounds
        # Only the visible part is followed. The caller's box keeps its place and size relative to that.
        self.centre, self.size = (low + high) / 2, np.maximum(high - low, LEAST_SIDE_PX)
        self._corner_share, self._size_share = (corner - self.centre) / self.size, size / self.size
        self._colours, self._gone, self._age = self._count_colours(frame), False, 0
        self._start(frame)

    def update(self, frame: Array) -> tuple[bool, Box]:
        """Whether the object was found, and its box. If it was not, the box is the best guess."""
        _check_frame(frame)
        if self._frame_shape is None:
            raise ValueError("call init before update")
        if frame.shape[:2] != self._frame_shape:
            sizes = (f"{width} by {height}" for height, width in (self._frame_shape, frame.shape[:2]))
            raise ValueError(f"the picture changed size from {' to '.join(sizes)} pixels")
        found = self._step(frame)
        self.centre = np.minimum(np.maximum(self.centre, 0), self._bounds)
        self._watch_edges(frame, found)
        left, top = (self.centre + self._corner_share * self.size).tolist()
        width, height = (self._size_share * self.size).tolist()
        return bool(found) and not self._gone, (left, top, width, height)

    @abc.abstractmethod
    def _start(self, frame: Array) -> None: ...

    @abc.abstractmethod
    def _step(self, frame: Array) -> bool: ...

    def _rescale(self, factor: Array | float) -> None:
        self.size = np.maximum(np.minimum(self.size * factor, self._bounds), LEAST_SIDE_PX)

    def _watch_edges(self, frame: Array, found: bool) -> None:
        """An adaptive tracker takes to the background when its object walks out. The object's colours do not."""
        self._age += 1
        axes = zip(self.centre.tolist(), self.size.tolist(), self._bounds.tolist())
        if self._gone or any(min(centre, bound - centre) < EDGE_REACH * size for centre, size, bound in axes):
            inside, around = self._colours
            telling, now = (inside - around) / (inside + around + 1), self._count_colours(frame)[0]
            self._gone = bool(telling @ (now - around) < LEAST_COLOUR_SHARE * telling @ (inside - around))
        if found and not self._gone and self._age % COLOUR_EVERY == 0:
            self._colours += COLOUR_RATE * (self._count_colours(frame) - self._colours)

    def _count_colours(self, frame: Array) -> Array:
        """In the box and around it, as counts of equal total."""
        patch, counts = sample(frame, self.centre, 2 * self.size, (24, 24), smooth=False), np.zeros((2, BINS))
        add_colours(patch, 6.0, 6.0, 18.0, 18.0, 12, counts[0])
        add_colours(patch, 0.0, 0.0, 24.0, 24.0, 24, counts[1])
        counts[1] = (counts[1] - counts[0]) / 3
        return counts


def _check_frame(frame: Array) -> None:
    is_image = isinstance(frame, np.ndarray) and frame.ndim >= 2 and frame.shape[2:] in ((), (1,), (3,))
    if not is_image or frame.dtype != np.uint8 or not frame.size:
        raise ValueError("a frame must be an array of uint8, either grey or BGR")


def _checked_box(box: Sequence[float] | Array) -> tuple[Array, Array]:
    values = np.array(box, float)
    if values.shape != (4,) or not (np.abs(values) <= MOST_BOX_PX).all():
        raise ValueError(f"a box is four numbers, none beyond {MOST_BOX_PX:,.0f}: left, top, width and height")
    if (values[2:] <= 0).any():
        raise ValueError("the box's width and height must be above 0")
    return values[:2], values[2:]
